"""Different models side by side: how far apart their fits are, and how well each predicts."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from marginlab.comparison import Comparison
from marginlab.data.dataset import Dataset
from marginlab.data.space import Features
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
    equivalent: dict[str, Fit],
    others: Mapping[str, Mapping[str, Any]],
    setting: Setting,
    data: Dataset,
    options: Mapping[str, Any],
) -> Comparison:
    """Add the other forms, each at its given parameters, to a comparison of equivalent ones."""
    fits = {}
    for name, given in others.items():
        model = make_model(FORMS[name], given)
        solver = None if is_small(setting.problem(model)) else "native"
        fits[name] = fit_form(FORMS[name], setting, model, given, solver)
    shown = ([Comparison(equivalent).reference] if equivalent else []) + list(fits.values())
    shown[0] = equivalent.get("penalised", shown[0])  # a budget does not carry over to folds
    errors = [cross_validate(fit.form, data, {**fit.given, **options}) for fit in shown]
    measure = "CV error" if setting.classifies else "CV |error|"
    columns = {
        "form": [fit.form for fit in shown],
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
    return Comparison(equivalent | fits, table)


def angle(first: Fit, second: Fit) -> float | None:
    """Degrees between two fits' normals, in feature space. A regression's normal is (β, −1)."""
    if not (first.has_solution and second.has_solution):
        return None
    space, extra = first.setting.space, 0.0 if first.model.classifies else 1.0
    coefs = (fit.answer.solution.rounded().coef for fit in (first, second))
    a, b = (coef.reshape(-1, space.width).sum(axis=0) for coef in coefs)

    def inner(left: Any, right: Any) -> float:
        image = space.metric * right if isinstance(space, Features) else space.apply(right)
        return float(left @ image) + extra

    lengths = math.sqrt(inner(a, a) * inner(b, b))
    return math.degrees(math.acos(np.clip(inner(a, b) / lengths, -1, 1))) if lengths else None
