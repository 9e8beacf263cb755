"""Solve forms × solvers × parameters × data sets, into one table."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from marginlab.data.dataset import Dataset, as_dataset
from marginlab.data.errors import InputError
from marginlab.data.load import load
from marginlab.data.output import PathLike
from marginlab.data.tabulation import Table
from marginlab.formulations import find_form
from marginlab.options import split_names
from marginlab.solvers.progress import report, working
from marginlab.sweeping.cells import digest, run_cells
from marginlab.sweeping.checkpoint import Checkpoint
from marginlab.sweeping.grid import find_solvers, make_axes, make_cells
from marginlab.sweeping.result import FORMATS, Sweep, table_columns

__all__ = ["Sweep", "sweep"]


def sweep(
    X: Any,
    y: Any = None,
    *,
    forms: str | Sequence[str] | None = None,
    solver: str | Sequence[str | None] | None = None,
    folds: int | None = None,
    checkpoint: PathLike | None = None,
    jobs: int | None = None,
    sample_weight: Any = None,
    positive: Any = None,
    **options: Any,
) -> Sweep:
    """Solve and certify every combination of data set, form, solver and options.

    Give `X` and `y`; or a data set, path or example's name; or a list of those; or a dict that
    names them, whose values may also be pairs (X, y). Each option of `solve` may be a list, and
    each form gets only those that it takes. `folds` adds cross-validation. Finished cells are
    kept in the file `checkpoint`, and not solved again. `jobs` is joblib's `n_jobs`.
    """
    if folds is not None and not (isinstance(folds, Integral) and int(folds) >= 2):
        raise InputError(f"folds must be a whole number, 2 or more, not {folds!r}.")
    if jobs is not None and not (isinstance(jobs, Integral) and jobs):
        raise InputError(f"jobs must be a number of processes, or -1 for every core, not {jobs!r}.")
    axes = make_axes(options)
    if checkpoint is not None and any(map(callable, axes.get("kernel", ()))):
        raise InputError(
            "A checkpoint cannot tell whether a callable kernel has changed. Leave it out, or "
            "use kernel='precomputed'."
        )
    datasets, paths = _read(X, y, sample_weight, positive)
    cells = make_cells(
        datasets, split_names(forms), find_solvers(solver), axes, folds and int(folds)
    )
    digests = {name: digest(data) for name, data in datasets.items()}
    keys = [cell.key(digests[cell.name]) for cell in cells]

    store = None if checkpoint is None else Checkpoint(checkpoint)
    outcomes = store.read() if store else {}
    reused = sum(key in outcomes for key in keys)
    pending = {key: cell for key, cell in zip(keys, cells, strict=True) if key not in outcomes}
    with working(f"Sweeping {len(pending):,} cells"):
        for key, outcome in run_cells(pending, jobs):
            outcomes[key] = outcome
            if store and outcome.verdict != "failed":  # a failure may pass, so it is tried again
                store.add(key, outcome)
            report("cells done")

    classified = {cell.name for cell in cells if find_form(cell.form).model.classifies}
    uses = {name: name in classified and _has_classes(data) for name, data in datasets.items()}
    title = "\n".join(datasets[name].describe(classify) for name, classify in uses.items())
    columns = table_columns(cells, list(axes), [outcomes[key] for key in keys])
    about = {name: datasets[name].to_dict(classify) for name, classify in uses.items()}
    inputs = (*paths, store.path) if store else paths
    return Sweep(Table(columns, title, formats=FORMATS), about, reused, inputs)


def _read(
    X: Any, y: Any, sample_weight: Any, positive: Any
) -> tuple[dict[str, Dataset], tuple[PathLike, ...]]:
    """The data sets by name, and the paths that they came from."""
    if y is not None:
        X = [(X, y)]
    elif not isinstance(X, Mapping | list | tuple):
        X = [X]
    if not X:
        raise InputError("There is no data set to sweep. Give at least one.")
    datasets: dict[str, Dataset] = {}
    paths: list[PathLike] = []
    for name, source in X.items() if isinstance(X, Mapping) else ((None, each) for each in X):
        if isinstance(source, str | os.PathLike):
            paths.append(source)
            source = load(source)
        pair = source if isinstance(source, tuple) and len(source) == 2 else (source, None)
        data = as_dataset(pair[0], pair[1], sample_weight, positive)
        paths.append(data.source)  # all that a loaded data set knows of its file
        name = data.source if name is None else str(name)
        while name in datasets:
            name += f" ({len(datasets) + 1})"
        datasets[name] = replace(data, source=name, typed=None)
    return datasets, tuple(paths)


def _has_classes(data: Dataset) -> bool:
    try:
        return bool(data.classes)
    except InputError:  # its cells have failed with this message
        return False
