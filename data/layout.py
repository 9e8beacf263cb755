"""Find the table in the rows of a file: below any title, with or without a header."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from unicodedata import normalize

import numpy as np

from .cells import (
    SHORT_ROW,
    Column,
    GrowingColumn,
    as_decimal,
    decimal_mark,
    fold,
    is_number,
    is_word,
)
from .errors import InputError, listing
from .table import MAX_TYPED_CELLS, Table

Row = tuple[int, list[str]]  # a row's place in the file, and its cells

TARGET_NAMES = ("target", "label", "class", "y")
HEAD_ROWS = 60  # the header is among these
MARK_ROWS = 2000  # these settle the decimal mark
BLOCK_ROWS = 250  # text becomes numbers a block at a time, to save memory


def read_table(source: Iterable[Row], unit: str = "line", shifts: bool = True) -> Table:
    """The table in these rows. `shifts` says that a stray separator can move cells, as in CSV."""
    rows = (row for row in source if any(map(str.strip, row[1])))
    head = list(islice(rows, MARK_ROWS))
    header, start, width = _find_header(head)
    if not shifts:
        width = len(head[0][1])
    mark = decimal_mark(cell for _, cells in head[start:] for cell in cells)

    skipped = [place for place, _ in head[:start] if header is None or place != header[0]]
    body = _regular(chain(head[start:], rows), width, unit, skipped)
    places = array("q")
    parts = [GrowingColumn() for _ in range(width)]
    while block := list(islice(body, BLOCK_ROWS)):
        places.extend(place for place, _ in block)
        keep_typed = shifts and len(places) * width <= MAX_TYPED_CELLS
        for part, cells in zip(parts, zip(*(row[1] for row in block), strict=True), strict=True):
            part.extend(Column.parse(cells, mark, keep_typed))
    if not places:
        raise InputError("There is a header, but no data below it.")
    columns = [part.finish() for part in parts]

    notes = _number_notes(head[start:], mark)
    if header is None:
        names = [f"column {j + 1}" for j in range(width)]
        notes.append("Found no header, so the columns are numbered from 1.")
    else:
        names = _names(header, columns, unit)
        if any(map(is_number, names)):
            notes.append(f"Took {unit} {header[0]} for the header, though it holds numbers.")
    if skipped:
        notes.append(f"Skipped as titles or comments: {unit} {listing(skipped)}.")
    return Table(names, columns, np.array(places), unit, tuple(notes))


def _find_header(rows: Sequence[Row]) -> tuple[Row | None, int, int]:
    """The header if there is one, the index of the first row of data, and the table's width."""
    head = {i: cells for i, (_, cells) in enumerate(rows[:HEAD_ROWS]) if not _is_comment(cells)}
    numbers = {i: {j for j, c in enumerate(cells) if is_number(c)} for i, cells in head.items()}
    numbers = {i: found for i, found in numbers.items() if found}
    if not numbers:
        raise InputError(
            f"Found no data: none of the first {HEAD_ROWS} rows holds a plain number (one without "
            "a unit or currency sign), and features must be numbers."
        )
    lengths = Counter(_length(head[i]) for i in numbers)
    width = max(lengths, key=lambda length: (lengths[length], length))
    counts = Counter(chain.from_iterable(numbers.values()))
    numeric = {j for j, count in counts.items() if 2 * count >= max(counts.values())}

    def has_words_for_numbers(i: int) -> bool:
        return any(is_word(cell) for j, cell in enumerate(head[i]) if j in numeric)

    full = [i for i in numbers if 2 * len(numbers[i] & numeric) > len(numeric)] or list(numbers)
    clean = (i for i in full if len(head[i]) >= width and not has_words_for_numbers(i))
    first = next(clean, full[0])

    # Of the wordy rows above the data, the header is the fullest in the last unbroken run.
    wordy = [i for i in head if i < first and i not in numbers and _filled(head[i]) > 1]
    run = [i for i in wordy if rows[wordy[-1]][0] - rows[i][0] == wordy[-1] - i]
    if run:
        i = max(run, key=lambda i: (len(head[i]) == width, _filled(head[i])))
        return rows[i], i + 1, max(width, _length(head[i]))

    i = next(i for i in head if i in numbers and (_filled(head[i]) > 1 or i == first))
    below = {fold(cell) for k in head if k > i for cell in head[k]}
    names_target = any(fold(cell) in set(TARGET_NAMES[:3]) - below for cell in head[i])
    if names_target or _counts_columns(head[i], has_words_for_numbers(i)):
        return rows[i], i + 1, width
    if i > 0 and _is_comment(rows[i - 1][1]):  # as numpy.savetxt writes a header
        names = [cell.lstrip("# ") for cell in rows[i - 1][1]]
        names = names[0].split() if len(names) == 1 else names
        if len(names) == width:
            return (rows[i - 1][0], names), i, width
    return None, i, width


def _counts_columns(cells: list[str], odd_words: bool) -> bool:
    """Whether a row is a header of numbers, like 0,1,2 from pandas or 400,410,420,yield."""
    counted = [int(cell) for cell in cells if cell.strip().isdecimal()]
    steps = set(np.diff(counted))
    if len(counted) != sum(map(is_number, cells)) or len(steps) != 1 or min(steps) <= 0:
        return False
    from_pandas = counted[:2] == [0, 1] and (len(counted) > 2 or not cells[0])
    return odd_words or (from_pandas and not any(map(is_word, cells)))


def _names(header: Row, columns: Sequence[Column], unit: str) -> list[str]:
    place, cells = header
    names = [" ".join(normalize("NFC", cell).split()) for cell in cells[: len(columns)]]
    if len(names) == len(columns):
        return names
    labels = columns[0].text()
    if len(names) == len(columns) - 1 and len(set(labels)) == len(labels):
        return ["", *names]  # R leaves its row labels out of the header
    raise InputError(
        f"The header in {unit} {place} has {len(names)} names, but the rows have {len(columns)} "
        "cells. Name every column, and quote any number or text that holds the separator."
    )


def _regular(rows: Iterable[Row], width: int, unit: str, skipped: list[int]) -> Iterator[Row]:
    """The rows cut to the table's width, less comments and footnotes, which go in `skipped`."""
    remarks: list[Row] = []  # footnotes, unless more data follows
    for place, cells in rows:
        if _is_comment(cells):
            skipped.append(place)
        elif not any(islice(cells, 1, None)) and is_word(cells[0]):
            remarks.append((place, cells))
        else:
            if remarks:
                yield from ((at, [remark[0]] + [""] * (width - 1)) for at, remark in remarks)
                remarks.clear()
            if len(cells) != width:
                cells = _resized(cells, width, f"{unit} {place}")
            yield place, cells
    skipped += [place for place, _ in remarks]


def _resized(cells: list[str], width: int, where: str) -> list[str]:
    if _length(cells) > width:
        raise InputError(
            f"There are {_length(cells)} cells in {where}, but the table has {width} columns. "
            "Quote any number or text that holds the separator, such as 1,234."
        )
    # Which cell a short row lacks is unknown, so none of them can be trusted.
    return cells[:width] if len(cells) > width else [SHORT_ROW] * width


def _number_notes(rows: Sequence[Row], mark: str) -> list[str]:
    """How the first number that could be read in two ways, against the file's mark, was read."""
    doubtful = "," if mark == "." else "."
    for cell in (cell.strip() for _, cells in rows for cell in cells if doubtful in cell):
        if (digits := as_decimal(cell, mark)) and as_decimal(cell, ",") and as_decimal(cell, "."):
            role = "a thousands separator" if mark else "the decimal point"
            return [f"Read {cell} as {digits}, taking {doubtful!r} for {role}."]
    return []


def _is_comment(cells: list[str]) -> bool:
    """Unlike "# a remark", a first cell of "#", "#7" or "#N/A" belongs to the table."""
    return cells[0].startswith(("# ", "##", "```"))


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _length(cells: list[str]) -> int:
    """The number of cells up to the last that is filled."""
    return next(j for j in range(len(cells), 0, -1) if cells[j - 1].strip())
