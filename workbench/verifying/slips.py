"""Name a mistake, by making common ones in the reference and seeing which gives the same answers."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from marginlab.data.dataset import Array
from marginlab.formulations import FORMS
from marginlab.formulations.form import call
from marginlab.formulations.margins import Budget, HardMargin, Penalised
from marginlab.verifying.answers import Answer, read, run
from marginlab.verifying.judging import TOLERANCE, Finding, Outcome
from marginlab.verifying.reference import Reference
from marginlab.verifying.trials import Trial

Slip = Callable[[Trial], cp.Problem]
Edit = Callable[[cp.Problem, dict[str, cp.Variable]], cp.Problem]

# How a parameter v may have been mistaken with n rows, and for C, what commonly causes that.
RESCALINGS: list[tuple[str, Callable[[float, int], float], str]] = [
    ("{}/2", lambda v, n: v / 2, ", as when ‖β‖² lacks its ½"),
    ("2·{}", lambda v, n: 2 * v, ""),
    ("{}/n", lambda v, n: v / n, ": the loss is a mean, not a sum"),
    ("{}/2n", lambda v, n: v / (2 * n), ": the loss is a mean, and ‖β‖² lacks its ½"),
    ("n·{}", lambda v, n: v * n, ""),
    ("1/{}", lambda v, n: 1 / v, ": C weighs the norm, not the slack"),
    ("{}²", lambda v, n: v**2, ""),
    ("√{}", lambda v, n: v**0.5, ""),
    ("{} = 1, whatever is given", lambda v, n: 1.0, ""),
]
MISREADINGS: dict[str, Callable[[Answer], Answer]] = {
    "the intercept has the wrong sign, or belongs to −β₀": lambda a: replace(
        a, intercept=a.intercept and -a.intercept
    ),
    "the answer has the wrong sign, as when y is negated": lambda a: a.times(-1),
    "the answer is twice the reference's": lambda a: replace(a.times(0.5), M=a.M and a.M / 2),
    "the answer is half the reference's": lambda a: replace(a.times(2), M=a.M and a.M * 2),
}


def name_mistake(reference: Reference, outcomes: list[Outcome]) -> str | None:
    """The mistake that explains all these outcomes, if a known one does."""
    known = [(each.optimum, each.answer) for each in outcomes if each.optimum and each.answer]
    known.sort(key=lambda pair: -(pair[0].distance(pair[1]) or 0))  # the most telling first
    wrong = [each.answer for each in outcomes if each.finding == Finding.DIFFERS and each.answer]
    solved = [answer for answer in wrong if answer.value is not None]
    if not solved or len(known) < 4:
        return None
    for sentence, misread in MISREADINGS.items():
        if all((optimum.distance(misread(answer)) or 0) <= TOLERANCE for optimum, answer in known):
            return sentence
    for sentence, slip in _slips(reference, solved[0]):
        if all(_same(slip, optimum.trial, answer, reference) for optimum, answer in known):
            return sentence
    return None


def _slips(reference: Reference, sample: Answer) -> Iterator[tuple[str, Slip]]:
    """Each mistake that a form like the sample's can make, and the reference with it made."""
    model, dual = reference.model, sample.beta is None
    name = reference.form.name
    if model is Penalised or (model is HardMargin and dual):
        name = "dual" if dual else "penalised"
    elif reference.has_margin:
        name = "budget-" * (model is Budget) + ("max-margin" if sample.M else "min-norm")
    elif model is FORMS["huber"].model:
        name = "huber-dual" if dual else "huber-qp"
    edited = partial(_edited, name)

    for key in reference.names:
        for formula, change, cause in RESCALINGS:
            sentence = f"it matches the reference at {formula.format(key)}" + cause * (key == "C")
            yield sentence, partial(_with_parameter, name, key, change)
    if name == "dual":
        yield "Σαy = 0 is missing", edited(_without("balance"))
        yield "α ≥ 0 is missing", edited(_without("alpha_sign"))
        yield "α ≤ C is missing, which gives the hard margin", edited(_without("cap"))
        yield "the quadratic term lacks its ½", lambda t: _build(name, t, X=t.X * 2**0.5)
        yield "the quadratic term lacks yy′", lambda t: _build(name, t, X=t.X * t.y[:, None])
    elif name == "huber-dual":
        yield "Σu = 0 is missing", edited(_without("balance"))
        yield "Xᵀu = 0 is missing", edited(_without("orthogonal"))
        yield "u ≥ −δ is missing", edited(_without("below"))
        yield "u ≤ δ is missing", edited(_without("above"))
    elif not dual:
        yield "the intercept is missing", edited(_subject_to(lambda v: v["intercept"] == 0))
        yield "the intercept cannot be negative", edited(_subject_to(lambda v: v["intercept"] >= 0))
        yield "β cannot be negative", edited(_subject_to(lambda v: v["beta"] >= 0))
        yield "the intercept is penalised", partial(_with_intercept_in_beta, name)
        yield "ξ ≥ 0 is missing", edited(_without("slack_sign"))
        yield "the features are standardised", lambda t: _build(name, t, X=t.X / t.X.std(axis=0))
    if name in ("penalised", "budget-min-norm"):
        yield "the slack is capped at 1", edited(_subject_to(lambda v: v["slack"] <= 1))
    if name == "penalised":
        yield "the norm is not squared", partial(_with_penalty, cp.norm)
        yield "the norm is not squared", partial(_with_penalty, lambda beta: cp.norm(beta) / 2)
        yield "the penalty is ‖β‖₁", partial(_with_penalty, cp.norm1)
        yield "the penalty is ‖β‖₁", partial(_with_penalty, lambda beta: cp.norm1(beta) / 2)
    if name == "budget-max-margin":
        yield "the budget bounds Ση, the distances, where it should bound Ση/M", _absolute_budget
    for other in FORMS.values():
        fits = other.model.classifies == model.classifies and other.model is not model
        if fits and other.name in _LOOKALIKES and not dual:
            yield f"it is the {other.name} form: {other.title}", partial(_build, other.name)


_LOOKALIKES = (
    "min-norm",
    "penalised",
    "squared-hinge",
    "logistic",
    "huber",
    "lad",
    "least-squares",
)


def _same(slip: Slip, trial: Trial, answer: Answer, reference: Reference) -> bool:
    problem = slip(trial)
    slipped = read(problem, run(problem, "CLARABEL"), trial, reference)[0]
    if slipped.value is None or answer.value is None:
        return slipped.status.removesuffix("_inaccurate") == answer.status
    ours, theirs = slipped.slope(trial), answer.slope(trial)
    if answer.beta is None and ours.shape == trial.y.shape and reference.model.classifies:
        ours, theirs = ours @ trial.X, theirs @ trial.X  # α need not be unique, but β is
    size = np.abs(theirs).max() + 0.01
    return ours.shape == theirs.shape and bool(np.abs(ours - theirs).max() <= 10 * TOLERANCE * size)


def _build(name: str, trial: Trial, **changes: Any) -> cp.Problem:
    values: dict[str, Any] = {"X": trial.X, "y": trial.y, "w": np.ones(len(trial.y))}
    defaults = {"epsilon": 0.1, "delta": 1.0} | ({} if name == "dual" else {"C": 1.0})
    return call(FORMS[name].build, defaults | values | trial.params | changes)


def _with_parameter(
    name: str, key: str, change: Callable[[float, int], float], trial: Trial
) -> cp.Problem:
    return _build(name, trial, **{key: change(trial.params[key], len(trial.y))})


def _edited(name: str, edit: Edit) -> Slip:
    def slip(trial: Trial) -> cp.Problem:
        problem = _build(name, trial)
        return edit(problem, problem.var_dict)

    return slip


def _without(label: str) -> Edit:
    return lambda old, _: cp.Problem(
        old.objective, [c for c in old.constraints if c.label != label]
    )


def _subject_to(extra: Callable[[dict[str, cp.Variable]], cp.Constraint]) -> Edit:
    return lambda old, named: cp.Problem(old.objective, [*old.constraints, extra(named)])


def _with_intercept_in_beta(name: str, trial: Trial) -> cp.Problem:
    """A column of ones in X, and the form's own intercept held at zero."""
    ones: Array = np.column_stack([trial.X, np.ones(len(trial.y))])
    problem = _build(name, trial, X=ones)
    named = problem.var_dict
    named["intercept"]._name = "unused"
    return cp.Problem(problem.objective, [*problem.constraints, named["intercept"] == 0])


def _with_penalty(penalty: Callable[[cp.Variable], cp.Expression], trial: Trial) -> cp.Problem:
    problem = _build("penalised", trial)
    cost = penalty(problem.var_dict["beta"]) + trial.params["C"] * cp.sum(problem.var_dict["slack"])
    return cp.Problem(cp.Minimize(cost), problem.constraints)


def _absolute_budget(trial: Trial) -> cp.Problem:
    problem = _without("budget")(_build("budget-max-margin", trial), {})
    spent = cp.sum(problem.var_dict["eta"]) <= trial.params["budget"]
    return cp.Problem(problem.objective, [*problem.constraints, spent])
