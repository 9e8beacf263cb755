"""A quick fit of a tall problem: start on a sample of the rows, with the loss's corners rounded."""

from dataclasses import replace

import numpy as np

from ..data.space import Features
from ..formulations.losses import Box, Loss, on_rows
from ..formulations.model import Problem, Solution
from .newton import FINISHED, ROWS_PER_COLUMN, newton


def smoothed(problem: Problem, level: float, near: Solution | None) -> tuple[Solution, bool]:
    """A fit at this level, and whether it is the optimum itself rather than only close to it."""
    space, ridge, loss = problem.space, problem.model.penalty, problem.loss(level)
    assert isinstance(space, Features)
    n, size, width = len(space), ROWS_PER_COLUMN * (space.width + 1), 2 * problem.unit
    start = Solution.zero(space, level) if near is None else replace(near, level=level)
    if near is None and n > 4 * size:
        rows = np.sort(np.random.default_rng(0).choice(n, size, replace=False))
        sample = replace(space, H=space.H[rows], metric=space.metric * size / n)
        origin = Solution.zero(sample, level)
        rough, width = _narrowing(sample, ridge, on_rows(loss, rows), origin, width, 3e-2)
        fitted = space.apply(rough.coef) + rough.intercept
        start = replace(start, coef=rough.coef, intercept=rough.intercept, fitted=fitted)
    elif near and loss.smooth and np.count_nonzero(loss.bend(near.fitted)) > size // 2:
        width = 0
    solution, width = _narrowing(space, ridge, loss, start, width, FINISHED)
    return solution, width == 0


def _narrowing(
    space: Features, ridge: float, loss: Loss, solution: Solution, width: float, tolerance: float
) -> tuple[Solution, float]:
    """Round the corner over a band of this width in f, run Newton, and narrow the band.

    This ends once few rows are left in the band, or at the loss's own curvature: a width of zero.
    """
    if not (isinstance(loss, Box) and loss.bounded and width):
        return newton(space, ridge, loss, solution, tolerance), 0
    height, centre = loss.upper - loss.lower, (loss.lower + loss.upper) / 2
    own, corner = float((loss.curvature * height).max()), loss.target - loss.curvature * centre
    first, few = width, max(6 * space.width, 150)
    while width > 4 * own:
        rounded = replace(loss, target=corner + width / height * centre, curvature=width / height)
        solution = newton(space, ridge, rounded, solution, 0.04 * width / max(first, 2))
        distance = np.abs(corner - solution.fitted)
        inside = distance[distance < width / 2]
        if len(inside) <= 2 * few or width < 1e-6 * first:
            return solution, width
        keep = max(len(inside) // 5, few)
        width = min(max(2 * np.partition(inside, keep)[keep], width / 1000), width / 3)
    return newton(space, ridge, loss, solution, tolerance), 0
