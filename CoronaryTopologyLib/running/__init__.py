"""From a study as it arrives to its report, and from a folder of studies to a registry."""
