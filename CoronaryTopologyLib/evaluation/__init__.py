"""One case, a cohort, the result and its JSON form."""
