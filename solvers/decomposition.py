"""The kernel solver: optimise a working set of rows at a time, so that K is never stored."""

from contextlib import suppress

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from ..data.dataset import Array
from ..data.space import Gram
from ..formulations.model import Problem, Solution
from .progress import report
from .smo import smo

FRESH_ROWS = 1024  # the size of an early working set
LARGEST_SET = 6000  # rows: 288 MB
ROUGH = 3e-2  # below this violation the states are nearly known, and the sets take in all free rows
FINISHED = 1e-11


def decompose(problem: Problem, level: float, near: Solution | None) -> Solution:
    """An optimum, to rounding if all goes well."""
    box, space, ridge = problem.box(level), problem.space, problem.model.penalty
    assert isinstance(space, Gram)
    n = len(space)
    u = np.zeros(n) if near is None else near.u * min(level / near.level, 1)
    u = box.snap(box.clip(u))
    values = space.apply(u) / ridge
    rows, best, stuck = np.zeros(0, dtype=int), np.inf, 0
    for _ in range(200 + n // 20):
        # At the optimum β₀ is at least the gain of any row that can rise, and at most that of
        # any row that can fall.
        gain = box.excess(values, u)
        rise, fall = np.where(u < box.upper, gain, -np.inf), np.where(u > box.lower, gain, np.inf)
        violation = (rise.max() - fall.min()) / problem.unit
        stuck = 0 if violation < 0.9 * best else stuck + 1
        best = min(best, violation)
        if violation <= FINISHED or stuck > (3 if best < 1e-7 else 12 + n // 500):
            break
        free = (u > box.lower) & (u < box.upper)
        rough = violation > ROUGH and n > 2 * FRESH_ROWS
        rows = (
            _early_set(rise, fall, rows[free[rows]]) if rough else _late_set(rise, fall, free, gain)
        )
        K = space.block(rows, rows)
        K /= ridge
        K[np.diag_indices_from(K)] += box.curvature[rows]
        new, gains, bounds = u[rows], gain[rows], (box.lower[rows], box.upper[rows])
        if rough:
            smo(K, gains, new, *bounds, 0.1 * violation * problem.unit, 20 * len(rows))
        else:
            _finish(K, gains, new, *bounds, problem.unit)
        change = np.zeros(n)
        change[rows], u[rows] = new - u[rows], new
        values += space.apply(change) / ridge
        report("working sets")
    gain, free = box.excess(values, u), (u > box.lower) & (u < box.upper)
    intercept = (
        gain[free].mean()
        if free.any()
        else (gain[u < box.upper].max() + gain[u > box.lower].min()) / 2
    )
    fitted = values + intercept
    if not box.smooth and best < 1e-7:
        fitted[free] = box.target[free]
    return Solution(u / ridge, intercept, u, fitted, level)


def _early_set(rise: Array, fall: Array, keep: Array) -> Array:
    """The worst violators on each side, and some free rows of the last set."""
    keep = keep[: FRESH_ROWS // 2]
    half = (FRESH_ROWS - len(keep)) // 2
    return np.unique(
        np.concatenate(
            [keep, np.argpartition(-rise, half)[:half], np.argpartition(fall, half)[:half]]
        )
    )


def _late_set(rise: Array, fall: Array, free: Array, gain: Array) -> Array:
    """Every row that is free or on the wrong side, and those nearest to being so."""
    intercept = np.median(gain[free]) if free.any() else (rise.max() + fall.min()) / 2
    wrong = np.maximum(rise - intercept, intercept - fall)
    size = min(int(1.15 * np.count_nonzero(free | (wrong > 0))) + 300, LARGEST_SET)
    if len(wrong) <= max(size, 2 * FRESH_ROWS):
        return np.arange(len(wrong))
    return np.sort(np.argpartition(-wrong, size)[:size])


def _finish(K: Array, gain: Array, u: Array, lower: Array, upper: Array, unit: float) -> None:
    """Solve a working set to rounding, in place.

    Pairwise steps find the states but crawl where K is ill-conditioned; there a Newton step on
    the free rows, cut short at the first bound, does what they cannot.
    """
    for attempt in range(60):
        aim = FINISHED / 10 if attempt else 1e-4
        if (
            smo(K, gain, u, lower, upper, aim * unit, (8 if attempt else 50) * len(u))
            <= FINISHED * unit / 10
        ):
            return
        for _ in range(10):
            free = np.flatnonzero((u > lower) & (u < upper))
            step = _newton_step(K[np.ix_(free, free)], gain[free])
            with np.errstate(all="ignore"):
                reach = np.where(step > 0, upper[free] - u[free], lower[free] - u[free]) / step
            reach[step == 0] = np.inf
            length = reach.min(initial=1.0)
            bound = np.where(step > 0, upper[free], lower[free])
            u[free] = np.where(reach <= length, bound, u[free] + length * step)
            change = np.zeros(len(u))
            change[free] = length * step
            gain -= K @ change if 3 * len(free) > len(u) else change[free] @ K[free]
            if length == 1 or len(free) > 400:
                break


def _newton_step(K: Array, gain: Array) -> Array:
    """The step with Σ = 0 that makes every gain the same."""
    if len(gain) > 1:
        K[np.diag_indices_from(K)] *= 1 + 1e-13
        with suppress(LinAlgError):
            factor = cho_factor(K.T, overwrite_a=True, check_finite=False)
            sides = np.column_stack([gain - gain.mean(), np.ones(len(gain))])
            toward, level = cho_solve(factor, sides, check_finite=False).T
            step = toward - level * toward.sum() / level.sum()
            return np.asarray(step - step.mean())
    return np.zeros(len(gain))
