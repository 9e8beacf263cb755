"""The maximal margin rescaled: fix the nearest points at y·f = 1, so that M = 1/‖β‖."""

import cvxpy as cp
import numpy as np

from ...data.dataset import Array
from ..conditions import Condition, gap, inequality, stationary_hyperplane
from ..form import Form, Reading
from ..margins import HardMargin
from ..model import Verdict
from ..notation import Statement


def build(X: Array, y: Array) -> cp.Problem:
    beta = cp.Variable(X.shape[1], name="beta")
    intercept = cp.Variable(name="intercept")
    constraints = [(cp.multiply(y, X @ beta + intercept) >= 1).set_label("margin")]
    return cp.Problem(cp.Minimize(cp.norm(beta)), constraints)


def conditions(X: Array, y: Array, beta: Array, intercept: float, a: Array) -> list[Condition]:
    norm, room = np.linalg.norm(beta), y * (X @ beta + intercept) - 1
    return [
        *stationary_hyperplane(X, a * y, beta / norm, ("β/‖β‖ = Σ aᵢyᵢxᵢ", "Σ aᵢyᵢ = 0")),
        *inequality("yᵢf(xᵢ) ≥ 1", room, 1, "aᵢ", a, norm, ("ESL 12.4", "")),
        gap(norm, a.sum()),
    ]


def read(y: Array, beta: Array, intercept: float, a: Array) -> Reading:
    return Reading(beta, intercept, np.linalg.norm(beta) * a * y)


FORM = Form(
    name="min-norm",
    title="the maximal margin as a least norm",
    source="ESL 12.4",
    model=HardMargin,
    statement=Statement("minimise", "‖β‖", ("yᵢ(xᵢᵀβ + β₀) ≥ 1",)),
    note="The margin is M = 1/‖β‖. The problem is infeasible when the classes are not separable.",
    build=build,
    multipliers={"margin": "a"},
    conditions=conditions,
    read=read,
    objective=lambda norm: norm,
    statuses={cp.INFEASIBLE: Verdict.NOT_SEPARABLE},
)
