"""Huber regression as outlier detection: least squares, with a lasso on one shift for each row."""

import cvxpy as cp
import numpy as np

from ...data.dataset import Array
from ..conditions import Condition, Group, gap, relative
from ..form import Form, Reading
from ..notation import Statement
from ..regression import RESIDUAL, Huber, dual_value, normal_equations


def build(X: Array, y: Array, w: Array, delta: float, ridge: float = 0.0) -> cp.Problem:
    beta = cp.Variable(X.shape[1], name="beta")
    intercept = cp.Variable(name="intercept")
    shift = cp.Variable(len(y), name="shift")
    r = y - X @ beta - intercept
    loss = w @ cp.square(r - shift) / 2 + delta * (w @ cp.abs(shift))
    return cp.Problem(cp.Minimize(loss + ridge * cp.sum_squares(beta) / 2 if ridge else loss))


def conditions(
    X: Array, y: Array, w: Array, delta: float, ridge: float,
    beta: Array, intercept: float, shift: Array,
) -> list[Condition]:  # fmt: skip
    rest = y - X @ beta - intercept - shift
    u, lasso = w * rest, delta * w @ np.abs(shift)
    primal = u @ rest / 2 + lasso + ridge * beta @ beta / 2
    return [
        *normal_equations(X, u, ridge, beta),
        Condition(
            Group.DUAL, "|rᵢ − sᵢ| ≤ δ", relative(rest - np.clip(rest, -delta, delta), delta)
        ),
        Condition(
            Group.COMPLEMENTARITY, "(rᵢ − sᵢ)sᵢ = δ|sᵢ|", relative(lasso - u @ shift, primal)
        ),
        gap(primal, dual_value(y, w, u, ridge, beta)),
    ]


def read(X: Array, y: Array, w: Array, beta: Array, intercept: float, shift: Array) -> Reading:
    return Reading(beta, intercept, w * (y - X @ beta - intercept - shift))


FORM = Form(
    name="huber-outliers",
    title="Huber regression as a lasso on outlier shifts",
    source="She and Owen 2011",
    model=Huber,
    statement=Statement("minimise", "½ Σᵢ wᵢ(rᵢ − sᵢ)² + δ Σᵢ wᵢ|sᵢ| + ½λ‖β‖²"),
    note=f"{RESIDUAL} The shift sᵢ is non-zero exactly on the outliers, where |rᵢ| > δ.",
    build=build,
    conditions=conditions,
    read=read,
)
