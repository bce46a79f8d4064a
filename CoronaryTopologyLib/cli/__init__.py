"""The coronary-topology command. Commands import the science only when they run."""
