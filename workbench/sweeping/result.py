"""A sweep's results, as a table and as a figure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from marginlab.data.errors import listing
from marginlab.data.output import PathLike
from marginlab.data.tabulation import SHOWN_ROWS, Table, plain
from marginlab.sweeping.cells import Cell, Outcome
from marginlab.sweeping.checkpoint import FORMAT

if TYPE_CHECKING:
    from marginlab.figures import Drawing

FORMATS = {
    "kkt": ".0e",
    "solver_kkt": ".0e",
    "train_error": ".3g",
    "cv_error": ".3g",
    "seconds": ".3g",
}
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


def table_columns(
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
