"""Newton's method with a line search, for any smooth loss."""

from contextlib import suppress

import numpy as np

from ..data.dataset import Array
from ..data.space import Features, Space
from ..formulations.losses import Loss
from ..formulations.model import Solution
from .progress import report
from .system import Stalled, System

ROWS_PER_COLUMN = 120  # a Hessian from this many sampled rows is right to about a tenth
NEAR = 3e-3  # once steps are this short, relative, a Hessian from every row repays its cost
FINISHED = 1e-13


def newton(
    space: Space, ridge: float, loss: Loss, start: Solution, tolerance: float = FINISHED
) -> Solution:
    """Descend from `start` until the next step would move f by less than `tolerance`, relative."""
    coef, intercept, f = start.coef, start.intercept, start.fitted
    u, system, moves = loss.pull(f), None, [np.inf, np.inf]
    sample = ROWS_PER_COLUMN * (space.width + 1) if isinstance(space, Features) else len(space)
    for iteration in range(200 if tolerance < NEAR else 30):
        # A Hessian costs many gradients, so keep it for as long as it converges quickly.
        slow, near = moves[-1] > 0.3 * moves[-2], moves[-1] < NEAR <= min(moves[:-1])
        cheap = system is None or len(system.rows) * space.width < 2 * len(space) + 10_000
        if system is None or slow or near or cheap:
            if near or (slow and iteration > 3):
                sample = len(space) if near else 4 * sample
            try:
                system = _hessian(space, ridge, loss, f, u, sample)
            except Stalled:
                break
        d_coef, d_intercept = system.step(space.pull(u) - ridge * coef, u.sum())
        values = space.apply(d_coef)
        d_f = values + d_intercept
        cross = (space.metric * coef) @ d_coef if isinstance(space, Features) else coef @ values
        step, u = _line_search(loss, f, d_f, u, ridge * cross, ridge * space.norm2(d_coef, values))
        coef, intercept, f = coef + step * d_coef, intercept + step * d_intercept, f + step * d_f
        moves.append(max(step, 1) * np.abs(d_f).sum() / (np.abs(f).sum() + 1e-300))
        report("iterations")
        rate = moves[-1] / moves[-2] if iteration and moves[-2] < NEAR else 1
        if not moves[-1] * min(rate, 1) > tolerance or (moves[-1] < 1e-10 and rate > 0.7):
            break
    if not isinstance(space, Features) and tolerance == FINISHED:
        coef = u / ridge
    return Solution(coef, intercept, u, f, start.level)


def _hessian(space: Space, ridge: float, loss: Loss, f: Array, u: Array, sample: int) -> System:
    def system(bend: Array, sample: int) -> System:
        rows = np.flatnonzero(bend > 1e-200)
        stride = (len(rows) - 1) // sample + 1
        return System(space, ridge, rows[::stride], 1 / (stride * bend[rows[::stride]]))

    bend = loss.bend(f)
    with suppress(Stalled):
        if np.count_nonzero(bend) > (0 if ridge else space.width):
            return system(bend, sample)
    # Too few rows are on a curved piece. Reweighted least squares still gives a way down.
    secant = np.abs(u) / (np.abs(loss.target - f) + 1e-300)
    return system(np.maximum(bend, secant) if secant.any() else np.ones(len(f)), len(space))


def _line_search(
    loss: Loss, f: Array, d_f: Array, u: Array, cross: float, square: float
) -> tuple[float, Array]:
    """A step at which the objective's slope has fallen to a tenth, and u there."""
    first = cross - u @ d_f
    low, high, step = (0.0, first), None, 1.0
    for _ in range(60):
        u = loss.pull(f + step * d_f)
        slope = cross + step * square - u @ d_f
        if abs(slope) <= 0.1 * abs(first) or not first < 0:
            return step, u
        low, high = ((step, slope), high) if slope < 0 else (low, (step, slope))
        if high is None:
            step *= 2
            continue
        step = low[0] + (high[0] - low[0]) * min(max(low[1] / (low[1] - high[1]), 0.1), 0.9)
        if high[0] - low[0] < 1e-3 * high[0]:
            break
    return step, loss.pull(f + step * d_f)
