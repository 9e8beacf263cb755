"""A table as a file holds it, before any column has a role."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .cells import Column, fold
from .dataset import Array
from .errors import InputError, listing, unknown

MAX_TYPED_CELLS = 1_000_000

_SUBTOTAL = re.compile(r"sub-?total\b.*")
_SUMMARY = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average|avg|median):?")


@dataclass(frozen=True)
class Table:
    """Named columns, and the place of each row in the file."""

    names: Sequence[str]  # "" where the header has a gap
    columns: Sequence[Column]
    places: Array  # the number that the user's editor shows beside each row
    unit: str = "line"  # what that editor calls one
    notes: tuple[str, ...] = ()

    def name(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def find(self, wanted: str | int) -> int:
        """The column with this name or, failing that, this number, counting from 1."""
        names = [self.name(j) for j in range(len(self.names))]
        found = [j for j, name in enumerate(names) if name == str(wanted).strip()]
        found = found or [j for j, name in enumerate(names) if fold(name) == fold(wanted)]
        if len(found) > 1:
            raise InputError(
                f"Columns {listing(j + 1 for j in found)} are all named {wanted!r}. "
                "Rename them, or give the column's number."
            )
        if found:
            return found[0]
        if fold(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
            return int(wanted) - 1
        raise unknown("column", wanted, names)

    def where(self, rows: Array) -> str:
        """The rows of a mask, as in "lines 3, 7"."""
        return f"{self.unit}{'s' * int(rows.sum() > 1)} {listing(self.places[rows])}"

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    def without(self, rows: Array, note: str) -> "Table":
        """The table without the rows of a mask. The note is completed with their places."""
        if not rows.any():
            return self
        rest = replace(
            self, columns=[column.take(~rows) for column in self.columns], places=self.places[~rows]
        )
        return rest.noting(f"{note}: {self.where(rows)}.")

    def without_totals(self) -> "Table":
        """The table without rows that sum up the others."""
        named = np.zeros(len(self.places), dtype=bool)
        for column in self.columns:
            if len(column.others):
                named |= column.holds(_summary_words(column))
        if not named.any() and _ends_in_sums(self.columns):
            named[-1] = True
        return self.without(named, "Left out as totals or averages")


def _summary_words(column: Column) -> list[str]:
    """A word that recurs, like "average" among "good" and "poor", is a class and stays."""
    return [
        text
        for text, count in Counter(column.others).items()
        if _SUBTOTAL.fullmatch(word := text.casefold()) or (count == 1 and _SUMMARY.fullmatch(word))
    ]


def _ends_in_sums(columns: Sequence[Column]) -> bool:
    """Whether each number in the last row is its column's sum, beyond coincidence."""
    numeric = [column.numbers for column in columns if not np.isnan(column.numbers[-1])]
    return (
        len(numeric) >= 2
        and all(np.isclose(np.nansum(x[:-1]), x[-1], rtol=1e-9, atol=0) for x in numeric)
        and any(np.count_nonzero(x) > 5 and x[-1] > np.nanmax(x[:-1]) for x in numeric)
    )
