"""Solve a large problem on the rows near the margin, with a centroid for each group of the rest.

A loss that is linear across a group of rows equals its value at their weighted centroid. So if
every grouped row stays on its side, the small problem's optimum is the large one's. Rows that
do not are taken out of their group, and the small problem is solved again.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from ..data.dataset import Array
from ..data.space import Features
from ..formulations.model import Problem, Solution
from .progress import report


def screen(
    problem: Problem,
    pilot: Solution,
    size: int,
    solve: Callable[[Problem, Solution], Solution | None],
    tolerance: float,
) -> Solution | None:
    """The solution on all rows, from `solve` on about `size` of them. None if that gives none.

    `solve` is given the small problem, and the pilot as it looks there.
    """
    box, n = problem.box(pilot.level), len(problem.y)
    excess = box.excess(pilot.fitted, box.pull(pilot.fitted)).reshape(-1, n)
    # Rows on the margin itself are told apart by their multipliers.
    high = np.where(excess != 0, excess > 0, (pilot.u >= box.upper).reshape(-1, n))
    group = (high * 2 ** np.arange(1, len(high) + 1)[:, None]).sum(axis=0)
    group += (problem.y > 0) & problem.model.classifies
    alone = _least(np.abs(excess).min(axis=0), size)
    while True:
        shares, small = _reduce(problem, alone, group)
        solution = solve(small, _restrict(problem, shares, pilot))
        if solution is None:
            return None
        solution = _lift(problem, shares, alone, solution)
        breach = np.where(alone, 0, _breach(problem, solution))
        broken = breach > tolerance
        if not broken.any():
            return solution
        alone |= broken & _least(-breach, int(alone.sum()))  # at most double, the worst first
        report("rounds of screening")


def _least(values: Array, count: int) -> Array:
    """A mask of the `count` least values."""
    mask = np.full(len(values), count >= len(values))
    if count < len(values):
        mask[np.argpartition(values, count)[:count]] = True
    return mask


def _reduce(problem: Problem, alone: Array, group: Array) -> tuple[csr_array, Problem]:
    """The matrix that averages the rows, and the problem on its averages."""
    members = [np.flatnonzero(~alone & (group == label)) for label in range(group.max() + 1)]
    members = [rows for rows in members if len(rows)]
    single = np.flatnonzero(alone)
    counts = np.array([1] * len(single) + [len(rows) for rows in members])
    w = np.concatenate([problem.w[single], [problem.w[rows].sum() for rows in members]])
    order = np.concatenate([single, *members])
    shares = csr_array(
        (problem.w[order] / np.repeat(w, counts), order, np.concatenate([[0], np.cumsum(counts)])),
        shape=(len(w), len(order)),
    )
    y = np.sign(shares @ problem.y) if problem.model.classifies else shares @ problem.y
    return shares, replace(problem, rows=problem.rows.average(shares), y=y, w=w)


def _restrict(problem: Problem, shares: csr_array, pilot: Solution) -> Solution:
    """The pilot at the small problem's points: each group has its rows' total u."""

    def gather(matrix: csr_array, values: Array) -> Array:
        return np.asarray((matrix @ values.reshape(problem.model.terms, -1).T).T.ravel())

    u = gather(shares.sign(), pilot.u)
    coef = pilot.coef if isinstance(problem.rows, Features) else u / problem.model.penalty
    return replace(pilot, coef=coef, u=u, fitted=gather(shares, pilot.fitted))


def _lift(problem: Problem, shares: csr_array, alone: Array, small: Solution) -> Solution:
    """Share each centroid's u among its rows, by weight."""
    box, terms = problem.box(small.level), problem.model.terms

    def spread(values: Array) -> Array:
        return np.asarray((shares.T @ values.reshape(terms, -1).T).T.ravel())

    u = box.snap(spread(small.u))
    coef = small.coef if isinstance(problem.rows, Features) else spread(small.coef)
    by_row = coef if isinstance(problem.rows, Features) else problem.per_row(coef)
    fitted = np.tile(problem.rows.apply(by_row) + small.intercept, (terms, 1))
    fitted[:, alone] = small.fitted.reshape(terms, -1)[:, : alone.sum()]
    fitted = fitted.ravel()
    if not box.smooth:
        tied = np.abs(fitted - box.target) <= 1e-13 * problem.unit
        fitted[tied] = box.target[tied]
    return Solution(coef, small.intercept, u, fitted, small.level)


def _breach(problem: Problem, solution: Solution) -> Array:
    """How far each row is on the wrong side for its u, relative."""
    box, u = problem.box(solution.level), solution.u
    excess = box.excess(solution.fitted, u)
    room = np.where(excess > 0, box.upper - u, u - box.lower) / (box.upper - box.lower)
    breach = np.where(room > 1e-4, np.abs(excess) / problem.unit, 0)
    return np.asarray(breach.reshape(-1, len(problem.y)).max(axis=0))
