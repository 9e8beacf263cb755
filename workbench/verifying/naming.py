"""Name a mistake, by making common ones in the reference to see which gives the same answers."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from marginlab.verifying.answers import Answer, read, run
from marginlab.verifying.distance import Optimum
from marginlab.verifying.judging import TOLERANCE, Finding, Outcome
from marginlab.verifying.reference import Reference
from marginlab.verifying.slips import Slip, slips
from marginlab.verifying.trials import Trial

RARE = (
    "a special case, since it is right on ordinary data; look for a fixed number such as a bound, "
    "a jitter or a stand-in for infinity, or for what it does with ties and repeated rows"
)


def _uncentred(answer: Answer, trial: Trial) -> Answer:
    if answer.beta is None or answer.intercept is None:
        return answer
    return replace(answer, intercept=answer.intercept - trial.X.mean(axis=0) @ answer.beta)


def _scaled(answer: Answer, factor: float) -> Answer:
    return replace(answer.times(factor), M=answer.M and answer.M * factor)


# Right answers that are given wrongly, and how to put each right.
MISREADINGS: dict[str, Callable[[Answer, Trial], Answer]] = {
    "the intercept has the wrong sign, as in xᵀβ − β₀": lambda answer, _: replace(
        answer, intercept=answer.intercept and -answer.intercept
    ),
    "the intercept belongs to centred features": _uncentred,
    "the answer has the wrong sign, as when y is negated": lambda answer, _: answer.times(-1),
    "the answer is twice the reference's": lambda answer, _: _scaled(answer, 0.5),
    "the answer is half the reference's": lambda answer, _: _scaled(answer, 2),
}


def name_mistake(reference: Reference, failure: Outcome, general: list[Outcome]) -> str | None:
    """The known mistake, if any, that explains the failure and the outcomes on general problems."""
    if all(each.finding == Finding.AGREES for each in general):
        return RARE
    outcomes = sorted([failure, *general], key=lambda each: -each.distance)  # most telling first
    known = [(each.optimum, each.answer) for each in outcomes if each.optimum and each.answer]
    solved = [answer for _, answer in known if answer.value is not None]
    if not solved or len(known) < 4:
        return None
    for sentence, mend in MISREADINGS.items():
        distances = (optimum.distance(mend(answer, optimum.trial)) for optimum, answer in known)
        if all(distance is not None and distance <= TOLERANCE for distance in distances):
            return sentence
    for sentence, slip in slips(reference, solved[0]):
        if all(_gives(slip, optimum, answer) for optimum, answer in known):
            return sentence
    return None


def _gives(slip: Slip, optimum: Optimum, answer: Answer) -> bool:
    """Whether the reference with this slip made gives the user's answer."""
    trial, reference = optimum.trial, optimum.reference
    problem = slip(trial)
    slipped = read(problem, run(problem, "CLARABEL"), trial, reference)[0]
    if slipped.value is None or answer.value is None:
        return slipped.status.removesuffix("_inaccurate") == answer.status
    ours, theirs = slipped.slope(trial), answer.slope(trial)
    if ours.shape != theirs.shape:
        return False
    if answer.beta is None and answer.u is not None and reference.model.classifies:
        ours, theirs = ours @ trial.X, theirs @ trial.X  # α need not be unique, but β is
    if np.abs(ours - theirs).max() > 10 * TOLERANCE * (np.abs(theirs).max() + 0.01):
        return False
    # A slip that changes nothing here cannot explain an answer that is wrong here.
    wrong, slipped_wrong = (optimum.distance(each) or 0 for each in (answer, slipped))
    return wrong <= 10 * TOLERANCE or slipped_wrong > TOLERANCE
