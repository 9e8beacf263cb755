"""The soft margin with a penalty: each unit of slack costs C."""

import cvxpy as cp

from ...data.dataset import Array
from ..conditions import Condition, gap, inequality, stationary, stationary_hyperplane
from ..form import Form, Reading
from ..margins import STATIONARITY, Penalised
from ..notation import Statement


def build(X: Array, y: Array, w: Array, C: float) -> cp.Problem:
    beta = cp.Variable(X.shape[1], name="beta")
    intercept = cp.Variable(name="intercept")
    slack = cp.Variable(len(y), name="slack")
    constraints = [
        (cp.multiply(y, X @ beta + intercept) >= 1 - slack).set_label("margin"),
        (slack >= 0).set_label("slack_sign"),
    ]
    return cp.Problem(cp.Minimize(cp.sum_squares(beta) / 2 + C * (w @ slack)), constraints)


def conditions(
    X: Array, y: Array, w: Array, C: float,
    beta: Array, intercept: float, slack: Array,
    alpha: Array, mu: Array,
) -> list[Condition]:  # fmt: skip
    room, expansion = y * (X @ beta + intercept) - 1 + slack, (alpha * y) @ X
    return [
        *stationary_hyperplane(X, alpha * y, beta, STATIONARITY, ("ESL 12.10", "ESL 12.11")),
        stationary("αᵢ = Cwᵢ − μᵢ", alpha + mu, C * w, "ESL 12.12"),
        *inequality(
            "yᵢf(xᵢ) ≥ 1 − ξᵢ", room, 1, "αᵢ", alpha, alpha.max(), ("ESL 12.16", "ESL 12.14")
        ),
        *inequality("ξᵢ ≥ 0", slack, 1, "μᵢ", mu, C * w, ("ESL 12.8", "ESL 12.15")),
        gap(beta @ beta / 2 + C * w @ slack, alpha.sum() - expansion @ expansion / 2),
    ]


def read(y: Array, beta: Array, intercept: float, alpha: Array) -> Reading:
    return Reading(beta, intercept, alpha * y)


FORM = Form(
    name="penalised",
    title="the soft margin with a penalty on slack",
    source="ESL 12.8",
    model=Penalised,
    statement=Statement("minimise", "½‖β‖² + C Σᵢ wᵢξᵢ", ("yᵢ(xᵢᵀβ + β₀) ≥ 1 − ξᵢ", "ξᵢ ≥ 0")),
    note="On separable data it is the hard margin for every C ≥ max αᵢ/wᵢ.",
    build=build,
    multipliers={"margin": "alpha", "slack_sign": "mu"},
    conditions=conditions,
    read=read,
)
