"""The kernel solver: optimise a working set of rows at a time, so that K is never stored."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from ..data.dataset import Array
from ..data.kernels import EXPANSION_SAFE_BELOW
from ..data.space import Gram
from ..data.tiles import one_blas_thread
from ..formulations.losses import Box
from ..formulations.model import Problem, Solution
from .progress import report
from .smo import smo

FRESH_ROWS = 1024  # the size of an early working set
LARGEST_SET = 6000  # rows: 288 MB
ROUGH = 3e-2  # below this violation the states are nearly known
FINISHED = 1e-11
FAR = 1e300  # hides a row from a maximum or a minimum


def decompose(problem: Problem, level: float, near: Solution | None) -> Solution:
    """An optimum, to rounding if all goes well."""
    box = problem.box(level)
    u = np.zeros(len(box.target)) if near is None else near.u * min(level / near.level, 1)
    descent, rows = _Descent(problem, box, box.snap(box.clip(u))), np.zeros(0, dtype=int)
    if near is None and len(u) > 4 * FRESH_ROWS:
        descent.start_from_sample()
    while len(u) > 2 * FRESH_ROWS and descent.violation > ROUGH and not descent.is_stuck:
        descent.improve_roughly(rows := descent.early_set(rows))
    descent.idle, descent.best, last_checks = 0, np.inf, 2
    while last_checks and not descent.is_stuck:
        descent.optimise(rows := descent.late_set())
        if descent.violation < ROUGH / 100 or len(rows) == len(u):
            descent.refresh()
            last_checks -= descent.violation < 1e-7 or len(rows) == len(u)
            if descent.violation <= FINISHED:
                break
    return descent.solution(level)


class _Descent:
    """u, and each row's gain: the dual objective's slope in that row's u.

    At the optimum β₀ is at least the gain of each row that can rise, and at most that of each row
    that can fall. The violation is how far that is from so.
    """

    def __init__(self, problem: Problem, box: Box, u: Array) -> None:
        assert isinstance(problem.space, Gram)
        self.space, self.ridge, self.unit = problem.space, problem.model.penalty, problem.unit
        self.box, self.u, self.quick = box, u, _in_single_precision(problem.space, box, problem)
        self.best, self.support, self.idle = np.inf, 0, 0
        self._set(box.excess(self.quick.apply(u / self.ridge), u))

    def _set(self, gain: Array) -> None:
        can_rise, can_fall = self.u < self.box.upper, self.u > self.box.lower
        self.gain, self.free = gain, can_rise & can_fall
        self.rise, self.fall = gain - FAR * ~can_rise, gain + FAR * ~can_fall
        self.violation = (self.rise.max() - self.fall.min()) / self.unit
        support = np.count_nonzero(self.u)
        advanced = self.violation < 0.9 * self.best or support > self.support + 20
        self.best, self.support = min(self.best, self.violation), max(self.support, int(support))
        self.idle = 0 if advanced else self.idle + 1

    @property
    def is_stuck(self) -> bool:
        """Whether many rounds have neither cut the violation nor taken in new rows."""
        return self.idle > 12 + len(self.u) // 2000

    @property
    def intercept(self) -> float:
        if self.free.any():
            return float(np.median(self.gain[self.free]))
        return float(self.rise.max() + self.fall.min()) / 2

    def start_from_sample(self) -> None:
        """Solve a sample, and put at their bounds the rows that are clearly off its margin."""
        box, n = self.box, len(self.u)
        if (box.upper - box.lower).max() * self.space.diagonal().max() > 2 * self.ridge * self.unit:
            return  # at so high a bound, each wrong guess would cost more than a right one saves
        rows = np.random.default_rng(0).choice(n, FRESH_ROWS, replace=False)
        gain, u, lower, upper = self.gain[rows], np.zeros(n), box.lower[rows], box.upper[rows]
        smo(self._matrix(self.quick, rows), gain, new := u[rows], lower, upper, self.unit / 10, n)
        u[rows], free = new, (new > lower) & (new < upper)
        if not free.any():
            return
        excess = self.gain - self.quick.apply(u / self.ridge) - np.median(gain[free])
        cap = np.where(excess > 0, box.upper, box.lower)
        clear = np.abs(excess) - box.curvature * np.abs(cap) > 0.3 * self.unit
        u = np.where(clear, cap, 0)
        # Σu must stay zero, so the heavier side gives up its least clear rows.
        order = np.argsort(np.abs(excess))
        heavier = order[u[order] * u.sum() > 0]
        left = np.clip(np.cumsum(np.abs(u[heavier])) - abs(u.sum()), 0, np.abs(u[heavier]))
        u[heavier] = np.copysign(left, u[heavier])
        self._move(np.arange(n), box.snap(u))

    def early_set(self, last: Array) -> Array:
        """The last set's free rows, and the worst violators on each side."""
        keep = last[self.free[last]][: LARGEST_SET // 2]
        half = max((FRESH_ROWS - len(keep)) // 2, FRESH_ROWS // 4)
        order = np.stack([-self.rise, self.fall])
        order[:, keep] = FAR
        return np.union1d(keep, np.argpartition(order, half)[:, :half])

    def late_set(self) -> Array:
        """Every row that is free or on the wrong side, and those nearest to being so."""
        wrong = self._wrongness()
        size = min(int(1.2 * np.count_nonzero(self.free | (wrong > 0))) + 300, LARGEST_SET)
        if len(wrong) <= max(size, 2 * FRESH_ROWS):
            return np.arange(len(wrong))
        return np.sort(np.argpartition(-wrong, size)[:size])

    def improve_roughly(self, rows: Array) -> None:
        K, new, box = self._matrix(self.quick, rows), self.u[rows], self.box
        aim = self.violation * self.unit / 10
        smo(K, self.gain[rows], new, box.lower[rows], box.upper[rows], aim, 20 * len(rows))
        self._move(rows, new)

    def optimise(self, rows: Array) -> None:
        K, new, box = self._matrix(self.space, rows), self.u[rows], self.box
        values = self.space.apply_on(rows, self.u / self.ridge)
        gain = box.target[rows] - box.curvature[rows] * new - values
        with one_blas_thread():  # its idle threads would spin, and slow down the next pass
            _finish(K, gain, new, box.lower[rows], box.upper[rows], self.unit)
        # Rows far on their right side are unlikely to cross, and `refresh` will see if they have.
        near = self._wrongness() > -max(2 * self.violation, ROUGH * 10) * self.unit
        self._move(rows, new, np.flatnonzero(near))

    def refresh(self) -> Array:
        """Compute the gains afresh, in double precision. Gives f without its intercept."""
        values = self.space.measure(self.u / self.ridge)[0]
        self._set(self.box.excess(values, self.u))
        return values

    def solution(self, level: float) -> Solution:
        fitted = self.refresh() + self.intercept
        if not self.box.smooth and self.violation < 1e-7:
            fitted[self.free] = self.box.target[self.free]
        return Solution(self.u / self.ridge, self.intercept, self.u, fitted, level)

    def _wrongness(self) -> Array:
        intercept = self.intercept
        return np.asarray(np.maximum(self.rise - intercept, intercept - self.fall))

    def _move(self, rows: Array, new: Array, watched: Array | slice = slice(None)) -> None:
        change = np.zeros(len(self.u))
        change[rows], self.u[rows] = new - self.u[rows], new
        self.gain[watched] -= self.quick.apply_on(watched, change / self.ridge)
        self._set(self.gain - self.box.curvature * change)
        report("working sets")

    def _matrix(self, space: Gram, rows: Array) -> Array:
        K = space.block(rows, rows)
        if self.ridge != 1:
            K /= self.ridge
        K[np.diag_indices_from(K)] += self.box.curvature[rows]
        return K


def _in_single_precision(space: Gram, box: Box, problem: Problem) -> Gram:
    """Single precision is twice as quick. Use it if its errors in f are well below ROUGH."""
    if space.K is not None or space.kernel.name != "rbf":
        return space
    exponent = 1 + space.kernel.gamma * (space.points**2).sum(axis=1).max()
    error = 1e-7 * exponent * np.linalg.norm(box.upper - box.lower) / problem.model.penalty
    safe = error < ROUGH * problem.unit / 30 and exponent < EXPANSION_SAFE_BELOW / 2
    return replace(space, points=space.points.astype(np.float32)) if safe else space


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
