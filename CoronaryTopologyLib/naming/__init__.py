"""Arteries, their main vessels, branches and SCCT segments."""
