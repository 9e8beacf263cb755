"""From any guess to a certified answer: polish in floats, and in rationals if that leaves doubt."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ..checks.certificate import Certificate, certify, certify_overlap
from ..data.dataset import Array
from ..data.rational import Number, rational, rationals, zeros
from ..data.space import Features
from ..formulations.losses import Box
from ..formulations.margins import Budget, HardMargin, Hinge, flat_slack
from ..formulations.model import Problem, Solution, Verdict
from .basis import FREE, guess_states
from .coincidence import coincident_overlap, is_too_thin
from .columns import independent_columns, narrowed, widened
from .levels import find_level
from .native import native
from .newton import newton
from .pivoting import Segment, polish
from .scales import fit_scale
from .system import Stalled

# Sizes in cells of the feature or kernel matrix.
EXACT_FOR_DOUBT = 60_000  # a certified answer with a near tie is settled in rationals
EXACT_FOR_FAILURE = 1_000_000  # so is an answer whose certificate fails


@dataclass(frozen=True, eq=False)
class Answer:
    """A verdict and its certificate. `problem` and `solution` may be in rationals."""

    problem: Problem
    verdict: Verdict
    certificate: Certificate
    solution: Solution  # with an `overlap`, the last solution on the path
    steps: tuple[str, ...]
    overlap: Array | None = None  # weights that put a point in both hulls
    decisive: bool = False  # whether rounding cannot have changed any row's state
    full_rank: bool = True


def settle(
    problem: Problem, guess: Solution | None, exact: Callable[[], Problem] | None = None
) -> Answer:
    """The best answer within reach. `exact` gives the same problem in rationals."""
    columns = independent_columns(problem)
    answer = settle_columns(problem, columns, guess)
    if answer.certificate.holds:
        limit = EXACT_FOR_DOUBT if problem.is_rational and not answer.decisive else 0
    elif is_too_thin(problem, answer.solution):
        limit = 0
    else:
        limit = EXACT_FOR_FAILURE if problem.is_rational else EXACT_FOR_DOUBT // 6
    piecewise = isinstance(problem.loss(answer.solution.level), Box)
    if exact and problem.cells <= limit and piecewise and not problem.model.fits_scale:
        again = settle_columns(exact(), columns, answer.solution)
        if again.overlap is None and problem.is_rounded:  # exact only about the rounded matrix
            again = judge(problem, again.solution.rounded(), again.steps)
        if again.certificate.holds:
            return replace(again, steps=answer.steps + again.steps)
    return answer


@np.errstate(all="ignore")  # whatever goes wrong in floats shows in the certificate
def settle_columns(problem: Problem, columns: Array | None, guess: Solution | None) -> Answer:
    """The answer in the problem's own arithmetic, with zero for any column that is not listed."""
    if columns is None:
        return _settle(problem, guess)
    answer = _settle(narrowed(problem, columns), guess and replace(guess, coef=guess.coef[columns]))
    if problem.exact and not answer.certificate.holds:
        return answer
    whole = judge(
        problem, widened(problem, columns, answer.solution), answer.steps, answer.decisive
    )
    return replace(whole, full_rank=False)


def judge(
    problem: Problem, solution: Solution, steps: tuple[str, ...], decisive: bool = False
) -> Answer:
    flat = isinstance(problem.model, Hinge) and _is_constant(problem, solution)
    verdict = Verdict.NO_HYPERPLANE if flat else Verdict.OPTIMAL
    return Answer(problem, verdict, certify(problem, solution), solution, steps, None, decisive)


def polished(problem: Problem, guess: Solution, level: Number) -> Segment:
    """The optimum at this level, in the problem's arithmetic, from a guess in floats."""
    held = rationals(guess.u) if problem.exact else guess.u
    return polish(problem, level, guess_states(problem, guess), held)


def _settle(problem: Problem, guess: Solution | None) -> Answer:
    model = problem.model
    if isinstance(model, Budget) and model.budget >= flat_slack(problem.y, problem.w):
        return _without_hyperplane(problem)
    if isinstance(model, Budget | HardMargin):
        overlap = coincident_overlap(problem)
        if overlap is not None and overlap.sum() > model.budget:
            return _coinciding(problem, overlap)
    guess = guess if guess is not None and _is_usable(guess) else None
    if guess is None and (overlapping := _overlapping_in_even_units(problem)):
        return overlapping
    if model.fits_scale:
        solution = fit_scale(problem, model.best_level, guess)
        return judge(problem, solution, ("polish" if guess else "native",), True)
    guess, steps = (guess, ()) if guess else (native(problem), ("native",))
    if not isinstance(problem.loss(_level(problem, guess)), Box):
        start = replace(guess, fitted=problem.space.apply(guess.coef) + guess.intercept)
        loss = problem.loss(model.level)
        solution = guess if steps else newton(problem.space, model.penalty, loss, start)
        answer = judge(problem, solution, steps or ("polish",), True)
        return answer if answer.certificate.holds or steps else _settle(problem, None)
    if is_too_thin(problem, guess):
        return Answer(problem, Verdict.UNSOLVED, Certificate(()), guess, steps)
    large = problem.cells > EXACT_FOR_DOUBT and not problem.exact
    if large and not model.level_is_unknown and _is_crisp(problem, guess):
        answer = judge(problem, guess, steps)
        if answer.certificate.holds:
            return answer
    answer = Answer(problem, Verdict.UNSOLVED, Certificate(()), guess, ())
    with suppress(Stalled):
        answer = _pivot(problem, guess, (*steps, "exact pivoting" if problem.exact else "polish"))
    if answer.certificate.holds or problem.exact:
        return answer
    # The polish has failed: keep whichever answer comes nearest.
    others = [judge(problem, guess, steps)] + ([] if steps else [_settle(problem, None)])
    return min(*others, answer, key=lambda each: each.certificate.largest)


def _pivot(problem: Problem, guess: Solution, steps: tuple[str, ...]) -> Answer:
    model, level = problem.model, _level(problem, guess)
    optimum, sure = polished(problem, guess, level), True
    if model.level_is_unknown:
        assert isinstance(model, Hinge)
        segment, root, sure = find_level(problem, optimum, level)
        if root is None:
            return _overlapping(problem, segment, steps, sure)
        if root != level:
            root *= 2 if model.forbids_slack else 1
            held = optimum.line.held[:, 0] * root / level
            optimum, level = polish(problem, root, segment.basis.states, held), root
    return judge(problem, optimum.solution(0, level), steps, sure and optimum.is_decisive)


def _overlapping(problem: Problem, last: Segment, steps: tuple[str, ...], sure: bool) -> Answer:
    """The path's last segment has α = α₀ + C·a with f fixed, so a is a point in both hulls."""
    assert isinstance(problem.model, Hinge)
    assert problem.model.if_overlapping
    a, free = last.point.u[:, 1] * problem.y, last.basis.states == FREE
    if not problem.exact:
        a = np.clip(np.where(np.abs(a) <= last.point.u_noise[:, 1], 0, a), 0, problem.w)
        inside = (last.rooms[:, free, 1] > 0).all()
        accurate = (last.point.u_noise[:, 1] < 1e-10 * problem.w).all()
        sure = bool(sure and inside and accurate and free.sum() == problem.space.width + 1)
    solution, certificate = last.solution(last.start, last.start), certify_overlap(problem, a)
    return Answer(problem, problem.model.if_overlapping, certificate, solution, steps, a, sure)


def _overlapping_in_even_units(problem: Problem) -> Answer | None:
    """The columns' units do not change the overlap, but uneven ones hide it behind a huge C."""
    rows, model = problem.rows, problem.model
    if problem.exact or not (isinstance(model, Budget | HardMargin) and isinstance(rows, Features)):
        return None
    spread = rows.spreads
    if not spread.any() or spread.max() < 1e6 * spread[spread > 0].min():
        return None
    spread = np.where(spread > 0, spread, spread.max())
    even = _settle(replace(problem, rows=replace(rows, metric=rows.metric * spread)), None)
    if even.overlap is None or not even.certificate.holds:
        return None
    last, factor = even.solution, 1e3 / spread.min()  # to a C at the end of the true path too
    solution = replace(last, u=last.u * factor, level=last.level * factor)
    certificate = certify_overlap(problem, even.overlap)
    return replace(even, problem=problem, certificate=certificate, solution=solution)


def _coinciding(problem: Problem, a: Array) -> Answer:
    """Points that have both labels overlap by themselves. They are the rows to screen for."""
    assert isinstance(problem.model, Hinge)
    assert problem.model.if_overlapping
    u = a * problem.y
    pilot = Solution(u, 0.0, u, np.where(a > 0, 1, 2) * problem.y, 1.0)
    certificate = certify_overlap(problem, a)
    return Answer(problem, problem.model.if_overlapping, certificate, pilot, ("native",), a, True)


def _without_hyperplane(problem: Problem) -> Answer:
    """A budget that β = 0 already meets is not binding, so every multiplier is zero."""
    assert isinstance(problem.model, Budget)
    y, w, zero = problem.y, problem.w, zeros(len(problem.y), problem.y)
    intercept = zero[0] + int(np.sign(w @ y))
    solution = Solution(zeros(problem.space.width, y), intercept, zero, zero + intercept, zero[0])
    clear = (
        problem.exact or problem.model.budget > flat_slack(y, w) * (1 + 1e-12) or not (w % 1).any()
    )
    return judge(problem, solution, (), clear)


def _level(problem: Problem, guess: Solution) -> Number:
    if not problem.model.level_is_unknown:
        return problem.model.level + (rational(0.0) if problem.exact else 0.0)
    return rational(guess.level) if problem.exact else guess.level


def _is_usable(guess: Solution) -> bool:
    return bool(
        0 < guess.level < np.inf and np.isfinite(guess.u).all() and np.isfinite(guess.fitted).all()
    )


def _is_crisp(problem: Problem, solution: Solution) -> bool:
    """Whether every row that is off the margin has its u exactly at a bound."""
    box = problem.box(solution.level)
    return box.smooth or bool(
        ((solution.fitted == box.target) | (solution.u == box.pull(solution.fitted))).all()
    )


def _is_constant(problem: Problem, solution: Solution) -> bool:
    if isinstance(problem.space, Features):
        return not (solution.coef != 0).any()
    spread = solution.fitted.max() - solution.fitted.min()
    return bool(
        spread == 0
        or (not problem.exact and spread <= 1e-14 * problem.space.measure(solution.coef)[1].max())
    )
