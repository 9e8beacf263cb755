"""Huber regression as its definition: squared loss for small residuals, absolute for large."""

import cvxpy as cp
import numpy as np

from ...data.dataset import Array
from ..conditions import Condition, gap
from ..form import Form, Reading
from ..notation import Statement
from ..regression import RESIDUAL, Huber, dual_value, huber_loss, normal_equations


def build(X: Array, y: Array, w: Array, delta: float, ridge: float = 0.0) -> cp.Problem:
    beta = cp.Variable(X.shape[1], name="beta")
    intercept = cp.Variable(name="intercept")
    loss = w @ cp.huber(y - X @ beta - intercept, delta) / 2  # cp.huber is twice Huber's loss
    return cp.Problem(cp.Minimize(loss + ridge * cp.sum_squares(beta) / 2 if ridge else loss))


def conditions(
    X: Array, y: Array, w: Array, delta: float, ridge: float, beta: Array, intercept: float
) -> list[Condition]:
    r = y - X @ beta - intercept
    u = w * np.clip(r, -delta, delta)
    primal = w @ huber_loss(r, delta) + ridge * beta @ beta / 2
    return [*normal_equations(X, u, ridge, beta), gap(primal, dual_value(y, w, u, ridge, beta))]


def read(X: Array, y: Array, w: Array, delta: float, beta: Array, intercept: float) -> Reading:
    return Reading(beta, intercept, w * np.clip(y - X @ beta - intercept, -delta, delta))


FORM = Form(
    name="huber",
    title="Huber regression",
    source="Huber 1964",
    model=Huber,
    statement=Statement(
        "minimise",
        "Σᵢ wᵢL(rᵢ) + ½λ‖β‖²",
        where=("L(r) = ½r² if |r| ≤ δ, else δ(|r| − ½δ)",),
    ),
    note=RESIDUAL,
    build=build,
    conditions=conditions,
    read=read,
)
