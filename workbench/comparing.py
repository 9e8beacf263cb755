"""Solve every equivalent form by its own CVXPY problem, and see whether they agree."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from marginlab.comparison import Comparison
from marginlab.data.errors import InputError, listing
from marginlab.data.space import Gram
from marginlab.formulations import FORMS, find_form
from marginlab.formulations.form import Form
from marginlab.formulations.margins import HardMargin, Hinge, Penalised
from marginlab.formulations.model import Model
from marginlab.formulations.regression import Huber
from marginlab.formulations.setting import Setting
from marginlab.options import (
    LEADERS,
    is_classification,
    make_model,
    make_setting,
    parameter_names,
    split,
    split_names,
)
from marginlab.solvers.evidence import Evidence
from marginlab.solvers.fit import Fit
from marginlab.solvers.own import find_solver
from marginlab.solvers.progress import report, working
from marginlab.solvers.settling import Answer, judge
from marginlab.solving import fit_form


def compare(
    X: Any,
    y: Any = None,
    *,
    forms: str | Sequence[str] | None = None,
    solver: str | Sequence[str] | None = None,
    screen: bool = True,
    **options: Any,
) -> Comparison:
    """Solve the equivalent forms at one `C`, `budget`, `nu` or `delta`, converted for each.

    With none of these, the target decides the task. `forms` is a list of names, which may include
    different models, or "all" for every equivalent form. `solver` may name several. The other
    options are those of `solve`.
    """
    data, given, rest = split(X, y, options)
    solvers: list[str | None] = [find_solver(name) for name in split_names(solver)] or [None]
    named = [find_form(name) for name in split_names(forms) if name.lower() != "all"]
    classifies = is_classification(data, given, named)
    family = Hinge if classifies else Huber
    same = [form for form in FORMS.values() if issubclass(form.model, family)]
    others = [form for form in FORMS.values() if form in named and form not in same]
    if "all" not in map(str.lower, split_names(forms)):
        same = [form for form in same if (form in named if named else form.core)]
    leader = _leader(given, classifies, named)
    if not named and leader not in same:
        same.append(leader)
    taken = {name for form in (leader, *others) for name in parameter_names(form)}
    for name, value in given.items():
        if name not in taken and value != math.inf:
            raise InputError(f"None of the forms to compare takes {name}.")
    with working("Comparing the forms"):
        setting = make_setting(data, classifies, **rest)
        fits = _equivalent_fits(same, leader, setting, _taken(leader, given), solvers, screen)
        comparison = Comparison(fits, leader.name, tuple(f for f in same if f.name not in fits))
        if not others:
            return comparison
        from marginlab.neighbours import side_by_side

        base = next((fit for fit in fits.values() if fit.definition is leader), None)
        shared = {**given, "C": base.C} if base and base.C and classifies else given
        parameters = {form.name: _taken(form, shared) for form in others}
        return side_by_side(comparison, parameters, setting, data, rest)


def _equivalent_fits(
    forms: list[Form],
    leader: Form,
    setting: Setting,
    given: Mapping[str, Any],
    solvers: list[str | None],
    screen: bool,
) -> dict[str, Fit]:
    if not forms:
        return {}
    first = fit_form(leader, setting, make_model(leader, given), given, solvers[0], screen)
    # The certified optimum is a property of the problem, so the forms share it. Each form's own
    # answer is measured against it, and only that counts as agreement.
    answers: dict[Model, Answer] = {first.model: first.answer} if first.certified else {}
    source = first
    if not first.certified and solvers[0] != "native":
        source = fit_form(leader, setting, make_model(leader, given), given, "native")
    if leader not in forms and not all(_matching(form, source) for form in forms):
        forms = [leader, *forms]  # its verdict says why nothing corresponds
    fits = {}
    for index, solver in enumerate(solvers):
        for form in forms:
            model = _matching(form, source)
            if model is None:
                continue
            if form is leader and not index:
                fit = first
            elif isinstance(model, Huber):
                fit = fit_form(
                    form, setting, make_model(form, given), given, solver, screen, source.answer
                )
            else:
                known = answers.get(model) or _carried_over(source, setting, model)
                fit = fit_form(form, setting, model, model.parameters, solver, screen, known)
            if fit.route.evidence != Evidence.WRONG:
                answers[model] = fit.answer
            fits[f"{form.name} ({solver})" if index else form.name] = fit
            report("forms")
    return fits


def _matching(form: Form, source: Fit) -> Model | None:
    """The form's model at the source's parameter, or None if nothing corresponds to it."""
    if form.model is type(source.model):
        return source.model
    space = source.setting.space
    if form.model is HardMargin and isinstance(space, Gram) and space.K is None and source.budget:
        return None  # on so many rows it would cost far more than the problem that was asked
    if form.model is HardMargin or (
        isinstance(source.model, HardMargin) and form.is_hard({"C": math.inf})
    ):
        return HardMargin()
    if not (source.has_solution and source.certified and source.C):
        return None
    assert issubclass(form.model, Hinge)
    solution = source.answer.solution
    if isinstance(source.model, HardMargin):
        if form.model is Penalised:
            return Penalised(float(solution.level))
        if not form.model.fixes_scale_of_f:
            solution = replace(solution.rounded(), level=source.C)
    return form.model.matching(source.answer.problem, solution)


def _carried_over(source: Fit, setting: Setting, model: Model) -> Answer | None:
    """The source's solution, if it passes this model's certificate too."""
    if not source.margin or (isinstance(model, HardMargin) and source.budget):
        return None
    answer = judge(setting.problem(model), source.answer.solution.rounded(), source.answer.steps)
    if not answer.certificate.holds:
        return None
    if source.answer.problem.exact:  # keep the exact solution, which knows its ties
        return replace(
            source.answer, problem=setting.exact_problem(model), certificate=answer.certificate
        )
    return answer


def _leader(given: Mapping[str, Any], classifies: bool, named: list[Form]) -> Form:
    if not classifies:
        return FORMS["huber"]
    names = [name for name in LEADERS if name in given]
    if len(names) > 1:
        raise InputError(
            f"Give only one of {listing(names)}: compare converts it for the other forms."
        )
    all_hard = named and all(form.model is HardMargin or form.is_hard({}) for form in named)
    if given.get("C") == math.inf or (all_hard and not names):
        return FORMS["min-norm"]
    return FORMS[LEADERS[names[0] if names else "C"]]


def _taken(form: Form, given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if name in parameter_names(form)}
