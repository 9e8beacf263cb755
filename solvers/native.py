"""Our own solvers, and the choice among them. They give a guess for `settling` to certify."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..data.dataset import Array
from ..data.dependence import Dependence
from ..data.space import LARGEST_STORED_GRAM, Features, Gram
from ..formulations.losses import Box
from ..formulations.model import Problem, Solution
from .basis import guess_states
from .coincidence import is_too_thin
from .duplicates import without_repeats
from .interior_point import interior_point
from .levels import find_level
from .low_rank import explicit_features
from .newton import newton
from .pivoting import polish
from .screening import screen
from .smoothing import smoothed
from .system import Stalled

SMALL_KERNEL = 400  # rows; beyond this, decomposition beats factoring the whole matrix
# How far the loss outweighs the penalty: where pairwise steps slow down, and where they give out.
STIFF, VERY_STIFF = 5, 2e4


def native(problem: Problem) -> Solution:
    """An approximate optimum, at about the right level if the model has to find its own."""
    return without_repeats(problem, _solve, _at_root if problem.model.level_is_unknown else refined)


def _solve(problem: Problem) -> Solution:
    model, rows = problem.model, problem.rows
    if isinstance(rows, Features) and not model.penalty and rows.dependence:
        return _by_orthogonal_columns(problem, rows, rows.dependence)
    if not (isinstance(rows, Gram) and len(rows) > SMALL_KERNEL):
        return _in_own_space(problem, problem)
    slow = model.level_is_unknown or _stiffness(problem, model.level) > STIFF
    features = explicit_features(rows) if slow else None
    if features is None:
        return _in_own_space(problem, problem)
    explicit = replace(problem, rows=features)
    found = _in_own_space(explicit, problem)
    found = found if _is_tall(explicit) or is_too_thin(problem, found) else refined(explicit, found)
    found = replace(found, coef=found.u / model.penalty)
    if rows.K is not None or is_too_thin(problem, found) or not _is_bounded(problem):
        return found  # the polish mends what the features missed
    return at_level(problem, found.level, found)


def _by_orthogonal_columns(problem: Problem, rows: Features, dependence: Dependence) -> Solution:
    """With no penalty, any basis of the columns' span gives the same f."""
    metric = np.ones(len(dependence.columns))
    orthogonal = replace(problem, rows=Features(dependence.basis, metric, 0 * metric))
    found = _in_own_space(orthogonal, problem)
    coef = dependence.to_coef @ found.coef
    return replace(found, coef=coef, intercept=found.intercept - rows.H.mean(axis=0) @ coef)


def _in_own_space(problem: Problem, original: Problem) -> Solution:
    model = problem.model
    if not model.level_is_unknown:
        return at_level(problem, model.level)
    level = typical_level(problem) * (1e3 if model.forbids_slack else 1)
    # Under such a kernel each solve is dear, and a large enough C may always separate.
    step = 3e4 if model.forbids_slack and original.is_rounded else 30
    pilot = _search(problem, level, step, lambda found: is_too_thin(original, found))
    if not _is_tall(problem) or is_too_thin(original, pilot):
        return pilot
    return _screened(problem, pilot, lambda small, at: _at_root(small, _search(small, at.level)))


def at_level(problem: Problem, level: float, near: Solution | None = None) -> Solution:
    """An approximate optimum at this C or δ."""
    space = problem.space
    if _is_tall(problem):
        pilot, finished = smoothed(problem, level, near)
        if finished:
            return pilot
        return _screened(problem, pilot, lambda few, _: refined(few, interior_point(few, level)))
    if not _is_bounded(problem):
        start = Solution.zero(space, level) if near is None else replace(near, level=level)
        return newton(space, problem.model.penalty, problem.loss(level), start)
    is_large = isinstance(space, Gram) and len(space) > SMALL_KERNEL
    if is_large and (len(space) > LARGEST_STORED_GRAM or _stiffness(problem, level) < VERY_STIFF):
        from .decomposition import decompose

        return decompose(problem, level, near)
    return interior_point(problem, level)


def _is_bounded(problem: Problem) -> bool:
    loss = problem.loss(problem.model.level)
    return isinstance(loss, Box) and loss.bounded


def _stiffness(problem: Problem, level: float) -> float:
    """How far one row's pull can move its own f."""
    if not _is_bounded(problem):
        return np.inf
    assert isinstance(problem.space, Gram)
    box, size = problem.box(level), problem.space.diagonal().mean()
    return float((box.upper - box.lower).mean() * size / (problem.model.penalty * problem.unit))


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
        spread = space.spreads.sum()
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


def _search(
    problem: Problem,
    level: float,
    step: float = 30,
    is_hopeless: Callable[[Solution], bool] = lambda _: False,
) -> Solution:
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
        if surplus == 0 or (model.forbids_slack and surplus < 1e-3) or is_hopeless(solution):
            break
        ends[surplus > 0] = (np.log(solution.level), surplus)
        if len(ends) == 2:
            (low, above), (high, below) = ends[True], ends[False]
            level = np.exp(low + (high - low) * np.clip(above / (above - below), 0.05, 0.95))
        else:
            level *= step if surplus > 0 else 1 / step
        if not 1e-12 < level / typical < (1e36 if _is_tall(problem) else 1e18):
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
    rows, cost = problem.rows, solution.level * problem.w.min()
    if isinstance(rows, Features) and ((rows.spreads > 0) & (cost * rows.spreads < 1)).any():
        return False  # a feature in small units has yet to come into play
    return bool(problem.norm2(solution) < 1e-2 * cost)
