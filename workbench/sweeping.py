"""Solve forms × solvers × parameters × data sets, into one table."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, fields, replace
from itertools import product
from numbers import Integral
from typing import TYPE_CHECKING, Any

from joblib import Parallel, delayed

from marginlab.data.dataset import Dataset, as_dataset
from marginlab.data.errors import InputError, listing
from marginlab.data.load import load
from marginlab.data.output import PathLike
from marginlab.data.tabulation import SHOWN_ROWS, Table, plain
from marginlab.formulations import find_form
from marginlab.options import default_forms, split_names
from marginlab.solvers.own import find_solver
from marginlab.solvers.progress import report, working
from marginlab.sweep_cells import Cell, Outcome, combinations, digest, make_axes
from marginlab.sweep_checkpoint import FORMAT, Checkpoint

if TYPE_CHECKING:
    from marginlab.figures import Drawing

MOST_CELLS = 100_000
FORMATS = {"kkt": ".0e", "solver_kkt": ".0e"} | dict.fromkeys(
    ("train_error", "cv_error", "seconds"), ".3g"
)
UNPRINTED = ("evidence", "margin", "support", "kkt", "route", "remark")


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """A sweep's results. `table` has one row for each cell."""

    table: Table
    data: Mapping[str, Any]  # by name: each data set's columns, target and positive class
    reused: int  # how many cells came from the checkpoint
    _inputs: tuple[PathLike, ...]

    @property
    def holds(self) -> bool:
        """Whether every cell has a certified answer."""
        return all(self.table["certified"])

    def plot(self, ax: Any = None) -> "Drawing":
        """Accuracy against time, with a row of panels for each data set."""
        from marginlab.figures.sweep import accuracy_against_time

        return accuracy_against_time(self.table, ax)

    def save(self, path: PathLike) -> None:
        """Write the table as .csv, .md or .tex."""
        self.table.save(path, self._inputs)

    def to_pandas(self) -> Any:
        return self.table.to_pandas()

    def to_dict(self) -> dict[str, Any]:
        about = {"format": FORMAT, "holds": self.holds, "reused": self.reused, "data": self.data}
        return dict(plain(about | {"table": self.table}))

    @property
    def summary(self) -> Table:
        """The table's main columns, with its remarks below."""
        table = self.table
        columns = {"cell": list(range(len(table)))}
        columns |= {k: v for k, v in table.columns.items() if k not in UNPRINTED}
        cells: dict[str, list[int]] = {}
        for row, remark in enumerate(table["remark"]):
            if remark:
                cells.setdefault(remark, []).append(row)
        remarks = [f"Cell {listing(rows)}: {remark}" for remark, rows in cells.items()]
        certified, failed = sum(table["certified"]), table["verdict"].count("failed")
        counts = {
            "certified": certified,
            "NOT CERTIFIED": len(table) - certified - failed,
            "FAILED": failed,
            "from the checkpoint": self.reused,
        }
        tally = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        notes = (*remarks[:SHOWN_ROWS], f"Cells: {tally}.")
        return Table(columns, table.title, notes, FORMATS)

    def __repr__(self) -> str:
        return repr(self.summary)

    def _repr_html_(self) -> str:
        return self.summary.html(SHOWN_ROWS)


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
    cells = _cells(datasets, split_names(forms), _solvers(solver), axes, folds and int(folds))
    digests = {name: digest(data) for name, data in datasets.items()}
    keys = [cell.key(digests[cell.name]) for cell in cells]

    store = None if checkpoint is None else Checkpoint(checkpoint)
    outcomes = store.read() if store else {}
    reused = sum(key in outcomes for key in keys)
    pending = {key: cell for key, cell in zip(keys, cells, strict=True) if key not in outcomes}
    with working(f"Sweeping {len(pending):,} cells"):
        for key, outcome in _run(pending, jobs):
            outcomes[key] = outcome
            if store and outcome.verdict != "failed":  # a failure may pass, so it is tried again
                store.add(key, outcome)
            report("cells done")

    classified = {cell.name for cell in cells if find_form(cell.form).model.classifies}
    uses = {name: name in classified and _has_classes(data) for name, data in datasets.items()}
    title = "\n".join(datasets[name].describe(classify) for name, classify in uses.items())
    columns = _columns(cells, list(axes), [outcomes[key] for key in keys])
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


def _solvers(solver: str | Sequence[str | None] | None) -> list[str | None]:
    given = solver if isinstance(solver, str) else [name or "auto" for name in solver or ()]
    found = [None if name.lower() == "auto" else find_solver(name) for name in split_names(given)]
    return list(dict.fromkeys(found)) or [None]


def _cells(
    datasets: Mapping[str, Dataset],
    forms: Sequence[str],
    solvers: Sequence[str | None],
    axes: Mapping[str, list[Any]],
    folds: int | None,
) -> list[Cell]:
    most = len(datasets) * len(solvers) * max(len(forms), 1) * math.prod(map(len, axes.values()))
    if most > MOST_CELLS:
        raise InputError(
            f"This grid has {most:,} combinations, and the limit is {MOST_CELLS:,}. Split it."
        )
    cells = []
    for name, data in datasets.items():
        chosen = {form.name: form for form in map(find_form, forms or default_forms(data, axes))}
        for form in chosen.values():
            for options, solver in product(combinations(form, axes), solvers):
                cells.append(Cell(name, data, form.name, solver, options, folds))
    for option in axes.keys() - {option for cell in cells for option in cell.options}:
        raise InputError(f"None of the forms and kernels to sweep takes {option}. Leave it out.")
    return cells


def _run(cells: Mapping[str, Cell], jobs: int | None) -> Iterator[tuple[str, Outcome]]:
    """Each cell's key and outcome, as soon as it has one."""
    pending, alone = dict(cells), False
    while pending:
        batch = list(pending.items())[: 1 if alone else None]
        parallel = Parallel(jobs, batch_size=1, return_as="generator_unordered")
        try:
            for key, outcome in parallel(delayed(_solve)(*each) for each in batch):
                del pending[key]
                yield key, outcome
            alone = False
        except BrokenExecutor:
            # A dead worker takes every running cell with it. The one to blame also dies alone.
            if alone:
                key = batch[0][0]
                del pending[key]
                yield key, Outcome.failure("Its process died, perhaps for lack of memory.")
            alone = not alone


def _solve(key: str, cell: Cell) -> tuple[str, Outcome]:
    return key, cell.run()


def _has_classes(data: Dataset) -> bool:
    try:
        return bool(data.classes)
    except InputError:  # its cells have failed with this message
        return False


def _columns(
    cells: Sequence[Cell], axes: Sequence[str], outcomes: Sequence[Outcome]
) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {
        "data": [cell.name for cell in cells],
        "form": [cell.form for cell in cells],
        "solver": [cell.solver or "auto" for cell in cells],
    }
    for name in axes:
        columns[name] = [_shown(cell.options.get(name)) for cell in cells]
    for field in fields(Outcome):
        columns[field.name] = [getattr(outcome, field.name) for outcome in outcomes]
    if not cells[0].folds:
        del columns["cv_error"]
    return columns


def _shown(option: Any) -> Any:
    if isinstance(option, Mapping):
        return ",".join(f"{label}={weight:g}" for label, weight in option.items())
    return getattr(option, "__name__", repr(option)) if callable(option) else option
