"""The solution for every C, or every δ, at once."""

import math
import time
from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..data.dataset import Array
from ..data.errors import InputError, listing
from ..data.parameters import checked
from ..data.tabulation import Table, cell, plain
from ..formulations.form import Form
from ..formulations.model import Model
from ..formulations.setting import Setting
from .columns import independent_columns, narrowed, widened
from .fit import Fit
from .pieces import Piece, trace
from .route import Route
from .settling import judge, settle

MOST_ROWS = 10_000  # the work and the memory grow with the square of the rows


class Event(NamedTuple):
    """A row changes its role as the level rises through a breakpoint."""

    row: int
    before: str
    after: str


@dataclass(frozen=True, eq=False, repr=False)
class Path:
    """A piecewise-linear solution. `breakpoints` are the levels at which it bends."""

    definition: Form
    setting: Setting
    model: Model
    columns: Array | None
    pieces: tuple[Piece, ...]
    breakpoints: Array

    @property
    def parameter(self) -> str:
        return "C" if self.model.classifies else "delta"

    @property
    def covers(self) -> tuple[float, float]:
        """From 0 to infinity, unless floating point gave out first."""
        return self.pieces[0].low, self.pieces[-1].high

    def at(self, level: float | None = None, /, **named: float) -> Fit:
        """The certified fit at this `C` or `delta`, read off its piece."""
        for name in sorted(named.keys() - {self.parameter}):
            raise InputError(f"This path is in {self.parameter}, not in {name}.")
        start = time.perf_counter()
        level = checked(self.parameter, named.get(self.parameter, level))
        model = replace(self.model, **{self.parameter: level})
        problem = self.setting.problem(model)
        index = bisect_left(self.pieces, level, hi=len(self.pieces) - 1, key=lambda p: p.high)
        piece = self.pieces[index]
        solution = piece.solution(narrowed(problem, self.columns), level)
        solution = widened(problem, self.columns, solution)
        answer = replace(judge(problem, solution, ("path",)), full_rank=self.columns is None)
        if not answer.certificate.holds:
            answer = settle(problem, solution, partial(self.setting.exact_problem, model))
            answer = replace(answer, steps=("path", *answer.steps))
        route, seconds = Route(answer.steps), time.perf_counter() - start
        return Fit(self.definition, self.setting, model, answer, route, seconds, model.parameters)

    @cached_property
    def _rows(self) -> list[dict[str, Any]]:
        """One row of the table for each breakpoint. Fits are dropped as it goes, to save memory."""
        ends = self.breakpoints.tolist()
        if not ends:
            return []
        between = [ends[0] / 2, *(math.sqrt(a * b) for a, b in pairwise(ends)), 2 * ends[-1]]
        roles = (_roles(self.at(min(level, self.covers[1]))) for level in between)
        rows = []
        for level, (before, after) in zip(ends, pairwise(roles), strict=True):
            fit = self.at(level)
            events = tuple(
                Event(int(i), str(before[i]), str(after[i]))
                for i in np.flatnonzero(before != after)
            )
            row: dict[str, Any] = {self.parameter: level}
            if fit.support is not None:
                row |= {"budget": fit.budget, "margin": fit.margin, "support": len(fit.support)}
            else:
                row |= {"objective": fit.objective, "outliers": int(fit.points["outlier"].sum())}
            rows.append(row | {"events": events, "certified": fit.certified})
        return rows

    @property
    def events(self) -> list[tuple[Event, ...]]:
        """What happens at each breakpoint."""
        return [row["events"] for row in self._rows]

    @cached_property
    def certified(self) -> bool:
        """Whether the fit at every breakpoint passes its certificate."""
        return all(row["certified"] for row in self._rows) and self.at(self.model.level).certified

    @property
    def table(self) -> Table:
        """The map between the level and the fit's other measures, at the breakpoints."""
        rows = self._rows
        columns = {
            key: [row[key] for row in rows] for key in (rows[0] if rows else [self.parameter])
        }
        columns.pop("certified", None)
        columns["events"] = [
            listing((f"row {e.row}: {e.before} → {e.after}" for e in events), 2)
            for events in self.events
        ]
        kernel = "" if self.setting.kernel.name == "linear" else f", {self.setting.kernel}"
        title = f"The path in {self.parameter}{kernel}: {len(rows)} breakpoints"
        checks = "certified at each" if self.certified else "NOT CERTIFIED at some"
        notes = [f"The fit is linear between breakpoints, and {checks}."]
        if self.covers != (0, math.inf):
            notes.append(f"Double precision could follow the path only over {cell(self.covers)}.")
        return Table(columns, f"{self.setting.describe()}\n{title}", tuple(notes))

    def to_dict(self) -> dict[str, Any]:
        rows = [
            row | {"events": [event._asdict() for event in row["events"]]} for row in self._rows
        ]
        about = {"parameter": self.parameter, "certified": self.certified, "covers": self.covers}
        data = self.setting.data.to_dict(self.model.classifies)
        return dict(plain({**about, "breakpoints": self.breakpoints, "table": rows, "data": data}))

    def __repr__(self) -> str:
        return repr(self.table)

    def _repr_html_(self) -> str:
        return self.table._repr_html_()


def trace_path(form: Form, setting: Setting, model: Model) -> Path:
    """The path through the model's own level."""
    if len(setting.y) > MOST_ROWS:
        raise InputError(
            f"The path is limited to {MOST_ROWS:,} rows, and this has {len(setting.y):,}. "
            "Use sweep on a grid of values instead."
        )
    problem = setting.problem(model)
    columns = independent_columns(problem)
    pieces, bends = trace(
        narrowed(problem, columns), lambda: narrowed(setting.exact_problem(model), columns)
    )
    if not pieces:
        raise InputError(
            "This data is too ill-conditioned for its path to be followed. Standardise it."
        )
    breakpoints = np.array([pieces[index].low for index in bends])
    breakpoints.flags.writeable = False
    return Path(form, setting, model, columns, tuple(pieces), breakpoints)


def _roles(fit: Fit) -> Array:
    if not fit.model.classifies:
        return np.where(fit.points["outlier"], "outlier", "inlier")
    m = fit.setting.target * fit.fitted
    return np.select([m > 1, m == 1], ["beyond", "on margin"], "inside")
