"""The squared hinge, made linear beyond y·f = −1 as Huber's loss is beyond δ."""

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

LOSS = MarginLoss(
    lambda m: np.where(m < -1, -4 * m, np.maximum(1 - m, 0) ** 2),
    lambda m: 2 * np.clip(1 - m, 0, 2),
)


@dataclass(frozen=True)
class HuberisedHinge(SmoothMargin):
    equations: ClassVar = equations("0 ≤ αᵢ ≤ 4Cwᵢ", "αᵢ = 2Cwᵢ·clip(1 − mᵢ, 0, 2)")

    def loss(self, y: Array, w: Array, level: Number) -> Box:
        return Box.one_sided(y, y, 4 * level * w, 1 / (2 * level * w))


def build(X: Array, y: Array, w: Array, C: float) -> cp.Problem:
    beta = cp.Variable(X.shape[1], name="beta")
    intercept = cp.Variable(name="intercept")
    slack = cp.Variable(len(y), name="slack")
    constraints = [(cp.multiply(y, X @ beta + intercept) >= 1 - slack).set_label("margin")]
    cost = cp.sum_squares(beta) / 2 + C * (w @ cp.huber(slack, 2))  # ξ² up to 2, then 4ξ − 4
    return cp.Problem(cp.Minimize(cost), constraints)


FORM = Form(
    name="huberised-hinge",
    title="the huberised square hinge",
    source="ESL Table 12.1",
    model=HuberisedHinge,
    statement=Statement(
        "minimise",
        "½‖β‖² + C Σᵢ wᵢL(yᵢ(xᵢᵀβ + β₀))",
        where=("L(m) = −4m if m < −1, else [1 − m]₊²",),
    ),
    note="L is twice Huber's loss of the slack, with δ = 2.",
    build=build,
    multipliers={"margin": "alpha"},
    conditions=LOSS.conditions,
    read=LOSS.read,
    core=False,
)
