"""The paper's analyses of a cohort's table."""
