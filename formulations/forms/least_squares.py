"""Least squares: Huber's limit as δ grows."""

from dataclasses import dataclass
from typing import ClassVar

import cvxpy as cp

from ...data.dataset import Array
from ...data.rational import Number
from ..conditions import Condition, gap
from ..form import Form, Reading
from ..losses import Box
from ..model import Model
from ..notation import Statement
from ..regression import RESIDUAL, dual_value, equations, normal_equations


@dataclass(frozen=True)
class SquaredLoss(Model):
    ridge: Number = 0.0
    classifies = False
    equations: ClassVar = equations("", "uᵢ = wᵢrᵢ", "ESL 3.5")

    def loss(self, y: Array, w: Array, level: Number) -> Box:
        return Box.two_sided(y, None, 1 / w)


def build(X: Array, y: Array, w: Array, ridge: float = 0.0) -> cp.Problem:
    beta = cp.Variable(X.shape[1], name="beta")
    intercept = cp.Variable(name="intercept")
    loss = w @ cp.square(y - X @ beta - intercept) / 2
    return cp.Problem(cp.Minimize(loss + ridge * cp.sum_squares(beta) / 2 if ridge else loss))


def conditions(
    X: Array, y: Array, w: Array, ridge: float, beta: Array, intercept: float
) -> list[Condition]:
    r = y - X @ beta - intercept
    primal = w @ r**2 / 2 + ridge * beta @ beta / 2
    dual = dual_value(y, w, w * r, ridge, beta)
    return [*normal_equations(X, w * r, ridge, beta), gap(primal, dual)]


def read(X: Array, y: Array, w: Array, beta: Array, intercept: float) -> Reading:
    return Reading(beta, intercept, w * (y - X @ beta - intercept))


FORM = Form(
    name="least-squares",
    title="least squares",
    source="ESL 3.2",
    model=SquaredLoss,
    statement=Statement("minimise", "½ Σᵢ wᵢrᵢ² + ½λ‖β‖²"),
    note=RESIDUAL,
    build=build,
    conditions=conditions,
    read=read,
    core=False,
)
