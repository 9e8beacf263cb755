"""Cross-validated error."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from marginlab.data.dataset import Dataset
from marginlab.data.errors import InputError
from marginlab.formulations import find_form
from marginlab.solving import solve


def cross_validate(
    form: str, data: Dataset, options: Mapping[str, Any], folds: int = 5
) -> float | None:
    """The weighted share misclassified, or the mean absolute error, on held-out rows.

    The folds are seeded, and stratified for a classifier. None if a fold has no certified fit.
    """
    classifies = find_form(form).model.classifies
    target = data.signs if classifies else data.response
    order = np.random.default_rng(0).permutation(len(target))
    if classifies:
        order = order[np.argsort(target[order], kind="stable")]
    errors = np.empty(len(target))
    for fold in range(min(folds, len(target))):
        held = order[fold::folds]
        kept = np.setdiff1d(order, held)
        train, X = data.take(kept), data.X[held]
        if options.get("kernel") == "precomputed":
            train, X = (
                replace(train, X=train.X[:, kept], features=train.features[: len(kept)]),
                X[:, kept],
            )
        try:
            fit = solve(form, train, **{**options, "solver": "native"})
        except InputError:  # a fold may lack a class
            return None
        if not (fit.certified and fit.has_solution):
            return None
        f = fit.decision_function(X)
        errors[held] = (f > 0) != (target[held] > 0) if classifies else np.abs(target[held] - f)
    return float(np.average(errors, weights=data.weight))
