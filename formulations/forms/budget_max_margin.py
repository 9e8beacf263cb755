"""The soft margin with a budget: points may fall short of M by shares that sum to at most B.

The book's M(1 − ξ) multiplies two variables. With η = Mξ, the shortfall as a distance, the
constraints are linear, and the budget becomes Ση ≤ B·M.
"""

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
    M = cp.Variable(name="M")
    eta = cp.Variable(len(y), name="eta")
    constraints = [
        (cp.multiply(y, X @ beta + intercept) >= M - eta).set_label("margin"),
        (eta >= 0).set_label("slack_sign"),
        (w @ eta <= budget * M).set_label("budget"),
        (cp.norm(beta) <= 1).set_label("unit_length"),
    ]
    return cp.Problem(cp.Maximize(M), constraints)


def conditions(
    X: Array, y: Array, w: Array, budget: float,
    beta: Array, intercept: float, M: float, eta: Array,
    a: Array, mu: Array, lam: float, kappa: float,
) -> list[Condition]:  # fmt: skip
    room, price, book = y * (X @ beta + intercept) - M + eta, a.sum(), ("ESL 12.6", "")
    return [
        *stationary_hyperplane(X, a * y, kappa * beta, ("κβ = Σ aᵢyᵢxᵢ", "Σ aᵢyᵢ = 0")),
        stationary("Σ aᵢ = 1 + λB", a.sum(), 1 + lam * budget),
        stationary("λwᵢ = aᵢ + μᵢ", lam * w, a + mu),
        *inequality("yᵢf(xᵢ) ≥ M − ηᵢ", room, M, "aᵢ", a, price, book),
        *inequality("ηᵢ ≥ 0", eta, M, "μᵢ", mu, max(price, lam), book),
        *inequality(
            "Σ wᵢηᵢ ≤ BM", budget * M - w @ eta, (budget + 1) * M, "λ", lam, max(price, lam), book
        ),
        *inequality("‖β‖ ≤ 1", 1 - np.linalg.norm(beta), 1, "κ", kappa, M, book),
        gap(M, kappa),
    ]


def read(
    y: Array, beta: Array, intercept: float, M: float, a: Array, lam: float
) -> Reading | Verdict:
    if M < ZERO:
        return Verdict.BUDGET_TOO_SMALL
    return Reading(beta / M, intercept / M, a * y / M**2, lam / M**2)


FORM = Form(
    name="budget-max-margin",
    title="the widest margin within a budget of slack",
    source="ESL 12.6",
    model=Budget,
    printed=Statement(
        "maximise", "M", ("yᵢ(xᵢᵀβ + β₀) ≥ M(1 − ξᵢ)", "ξᵢ ≥ 0", "Σᵢ wᵢξᵢ ≤ B", "‖β‖ = 1")
    ),
    statement=Statement(
        "maximise", "M", ("yᵢ(xᵢᵀβ + β₀) ≥ M − ηᵢ", "ηᵢ ≥ 0", "Σᵢ wᵢηᵢ ≤ BM", "‖β‖ ≤ 1")
    ),
    note="With η = Mξ the two agree when M > 0. A budget below the least total slack gives "
    "M = 0; one of twice the smaller class, or more, leaves M unbounded.",
    build=build,
    multipliers={"margin": "a", "slack_sign": "mu", "budget": "lam", "unit_length": "kappa"},
    conditions=conditions,
    read=read,
    objective=lambda norm: 1 / norm if norm else np.inf,
    statuses={cp.UNBOUNDED: Verdict.NO_HYPERPLANE},
)
