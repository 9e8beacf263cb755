"""The maximal margin classifier: make the distance M to the nearest point as large as can be."""

import cvxpy as cp
import numpy as np

from ...data.dataset import Array
from ..conditions import Condition, gap, inequality, stationary, stationary_hyperplane
from ..form import ZERO, Form, Reading
from ..margins import HardMargin
from ..model import Verdict
from ..notation import Statement


def build(X: Array, y: Array) -> cp.Problem:
    beta = cp.Variable(X.shape[1], name="beta")
    intercept = cp.Variable(name="intercept")
    M = cp.Variable(name="M")
    constraints = [
        (cp.multiply(y, X @ beta + intercept) >= M).set_label("margin"),
        (cp.norm(beta) <= 1).set_label("unit_length"),
    ]
    return cp.Problem(cp.Maximize(M), constraints)


def conditions(
    X: Array, y: Array, beta: Array, intercept: float, M: float, a: Array, kappa: float
) -> list[Condition]:
    return [
        *stationary_hyperplane(X, a * y, kappa * beta, ("κβ = Σ aᵢyᵢxᵢ", "Σ aᵢyᵢ = 0")),
        stationary("Σ aᵢ = 1", a.sum(), 1),
        *inequality("yᵢf(xᵢ) ≥ M", y * (X @ beta + intercept) - M, M, "aᵢ", a, 1, ("ESL 12.3", "")),
        *inequality("‖β‖ ≤ 1", 1 - np.linalg.norm(beta), 1, "κ", kappa, M, ("ESL 12.3", "")),
        gap(M, kappa),
    ]


def read(y: Array, beta: Array, intercept: float, M: float, a: Array) -> Reading | Verdict:
    if M < ZERO:
        return Verdict.NOT_SEPARABLE
    return Reading(beta / M, intercept / M, a * y / M**2)


FORM = Form(
    name="max-margin",
    title="the maximal margin",
    source="ESL 12.3",
    model=HardMargin,
    printed=Statement("maximise", "M", ("yᵢ(xᵢᵀβ + β₀) ≥ M", "‖β‖ = 1")),
    statement=Statement("maximise", "M", ("yᵢ(xᵢᵀβ + β₀) ≥ M", "‖β‖ ≤ 1")),
    note="The two agree when M > 0, which is when the classes are separable: a shorter β could "
    "then be stretched for a larger M. Otherwise the convex problem gives M = 0 at β = 0.",
    build=build,
    multipliers={"margin": "a", "unit_length": "kappa"},
    conditions=conditions,
    read=read,
    objective=lambda norm: 1 / norm if norm else np.inf,
)
