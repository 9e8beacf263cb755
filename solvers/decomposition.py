"""The kernel solver: optimise a working set of rows at a time, so that K is never stored."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from ..data.dataset import Array
from ..data.kernels import EXPANSION_SAFE_BELOW
from ..data.space import Gram
from ..formulations.losses import Box
from ..formulations.model import Problem, Solution
from .progress import report
from .smo import smo

FRESH_ROWS = 1024  # the size of an early working set
LARGEST_SET = 6000  # rows: 288 MB
ROUGH = 3e-2  # below this violation the states are nearly known
FINISHED = 1e-11


def decompose(problem: Problem, level: float, near: Solution | None) -> Solution:
    """An optimum, to rounding if all goes well."""
    box, space, ridge = problem.box(level), problem.space, problem.model.penalty
    assert isinstance(space, Gram)
    u = np.zeros(len(space)) if near is None else near.u * min(level / near.level, 1)
    u, quick = box.snap(box.clip(u)), _in_single_precision(space, box, problem)
    gain = box.excess(quick.apply(u / ridge), u)

    def move(rows: Array, new: Array) -> None:
        change = np.zeros(len(u))
        change[rows], u[rows] = new - u[rows], new
        gain[:] -= quick.apply(change / ridge) + box.curvature * change
        report("working sets")

    rows, progress = np.zeros(0, dtype=int), _Progress(box, u, gain, problem.unit)
    while len(u) > 2 * FRESH_ROWS and progress.violation() > ROUGH and not progress.is_stuck():
        rows = _early_set(box, u, gain, rows)
        K, new, aim = _matrix(quick, ridge, box, rows), u[rows], progress.violation() / 10
        smo(K, gain[rows], new, box.lower[rows], box.upper[rows], aim * problem.unit, 20 * len(K))
        move(rows, new)

    progress, last_checks = _Progress(box, u, gain, problem.unit), 2
    while last_checks and not progress.is_stuck():
        rows = _late_set(box, u, gain)
        K, new = _matrix(space, ridge, box, rows), u[rows]
        gains = box.target[rows] - box.curvature[rows] * new - space.apply_on(rows, u / ridge)
        _finish(K, gains, new, box.lower[rows], box.upper[rows], problem.unit)
        move(rows, new)
        if progress.violation() < ROUGH / 100 or len(rows) == len(u):
            gain[:] = box.excess(space.measure(u / ridge)[0], u)  # afresh, in double precision
            violation = progress.violation()
            last_checks -= violation < 1e-7 or len(rows) == len(u)
            if violation <= FINISHED:
                break

    values, free = space.measure(u / ridge)[0], (u > box.lower) & (u < box.upper)
    gain[:] = box.excess(values, u)
    rise, fall = _sides(box, u, gain)
    intercept = gain[free].mean() if free.any() else (rise.max() + fall.min()) / 2
    fitted = values + intercept
    if not box.smooth and progress.violation() < 1e-7:
        fitted[free] = box.target[free]
    return Solution(u / ridge, intercept, u, fitted, level)


@dataclass
class _Progress:
    """Watches u and the gains, which change in place."""

    box: Box
    u: Array
    gain: Array
    unit: float
    best: float = np.inf
    support: int = 0
    idle: int = 0

    def violation(self) -> float:
        rise, fall = _sides(self.box, self.u, self.gain)
        return float(rise.max() - fall.min()) / self.unit

    def is_stuck(self) -> bool:
        """Whether many rounds have neither cut the violation nor taken in new rows."""
        violation, support = self.violation(), int(np.count_nonzero(self.u))
        advanced = violation < 0.9 * self.best or support > self.support + 20
        self.best, self.support = min(self.best, violation), max(self.support, support)
        self.idle = 0 if advanced else self.idle + 1
        return self.idle > 12 + len(self.u) // 2000


def _in_single_precision(space: Gram, box: Box, problem: Problem) -> Gram:
    """Single precision is twice as quick. Use it if its errors in f are well below ROUGH."""
    if space.K is not None or space.kernel.name != "rbf":
        return space
    exponent = 1 + space.kernel.gamma * (space.points**2).sum(axis=1).max()
    error = 1e-7 * exponent * np.linalg.norm(box.upper - box.lower) / problem.model.penalty
    safe = error < ROUGH * problem.unit / 30 and exponent < EXPANSION_SAFE_BELOW / 2
    return replace(space, points=space.points.astype(np.float32)) if safe else space


def _sides(box: Box, u: Array, gain: Array) -> tuple[Array, Array]:
    """At the optimum β₀ is at least the gain of each row that can rise, and at most that of
    each row that can fall."""
    return np.where(u < box.upper, gain, -np.inf), np.where(u > box.lower, gain, np.inf)


def _matrix(space: Gram, ridge: float, box: Box, rows: Array) -> Array:
    K = space.block(rows, rows)
    if ridge != 1:
        K /= ridge
    K[np.diag_indices_from(K)] += box.curvature[rows]
    return K


def _early_set(box: Box, u: Array, gain: Array, last: Array) -> Array:
    """The last set's free rows, and the worst violators on each side."""
    rise, fall = _sides(box, u, gain)
    keep = last[(u[last] > box.lower[last]) & (u[last] < box.upper[last])][: LARGEST_SET // 2]
    rise[keep], fall[keep] = -np.inf, np.inf
    half = max((FRESH_ROWS - len(keep)) // 2, FRESH_ROWS // 4)
    worst = np.argpartition(-rise, half)[:half], np.argpartition(fall, half)[:half]
    return np.unique(np.concatenate([keep, *worst]))


def _late_set(box: Box, u: Array, gain: Array) -> Array:
    """Every row that is free or on the wrong side, and those nearest to being so."""
    (rise, fall), free = _sides(box, u, gain), (u > box.lower) & (u < box.upper)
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
        left = smo(K, gain, u, lower, upper, aim * unit, (8 if attempt else 50) * len(u))
        if left <= FINISHED * unit / 10:
            return
        for _ in range(10):
            free = np.flatnonzero((u > lower) & (u < upper))
            step = _newton_step(K.take(free, axis=0).take(free, axis=1), gain[free])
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
