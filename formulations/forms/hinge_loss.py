"""The soft margin as loss plus penalty, with λ = 1/C."""

import cvxpy as cp
import numpy as np

from ...data.dataset import Array
from ..conditions import Condition, Group, equality, gap, relative, stationary_hyperplane
from ..form import Form, Reading
from ..margins import Penalised
from ..notation import Statement


def build(X: Array, y: Array, w: Array, C: float) -> cp.Problem:
    beta = cp.Variable(X.shape[1], name="beta")
    intercept = cp.Variable(name="intercept")
    r = cp.Variable(len(y), name="r")  # named, so that its multiplier gives the hinge's slope
    constraints = [(1 - cp.multiply(y, X @ beta + intercept) == r).set_label("shortfall")]
    return cp.Problem(cp.Minimize(w @ cp.pos(r) + cp.sum_squares(beta) / (2 * C)), constraints)


def conditions(
    X: Array, y: Array, w: Array, C: float, beta: Array, intercept: float, r: Array, a: Array
) -> list[Condition]:
    loss, expansion = w @ np.maximum(r, 0), (a * y) @ X
    return [
        *stationary_hyperplane(X, a * y, beta / C, ("λβ = Σ aᵢyᵢxᵢ", "Σ aᵢyᵢ = 0")),
        equality("rᵢ = 1 − yᵢf(xᵢ)", 1 - y * (X @ beta + intercept) - r, 1, "ESL 12.25"),
        Condition(Group.DUAL, "0 ≤ aᵢ ≤ wᵢ", relative(a - np.clip(a, 0, w), a.max())),
        Condition(Group.COMPLEMENTARITY, "aᵢrᵢ = wᵢ[rᵢ]₊", relative(loss - a @ r, a.sum())),
        gap(loss + beta @ beta / (2 * C), a.sum() - C * expansion @ expansion / 2),
    ]


def read(y: Array, C: float, beta: Array, intercept: float, a: Array) -> Reading:
    return Reading(beta, intercept, C * a * y)


FORM = Form(
    name="hinge-loss",
    title="the soft margin as loss plus penalty",
    source="ESL 12.25",
    model=Penalised,
    statement=Statement(
        "minimise", "Σᵢ wᵢ[rᵢ]₊ + ½λ‖β‖²", where=("rᵢ = 1 − yᵢ(xᵢᵀβ + β₀)", "λ = 1/C")
    ),
    note="This is the penalised form divided by C, with each slack at its least value.",
    build=build,
    multipliers={"shortfall": "a"},
    conditions=conditions,
    read=read,
    objective=lambda value, C: value / C,
    core=False,
)
