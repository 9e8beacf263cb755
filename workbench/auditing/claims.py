"""A claim is an answer together with the problem that it is meant to solve, in our notation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from marginlab.data.dataset import Array, Dataset
from marginlab.data.errors import InputError, listing
from marginlab.formulations import find_form
from marginlab.options import is_classification, split

PRIMALS = {"dual": "penalised", "huber-dual": "huber"}
# These forms scale β in their own way, by a number that the coefficients do not carry.
RESCALED = {
    "max-margin": "min-norm",
    "budget-max-margin": "budget-min-norm",
    "nu": "penalised",
    "closest-points": "penalised",
}


@dataclass(frozen=True, eq=False)
class Claim:
    author: str
    form: str
    data: Dataset  # its weights include the model's class weights
    options: Mapping[str, Any]  # for `solve`
    intercept: float
    beta: Array | None = None
    u: Array | None = None  # each row's multiplier, where the model gives these instead of β
    scale: float | None = None  # a jointly fitted σ
    # None: the intercept is free. Otherwise it is the coefficient of a constant column of this
    # value, and is penalised like any other. Zero means that there is no intercept.
    constant: float | None = None
    notes: tuple[str, ...] = ()


def mirrored(claim: Claim) -> Claim:
    """A claim without a free intercept, as one that our forms can state.

    Each row (x, y) gives half its weight to (−x, −y). That leaves the objective alone where the
    free intercept is zero, and makes it convex and even in that intercept, so zero is optimal.
    """
    data, beta = claim.data, np.asarray(claim.beta)
    X, names = data.X, data.features
    if claim.constant:
        X, names = np.column_stack([X, np.full(len(X), claim.constant)]), (*names, "constant")
        beta = np.append(beta, claim.intercept / claim.constant)
    y = data.signs if find_form(claim.form).model.classifies else data.response
    both = Dataset(np.vstack([X, -X]), np.append(y, -y), np.tile(data.weight / 2, 2), names)
    return replace(claim, data=both, beta=beta, intercept=0.0, constant=None)


def read_coefficients(
    pair: Sequence[Any], X: Any, y: Any, form: str | None = None, **options: Any
) -> Claim:
    data, parameters, rest = split(X, y, options)
    if form is None:
        form = "penalised" if is_classification(data, parameters) else "huber"
    name = find_form(form).name
    if name in RESCALED:
        raise InputError(
            f"The {name} form has its own scaling of β. Scale the coefficients so that y·f = 1 "
            f"on the margin, and audit them with the {RESCALED[name]} form."
        )
    if str(rest.get("kernel", "linear")).lower() != "linear":
        raise InputError("Coefficients describe a linear fit. For a kernel, audit the fitted SVC.")
    try:
        beta, intercept = (np.asarray(part, dtype=float).ravel() for part in pair)
    except (TypeError, ValueError):
        raise InputError("Give the coefficients as a pair of numbers: (beta, intercept).") from None
    if len(beta) != len(data.features) or len(intercept) != 1:
        raise InputError(
            f"Give one coefficient for each of the {len(data.features)} features "
            f"({listing(data.features)}) and one intercept, not {len(beta)} and {len(intercept)}."
        )
    form = PRIMALS.get(name, name)
    return Claim("The given coefficients", form, data, parameters | rest, intercept.item(), beta)
