"""Common mistakes, each as its name and the reference's own problem with that mistake made."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from marginlab.data.dataset import Array
from marginlab.formulations import FORMS
from marginlab.formulations.form import call
from marginlab.formulations.margins import Budget, HardMargin, Penalised
from marginlab.formulations.regression import Huber
from marginlab.verifying.answers import Answer
from marginlab.verifying.reference import Reference
from marginlab.verifying.trials import Trial

Slip = Callable[[Trial], cp.Problem]
Slips = Iterator[tuple[str, Slip]]
Part = Callable[..., Any]  # takes the data, the parameters and the variables by name

# How a parameter v may have been mistaken with n rows, and for C, what commonly causes that.
RESCALINGS: list[tuple[str, Callable[[float, int], float], str]] = [
    ("{}/2", lambda v, n: v / 2, ", as when ‖β‖² lacks its ½"),
    ("2·{}", lambda v, n: 2 * v, ""),
    ("{}/n", lambda v, n: v / n, ": the loss is a mean, not a sum"),
    ("{}/2n", lambda v, n: v / (2 * n), ": the loss is a mean, and ‖β‖² lacks its ½"),
    ("n·{}", lambda v, n: v * n, ""),
    ("1/{}", lambda v, n: 1 / v, ": C weighs the norm, not the slack"),
    ("1/(2·{})", lambda v, n: 0.5 / v, ": C weighs ‖β‖², not the slack"),
    ("{}²", lambda v, n: v**2, ""),
    ("√{}", lambda v, n: v**0.5, ""),
    ("{} = 1, whatever is given", lambda v, n: 1.0, ""),
]
LOOKALIKES = ("min-norm", "penalised", "squared-hinge", "logistic", "huber", "lad", "least-squares")


def slips(reference: Reference, sample: Answer) -> Slips:
    """The mistakes that a form with answers like the sample can make."""
    name = _closest_form(reference, sample)
    for key in reference.names:
        for formula, change, cause in RESCALINGS:
            sentence = f"it matches the reference at {formula.format(key)}" + cause * (key == "C")
            yield sentence, partial(_with_parameter, name, key, change)
    if sample.beta is not None:
        yield from _primal_slips(name)
        for other in (FORMS[each] for each in LOOKALIKES):
            alike = other.model.classifies == reference.model.classifies
            if alike and other.model is not reference.model:
                yield f"it is the {other.name} form ({other.title})", partial(_build, other.name)
    if name in OWN_SLIPS:
        yield from OWN_SLIPS[name](partial(_edited, name))
    if reference.model.classifies:
        yield "the classes are weighted to balance", partial(_balanced, name)


def _closest_form(reference: Reference, sample: Answer) -> str:
    """Of the forms that equal the reference, the one with the sample's variables."""
    model, dual = reference.model, sample.beta is None
    if model in (Penalised, HardMargin) and sample.u is not None and dual:
        return "dual"
    if model is Penalised:
        return "penalised"
    if model in (HardMargin, Budget):
        hard = "max-margin" if sample.M else "min-norm"
        return f"budget-{hard}" if model is Budget else hard
    if model is Huber:
        return "huber-dual" if dual else "huber-qp"
    return reference.form.name


def _primal_slips(name: str) -> Slips:
    edit = partial(_edited, name)
    yield "the intercept is missing", edit(add=lambda intercept: intercept == 0)
    yield "the intercept cannot be negative", edit(add=lambda intercept: intercept >= 0)
    yield "β cannot be negative", edit(add=lambda beta: beta >= 0)
    yield "ξ ≥ 0 is missing", edit(drop="slack_sign")
    yield "the features are standardised", lambda t: _build(name, t, X=t.X / _deviations(t))
    yield "the first row is left out", partial(_on_rows, name, slice(1, None))
    yield "the last row is left out", partial(_on_rows, name, slice(-1))


def _dual_slips(edit: Callable[..., Slip]) -> Slips:
    yield "Σαy = 0 is missing", edit(drop="balance")
    yield "Σαy = 0 is written as ≥", edit(drop="balance", add=lambda y, alpha: y @ alpha >= 0)
    yield "Σαy = 0 is written as ≤", edit(drop="balance", add=lambda y, alpha: y @ alpha <= 0)
    yield "α is always 0, as when Σα has the wrong sign", edit(add=lambda alpha: alpha == 0)
    yield "α ≥ 0 is missing", edit(drop="alpha_sign")
    yield "α ≤ C is missing, which gives the hard margin", edit(drop="cap")
    yield (
        "C bounds Σα, where it should bound each α",
        edit(add=lambda alpha, C=1.0: cp.sum(alpha) <= C),
    )
    yield "the quadratic term lacks its ½", lambda t: _build("dual", t, X=t.X * 2**0.5)
    yield "the quadratic term lacks yy′", lambda t: _build("dual", t, X=t.X * t.y[:, None])


def _penalised_slips(edit: Callable[..., Slip]) -> Slips:
    def penalty(term: Callable[[cp.Variable, cp.Variable], cp.Expression], weight: float) -> Slip:
        return edit(
            cost=lambda beta, intercept, slack, C: (
                weight * term(beta, intercept) + C * cp.sum(slack)
            )
        )

    def squares(beta: cp.Variable, intercept: cp.Variable) -> cp.Expression:
        return cp.sum_squares(cp.hstack([beta, intercept]))

    yield "the intercept is penalised", penalty(squares, 0.5)
    yield "the intercept is penalised, and ‖β‖² lacks its ½", penalty(squares, 1)
    for weight in (1, 0.5):
        yield "the norm is not squared", penalty(lambda beta, _: cp.norm(beta), weight)
        yield "the penalty is ‖β‖₁", penalty(lambda beta, _: cp.norm1(beta), weight)
    yield (
        "C weighs the largest slack, not the sum",
        edit(cost=lambda beta, slack, C: cp.sum_squares(beta) / 2 + C * cp.max(slack)),
    )
    yield from _slack_slips(edit)


def _slack_slips(edit: Callable[..., Slip]) -> Slips:
    yield "the slack is capped at 1", edit(add=lambda slack: slack <= 1)
    yield (
        "β is always 0, as when the margin asks only y·f ≥ 0, when y does not multiply the "
        "intercept, or when a column is broadcast against a row",
        edit(add=lambda beta: beta == 0),
    )


def _min_norm_slips(edit: Callable[..., Slip]) -> Slips:
    yield (
        "the intercept is penalised",
        edit(cost=lambda beta, intercept: cp.norm(cp.hstack([beta, intercept]))),
    )
    yield "the norm is ‖β‖₁", edit(cost=lambda beta: cp.norm1(beta))
    yield "the norm is ‖β‖∞", edit(cost=lambda beta: cp.norm(beta, "inf"))


def _max_margin_slips(edit: Callable[..., Slip]) -> Slips:
    ball = partial(edit, drop="unit_length")
    yield (
        "the intercept is penalised: it stands inside the norm",
        ball(add=lambda beta, intercept: cp.norm(cp.hstack([beta, intercept])) <= 1),
    )
    yield "the norm is ‖β‖₁", ball(add=lambda beta: cp.norm1(beta) <= 1)
    yield "the norm is ‖β‖∞", ball(add=lambda beta: cp.abs(beta) <= 1)


def _budget_min_norm_slips(edit: Callable[..., Slip]) -> Slips:
    spend = partial(edit, drop="budget")
    yield (
        "the budget bounds each ξ, not their sum",
        spend(add=lambda slack, budget: slack <= budget),
    )
    yield (
        "the budget bounds Σξ², not Σξ",
        spend(add=lambda slack, budget: cp.sum_squares(slack) <= budget),
    )
    yield "the budget bounds ‖ξ‖, not Σξ", spend(add=lambda slack, budget: cp.norm(slack) <= budget)
    yield from _min_norm_slips(edit)
    yield from _slack_slips(edit)


def _budget_max_margin_slips(edit: Callable[..., Slip]) -> Slips:
    spend = partial(edit, drop="budget")
    yield (
        "the budget bounds Ση, the distances, where it should bound Ση/M",
        spend(add=lambda eta, budget: cp.sum(eta) <= budget),
    )
    yield (
        "the budget bounds each ξ, not their sum",
        spend(add=lambda eta, budget, M: eta <= budget * M),
    )
    yield from _max_margin_slips(edit)


def _huber_slips(edit: Callable[..., Slip]) -> Slips:
    yield (
        "only positive residuals can be outliers",
        edit(add=lambda X, y, beta, intercept, z: y - X @ beta - intercept >= z),
    )
    yield (
        "only negative residuals can be outliers",
        edit(add=lambda X, y, beta, intercept, z: y - X @ beta - intercept <= z),
    )
    for ridge in (0.5, 1.0, 2.0):
        yield "β is penalised", partial(_build, "huber", ridge=ridge)


def _huber_dual_slips(edit: Callable[..., Slip]) -> Slips:
    yield "Σu = 0 is missing", edit(drop="balance")
    yield "Xᵀu = 0 is missing", edit(drop="orthogonal")
    yield "u ≥ −δ is missing", edit(drop="below")
    yield "u ≤ δ is missing", edit(drop="above")
    yield "‖u‖² lacks its ½", lambda t: _build("huber-dual", t, y=t.y / 2)


OWN_SLIPS = {
    "dual": _dual_slips,
    "penalised": _penalised_slips,
    "min-norm": _min_norm_slips,
    "max-margin": _max_margin_slips,
    "budget-min-norm": _budget_min_norm_slips,
    "budget-max-margin": _budget_max_margin_slips,
    "huber-qp": _huber_slips,
    "huber-dual": _huber_dual_slips,
}


def _build(name: str, trial: Trial, **changes: Any) -> cp.Problem:
    values: dict[str, Any] = {"X": trial.X, "y": trial.y, "w": np.ones(len(trial.y))}
    defaults = {"epsilon": 0.1, "delta": 1.0} | ({} if name == "dual" else {"C": 1.0})
    return call(FORMS[name].build, defaults | values | trial.params | changes)


def _edited(name: str, drop: str = "", add: Part | None = None, cost: Part | None = None) -> Slip:
    """The form without the constraint labelled `drop`, with another, or with another cost."""

    def slip(trial: Trial) -> cp.Problem:
        problem = _build(name, trial)
        values = {"X": trial.X, "y": trial.y, **trial.params, **problem.var_dict}
        constraints = [each for each in problem.constraints if each.label != drop]
        constraints += [call(add, values)] if add else []
        return cp.Problem(
            cp.Minimize(call(cost, values)) if cost else problem.objective, constraints
        )

    return slip


def _with_parameter(
    name: str, key: str, change: Callable[[float, int], float], trial: Trial
) -> cp.Problem:
    return _build(name, trial, **{key: change(trial.params[key], len(trial.y))})


def _on_rows(name: str, rows: slice, trial: Trial) -> cp.Problem:
    return _build(name, Trial(trial.X[rows], trial.y[rows], trial.params))


def _balanced(name: str, trial: Trial) -> cp.Problem:
    alike = (trial.y[:, None] == trial.y).sum(axis=1)
    return _build(name, trial, w=len(trial.y) / (2 * alike))


def _deviations(trial: Trial) -> Array:
    deviations = trial.X.std(axis=0)
    return np.where(deviations > 0, deviations, 1)
