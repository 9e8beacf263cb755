"""Huber regression as a quadratic programme: split each residual into a squared part z and an
absolute part v, whichever way is cheapest."""

import cvxpy as cp

from ...data.dataset import Array
from ..conditions import Condition, gap, inequality, largest, stationary
from ..form import Form, Reading
from ..notation import Statement
from ..regression import RESIDUAL, Huber, dual_value, normal_equations


def build(X: Array, y: Array, w: Array, delta: float, ridge: float = 0.0) -> cp.Problem:
    beta = cp.Variable(X.shape[1], name="beta")
    intercept = cp.Variable(name="intercept")
    z = cp.Variable(len(y), name="z")
    v = cp.Variable(len(y), name="v")
    r = y - X @ beta - intercept
    constraints = [(r - z <= v).set_label("above"), (-v <= r - z).set_label("below")]
    loss = w @ cp.square(z) / 2 + delta * (w @ v)
    cost = loss + ridge * cp.sum_squares(beta) / 2 if ridge else loss
    return cp.Problem(cp.Minimize(cost), constraints)


def conditions(
    X: Array, y: Array, w: Array, delta: float, ridge: float,
    beta: Array, intercept: float, z: Array, v: Array,
    a: Array, b: Array,
) -> list[Condition]:  # fmt: skip
    rest, u, size = y - X @ beta - intercept - z, a - b, largest(y)
    primal = w @ z**2 / 2 + delta * w @ v + ridge * beta @ beta / 2
    return [
        *normal_equations(X, u, ridge, beta),
        stationary("wᵢzᵢ = uᵢ = aᵢ − bᵢ", w * z, u),
        stationary("aᵢ + bᵢ = δwᵢ", a + b, delta * w),
        *inequality("rᵢ − zᵢ ≤ vᵢ", v - rest, size, "aᵢ", a, delta * w),
        *inequality("−vᵢ ≤ rᵢ − zᵢ", v + rest, size, "bᵢ", b, delta * w),
        gap(primal, dual_value(y, w, u, ridge, beta)),
    ]


def read(beta: Array, intercept: float, a: Array, b: Array) -> Reading:
    return Reading(beta, intercept, a - b)


FORM = Form(
    name="huber-qp",
    title="Huber regression as a quadratic programme",
    source="Mangasarian and Musicant 2000",
    model=Huber,
    statement=Statement("minimise", "½ Σᵢ wᵢzᵢ² + δ Σᵢ wᵢvᵢ + ½λ‖β‖²", ("−vᵢ ≤ rᵢ − zᵢ ≤ vᵢ",)),
    note=RESIDUAL,
    build=build,
    multipliers={"above": "a", "below": "b"},
    conditions=conditions,
    read=read,
)
