"""What the text of a cell means: a number as people write it, a missing value, or a word."""

import re
import sys
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

import numpy as np

from .dataset import Array

SHORT_ROW = "<short row>"  # stands for each cell of a row that has too few
MISSING = {SHORT_ROW, "", "?", ".", "na", "n/a", "nan", "null", "<na>", "#n/a"}


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][+-]?\d+)?")


# By decimal mark. While a file has not shown its mark (""), 1.234 is read and 1,234 is not.
_NUMBER = {
    ".": _number_pattern(".", ","),
    ",": _number_pattern(",", "."),
    "": _number_pattern(".", ""),
}
# A number with a unit, such as $5, 12% or 3.5 kg; but not a date, such as 01.02.2024.
_AMOUNT = re.compile(r"[-+(<>~$€£¥ ]*\d+([., ]\d{3})*([.,]\d+)? ?\D{0,6}")


def fold(text: object) -> str:
    """Text without the differences of case, spacing and Unicode form that people overlook."""
    return " ".join(normalize("NFKC", str(text)).casefold().split())


def as_decimal(cell: str, mark: str) -> str | None:
    """The cell's digits in Python's notation, if it is a number with this decimal mark."""
    # NFKC would turn 10² into 102, so only no-break spaces and the minus sign are mended.
    cell = " ".join(cell.split()).replace("−", "-")
    if not _NUMBER[mark].fullmatch(cell):
        return None
    return re.sub("[. '’]" if mark == "," else "[, '’]", "", cell).replace(",", ".")


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return bool(_NUMBER["."].fullmatch(cell) or as_decimal(cell, ".") or as_decimal(cell, ","))


def is_word(cell: str) -> bool:
    return fold(cell) not in MISSING and not is_number(cell)


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark that most cells show, or "" if they leave it open, as 7 and 1,234 do."""
    marked = {cell for cell in cells if "," in cell or "." in cell}
    if not any("," in cell for cell in marked):
        return "." if any(as_decimal(c, ".") and not as_decimal(c, ",") for c in marked) else ""
    votes = sum(bool(as_decimal(c, ".")) - bool(as_decimal(c, ",")) for c in marked)
    return "." if votes > 0 else "," if votes < 0 else ""


@dataclass(frozen=True)
class Column:
    """Cells that have been read. A long column of numbers keeps none of its text."""

    numbers: Array  # NaN where a cell is not a finite number
    others: Array  # the text of those cells, in order
    typed: Array | None = None  # the text of every cell, with numbers in Python's notation

    @classmethod
    def parse(cls, cells: Sequence[str], mark: str, keep_typed: bool = True) -> "Column":
        numbers = _plain_numbers(cells, mark)
        odd = np.flatnonzero(~np.isfinite(numbers))
        if not (odd.size or keep_typed):
            return cls(numbers, _objects(()))
        odd_cells = [cells[i] for i in odd.tolist()]
        read = {cell: _read(cell, mark) for cell in set(odd_cells)}
        numbers[odd] = [read[cell][0] for cell in odd_cells]
        text = _objects(read[cell][1] for cell in odd_cells)
        typed = None
        if keep_typed:
            typed = _objects(cell.strip().replace(",", ".") for cell in cells)
            typed[odd] = text
        return cls(numbers, text[np.isnan(numbers[odd])], typed)

    @classmethod
    def of_numbers(cls, values: Array) -> "Column":
        finite = np.isfinite(values)
        numbers = values if finite.all() else np.where(finite, values, np.nan)
        return cls(numbers, _objects(map(str, values[~finite])))

    def take(self, keep: Array) -> "Column":
        """The cells where the mask is true."""
        typed = None if self.typed is None else self.typed[keep]
        return Column(self.numbers[keep], self.others[keep[np.isnan(self.numbers)]], typed)

    def text(self) -> Array:
        """Every cell as text."""
        if self.typed is not None:
            return self.typed
        text, other = np.empty(len(self.numbers), dtype=object), np.isnan(self.numbers)
        text[other] = self.others
        text[~other] = [f"{number:.15g}" for number in self.numbers[~other]]
        return text

    def holds(self, texts: Iterable[str]) -> Array:
        """The mask of the cells that are not numbers and hold one of these texts."""
        wanted, mask = set(texts), np.isnan(self.numbers)
        mask[mask.copy()] = [text in wanted for text in self.others] if wanted else False
        return mask

    @cached_property
    def missing(self) -> Array:
        return self.holds(text for text in set(self.others) if fold(text) in MISSING)

    @cached_property
    def is_text(self) -> bool:
        """Whether most filled cells are words or dates, rather than numbers with some slips."""
        words = {t for t in set(self.others) if not _AMOUNT.fullmatch(t) and is_word(t)}
        return bool(words) and bool(2 * self.holds(words).sum() > (~self.missing).sum())

    @cached_property
    def is_boolean(self) -> bool:
        return self.is_text and {t.casefold() for t in self.others} - MISSING <= {"true", "false"}

    def as_feature(self) -> "Column":
        """The column with true and false as 1 and 0, if it holds nothing else."""
        if not self.is_boolean:
            return self
        cells = [{"true": "1", "false": "0"}.get(text.casefold(), text) for text in self.text()]
        return Column.parse(cells, ".", keep_typed=self.typed is not None)


class GrowingColumn:
    """A column read a block at a time. It grows in place, as joining blocks doubles the memory."""

    def __init__(self) -> None:
        self._numbers = array("d")
        self._others: list[str] = []
        self._typed: list[str] = []

    def extend(self, block: Column) -> None:
        self._numbers.frombytes(block.numbers.tobytes())
        self._others.extend(block.others)
        if block.typed is None:
            self._typed.clear()
        else:
            self._typed.extend(block.typed)

    def finish(self) -> Column:
        typed = _objects(self._typed) if self._typed else None
        return Column(np.frombuffer(self._numbers), _objects(self._others), typed)


def _plain_numbers(cells: Sequence[str], mark: str) -> Array:
    """The quick way: what float() reads just as `as_decimal` would, and NaN for the rest."""
    joined = "".join(cells)
    if "_" in joined or not joined.isascii() or (mark == "," and "." in joined):
        return np.full(len(cells), np.nan)
    rest = iter([cell.replace(",", ".") for cell in cells] if mark == "," else cells)
    numbers: list[float] = []
    while len(numbers) < len(cells):
        try:
            numbers.extend(map(float, rest))
        except ValueError:  # the cells before this one are kept, and the next turn resumes
            numbers.append(np.nan)
    return np.fromiter(numbers, dtype=float, count=len(cells))


def _read(cell: str, mark: str) -> tuple[float, str]:
    digits = as_decimal(cell, mark)
    if digits is not None and abs(number := float(digits)) < np.inf:
        return number, digits
    return np.nan, sys.intern(normalize("NFC", cell.strip().strip("\0")))


def _objects(texts: Iterable[str]) -> Array:
    return np.fromiter(texts, dtype=object)
