"""Logistic regression with a ridge penalty. A different model: every row has some pull."""

from dataclasses import dataclass
from typing import ClassVar

import cvxpy as cp
import numpy as np

from ...data.dataset import Array
from ...data.rational import Number
from ..form import Form
from ..losses import Logistic
from ..notation import Statement
from ..smooth_margins import MarginLoss, SmoothMargin, equations

LOSS = MarginLoss(lambda m: np.logaddexp(0, -m), lambda m: np.exp(-np.logaddexp(0, m)))


@dataclass(frozen=True)
class Deviance(SmoothMargin):
    equations: ClassVar = equations("0 < αᵢ < Cwᵢ", "αᵢ = Cwᵢ / (1 + exp(mᵢ))")

    def loss(self, y: Array, w: Array, level: Number) -> Logistic:
        return Logistic(y, level * w)


def build(X: Array, y: Array, w: Array, C: float) -> cp.Problem:
    beta = cp.Variable(X.shape[1], name="beta")
    intercept = cp.Variable(name="intercept")
    loss = w @ cp.logistic(-cp.multiply(y, X @ beta + intercept))
    return cp.Problem(cp.Minimize(cp.sum_squares(beta) / 2 + C * loss))


FORM = Form(
    name="logistic",
    title="logistic regression",
    source="ESL Table 12.1",
    model=Deviance,
    statement=Statement("minimise", "½‖β‖² + C Σᵢ wᵢ log(1 + exp(−yᵢ(xᵢᵀβ + β₀)))"),
    note="f is the log of the odds of the positive class.",
    build=build,
    conditions=LOSS.conditions,
    read=LOSS.read,
    core=False,
)
