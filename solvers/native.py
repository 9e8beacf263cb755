"""Our own solvers, and the choice among them. They give a guess for `settling` to certify."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..data.space import Features, Gram
from ..formulations.losses import Box
from ..formulations.margins import Hinge, total_slack
from ..formulations.model import Problem, Solution
from .basis import guess_states
from .interior_point import interior_point
from .newton import newton
from .pivoting import polish
from .screening import screen
from .system import Stalled

SMALL_KERNEL = 400  # rows; beyond this, decomposition beats factoring the whole matrix
LARGE_LEVEL = 1e6  # C·‖x‖² at which the penalty hardly matters


def native(problem: Problem) -> Solution:
    """An approximate optimum, at about the right level if the model has to find its own."""
    if not problem.model.level_is_unknown:
        return at_level(problem, problem.model.level)
    # Step by a factor until the level is bracketed, then close in on it in logarithms.
    hard = problem.model.forbids_slack
    solution = at_level(problem, typical_level(problem) * (LARGE_LEVEL if hard else 1))
    ends: dict[bool, tuple[float, float]] = {}
    for _ in range(40):
        surplus = float(problem.model.surplus(problem, solution))
        if not problem.model.fixes_scale_of_f:
            surplus /= problem.y @ solution.u
        ends[surplus > 0] = (np.log(solution.level), surplus)
        met = surplus < 1e-6 if hard else surplus == 0
        if met or (surplus > 0 and _is_at_end(problem, solution)):
            break
        if len(ends) < 2:
            level = solution.level * (1e3 if hard else 30 if surplus > 0 else 1 / 30)
            if not 1e-12 < level / typical_level(problem) < 1e18:
                break
        else:
            (low, above), (high, below) = ends[True], ends[False]
            level = np.exp(low + (high - low) * np.clip(above / (above - below), 0.05, 0.95))
            if high - low < 1e-4 or _few_changes(problem, solution, level):
                break
        solution = at_level(problem, float(level), solution)
    return solution


def at_level(problem: Problem, level: float, near: Solution | None = None) -> Solution:
    """An approximate optimum at this C or δ."""
    loss, space = problem.loss(level), problem.space
    n, d = len(space), space.width
    origin = Solution(np.zeros(d), 0.0, np.zeros(n), np.zeros(n), level)
    start = origin if near is None else replace(near, level=level)
    if not (isinstance(loss, Box) and loss.bounded):
        return newton(problem, loss, start)
    if isinstance(space, Gram) and n > SMALL_KERNEL:
        from .decomposition import decompose

        return decompose(problem, level, near)
    if isinstance(space, Gram) or n <= max(20 * d, 500):
        return interior_point(problem, level)
    pilot, finished = _smoothed(problem, loss, start)
    if finished:
        return pilot
    on_curve = int(np.count_nonzero(loss.bend(pilot.fitted))) if loss.smooth else 0

    def solve(small: Problem, _: Solution) -> Solution:
        return refined(small, interior_point(small, level))

    return screen(problem, pilot, max(8 * d, 200) + 2 * on_curve, solve, 1e-10) or pilot


def _smoothed(problem: Problem, box: Box, solution: Solution) -> tuple[Solution, bool]:
    """Round off the loss's corners and run Newton, on an ever narrower band of rows.

    This ends at the loss's own curvature, which finishes the job, or once few rows are left.
    """
    height, few = box.upper - box.lower, max(6 * problem.space.width, 150)
    own = float((box.curvature * height).max())
    middle = box.target - box.curvature * (box.lower + box.upper) / 2
    width = 2 * problem.unit
    if (
        box.smooth
        and np.count_nonzero(box.bend(solution.fitted)) > 10 * few
        and solution.coef.any()
    ):
        width = own  # a warm start
    for _ in range(30):
        if width <= 2 * own:
            return newton(problem, box, solution), True
        curvature = width / height
        rounded = replace(
            box, target=middle + curvature * (box.lower + box.upper) / 2, curvature=curvature
        )
        solution = newton(problem, rounded, solution, 0.02 * min(width / problem.unit, 1), 30)
        distance = np.abs(middle - solution.fitted)
        inside = distance[distance < width / 2]
        if len(inside) <= 2 * few or width < 1e-6 * problem.unit:
            break
        keep = max(len(inside) // 5, few)
        width = min(max(2 * np.partition(inside, keep)[keep], width / 1000), width / 3)
        if own and width < 3 * own:
            width = own
    return solution, False


def refined(problem: Problem, guess: Solution) -> Solution:
    """The guess, polished at its own level if floating point allows."""
    with suppress(Stalled):
        optimum = polish(problem, guess.level, guess_states(problem, guess), guess.u)
        return optimum.solution(0, guess.level)
    return guess


def typical_level(problem: Problem) -> float:
    """A C or δ of the data's own scale."""
    if not problem.model.classifies:
        return problem.unit
    space, rows = problem.rows, np.arange(0, len(problem.y), len(problem.y) // 64 + 1)
    if isinstance(space, Features):
        spread = (space.H[rows].var(axis=0) / space.metric).sum()
    else:
        K = space.block(rows, rows)
        spread = abs(K.diagonal().mean() - K.mean())
    return float(1 / (problem.w.mean() * (spread or 1)))


def _is_at_end(problem: Problem, solution: Solution) -> bool:
    """Whether the loss so outweighs the penalty that a larger C would change little."""
    if not isinstance(problem.model, Hinge):
        return False
    share = problem.norm2(solution) / (solution.level * problem.w.mean())
    return bool(
        share < 1e-4
        and total_slack(problem, solution) > 1e-3
        and solution.level > 1e3 * typical_level(problem)
    )


def _few_changes(problem: Problem, solution: Solution, level: float) -> bool:
    """Whether pivoting from here to that level is likely to be cheaper than another solve."""
    pivots = abs(np.log(level / solution.level)) * min(len(problem.y), 10 * problem.space.width)
    return bool((pivots < 10 and isinstance(problem.space, Features)) or pivots < 3)
