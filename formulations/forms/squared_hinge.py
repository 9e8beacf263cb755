"""The soft margin with squared slack. A different model: large violations weigh more."""

from dataclasses import dataclass
from typing import ClassVar

import cvxpy as cp
import numpy as np

from ...data.dataset import Array
from ...data.rational import Number
from ..form import Form
from ..losses import Box
from ..notation import Statement
from ..smooth_margins import MarginLoss, SmoothMargin, equations

LOSS = MarginLoss(lambda m: np.maximum(1 - m, 0) ** 2, lambda m: 2 * np.maximum(1 - m, 0))


@dataclass(frozen=True)
class SquaredHinge(SmoothMargin):
    equations: ClassVar = equations("αᵢ ≥ 0", "αᵢ = 2Cwᵢ[1 − mᵢ]₊")

    def loss(self, y: Array, w: Array, level: Number) -> Box:
        return Box.one_sided(y, y, None, 1 / (2 * level * w))


def build(X: Array, y: Array, w: Array, C: float) -> cp.Problem:
    beta = cp.Variable(X.shape[1], name="beta")
    intercept = cp.Variable(name="intercept")
    slack = cp.Variable(len(y), name="slack")  # needs no sign: a negative slack never pays
    constraints = [(cp.multiply(y, X @ beta + intercept) >= 1 - slack).set_label("margin")]
    cost = cp.sum_squares(beta) / 2 + C * (w @ cp.square(slack))
    return cp.Problem(cp.Minimize(cost), constraints)


FORM = Form(
    name="squared-hinge",
    title="the soft margin with squared slack",
    source="Cortes and Vapnik 1995",
    model=SquaredHinge,
    statement=Statement("minimise", "½‖β‖² + C Σᵢ wᵢξᵢ²", ("yᵢ(xᵢᵀβ + β₀) ≥ 1 − ξᵢ",)),
    note="LinearSVC's default loss, but here the intercept is not penalised.",
    build=build,
    multipliers={"margin": "alpha"},
    conditions=LOSS.conditions,
    read=LOSS.read,
    core=False,
)
