"""The Wolfe dual. The data enter only through inner products, so K may stand in for them."""

import math

import cvxpy as cp
import numpy as np

from ...data.dataset import Array
from ..conditions import Condition, Group, equality, gap, inequality, largest, relative
from ..form import Form, Reading
from ..margins import Penalised
from ..model import Verdict
from ..notation import Statement


def build(X: Array, y: Array, w: Array, C: float = math.inf, K: Array | None = None) -> cp.Problem:
    alpha = cp.Variable(len(y), name="alpha")
    signed = cp.multiply(y, alpha)
    norm2 = cp.sum_squares(X.T @ signed) if K is None else cp.quad_form(signed, cp.psd_wrap(K))
    constraints = [(alpha >= 0).set_label("alpha_sign"), (y @ alpha == 0).set_label("balance")]
    if math.inf != C:
        constraints.append((alpha <= C * w).set_label("cap"))
    return cp.Problem(cp.Maximize(cp.sum(alpha) - norm2 / 2), constraints)


def conditions(
    X: Array, y: Array, w: Array, alpha: Array, intercept: float, surplus: Array,
    slack: Array | float = 0.0, C: float = math.inf, K: Array | None = None,
) -> list[Condition]:  # fmt: skip
    # The dual's multipliers are the primal's variables: β₀, and y·f's distances from 1.
    u = alpha * y
    Ku = X @ (u @ X) if K is None else K @ u
    error, size = y * (Ku + intercept) - 1 + slack - surplus, largest(alpha)
    found = [
        Condition(
            Group.STATIONARITY,
            "yᵢf(xᵢ) = 1 − ξᵢ + sᵢ",
            relative(error, largest(Ku, 1)),
            "ESL 12.16",
        ),
        equality("Σ αᵢyᵢ = 0", u.sum(), np.abs(u).sum(), "ESL 12.11"),
        *inequality(
            "αᵢ ≥ 0", alpha, size, "sᵢ", surplus, largest(surplus, 1), ("ESL 12.13", "ESL 12.14")
        ),
    ]
    penalty = 0.0
    if math.inf != C:
        room, price = C * w - alpha, largest(slack, 1)
        found += inequality("αᵢ ≤ Cwᵢ", room, C * w, "ξᵢ", slack, price, ("ESL 12.13", "ESL 12.15"))
        penalty = C * np.sum(w * slack)
    return [*found, gap(u @ Ku / 2 + penalty, alpha.sum() - u @ Ku / 2)]


def read(X: Array, y: Array, alpha: Array, intercept: float) -> Reading:
    return Reading((alpha * y) @ X, intercept, alpha * y)


FORM = Form(
    name="dual",
    title="the dual of the penalised form",
    source="ESL 12.13, 12.19",
    model=Penalised,
    statement=Statement(
        "maximise", "Σᵢ αᵢ − ½ Σᵢ Σⱼ αᵢαⱼyᵢyⱼK(xᵢ, xⱼ)", ("0 ≤ αᵢ ≤ Cwᵢ", "Σᵢ αᵢyᵢ = 0")
    ),
    note="f(x) = Σ αᵢyᵢK(x, xᵢ) + β₀, where β₀ is the multiplier of Σ αᵢyᵢ = 0. With C = inf it "
    "is the dual of the hard margin, unbounded when the classes are not separable.",
    build=build,
    multipliers={"alpha_sign": "surplus", "balance": "intercept", "cap": "slack"},
    conditions=conditions,
    read=read,
    statuses={cp.UNBOUNDED: Verdict.NOT_SEPARABLE},
    is_hard=lambda given: given.get("C") == math.inf,
)
