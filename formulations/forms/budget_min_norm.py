"""The soft margin with a budget, rescaled so that M = 1/‖β‖."""

import cvxpy as cp
import numpy as np

from ...data.dataset import Array
from ..conditions import Condition, gap, inequality, stationary, stationary_hyperplane
from ..form import ZERO, Form, Reading
from ..margins import Budget
from ..model import Verdict
from ..notation import Statement


def build(X: Array, y: Array, w: Array, budget: float) -> cp.Problem:
    beta = cp.Variable(X.shape[1], name="beta")
    intercept = cp.Variable(name="intercept")
    slack = cp.Variable(len(y), name="slack")
    constraints = [
        (cp.multiply(y, X @ beta + intercept) >= 1 - slack).set_label("margin"),
        (slack >= 0).set_label("slack_sign"),
        (w @ slack <= budget).set_label("budget"),
    ]
    return cp.Problem(cp.Minimize(cp.norm(beta)), constraints)


def conditions(
    X: Array, y: Array, w: Array, budget: float,
    beta: Array, intercept: float, slack: Array,
    a: Array, mu: Array, lam: float,
) -> list[Condition]:  # fmt: skip
    norm, room = np.linalg.norm(beta), y * (X @ beta + intercept) - 1 + slack
    price, book = max(a.sum(), lam), ("ESL 12.7", "")
    return [
        *stationary_hyperplane(X, a * y, beta / norm, ("β/‖β‖ = Σ aᵢyᵢxᵢ", "Σ aᵢyᵢ = 0")),
        stationary("λwᵢ = aᵢ + μᵢ", lam * w, a + mu),
        *inequality("yᵢf(xᵢ) ≥ 1 − ξᵢ", room, 1, "aᵢ", a, a.sum(), book),
        *inequality("ξᵢ ≥ 0", slack, 1, "μᵢ", mu, price, book),
        *inequality("Σ wᵢξᵢ ≤ B", budget - w @ slack, budget + 1, "λ", lam, price, book),
        gap(norm, a.sum() - lam * budget),
    ]


def read(y: Array, beta: Array, intercept: float, a: Array, lam: float) -> Reading | Verdict:
    norm = float(np.linalg.norm(beta))
    if norm < ZERO:
        return Verdict.NO_HYPERPLANE
    return Reading(beta, intercept, norm * a * y, norm * lam)


FORM = Form(
    name="budget-min-norm",
    title="the least norm within a budget of slack",
    source="ESL 12.7",
    model=Budget,
    statement=Statement("minimise", "‖β‖", ("yᵢ(xᵢᵀβ + β₀) ≥ 1 − ξᵢ", "ξᵢ ≥ 0", "Σᵢ wᵢξᵢ ≤ B")),
    note="It has the solution of the penalised form at C = λ‖β‖, where λ is the budget's "
    "multiplier. ISLR calls the budget C; here C is always the penalty.",
    build=build,
    multipliers={"margin": "a", "slack_sign": "mu", "budget": "lam"},
    conditions=conditions,
    read=read,
    objective=lambda norm: norm,
    statuses={cp.INFEASIBLE: Verdict.BUDGET_TOO_SMALL},
)
