"""The search: try problems until one fails, then shrink it and name the mistake."""

import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from numbers import Integral, Real

import numpy as np

from marginlab.data.errors import InputError
from marginlab.solvers.progress import working
from marginlab.user_forms import UserForm, load_form, location_of, name_of, split_reference
from marginlab.verifying.counterexample import Counterexample
from marginlab.verifying.judging import Finding, Outcome, judge
from marginlab.verifying.naming import name_mistake
from marginlab.verifying.reference import Reference
from marginlab.verifying.shrinking import FEW, shrink
from marginlab.verifying.trials import Trial, probes, trials
from marginlab.verifying.verification import Verification

SHRINKING = 2.0  # seconds of CPU time, at most
LOOK_FURTHER = 20  # problems to try after a failure, for one that is easier to understand


def verify(
    function: UserForm | str,
    against: str,
    *,
    problems: int = 200,
    seed: int = 0,
    seconds: float = 4.0,
) -> Verification:
    """Search for a problem on which a form of your own differs from the form named `against`.

    `function`, or "file.py:function", takes `X, y` and at most one of `C`, `budget` and `delta`,
    and returns a CVXPY problem with variables named `beta`, `intercept`, `alpha` or `M`. The
    search ends at a counterexample, after so many `problems`, or after `seconds` of CPU time.
    """
    _validate(problems, seed, seconds)
    if isinstance(function, str):
        location: str | None = function
        name, function = split_reference(function)[1], load_form(function)
    else:
        name, location = name_of(function), location_of(function)
    reference = Reference.for_function(function, against)
    test = partial(judge, function, reference)
    stream = islice(trials(reference.model, reference.names, seed), problems)

    # Wrong forms make solvers and NumPy complain, and the report says all that matters.
    with working(f"Verifying {name}"), warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        outcomes = _search(test, stream, _timer(seconds))
        counterexample = None
        if failures := [each for each in outcomes if each.fails]:
            worst = max(failures, key=lambda each: (_appeal(each), each.distance))
            small, mistake = worst, None
            if worst.finding != Finding.NOT_CONVEX or not all(_appeal(worst)):
                small = shrink(worst, test, _timer(SHRINKING))
            if small.finding == Finding.DIFFERS:
                general = [test(each) for each in probes(reference.model, reference.names)]
                mistake = name_mistake(reference, small, general)
            counterexample = Counterexample(small, mistake, name, location)
    return Verification(
        name=name,
        against=reference.form.name,
        seed=seed,
        asked=problems,
        tried=len(outcomes),
        unsettled=Counter(o.remarks[0] for o in outcomes if o.finding == Finding.UNSETTLED),
        rewrapped=sum(each.rewrapped for each in outcomes),
        counterexample=counterexample,
    )


def _search(
    test: Callable[[Trial], Outcome], stream: Iterable[Trial], in_time: Callable[[], bool]
) -> list[Outcome]:
    outcomes: list[Outcome] = []
    since_failure = 0
    for outcome in map(test, stream):
        outcomes.append(outcome)
        since_failure += bool(since_failure or outcome.fails)
        if since_failure > LOOK_FURTHER or (outcome.fails and all(_appeal(outcome))):
            break
        if not in_time():
            break
    if all(each.finding == Finding.RAISES for each in outcomes):  # it never ran at all
        raise InputError(outcomes[0].remarks[0])
    return outcomes


def _appeal(failure: Outcome) -> tuple[bool, ...]:
    """The more of these hold, the earlier ones first, the better the failure teaches."""
    trial = failure.trial
    return failure.finding != Finding.RAISES, len(trial.y) <= FEW, *failure.merits, trial.is_plain


def _timer(seconds: float) -> Callable[[], bool]:
    """Whether time is left. It is CPU time, so other programs cannot change the result."""
    end = time.thread_time() + seconds
    return lambda: time.thread_time() < end


def _validate(problems: object, seed: object, seconds: object) -> None:
    for name, value, least in (("problems", problems, 1), ("seed", seed, 0)):
        if not isinstance(value, Integral) or int(value) < least:
            raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    if not (isinstance(seconds, Real) and float(seconds) > 0):
        raise InputError(f"seconds must be a number above 0, not {seconds!r}.")
