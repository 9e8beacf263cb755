"""The form that a user's is held against, and its certified or exact answers."""

import math
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Any, Self

import numpy as np

from marginlab.data.errors import InputError
from marginlab.data.rational import rational, rationals
from marginlab.formulations import find_form
from marginlab.formulations.form import Form
from marginlab.formulations.losses import Box
from marginlab.formulations.margins import HardMargin, Nu, Penalised
from marginlab.formulations.model import Model
from marginlab.solvers.columns import independent_columns
from marginlab.solvers.fit import Fit
from marginlab.solvers.optimal_set import intercept_shifts
from marginlab.solvers.settling import settle_columns
from marginlab.solving import solve
from marginlab.user_forms import PARAMETERS, UserForm, name_of, parameters_of
from marginlab.verifying.trials import Trial

OPTIONAL = ("epsilon", "ridge")  # varied if the function takes them; otherwise at their defaults


@dataclass(frozen=True)
class Reference:
    form: Form
    model: type[Model]
    names: tuple[str, ...]  # the parameters that the search varies

    @classmethod
    def for_function(cls, function: UserForm, against: str) -> Self:
        form, name = find_form(against), name_of(function)
        taken = parameters_of(function, (*PARAMETERS, *OPTIONAL, "nu"))
        hard = form.is_hard({"C": math.inf, **dict.fromkeys(taken)})
        model = HardMargin if hard else form.model
        if model is Nu:
            raise InputError(
                "verify varies C, budget or delta, but not nu. Write the form with one of those."
            )
        wanted = [field.name for field in fields(model)]
        for missing in set(wanted) - {*taken, *OPTIONAL}:
            raise InputError(
                f"The {form.name} form has the parameter {missing}, but {name} takes "
                f"{', '.join(('X', 'y', *taken))}. Give it an argument {missing!r}, "
                "or verify it against another form."
            )
        try:
            return cls(form, model, parameters_of(function, wanted))
        except InputError:
            extra = ", ".join(each for each in taken if each not in wanted)
            raise InputError(
                f"{name} takes {extra}, which the {form.name} form does not have. "
                "Verify it against another form; `marginlab show` lists them."
            ) from None

    @property
    def has_margin(self) -> bool:
        """Whether the problem is one of the widest margin, in which a variable M has a meaning."""
        return self.model.classifies and self.model.level_is_unknown

    def options(self, trial: Trial) -> dict[str, Any]:
        """The arguments of `solve` for this problem."""
        hard_dual = self.model is HardMargin and self.form.model is Penalised
        return {"C": math.inf} if hard_dual else trial.params

    def fit(self, trial: Trial) -> Fit | None:
        """The certified answer, if there is one."""
        try:
            fit = solve(self.form.name, trial.X, trial.y, solver="native", **self.options(trial))
        except InputError:  # such as one class only, once rows have been dropped
            return None
        collapsed = fit.scale is not None and fit.scale < 1e-3 * fit.answer.problem.unit
        return fit if fit.certified and not collapsed else None


def exact_answer(trial: Trial, fit: Fit) -> dict[str, Any] | None:
    """β, the intercept's interval and u, in rationals, with the numbers read as decimals."""
    setting, model, guess = fit.setting, fit.model, fit.answer.solution.rounded()
    piecewise = model.level_scales_box or not model.level_is_unknown
    if not (piecewise and isinstance(setting.problem(model).loss(guess.level), Box)):
        return None
    problem = setting.read_exactly(
        trial.X.astype(str), trial.y.astype(str), model, lambda value: rational(str(value))
    )
    answer = settle_columns(problem, independent_columns(problem), guess)
    if not answer.certificate.holds or answer.overlap is not None:
        return None
    solution = answer.solution
    at_zero = solution.intercept + rational(setting.offset)
    at_zero -= rationals(setting.centre) @ solution.coef
    fractions = np.frompyfunc(lambda value: Fraction(str(value)), 1, 1)
    return {
        "beta": fractions(solution.coef),
        "intercept": tuple(fractions(at_zero + shift) for shift in intercept_shifts(answer)),
        "u": fractions(problem.per_row(solution.u)),
    }
