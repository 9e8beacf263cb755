"""Newton's method with a line search, for any smooth loss."""

from collections.abc import Callable

import numpy as np

from ..data.dataset import Array
from ..data.space import Features
from ..formulations.losses import Loss
from ..formulations.model import Problem, Solution
from .progress import report
from .system import Stalled, System

ROWS_PER_COLUMN = 250  # a Hessian from this many sampled rows is right to a few per cent


def newton(
    problem: Problem, loss: Loss, start: Solution, tolerance: float = 1e-13, iterations: int = 200
) -> Solution:
    """Descend from `start` until a step moves f by less than `tolerance`, relative."""
    space, ridge = problem.space, problem.model.penalty
    coef, intercept, f = start.coef, start.intercept, start.fitted
    u, system, moves = loss.pull(f), None, [np.inf, np.inf]
    sample = ROWS_PER_COLUMN * (space.width + 1) if isinstance(space, Features) else len(space)
    for iteration in range(iterations):
        # A Hessian costs many gradients, so keep it for as long as it converges quickly.
        slow = moves[-1] > 0.2 * moves[-2]
        if (
            system is None
            or slow
            or len(system.rows) * space.width < 2 * len(space)
            or len(space) < 1000
        ):
            sample *= 4 if slow and iteration > 3 else 1
            try:
                system = _hessian(problem, loss, f, u, sample)
            except Stalled:
                break
        pull = space.pull(u) - ridge * coef
        change = system.solve(pull[:, None], u.sum(keepdims=True), np.zeros((len(system.rows), 1)))
        d_coef, d_intercept = change[0][:, 0], change[1][0]
        values = space.apply(d_coef)
        d_f = values + d_intercept
        cross = (space.metric * coef) @ d_coef if isinstance(space, Features) else coef @ values
        step, u = _line_search(loss, f, d_f, u, ridge * cross, ridge * space.norm2(d_coef, values))
        coef, intercept, f = coef + step * d_coef, intercept + step * d_intercept, f + step * d_f
        moves.append(max(step, 1) * np.abs(d_f).mean() / (np.abs(f).mean() + 1e-300))
        report("iterations")
        at_rounding = moves[-1] < 1e-10 and moves[-1] > 0.7 * moves[-2]
        if not moves[-1] > tolerance or at_rounding:
            break
    if not isinstance(space, Features) and tolerance < 1e-9:
        coef = u / ridge
    return Solution(coef, intercept, u, f, start.level)


def _hessian(problem: Problem, loss: Loss, f: Array, u: Array, sample: int) -> System:
    space, ridge = problem.space, problem.model.penalty

    def system(bend: Array, sample: int) -> System:
        rows = np.flatnonzero(bend > 1e-200)
        stride = len(rows) // sample + 1
        return System(space, ridge, rows[::stride], 1 / (stride * bend[rows[::stride]]))

    bend = loss.bend(f)
    try:
        if np.count_nonzero(bend) > (0 if ridge else space.width):
            return system(bend, sample)
    except Stalled:
        pass
    # Too few rows are on a curved piece. Reweighted least squares still gives a way down.
    secant = np.abs(u) / (np.abs(loss.target - f) + 1e-300)
    return system(np.maximum(bend, secant) if secant.any() else problem.w, len(space))


def _line_search(
    loss: Loss, f: Array, d_f: Array, u: Array, cross: float, square: float
) -> tuple[float, Array]:
    """A step at which the objective's slope has fallen to a tenth, and u there."""
    slope: Callable[[float, Array], float] = lambda step, u: cross + step * square - u @ d_f  # noqa: E731
    low, high = (0.0, slope(0, u)), None
    first, step = low[1], 1.0
    for attempt in range(60):
        u = loss.pull(f + step * d_f)
        now = slope(step, u)
        if abs(now) <= 0.1 * abs(first) or not first < 0 or attempt == 59:
            break
        low, high = ((step, now), high) if now < 0 else (low, (step, now))
        if high is None:
            step *= 2
        else:
            step = low[0] + (high[0] - low[0]) * min(max(low[1] / (low[1] - high[1]), 0.1), 0.9)
            if high[0] - low[0] < 1e-3 * high[0]:
                return step, loss.pull(f + step * d_f)
    return step, u
