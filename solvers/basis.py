"""A guess at each row's state, and the KKT point that the guess determines.

A free row's u is an unknown and its excess is zero. Every other row's u is given: by a bound,
or, for a row that ties with the free rows, by a value between the bounds at which it is held.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.linalg import lapack, qr

from ..data.dataset import Array
from ..data.rational import EPSILON, is_exact, leading_columns, zeros
from ..data.space import Features, Space
from ..formulations.model import Problem, Solution
from .system import Stalled, System

LOWER, FREE, UPPER, HELD = -1, 0, 1, 2
SAFETY = 16  # how far a rounding error may exceed its estimate
FEW_TIES = 30  # up to this many go to a bound, which keeps a small exact answer's fractions small


@dataclass(frozen=True, eq=False)
class Point:
    """A basis's solution, with one column for each right-hand side.

    The noise arrays estimate the rounding error in each entry; they are zero on rationals.
    """

    coef: Array
    intercept: Array
    u: Array
    fitted: Array
    excess: Array
    coef_noise: Array
    u_noise: Array
    f_noise: Array


class Basis:
    def __init__(self, problem: Problem, curvature: Array, states: Array) -> None:
        self.problem, self.curvature, self.states = problem, curvature, states
        self.free = np.flatnonzero(states == FREE)
        self.system = System(problem.space, problem.model.penalty, self.free, curvature[self.free])

    def changed(self, changes: dict[int, int]) -> "Basis":
        states = self.states.copy()
        states[list(changes)] = list(changes.values())
        return Basis(self.problem, self.curvature, states)

    def solve(self, target: Array, given: Array) -> Point:
        """The point at which the rows that are not free have u = given."""
        # At a tiny C, f is ±1 plus a tiny variation. Measuring from there keeps its digits.
        if self.problem.exact or not self.problem.model.classifies:
            return self._solve(target, given)
        origin = target[self.free[0]]
        point = self._solve(target - origin, given)
        return replace(point, intercept=point.intercept + origin, fitted=point.fitted + origin)

    def _solve(self, target: Array, given: Array) -> Point:
        space, system, free = self.problem.space, self.system, self.free
        u = given.copy()
        u[free] = zeros((), u)
        pull, total = space.pull(u.copy()), u.sum(axis=0)
        coef, intercept, u[free] = system.solve(pull, total, target[free])
        if is_exact(u):
            fitted = self._exact_values(target, u, coef, intercept)
            noises = tuple(np.zeros(a.shape, dtype=int) for a in (coef, u, u))
        else:
            for _ in range(3):
                change = system.solve(
                    pull + system.pull(u[free]) - system.ridge * coef,
                    total + u[free].sum(axis=0),
                    target[free] - system.values(coef) - intercept - system.curvature * u[free],
                )
                coef, intercept = coef + change[0], intercept + change[1]
                u[free] += change[2]
                if np.abs(change[0]).max(initial=0) <= 1e-12 * np.abs(coef).max(initial=0):
                    break
            if not system.explicit:
                coef = u / system.ridge
            values, terms = space.measure(coef)
            fitted = values + intercept
            noises = self._noise(coef, u, terms + np.abs(intercept), target, change)
        excess, rest = zeros(u.shape, u), self.states != FREE
        excess[rest] = target[rest] - fitted[rest]
        if system.smooth:
            excess[rest] -= self.curvature[rest, None] * u[rest]
        return Point(coef, intercept, u, fitted, excess, *noises)

    def _exact_values(self, target: Array, u: Array, coef: Array, intercept: Array) -> Array:
        """Long fractions are dear, and on the free rows the equations already give f."""
        space, fitted, free = self.problem.space, target.copy(), self.free
        if not isinstance(space, Features):
            return np.asarray(space.apply(coef) + intercept)
        fitted[free] -= self.system.curvature * u[free]
        fitted[self.states != FREE] = space.take(self.states != FREE).apply(coef) + intercept
        return fitted

    def _noise(
        self, coef: Array, u: Array, terms: Array, target: Array, change: tuple[Array, Array, Array]
    ) -> tuple[Array, Array, Array]:
        """Disturb each equation by its own rounding error, twice at random, and see what moves."""
        space, system, free, k = self.problem.space, self.system, self.free, u.shape[1]
        pull_size = (
            space.pull_size(u) + system.ridge * np.abs(coef) if system.explicit else 0 * coef
        )
        f_size = terms + np.abs(target)
        sizes = np.vstack([pull_size, np.abs(u).sum(axis=0), f_size[free]])
        errors = EPSILON * (_signs(len(sizes)) * sizes[:, None, :]).reshape(len(sizes), 2 * k)
        moved = system.solve(errors[: len(coef)], errors[len(coef)], errors[len(coef) + 1 :])
        d_coef, d_intercept, d_u = (
            np.concatenate(pair, axis=-1) for pair in zip(moved, change, strict=True)
        )

        def spread(values: Array) -> Array:
            size = np.abs(values)
            return np.asarray(SAFETY * (size[:, :k] + size[:, k : 2 * k]) + size[:, 2 * k :])

        u_noise = 4 * EPSILON * np.abs(u)
        u_noise[free] += spread(d_u)
        f_noise = spread(space.apply(d_coef) + d_intercept) + 4 * EPSILON * f_size
        return spread(d_coef), u_noise, f_noise


@lru_cache(maxsize=64)
def _signs(n: int) -> Array:
    draws = np.random.default_rng(n).uniform(-0.5, 0.5, (n, 2, 1))
    return np.asarray(draws + np.copysign(0.5, draws))


@np.errstate(over="ignore")
def guess_states(problem: Problem, guess: Solution) -> Array:
    """Each row's state, read from an approximate solution, such that the basis is regular."""
    box, unit = problem.rounded_box(guess.level), problem.unit
    u = box.clip(guess.u)
    excess = box.excess(guess.fitted, u)
    above = np.where(box.has_upper, box.upper - u, np.inf)
    below = np.where(box.has_lower, u - box.lower, np.inf)
    # A row is at a bound if it is nearer to it than its excess is to zero.
    pressure = np.abs(excess) / unit
    room = np.where(excess > 0, above, below) / (np.abs(u).max() + 1e-300)
    inside = np.minimum(above, below)
    candidate = (inside > 0) & (room > pressure)
    nearest = np.where(above < below, UPPER, LOWER)
    states = np.where((pressure > room) & (excess != 0), np.sign(excess), nearest).astype(np.int8)
    order = np.argsort(np.where(candidate, -np.minimum(inside, 1e300), pressure), kind="stable")
    count = int(candidate.sum())
    if box.smooth:
        states[candidate] = FREE
    if not problem.model.penalty:
        chosen = _spanning(problem.space, order, count)
    elif count and not box.smooth:
        chosen = _independent(problem.space, order[:count], count)
    else:
        chosen = order[:1]
    if not box.smooth and count - len(chosen) > FEW_TIES:
        states[candidate] = HELD
    states[chosen] = FREE
    return states


def _spanning(space: Space, order: Array, preferred: int) -> Array:
    """Early rows of `order` that determine every coefficient."""
    size = space.width + 1
    while len(chosen := _independent(space, order[:size], preferred)) <= space.width:
        if size >= len(order):
            raise Stalled
        size *= 4
    return chosen


def _independent(space: Space, rows: Array, preferred: int) -> Array:
    """As many of these rows as are affinely independent, the first `preferred` if possible."""
    explicit = isinstance(space, Features)
    A = space.H[rows] if isinstance(space, Features) else space.block(rows, rows)
    if is_exact(A):
        with_ones = np.vstack([A.T, zeros(len(rows), A) + 1]) if explicit else A + 1
        return rows.take(leading_columns(with_ones))
    if explicit:
        A = np.column_stack([A / (np.abs(A).max(axis=0) + 1e-300), np.ones(len(rows))])
        A[preferred:] *= 1e-3
        triangle, order = qr(A.T, mode="r", pivoting=True, check_finite=False)
        return np.asarray(rows[order[: (np.abs(triangle.diagonal()) > 1e-11).sum()]])
    size = A.max() or 1.0
    _, order, rank, _ = lapack.dpstrf(A + size, tol=1e-13 * size)
    return np.asarray(rows[order[:rank] - 1])
