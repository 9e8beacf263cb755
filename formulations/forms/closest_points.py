"""The dual as geometry: the hyperplane bisects the shortest segment between the classes' hulls.

Capping each point's share shrinks the hulls until they part, which gives the soft margin.
"""

import cvxpy as cp
import numpy as np

from ...data.dataset import Array
from ..conditions import Condition, Group, equality, gap, inequality, largest, relative
from ..form import ZERO, Form, Reading
from ..margins import Nu
from ..model import Verdict
from ..notation import Statement


def build(X: Array, y: Array, w: Array, nu: float | None = None) -> cp.Problem:
    share = cp.Variable(len(y), name="share")
    constraints = [
        (share >= 0).set_label("share_sign"),
        (cp.sum(share) == 2).set_label("total"),
        (y @ share == 0).set_label("balance"),
    ]
    if nu is not None:
        constraints.append((share <= 2 * w / (nu * w.sum())).set_label("cap"))
    return cp.Problem(cp.Minimize(cp.sum_squares(X.T @ cp.multiply(y, share)) / 2), constraints)


def conditions(
    X: Array, y: Array, w: Array, share: Array, surplus: Array, t: float, b: float,
    slack: Array | float = 0.0, nu: float | None = None,
) -> list[Condition]:  # fmt: skip
    segment = (share * y) @ X
    size, paid = largest(X @ segment, t), 0.0
    error = y * (X @ segment + b) + t + slack - surplus
    found = [
        Condition(Group.STATIONARITY, "yᵢ(xᵢᵀd + b) + t + ξᵢ = sᵢ", relative(error, size)),
        equality("Σ λᵢ = 2", share.sum() - 2, 2),
        equality("Σ λᵢyᵢ = 0", share @ y, 2),
        *inequality("λᵢ ≥ 0", share, 1, "sᵢ", surplus, size),
    ]
    if nu is not None:
        cap = 2 * w / (nu * w.sum())
        found += inequality("λᵢ ≤ 2wᵢ/(νW)", cap - share, np.maximum(cap, 1), "ξᵢ", slack, size)
        paid = np.sum(cap * slack)
    return [*found, gap(segment @ segment + paid, -2 * t)]


def read(
    X: Array, y: Array, w: Array, share: Array, t: float, b: float, nu: float | None = None
) -> Reading | Verdict:
    segment, rho = (share * y) @ X, -t
    if min(rho, segment @ segment) < ZERO**1.5:
        return Verdict.NOT_SEPARABLE if nu is None else Verdict.NO_HYPERPLANE
    C = None if nu is None else 2 / (nu * w.sum() * rho)
    return Reading(segment / rho, b / rho, share * y / rho, C)


FORM = Form(
    name="closest-points",
    title="the closest points of the two convex hulls",
    source="Bennett and Bredensteiner 2000",
    model=Nu,
    statement=Statement(
        "minimise",
        "½‖d‖²",
        ("Σᵢ λᵢ = 2", "Σᵢ λᵢyᵢ = 0", "0 ≤ λᵢ ≤ 2wᵢ/(νW)"),
        ("d = Σᵢ λᵢyᵢxᵢ", "W = Σᵢ wᵢ"),
    ),
    note="Each class's shares sum to 1, so d joins a point of one hull to a point of the other. "
    "Without nu the shares have no cap, and ‖d‖ is twice the hard margin.",
    build=build,
    multipliers={"share_sign": "surplus", "total": "t", "balance": "b", "cap": "slack"},
    conditions=conditions,
    read=read,
    objective=lambda norm, u: (2 * norm / np.abs(u).sum()) ** 2 / 2,
    is_hard=lambda given: "nu" not in given,
    core=False,
)
