"""Huber regression whose δ follows the scale of its own residuals."""

import math
from collections.abc import Callable

import numpy as np

from ..data.dataset import Array
from ..data.errors import ZeroScale
from ..data.space import Features
from ..formulations.model import Problem, Solution
from .native import at_level, refined

NORMAL_MAD = 0.6744897501960817  # the median of |z|, for a standard normal z
ZERO_SCALE = 1e-11  # of the response's typical deviation


def mad(r: Array, w: Array) -> float:
    """The median absolute residual, scaled to estimate a normal σ. Weights count as repeats."""
    if w.min() == w.max():
        return float(np.median(np.abs(r))) / NORMAL_MAD
    order = np.argsort(np.abs(r))
    below, half = np.cumsum(w[order]), w.sum() / 2
    middle = np.searchsorted(below, [half * (1 - 1e-12), half * (1 + 1e-12)])
    return float(np.abs(r[order[middle]]).mean()) / NORMAL_MAD


@np.errstate(all="ignore")
def fit_scale(
    problem: Problem, level_of: Callable[[Array, Array], float], near: Solution | None = None
) -> Solution:
    """The optimum at a level that equals `level_of` its own residuals and the weights.

    This repeats "fit, then rescale", as R's rlm does, with secant steps in the level's logarithm.
    """
    small = not isinstance(problem.space, Features) or len(problem.y) * problem.space.width < 50_000
    level = near.level if near else max(level_of(problem.y, problem.w), problem.unit)
    low, high, previous = -math.inf, math.inf, None
    for _ in range(200):
        near = at_level(problem, level, near)
        near = refined(problem, near) if small else near
        wanted = level_of(problem.y - near.fitted, problem.w)
        if not wanted > ZERO_SCALE * problem.unit + 1e-14 * np.abs(near.fitted).max():
            raise ZeroScale(
                "The robust scale of the residuals is zero: a hyperplane fits too many of the "
                "rows exactly. Give a Huber form a fixed --delta, in the response's own units."
            )
        x, error = math.log(level), math.log(wanted / level)
        low, high = (x, high) if error > 0 else (low, x)
        if abs(error) < 1e-12 or high - low < 1e-15:
            return near
        step = error
        if previous and abs(error) < 0.5 and x != previous[0]:
            slope = (previous[1] - error) / (x - previous[0])
            step = error / max(slope, abs(error), 1e-3)
        previous = x, error
        level = math.exp(x + step if low < x + step < high else (low + high) / 2)
    assert near
    return near
