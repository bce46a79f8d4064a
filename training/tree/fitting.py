"""Multinomial logistic regression over choices that may have several right options."""

import numpy as np
from scipy.optimize import minimize

from .choices import Choice

RIDGE, COURSE_RIDGE = 0.5, 8.0
"""Patients' arteries vary in their course more than the phantoms' do, so that evidence is held back."""


def fit(choices: list[Choice]) -> dict[str, float]:
    names = list(choices[0].evidence)
    ridge = np.array([COURSE_RIDGE if "stretch runs" in name else RIDGE for name in names])
    table = np.vstack([np.column_stack([each.evidence[name] for name in names]) for each in choices]).astype(float)
    right = np.concatenate([each.right for each in choices])
    sizes = [len(each.right) for each in choices]
    firsts = np.cumsum([0, *sizes[:-1]])

    def softmax(scores: np.ndarray) -> tuple[float, np.ndarray]:
        highest = np.maximum.reduceat(scores, firsts)
        odds = np.exp(scores - np.repeat(highest, sizes))
        totals = np.add.reduceat(odds, firsts)
        return (highest + np.log(totals)).sum(), odds / np.repeat(totals, sizes)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = table @ weights
        (of_all, shares), (of_right, right_shares) = softmax(scores), softmax(np.where(right, scores, -np.inf))
        return of_all - of_right + (ridge * weights) @ weights / 2, (shares - right_shares) @ table + ridge * weights

    fitted = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return dict(zip(names, fitted.round(3).tolist(), strict=True))
