"""The set of all optima: the intercept's interval, and whether anything else can move."""

import math

import numpy as np
from scipy.linalg import null_space

from ..data.dataset import Array
from ..data.rational import Number
from ..data.space import Features
from ..formulations.losses import Box
from ..formulations.margins import Budget
from ..formulations.model import Solution
from .settling import Answer


def intercept_shifts(answer: Answer) -> tuple[Number, Number]:
    """How far the intercept can fall and rise, at this β, and stay optimal."""
    problem, solution = answer.problem, answer.solution
    box, zero = problem.loss(solution.level), 0 * solution.intercept
    if isinstance(problem.model, Budget) and solution.level == 0:
        # β = 0, and any intercept within the budget will do.
        positive, negative = (problem.w[side * problem.y > 0].sum() for side in (1, -1))
        low = -_reach(problem.model.budget, negative, positive)
        high = _reach(problem.model.budget, positive, negative)
        return low - solution.intercept, high - solution.intercept
    if not isinstance(box, Box):
        return zero, zero
    return _shifts(box, solution, slice(None))


def _reach(budget: Number, near: Number, far: Number) -> Number:
    """How far a constant f can move toward the class of weight `near`, within the budget."""
    return budget / far - 1 if budget >= 2 * far else (budget - near - far) / (far - near)


def _shifts(box: Box, solution: Solution, rows: Array | slice) -> tuple[Number, Number]:
    """How far f can fall and rise on these rows, with their u as they are."""
    can_rise, can_fall = (mask[rows] for mask in _can_move(box, solution.u))
    zero = 0 * solution.intercept
    if (can_rise & can_fall).any():
        return zero, zero
    excess = box.excess(solution.fitted, solution.u)[rows]
    low = excess[can_rise].max() if can_rise.any() else -math.inf
    high = excess[can_fall].min() if can_fall.any() else math.inf
    return low if low < 0 else zero, high if high > 0 else zero


def is_unique(answer: Answer) -> bool:
    """Whether no other β and β₀ are optimal."""
    low, high = intercept_shifts(answer)
    if low != high or not answer.full_rank:
        return False
    problem, solution = answer.problem, answer.solution
    box, space = problem.loss(solution.level), problem.space
    if not problem.model.fixes_scale_of_f:  # then each class's margin can move by itself
        assert isinstance(box, Box)
        return not any(any(_shifts(box, solution, side * problem.y > 0)) for side in (-1, 1))
    if problem.model.penalty:
        return True
    # Another optimum keeps f wherever u is between its bounds, and moves it only one way
    # wherever u is at a bound with no excess.
    assert isinstance(box, Box)
    assert isinstance(space, Features)
    can_rise, can_fall = _can_move(box, solution.u)
    pinned = np.flatnonzero(can_rise & can_fall)
    sample = pinned[:: len(pinned) // (4 * space.width + 100) + 1]
    for rows in (sample, pinned):
        directions = _null_directions(space, rows)
        if not directions.shape[1]:
            return True
    excess = np.abs(box.excess(solution.fitted, solution.u))
    corner = (can_rise != can_fall) & (
        excess == 0 if problem.exact else excess <= 1e-12 * problem.unit
    )
    cone = np.where(can_rise, 1, -1)[corner, None] * (_design(space, corner) @ directions)
    if not corner.any() or np.linalg.matrix_rank(cone, tol=1e-10) < directions.shape[1]:
        return False
    from scipy.optimize import linprog

    best = linprog(-cone.sum(axis=0), -cone, np.zeros(len(cone)), bounds=(-1, 1))
    return bool(best.fun > -1e-7)


def _can_move(box: Box, u: Array) -> tuple[Array, Array]:
    return ~box.has_upper | (u < box.upper), ~box.has_lower | (u > box.lower)


def _design(space: Features, rows: Array) -> Array:
    sample = space.H[:: len(space) // 256 + 1].astype(float)
    size = np.abs(sample).max(axis=0)
    H = space.H[rows].astype(float) / np.where(size > 0, size, 1)
    return np.column_stack([H, np.ones(len(H))])


def _null_directions(space: Features, rows: Array) -> Array:
    if not len(rows):
        return np.eye(space.width + 1)
    return np.asarray(null_space(np.linalg.qr(_design(space, rows), mode="r"), rcond=1e-13))
