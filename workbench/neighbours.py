"""Different models side by side: how far apart their fits are, and how well each predicts."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from marginlab.comparison import Comparison
from marginlab.data.dataset import Array, Dataset
from marginlab.data.tabulation import Table
from marginlab.formulations import FORMS
from marginlab.formulations.setting import Setting
from marginlab.options import make_model
from marginlab.solvers.display import parameters, route_remark, verdict_of
from marginlab.solvers.fit import Fit
from marginlab.solvers.route import is_small
from marginlab.solving import fit_form
from marginlab.validation import cross_validate


def side_by_side(
    base: Comparison,
    others: Mapping[str, Mapping[str, Any]],
    setting: Setting,
    data: Dataset,
    options: Mapping[str, Any],
) -> Comparison:
    """Add the other forms, each at its given parameters, to a comparison of equivalent ones."""
    equivalent, fits = base.fits, {}
    for name, given in others.items():
        model = make_model(FORMS[name], given)
        solver = None if is_small(setting.problem(model)) else "native"
        fits[name] = fit_form(FORMS[name], setting, model, given, solver)
    shown = ([base.reference] if equivalent else []) + list(fits.values())
    shown[0] = equivalent.get("penalised", shown[0])  # a budget does not carry over to folds
    errors = [cross_validate(fit.form, data, {**fit.given, **options}) for fit in shown]
    measure = "CV error" if setting.classifies else "CV |error|"
    columns = {
        "form": [fit.form for fit in shown],
        "model": ["reference"] + ["different"] * (len(shown) - 1),
        "parameter": [parameters(fit) or "–" for fit in shown],
        "verdict": [verdict_of(fit) for fit in shown],
        "objective": [fit.objective for fit in shown],
        "angle °": [angle(shown[0], fit) for fit in shown],
        measure: errors,
        "KKT": [fit.kkt.residual for fit in shown],
    }
    title = "Different models, NOT equivalent: their hyperplanes and objectives need not match."
    what = "the share misclassified" if setting.classifies else "the mean absolute error"
    notes = [f"{fit.form}: {remark}" for fit in fits.values() if (remark := route_remark(fit))]
    notes.append(f"The angle is to the hyperplane of {shown[0].form}.")
    notes.append(f"{measure} is {what} in 5-fold cross-validation.")
    title = title if equivalent else f"{setting.describe()}\n{title}"
    table = Table(columns, title, tuple(notes), {"KKT": ".0e", "angle °": ".3g", measure: ".4g"})
    return replace(base, fits={**equivalent, **fits}, different=table)


def angle(first: Fit, second: Fit) -> float | None:
    """Degrees between two fits' normals, in the data's units or else in the kernel's space.

    A regression's normal is (β, −1).
    """
    if not (first.has_solution and second.has_solution):
        return None
    space = first.setting.space

    def normal(fit: Fit) -> Array:
        coef = fit.answer.solution.rounded().coef.reshape(-1, space.width).sum(axis=0)
        return np.append(coef if fit.beta is None else fit.beta, 0 if fit.model.classifies else -1)

    def length(vector: Array) -> float:
        coef = vector[:-1]
        return math.sqrt(space.norm2(coef, space.apply(coef)) + vector[-1] ** 2)

    a, b = normal(first), normal(second)
    if not (length(a) and length(b)):
        return None
    a, b = a / length(a), b / length(b)
    return math.degrees(2 * math.atan2(length(a - b), length(a + b)))
