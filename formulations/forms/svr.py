"""Support vector regression: residuals within ε are free, and the rest cost C for each unit."""

from dataclasses import dataclass
from typing import ClassVar

import cvxpy as cp
import numpy as np

from ...data.dataset import Array
from ...data.rational import Number
from ..conditions import Condition, gap, inequality, largest, stationary, stationary_hyperplane
from ..form import Form, Reading
from ..losses import Box
from ..model import Model
from ..notation import Statement
from ..regression import equations

STATIONARITY = ("β = Σ (aᵢ − bᵢ)xᵢ", "Σ (aᵢ − bᵢ) = 0")


@dataclass(frozen=True)
class Tube(Model):
    """Two hinges for each row: one for the tube's top, then one for its bottom."""

    C: Number = 1.0
    epsilon: Number = 0.1
    classifies = False
    terms = 2
    equations: ClassVar = {
        **equations("0 ≤ aᵢ, bᵢ ≤ Cwᵢ", "aᵢ or bᵢ = Cwᵢ outside the tube", "ESL 12.41"),
        "beta": (STATIONARITY[0], "ESL 12.39"),
        "intercept": (STATIONARITY[1], "ESL 12.41"),
        "idle": ("aᵢ = bᵢ = 0 inside the tube", "ESL 12.41"),
    }

    def loss(self, y: Array, w: Array, level: Number) -> Box:
        target = np.concatenate([y - self.epsilon, y + self.epsilon])
        return Box.one_sided(target, np.repeat([1, -1], len(y)), level * np.tile(w, 2))


def build(X: Array, y: Array, w: Array, C: float, epsilon: float) -> cp.Problem:
    beta = cp.Variable(X.shape[1], name="beta")
    intercept = cp.Variable(name="intercept")
    slack = cp.Variable(len(y), name="slack")
    r = y - X @ beta - intercept
    constraints = [
        (r <= epsilon + slack).set_label("above"),
        (-r <= epsilon + slack).set_label("below"),
        (slack >= 0).set_label("slack_sign"),
    ]
    return cp.Problem(cp.Minimize(cp.sum_squares(beta) / 2 + C * (w @ slack)), constraints)


def conditions(
    X: Array, y: Array, w: Array, C: float, epsilon: float,
    beta: Array, intercept: float, slack: Array,
    a: Array, b: Array, mu: Array,
) -> list[Condition]:  # fmt: skip
    r, size, price = y - X @ beta - intercept, largest(y), largest(a, b)
    expansion = (a - b) @ X
    dual = y @ (a - b) - epsilon * (a + b).sum() - expansion @ expansion / 2
    return [
        *stationary_hyperplane(X, a - b, beta, STATIONARITY, ("ESL 12.39", "ESL 12.41")),
        stationary("aᵢ + bᵢ + μᵢ = Cwᵢ", a + b + mu, C * w),
        *inequality("rᵢ ≤ ε + ξᵢ", epsilon + slack - r, size, "aᵢ", a, price),
        *inequality("−rᵢ ≤ ε + ξᵢ", epsilon + slack + r, size, "bᵢ", b, price),
        *inequality("ξᵢ ≥ 0", slack, size, "μᵢ", mu, C * w),
        gap(beta @ beta / 2 + C * w @ slack, dual),
    ]


def read(beta: Array, intercept: float, a: Array, b: Array) -> Reading:
    return Reading(beta, intercept, np.concatenate([a, -b]))


FORM = Form(
    name="svr",
    title="support vector regression",
    source="ESL 12.36, 12.37",
    model=Tube,
    statement=Statement("minimise", "½‖β‖² + C Σᵢ wᵢξᵢ", ("|yᵢ − xᵢᵀβ − β₀| ≤ ε + ξᵢ", "ξᵢ ≥ 0")),
    note="ε is in the response's units.",
    build=build,
    multipliers={"above": "a", "below": "b", "slack_sign": "mu"},
    conditions=conditions,
    read=read,
    core=False,
)
