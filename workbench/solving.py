"""Solve one form, or hand it over unsolved."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from marginlab.data.errors import InputError
from marginlab.data.memory import require_memory
from marginlab.data.space import Features
from marginlab.formulations import find_form
from marginlab.formulations.form import Form, call
from marginlab.formulations.model import Model
from marginlab.formulations.setting import Setting
from marginlab.options import make_model, make_setting, scales_delta, split
from marginlab.solvers.fit import Fit
from marginlab.solvers.own import UNSUPPORTED, find_solver, takes_gram
from marginlab.solvers.progress import working
from marginlab.solvers.route import Route, is_small, robust_answer, solve_by_form, solve_natively
from marginlab.solvers.settling import Answer


def solve(
    form: str,
    X: Any,
    y: Any = None,
    *,
    solver: str | None = None,
    screen: bool = True,
    **options: Any,
) -> Fit:
    """Solve one form, and certify the answer.

    `options` are the form's parameters (`C`, `budget`, `nu`, `delta`, `epsilon`, `ridge`, `scale`),
    the kernel's (`kernel`, `gamma`, `degree`, `coef0`) and the data's (`sample_weight`, `positive`,
    `class_weight`, `standardise`). Small problems go through the form's CVXPY problem and large
    ones through a native solver, unless `solver` names one. `screen=False` gives CVXPY every row.
    """
    definition = find_form(form)
    data, given, rest = split(X, y, options)
    model, solver = make_model(definition, given), solver and find_solver(solver)
    with working(f"Solving {definition.name}"):
        setting = make_setting(data, model.classifies, **rest)
        if solver is None and screen and not is_small(setting.problem(model)):
            solver = "native"
        fit = fit_form(definition, setting, model, given, solver, screen)
    if fit.route.status == UNSUPPORTED:
        raise InputError(
            f"{solver} cannot take the {definition.name} form's cones. Use CLARABEL or SCS."
        )
    return fit


def fit_form(
    form: Form,
    setting: Setting,
    model: Model,
    given: Mapping[str, Any],
    solver: str | None,
    screen: bool = True,
    known: Answer | None = None,
) -> Fit:
    """`known` is the model's answer if there is one already; the form is solved all the same."""
    start, scale = time.perf_counter(), None
    if scales_delta(form, given):
        known, scales = known or robust_answer(setting, model), model.level
        model = known.problem.model.converted(float)
        scale = model.level / scales
    if solver != "native":
        answer, route = solve_by_form(form, setting, model, solver, screen, known)
    else:
        answer = known or solve_natively(setting, model)
        route = Route(answer.steps)
    return Fit(form, setting, model, answer, route, time.perf_counter() - start, given, scale)


@dataclass(frozen=True, eq=False)
class Formulation:
    """A form on some data. `problem` is an ordinary, unsolved CVXPY problem."""

    definition: Form
    problem: cp.Problem

    @property
    def variables(self) -> dict[str, cp.Variable]:
        return dict(self.problem.var_dict)

    @property
    def constraints(self) -> dict[str, cp.Constraint]:
        return {constraint.label: constraint for constraint in self.problem.constraints}

    def __repr__(self) -> str:
        return self.definition.text

    def _repr_latex_(self) -> str:
        return f"$${self.definition.latex}$$"


def formulation(form: str, X: Any, y: Any = None, **options: Any) -> Formulation:
    """The form's CVXPY problem on all the rows, in the data's own units. Options as in `solve`."""
    definition = find_form(form)
    data, given, rest = split(X, y, options)
    model = make_model(definition, given)
    setting = make_setting(data, model.classifies, **rest)
    if scales_delta(definition, given):
        model = robust_answer(setting, model).problem.model.converted(float)
    problem, points = setting.problem(model), setting.select(setting.X)
    values = {"X": points, "y": setting.select(setting.target), "w": problem.w, **model.parameters}
    if setting.kernel.name != "linear":
        space, n = problem.rows, len(points)
        if takes_gram(definition) or not isinstance(space, Features):
            require_memory(
                3 * n**2, f"The kernel matrix of {n:,} rows", "Use solve, which never stores it."
            )
        if isinstance(space, Features):
            values["X"] = space.H / np.sqrt(space.metric)
            values["K"] = setting.kernel(points, points) if takes_gram(definition) else None
        else:
            values["X"], values["K"] = space.factor()[0], space.matrix()
    return Formulation(definition, call(definition.build, values))
