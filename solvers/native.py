"""Our own solvers, and the choice among them. They give a guess for `settling` to certify."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..data.dataset import Array
from ..data.space import Features, Gram
from ..formulations.losses import Box
from ..formulations.model import Problem, Solution
from .basis import guess_states
from .duplicates import without_repeats
from .interior_point import interior_point
from .levels import find_level
from .newton import newton
from .pivoting import polish
from .screening import screen
from .smoothing import smoothed
from .system import Stalled

SMALL_KERNEL = 400  # rows; beyond this, decomposition beats factoring the whole matrix


def native(problem: Problem) -> Solution:
    """An approximate optimum, at about the right level if the model has to find its own."""
    return without_repeats(problem, _solve, _at_root if problem.model.level_is_unknown else refined)


def _solve(problem: Problem) -> Solution:
    model = problem.model
    if not model.level_is_unknown:
        return at_level(problem, model.level)
    pilot = _search(problem, typical_level(problem) * (1e3 if model.forbids_slack else 1))
    if not _is_tall(problem):
        return pilot
    return _screened(problem, pilot, lambda small, near: _at_root(small, _search(small, near.level)))


def at_level(problem: Problem, level: float, near: Solution | None = None) -> Solution:
    """An approximate optimum at this C or δ."""
    loss, space = problem.loss(level), problem.space
    bounded = isinstance(loss, Box) and loss.bounded
    if _is_tall(problem):
        pilot, finished = smoothed(problem, level, near)
        if finished:
            return pilot
        return _screened(
            problem, pilot, lambda small, _: refined(small, interior_point(small, level))
        )
    if not bounded:
        start = Solution.zero(space, level) if near is None else replace(near, level=level)
        return newton(space, problem.model.penalty, loss, start)
    if isinstance(space, Gram) and len(space) > SMALL_KERNEL:
        from .decomposition import decompose

        return decompose(problem, level, near)
    return interior_point(problem, level)


def refined(problem: Problem, guess: Solution) -> Solution:
    """The guess, polished at its own level if floating point allows."""
    if not isinstance(problem.loss(guess.level), Box):
        return guess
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


def _is_tall(problem: Problem) -> bool:
    space = problem.space
    return isinstance(space, Features) and len(space) > max(20 * space.width, 500)


def _screened(
    problem: Problem, pilot: Solution, solve: Callable[[Problem, Solution], Solution]
) -> Solution:
    box = problem.box(pilot.level)
    on_curve = int(np.count_nonzero(box.bend(pilot.fitted))) if box.smooth else 0
    size = max(8 * problem.space.width, 200) + 2 * on_curve
    return screen(problem, pilot, size, solve, 1e-10) or pilot


def _search(problem: Problem, level: float) -> Solution:
    """Step by a factor until the model's level is bracketed, then close in on it in logarithms.

    It stops once so few rows change sides that pivoting is cheaper than another solve.
    """
    model, typical = problem.model, typical_level(problem)
    few = 8 * problem.space.width + 100 if _is_tall(problem) else 6
    solution = at_level(problem, level)
    ends: dict[bool, tuple[float, float]] = {}
    for _ in range(40):
        surplus = float(model.surplus(problem, solution))
        if not model.fixes_scale_of_f:
            surplus /= problem.y @ solution.u
        if surplus < 1e-6 if model.forbids_slack else surplus == 0:
            break
        ends[surplus > 0] = (np.log(solution.level), surplus)
        if len(ends) == 2:
            (low, above), (high, below) = ends[True], ends[False]
            level = np.exp(low + (high - low) * np.clip(above / (above - below), 0.05, 0.95))
        else:
            level *= 30 if surplus > 0 else 1 / 30
        if not 1e-12 < level / typical < 1e18:
            break
        before, solution = solution, at_level(problem, float(level), solution)
        changes = np.count_nonzero(_inside(problem, before) != _inside(problem, solution))
        if changes <= few and (len(ends) == 2 or (surplus > 0 and _is_at_end(problem, solution))):
            break
    return solution


def _at_root(problem: Problem, guess: Solution) -> Solution:
    """The solution at the model's own level, or on the path's last piece if there is none."""
    with suppress(Stalled):
        optimum = polish(problem, guess.level, guess_states(problem, guess), guess.u)
        segment, root, _ = find_level(problem, optimum, guess.level)
        level = 2 * segment.start if root is None else root
        solution = segment.solution(level, level)
        return (
            replace(solution, level=2 * root) if root and problem.model.forbids_slack else solution
        )
    return guess


def _inside(problem: Problem, solution: Solution) -> Array:
    return np.asarray(problem.y * solution.fitted < 1 - 1e-6)


def _is_at_end(problem: Problem, solution: Solution) -> bool:
    """Whether the loss so outweighs the penalty that a larger C would change little."""
    return bool(problem.norm2(solution) < 1e-2 * solution.level * problem.w.min())
