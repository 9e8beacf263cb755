"""Judge a form on one problem: it agrees, it differs, or the solvers leave that open."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import cvxpy as cp
import numpy as np
from scipy.sparse import issparse

from marginlab.data.errors import InputError
from marginlab.user_forms import UserForm, call_form
from marginlab.verifying.answers import FAILED, Answer, attempts, named_variables, read, run
from marginlab.verifying.convexity import objections, trust_gram_matrices
from marginlab.verifying.distance import Optimum
from marginlab.verifying.reference import Reference
from marginlab.verifying.trials import Trial

TOLERANCE = 1e-4  # answers this close are the same
CLEAR = 0.05  # and this far apart, they differ to the eye
JITTER = 3e-6  # up to 1e-6 is commonly added to a Gram matrix's diagonal


class Finding(StrEnum):
    AGREES = "agrees"
    DIFFERS = "differs"
    NOT_CONVEX = "not-convex"
    RAISES = "raises"
    UNSETTLED = "unsettled"


@dataclass(frozen=True, eq=False)
class Outcome:
    finding: Finding
    optimum: Optimum | None = None
    answer: Answer | None = None
    distance: float = 1.0
    remarks: tuple[str, ...] = ()  # the error, the objections, or why it is unsettled
    rewrapped: bool = False  # whether CVXPY refused a Gram matrix for its rounding

    @property
    def fails(self) -> bool:
        return self.finding not in (Finding.AGREES, Finding.UNSETTLED)

    @property
    def trial(self) -> Trial:
        assert self.optimum is not None
        return self.optimum.trial

    @property
    def merits(self) -> tuple[bool, ...]:
        """What makes a failure easy to understand."""
        assert self.optimum is not None
        optimum, fit = self.optimum, self.optimum.fit
        solved = self.answer is None or self.answer.value is not None
        beta = optimum.completed(self.answer).beta if self.answer and fit.has_solution else None
        tilted = beta is None or optimum.slope_error(beta) >= CLEAR
        return self.distance >= CLEAR, solved, fit.verdict == "optimal", bool(fit.unique), tilted


def judge(function: UserForm, reference: Reference, trial: Trial) -> Outcome:
    fit = reference.fit(trial)
    if fit is None:
        return Outcome(Finding.UNSETTLED, remarks=("the reference had no certified answer",))
    optimum = Optimum(reference, trial, fit)
    try:
        written = call_form(function, trial.X, trial.y, trial.params)
        if any(_has_nan(each.value) for each in written.constants()):
            return Outcome(Finding.UNSETTLED, remarks=("the form computed a NaN",))
        problem = trust_gram_matrices(written)
        if found := objections(problem):
            return Outcome(Finding.NOT_CONVEX, optimum, remarks=tuple(found))
        named_variables(problem, trial, reference)
    except InputError as error:
        if isinstance(error.__cause__, np.linalg.LinAlgError):  # as Cholesky does, for rounding
            return Outcome(Finding.UNSETTLED, remarks=(str(error),))
        return Outcome(Finding.RAISES, optimum, remarks=(str(error),))
    return _compare(problem, optimum, rewrapped=problem is not written)


def _has_nan(values: Any) -> bool:
    return bool(np.isnan(values.data if issparse(values) else values).any())


def _compare(problem: cp.Problem, optimum: Optimum, rewrapped: bool) -> Outcome:
    """One solver's agreement is enough. A difference counts only if two solvers find the same."""
    wrong: list[tuple[str, Outcome]] = []
    confirmed, reason = None, "no two solvers gave the same answer"
    for index, (version, solver) in enumerate(attempts(problem)):
        answers = read(version, run(version, solver), optimum.trial, optimum.reference)
        answer = min(answers, key=lambda each: optimum.distance(each) or 0)
        distance = optimum.distance(answer)
        if distance is None:
            if index == 0 and answer.status.startswith(FAILED):
                reason = f"the solver {answer.status}"
            continue
        if distance <= TOLERANCE:
            return Outcome(Finding.AGREES, optimum, answer, distance, rewrapped=rewrapped)
        outcome = Outcome(Finding.DIFFERS, optimum, answer, distance)
        same = (each for name, each in wrong if name != solver and _concur(each, outcome))
        confirmed = confirmed or next(same, None)
        if confirmed and optimum.trial.is_plain:
            break
        wrong.append((solver, outcome))
    if confirmed and confirmed.distance > _rounding(optimum, confirmed.answer):
        return confirmed
    reason = "rounding could explain the difference" if confirmed else reason
    return Outcome(Finding.UNSETTLED, remarks=(reason,))


def _concur(first: Outcome, second: Outcome) -> bool:
    one, other, optimum = first.answer, second.answer, first.optimum
    assert one and other and optimum  # noqa: PT018
    if one.value is None or other.value is None:
        return one.status == other.status
    trial, least = optimum.trial, min(first.distance, second.distance)
    slopes = one.slope(trial), other.slope(trial)
    apart = np.linalg.norm(slopes[0] - slopes[1]) / (np.linalg.norm(slopes[0]) + 1e-300)
    if abs(first.distance - second.distance) <= 0.01 * least and apart <= 0.01 * min(least, 1):
        return True
    # A wrong form may have many optima, and then the solvers share only its value.
    if one.M and other.M and optimum.fit.margin:
        error = abs(one.M / optimum.fit.margin - 1)
        if error >= CLEAR and abs(one.M / other.M - 1) <= 1e-6:
            return True
    sure = one.status == other.status == cp.OPTIMAL and trial.is_plain and least >= CLEAR
    return sure and abs(one.value - other.value) <= 1e-8 * max(abs(one.value), 0.1)


def _rounding(optimum: Optimum, answer: Answer | None) -> float:
    """The difference that rounding or a jitter could make, which grows with α."""
    if not (optimum.fit.has_solution and optimum.fit.model.classifies):
        return TOLERANCE
    largest = (optimum.trial.X**2).sum(axis=1).max()
    jitter = JITTER if answer and answer.u is not None else JITTER / 10  # only a dual has a Gram
    return float(TOLERANCE + jitter * optimum.u_size * max(1, largest / 100))
