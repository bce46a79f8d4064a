"""The resistor network, its outlet models, its two solvers and FFR."""
