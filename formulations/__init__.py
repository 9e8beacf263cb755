"""The forms, by name. To add one, write its file in `forms/` and list it here."""

import copyreg

from ..data.errors import unknown
from .form import Form
from .forms import (
    budget_max_margin,
    budget_min_norm,
    closest_points,
    dual,
    hinge_loss,
    huber,
    huber_dual,
    huber_joint_scale,
    huber_outliers,
    huber_qp,
    huberised_hinge,
    lad,
    least_squares,
    logistic,
    max_margin,
    min_norm,
    nu,
    penalised,
    squared_hinge,
    svr,
)

FORMS: dict[str, Form] = {
    module.FORM.name: module.FORM
    for module in (
        max_margin, min_norm, budget_max_margin, budget_min_norm, penalised, dual,
        hinge_loss, nu, closest_points,
        squared_hinge, huberised_hinge, logistic,
        huber, huber_qp, huber_outliers, huber_dual,
        huber_joint_scale, svr, lad, least_squares,
    )
}  # fmt: skip


def find_form(name: str) -> Form:
    """The form of this name, in any letter case and with either spelling of -ise."""
    key = str(name).strip().lower().replace("_", "-").replace("ized", "ised")
    if key not in FORMS:
        raise unknown("form", name, FORMS)
    return FORMS[key]


copyreg.pickle(Form, lambda form: (find_form, (form.name,)))  # so that fits can be pickled
