"""Enclose the optimal value of an RBF problem, whose kernel is not rational, by ball arithmetic.

By weak duality the optimum lies above the dual objective at any exactly feasible dual point, and
below the primal objective at any feasible primal point.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from flint import arb, arb_mat, ctx, fmpq

from ..data.dataset import Array
from ..data.rational import Number, product, rationals
from ..formulations.losses import Box
from ..formulations.margins import Budget, HardMargin, Hinge, Nu
from ..formulations.model import Problem, Solution

BITS = 160
# Each kernel value is given this radius. It exceeds the error that the stand-alone checker allows
# itself, so that the checker can confirm every bound that is found here.
RADIUS = fmpq(1, 10**33)
# Rounding leaves rows just inside the margin, which a large C makes dear. Stretching f frees them.
STRETCHES: tuple[Number, ...] = (0, *(fmpq(1, 10**digits) for digits in range(15, 5, -1)))


@dataclass(frozen=True, eq=False)
class Bound:
    """A bound on the optimal value, and the point that gives it."""

    value: Number
    weights: Array  # for each row: u, or the c of f = Σ cᵢK(·, xᵢ) + β₀
    intercept: Number = 0


def lower_bound(problem: Problem, points: Array, gamma: Number, near: Solution) -> Bound:
    """The dual objective, at a feasible point close to `near`. The problem is in rationals."""
    level, model = level_of(problem, near), problem.model
    box = problem.loss(level)
    assert isinstance(box, Box)
    u = box.clip(rationals(near.u))
    up, down = (problem.y > 0, problem.y < 0) if model.classifies else (u > 0, u < 0)
    half = min(u[up].sum(), -u[down].sum())
    if isinstance(model, Nu):
        half = model.nu * level * problem.w.sum() / 2
    u[up] = _with_total(u[up], box.upper[up], half)
    u[down] = -_with_total(-u[down], -box.lower[down], half)
    weights = problem.per_row(u)
    values, error = _expand(points, gamma, weights)
    norm2 = weights @ values + error * np.abs(weights).sum()
    value = box.dual_total(u) - norm2 / (2 * model.penalty)
    return Bound(model_objective(problem, value, level), weights)


def upper_bound(
    problem: Problem, points: Array, gamma: Number, level: Number, candidates: Iterable[Solution]
) -> Bound | None:
    """The primal objective, close to the first candidate that can be shown to be feasible."""
    box, model = problem.loss(level), problem.model
    for near in candidates:
        coef, intercept = rationals(problem.per_row(near.coef)), rationals(np.array(near.intercept))
        values, error = _expand(points, gamma, coef)
        norm2, bounds = coef @ values + error * np.abs(coef).sum(), []
        for stretch in STRETCHES if isinstance(model, Hinge) else (0,):
            k = 1 + stretch
            f, value = np.tile(k * (values + intercept), model.terms), k**2 * norm2 / 2
            if not isinstance(model, HardMargin | Budget):
                steepest = np.maximum(*(np.abs(box.pull(f + e)) for e in (-k * error, k * error)))
                value = model.penalty * value + box.total(f) + k * error * steepest.sum()
                value = model_objective(problem, value, level)
            elif problem.w @ np.maximum(1 - problem.y * f + k * error, 0) > model.budget:
                continue
            bounds.append(Bound(value, k * coef, k * intercept.item()))
        if bounds:
            return min(bounds, key=lambda bound: bound.value)
    return None


def level_of(problem: Problem, near: Solution) -> Number:
    model = problem.model
    return rationals(np.array(near.level)).item() if model.level_is_unknown else model.level


def model_objective(problem: Problem, value: Number, C: Number) -> Number:
    """The objective of a budget or ν problem, from the penalised form's at its C."""
    model, total = problem.model, problem.w.sum()
    if isinstance(model, Nu):
        return (value - model.nu * C * total) / (C * total) ** 2
    return value - C * model.budget if isinstance(model, Budget) else value


def _with_total(a: Array, cap: Array, total: Number) -> Array:
    """Shrink a, or move it toward its cap, until it has this sum."""
    short = total - a.sum()
    if short <= 0:
        return np.asarray(a * total / a.sum()) if short else a
    room = np.where(a > 0, cap - a, 0)
    room = room if room.sum() >= short else cap - a
    return np.asarray(a + room * short / room.sum())


def _expand(points: Array, gamma: Number, c: Array) -> tuple[Array, Number]:
    """Σⱼ cⱼK(xᵢ, xⱼ) at each row, and a bound on the error of every one."""
    used = np.flatnonzero(c != 0)
    if not len(used):
        return c, fmpq(0)
    squares = (points * points).sum(axis=1)
    exponents = gamma * (2 * product(points, points[used].T) - squares[used] - squares[:, None])
    with ctx.workprec(BITS):
        blur = arb(0, RADIUS)
        K = arb_mat([[arb(t).exp() + blur for t in row] for row in exponents.tolist()])
        balls = (K * arb_mat(len(used), 1, c[used].tolist())).entries()
        # On a grid of the radius, so that a vanishing sum does not become an enormous fraction.
        error = max(ball.rad().fmpq() for ball in balls)
        steps = [(ball.mid() / arb(error)).mid().floor().mid().fmpq() for ball in balls]
    return np.array(steps) * error, 3 * error
