"""Huber regression that also fits the scale σ: the problem of scikit-learn's HuberRegressor."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import cvxpy as cp
import numpy as np

from ...data.dataset import Array
from ...data.rational import Number
from ..conditions import Condition, gap, stationary
from ..form import Form, Reading
from ..losses import Box
from ..model import Model, Problem, Solution
from ..notation import Statement
from ..regression import RESIDUAL, equations, huber_loss, normal_equations


@dataclass(frozen=True)
class JointScale(Model):
    """Half of scikit-learn's objective. The level is σ, and δ is in units of σ."""

    delta: Number = 1.35
    ridge: Number = 0.0
    classifies = False
    level_is_unknown = True
    level_scales_box = False
    equations: ClassVar = equations("|uᵢ| ≤ δwᵢ", "uᵢ = wᵢ·clip(rᵢ/σ, −δ, δ)", "Owen 2007")

    def loss(self, y: Array, w: Array, level: Number) -> Box:
        return Box.two_sided(y, self.delta * w, level / w)

    def best_level(self, r: Array, w: Array) -> float:
        """The σ at which Σ w·min(r²/σ², δ²) = Σw."""
        order = np.argsort(np.abs(r))
        squares, w = r[order] ** 2, w[order]
        inside = np.cumsum(w * squares)
        left = w.sum() - self.delta**2 * (w.sum() - np.cumsum(w))
        inliers = np.flatnonzero((self.delta**2 * inside >= left * squares) & (left > 0))
        return float(np.sqrt(inside[inliers[-1]] / left[inliers[-1]])) if len(inliers) else 0.0

    def conditions(self, problem: Problem, solution: Solution) -> list[Condition]:
        return [stationary_scale(solution.u, problem.w)]

    def in_units(self, x_scale: float, y_scale: float) -> Self:
        return replace(self, ridge=self.ridge * x_scale**2 / y_scale)


def stationary_scale(u: Array, w: Array) -> Condition:
    return stationary("Σ uᵢ²/wᵢ = Σ wᵢ", u @ (u / w), w.sum(), "Owen 2007")


def build(X: Array, y: Array, w: Array, delta: float, ridge: float = 0.0) -> cp.Problem:
    beta = cp.Variable(X.shape[1], name="beta")
    intercept = cp.Variable(name="intercept")
    sigma = cp.Variable(name="sigma")
    shift = cp.Variable(len(y), name="shift")
    # 2σ·L(r/σ) is the least (r − s)²/σ + 2δ|s|, which is convex in r, s and σ together.
    rest = cp.multiply(np.sqrt(w), y - X @ beta - intercept - shift)
    loss = w.sum() * sigma + cp.quad_over_lin(rest, sigma) + 2 * delta * (w @ cp.abs(shift))
    return cp.Problem(cp.Minimize(loss + ridge * cp.sum_squares(beta) if ridge else loss))


def conditions(
    X: Array, y: Array, w: Array, delta: float, ridge: float,
    beta: Array, intercept: float, sigma: float,
) -> list[Condition]:  # fmt: skip
    scaled = (y - X @ beta - intercept) / sigma
    u = w * np.clip(scaled, -delta, delta)
    primal = sigma * w @ (1 + 2 * huber_loss(scaled, delta)) + ridge * beta @ beta
    return [
        *normal_equations(X, u, ridge, beta),
        stationary_scale(u, w),
        gap(primal, 2 * y @ u - ridge * beta @ beta),
    ]


def read(
    X: Array, y: Array, w: Array, delta: float, beta: Array, intercept: float, sigma: float
) -> Reading:
    u = w * np.clip((y - X @ beta - intercept) / sigma, -delta, delta)
    return Reading(beta, intercept, u, sigma)


FORM = Form(
    name="huber-joint-scale",
    title="Huber regression with a jointly fitted scale",
    source="Owen 2007",
    model=JointScale,
    statement=Statement(
        "minimise",
        "Σᵢ wᵢ(σ + 2σL(rᵢ/σ)) + λ‖β‖²",
        ("σ ≥ 0",),
        ("L(r) = ½r² if |r| ≤ δ, else δ(|r| − ½δ)",),
    ),
    note=f"{RESIDUAL} δ counts scales, and is HuberRegressor's epsilon; λ is its alpha.",
    build=build,
    conditions=conditions,
    read=read,
    objective=lambda value, level, w: 2 * value + w.sum() * level,
    core=False,
)
