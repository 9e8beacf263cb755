"""Turn a call's arguments into a setting and a model, or say what is wrong with them."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields, replace
from typing import Any

import numpy as np

from marginlab.data.dataset import Dataset, as_dataset
from marginlab.data.errors import InputError, listing, unknown
from marginlab.data.kernels import make_kernel
from marginlab.data.load import load
from marginlab.data.parameters import checked
from marginlab.formulations.form import Form
from marginlab.formulations.margins import HardMargin
from marginlab.formulations.model import Model
from marginlab.formulations.regression import Huber
from marginlab.formulations.setting import Setting

PARAMETERS = ("C", "budget", "nu", "delta", "epsilon", "ridge", "scale")
# A classifier takes one of these parameters, and this form takes it as it is given.
LEADERS = {"C": "penalised", "budget": "budget-min-norm", "nu": "nu"}
SOFTNESS = set(LEADERS)
KERNEL_OPTIONS = ("kernel", "gamma", "degree", "coef0")
DATA_OPTIONS = ("sample_weight", "positive", "class_weight", "standardise")
EFFICIENT_DELTA = 1.345  # robust scales: 95% as efficient as least squares on normal errors


def split(
    X: Any, y: Any, options: Mapping[str, Any]
) -> tuple[Dataset, dict[str, Any], dict[str, Any]]:
    """The data, the model's parameters, and the options for `make_setting`. None means unset."""
    given = {
        k.replace("standardize", "standardise"): v for k, v in options.items() if v is not None
    }
    for name in sorted(given.keys() - {*PARAMETERS, *KERNEL_OPTIONS, *DATA_OPTIONS}):
        raise unknown("option", name, [*PARAMETERS, *KERNEL_OPTIONS, *DATA_OPTIONS])
    if isinstance(X, str | os.PathLike):
        X, y = load(X, target=y), None
    if isinstance(given.get("kernel"), str):
        given["kernel"] = given["kernel"].lower()
    data = as_dataset(X, y, given.pop("sample_weight", None), given.pop("positive", None))
    parameters = {name: given.pop(name) for name in PARAMETERS if name in given}
    if str(parameters.get("C")).lower() in ("inf", "infinity"):
        parameters["C"] = math.inf
    return data, parameters, given


def split_names(value: str | Sequence[str] | None) -> list[str]:
    """The distinct names in "a,b", or in a list of such texts."""
    items = [value] if isinstance(value, str) else value or []
    return list(dict.fromkeys(name.strip() for item in items for name in str(item).split(",")))


def default_forms(data: Dataset, options: Mapping[str, Any]) -> list[str]:
    """The forms that the parameters imply, or else the target, when none is named."""
    given = {name: options[name] for name in PARAMETERS if name in options}
    if "epsilon" in given:
        return ["svr"]
    if not is_classification(data, given):
        return ["huber"]
    return [form for name, form in LEADERS.items() if name in given] or ["penalised"]


def is_classification(data: Dataset, given: Mapping[str, Any], named: Sequence[Form] = ()) -> bool:
    """The task, from the forms that are named, or else the parameters, or else the target."""
    tasks = {form.model.classifies for form in named}
    if len(tasks) > 1:
        raise InputError("Compare classifiers with classifiers, and regressions with regressions.")
    if tasks:
        return tasks.pop()
    margins, regression = given.keys() & SOFTNESS, given.keys() - SOFTNESS
    if margins and regression:
        raise InputError(
            f"Give {min(margins)} for a classifier or {min(regression)} for a regression, not both."
        )
    if given:
        return bool(margins)
    # A few whole numbers are more likely classes than measurements.
    return data.is_categorical or (
        len(data.labels) <= min(10, len(data.y) // 5) and not (data.labels % 1).any()
    )


def make_setting(
    data: Dataset,
    classifies: bool,
    class_weight: Any = None,
    standardise: bool = False,
    **kernel: Any,
) -> Setting:
    if not classifies and (class_weight is not None or data.positive is not None):
        raise InputError("class_weight and positive are for classifiers; this is a regression.")
    if standardise and kernel.get("kernel") == "precomputed":
        raise InputError("A precomputed kernel has no features to standardise.")
    setting = Setting(data, make_kernel(data), classifies)
    if standardise:
        setting = replace(setting, standardisation=_moments(data))
    chosen = make_kernel(replace(data, X=setting.X), **kernel)
    if class_weight is not None:  # after the moments and gamma, which describe the rows alone
        weights = _class_weights(data, class_weight)
        note = f"The classes are weighted: {class_weight}."
        data = replace(data, weight=data.weight * weights, notes=(*data.notes, note))
    return replace(setting, data=data, kernel=chosen)


def parameter_names(form: Form) -> list[str]:
    """The parameters that a user may give this form."""
    names = [field.name for field in fields(form.model)]
    return [*names, "scale"] if form.model is Huber else names


def make_model(form: Form, given: Mapping[str, Any]) -> Model:
    """The form's model. With `scales_delta`, its δ still counts robust scales."""
    names = [field.name for field in fields(form.model)]
    for name in sorted(given.keys() - parameter_names(form)):
        takes = f"takes {listing(names)}" if names else "takes no parameter"
        raise InputError(f"The {form.name} form has no {name}; it {takes}.")
    if form.is_hard(given):
        return HardMargin()
    if given.get("C") == math.inf:
        raise InputError("C = inf is the hard margin: use the max-margin, min-norm or dual form.")
    values = {name: checked(name, given[name]) for name in names if name in given}
    if scales_delta(form, given):
        values.setdefault("delta", EFFICIENT_DELTA)
    for field in fields(form.model):
        if field.name not in values and field.default is MISSING:
            raise InputError(f"The {form.name} form needs a {field.name}.")
    return form.model(**values)


def scales_delta(form: Form, given: Mapping[str, Any]) -> bool:
    """Whether δ is to follow the MAD of the residuals, as it does when none is given."""
    if str(given.get("scale", "mad")).lower() != "mad":
        raise InputError(
            f"scale can only be 'mad', not {given['scale']!r}. Leave it out for a fixed delta."
        )
    return form.model is Huber and ("scale" in given or "delta" not in given)


def _moments(data: Dataset) -> tuple[Any, Any]:
    """Each column's weighted mean and standard deviation, as in StandardScaler."""
    mean = np.average(data.X, axis=0, weights=data.weight)
    deviation = np.sqrt(np.average((data.X - mean) ** 2, axis=0, weights=data.weight))
    return mean, np.where(np.ptp(data.X[data.weight > 0], axis=0) > 0, deviation, 1.0)


def _class_weights(data: Dataset, class_weight: Any) -> Any:
    positive = data.signs > 0
    if isinstance(class_weight, str) and class_weight == "balanced":
        share = np.average(positive, weights=data.weight)
        return 0.5 / np.where(positive, share or 1, 1 - share or 1)
    if not isinstance(class_weight, Mapping):
        raise InputError("class_weight must be 'balanced', or map each class to its weight.")
    weights = np.ones(len(data.y))
    for label, weight in class_weight.items():
        rows = ~positive if label == data.classes[0] else data.y == data.find_label(label)
        weights[rows] = checked("class_weight", weight)
    return weights
