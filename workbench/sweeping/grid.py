"""Which cells a sweep has: its axes, and their combinations."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from marginlab.data.dataset import Dataset
from marginlab.data.errors import InputError, unknown
from marginlab.data.kernels import OPTIONS
from marginlab.data.parameters import RANGES, checked
from marginlab.data.tabulation import plain
from marginlab.formulations import find_form
from marginlab.formulations.form import Form
from marginlab.options import (
    KERNEL_OPTIONS,
    PARAMETERS,
    default_forms,
    make_model,
    parameter_names,
    split_names,
)
from marginlab.solvers.own import find_solver
from marginlab.sweeping.cells import Cell

AXES = (*PARAMETERS, *KERNEL_OPTIONS, "class_weight", "standardise", "screen")
WORDS = {("gamma", "scale"), ("gamma", "auto"), ("class_weight", "balanced")}
MOST_CELLS = 100_000


def make_axes(options: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Each option's values, checked, and in one spelling."""
    axes = {}
    for name, given in options.items():
        name = name.replace("standardize", "standardise")
        if name not in AXES:
            raise unknown("option", name, AXES)
        several = isinstance(given, Sequence | np.ndarray | Iterator | set)
        values = list(given) if several and not isinstance(given, str) else [given]
        if not values:
            raise InputError(f"{name} has no values. Give at least one, or leave it out.")
        if any(value is not None for value in values):
            axes[name] = [_canonical(name, value) for value in values]
    return {name: axes[name] for name in AXES if name in axes}


def find_solvers(solver: str | Sequence[str | None] | None) -> list[str | None]:
    given = solver if isinstance(solver, str) else [name or "auto" for name in solver or ()]
    found = [None if name.lower() == "auto" else find_solver(name) for name in split_names(given)]
    return list(dict.fromkeys(found)) or [None]


def make_cells(
    datasets: Mapping[str, Dataset],
    forms: Sequence[str],
    solvers: Sequence[str | None],
    axes: Mapping[str, list[Any]],
    folds: int | None,
) -> list[Cell]:
    """Every cell of the grid. With no forms named, each data set gets its default ones."""
    most = len(datasets) * len(solvers) * max(len(forms), 1) * math.prod(map(len, axes.values()))
    if most > MOST_CELLS:
        raise InputError(
            f"This grid has {most:,} combinations, and the limit is {MOST_CELLS:,}. Split it."
        )
    cells = []
    for name, data in datasets.items():
        chosen = {form.name: form for form in map(find_form, forms or default_forms(data, axes))}
        for form in chosen.values():
            for options, solver in product(_combinations(form, axes), solvers):
                cells.append(Cell(name, data, form.name, solver, options, folds))
    for option in sorted(axes.keys() - {option for cell in cells for option in cell.options}):
        raise InputError(f"None of the forms and kernels to sweep takes {option}. Leave it out.")
    return cells


def _combinations(form: Form, axes: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    """Every distinct combination of the options that this form and each kernel take."""
    found = {}
    for values in product(*axes.values()):
        given = {k: v for k, v in zip(axes, values, strict=True) if v is not None}
        parameters = {name: given[name] for name in parameter_names(form) if name in given}
        make_model(form, parameters)  # what no data could mend is refused before any work
        names = {*parameters, *OPTIONS.get(str(given.get("kernel")), ())}
        names |= {"kernel", "standardise", "screen"}
        if form.model.classifies:
            names.add("class_weight")
        options = {name: value for name, value in given.items() if name in names}
        found[repr(options)] = options
    return list(found.values())


def _canonical(name: str, value: Any) -> Any:
    if value is None or (name == "kernel" and callable(value)):
        return value
    if name == "class_weight" and isinstance(value, Mapping):
        return {plain(label): checked(name, weight) for label, weight in value.items()}
    if name in ("standardise", "screen"):
        return bool(value)
    word = str(value).strip().lower()
    if name == "kernel" and word not in OPTIONS:
        raise unknown("kernel", value, OPTIONS)
    if name == "C" and word in ("inf", "infinity"):
        return math.inf
    if name not in RANGES or (name, word) in WORDS:
        return word
    return int(checked(name, value)) if name == "degree" else checked(name, value)
