"""Fitting the weights with which the search finds ostia and gaps."""
