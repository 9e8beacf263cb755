"""The dual of Huber regression: the clipped residuals u are the variables, and the coefficients
are the multipliers."""

import cvxpy as cp
import numpy as np

from ...data.dataset import Array
from ..conditions import Condition, equality, gap, inequality, largest, stationary
from ..form import Form, Reading
from ..notation import Statement
from ..regression import Huber, dual_value


def build(X: Array, y: Array, w: Array, delta: float, ridge: float = 0.0) -> cp.Problem:
    u = cp.Variable(len(y), name="u")
    gain = y @ u - (1 / w) @ cp.square(u) / 2
    constraints = [
        (u <= delta * w).set_label("above"),
        (u >= -delta * w).set_label("below"),
        (cp.sum(u) == 0).set_label("balance"),
    ]
    if ridge:
        gain -= cp.sum_squares(X.T @ u) / (2 * ridge)
    else:
        constraints.append((X.T @ u == 0).set_label("orthogonal"))
    return cp.Problem(cp.Maximize(gain), constraints)


def conditions(
    X: Array, y: Array, w: Array, delta: float, ridge: float,
    u: Array, over: Array, under: Array, intercept: float, beta: Array,
) -> list[Condition]:  # fmt: skip
    beta = read(X, ridge, u, intercept, beta).beta
    cap, price = delta * w, largest(y)
    primal = u @ (u / w) / 2 + cap @ (over + under) + ridge * beta @ beta / 2
    return [
        stationary("yᵢ = f(xᵢ) + uᵢ/wᵢ + aᵢ − bᵢ", y, X @ beta + intercept + u / w + over - under),
        equality("Σ uᵢxᵢ = λβ", u @ X - ridge * beta, largest(np.abs(u) @ np.abs(X))),
        equality("Σ uᵢ = 0", u.sum(), np.abs(u).sum()),
        *inequality("uᵢ ≤ δwᵢ", cap - u, cap, "aᵢ", over, price),
        *inequality("uᵢ ≥ −δwᵢ", cap + u, cap, "bᵢ", under, price),
        gap(primal, dual_value(y, w, u, ridge, beta)),
    ]


def read(X: Array, ridge: float, u: Array, intercept: float, beta: Array) -> Reading:
    return Reading(u @ X / ridge if ridge else beta + np.zeros(X.shape[1]), intercept, u)


FORM = Form(
    name="huber-dual",
    title="the dual of Huber regression",
    source="Mangasarian and Musicant 2000",
    model=Huber,
    statement=Statement(
        "maximise", "Σᵢ yᵢuᵢ − ½ Σᵢ uᵢ²/wᵢ", ("|uᵢ| ≤ δwᵢ", "Σᵢ uᵢxᵢ = 0", "Σᵢ uᵢ = 0")
    ),
    note="β and β₀ are the multipliers of the two equalities. With a ridge penalty λ, the term "
    "−‖Σ uᵢxᵢ‖²/(2λ) takes the place of the first, and β = Σ uᵢxᵢ/λ.",
    build=build,
    multipliers={"above": "over", "below": "under", "balance": "intercept", "orthogonal": "beta"},
    conditions=conditions,
    read=read,
)
