"""Readers for delimited text, spreadsheets and LIBSVM files. Each gives a Table."""

import csv
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from .cells import Column, fold, is_number
from .dataset import MAX_SPARSE_CELLS
from .errors import InputError, listing, unknown
from .layout import HEAD_ROWS, Row, read_table
from .table import MAX_TYPED_CELLS, Table

MAX_LIBSVM_FEATURES = 100_000
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SEPARATORS = "\t;,| "  # the first wins a tie; a space stands for any white space
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
ENCODINGS += ["cp1250", "cp1251", "cp1252", "cp932", "cp949", "gb18030"]

_LIBSVM_LINE = re.compile(r"\s*[-+.\deE,]+(\s+qid:\d+)?(\s+\d+:[^\s:,;]+)+\s*(#.*)?")
_RUN_TOGETHER = re.compile(r"[-+.,\d]*\d[\s;|]+[-+.\d][-+.,\d\s;|]*")


def read_file(path: Path, sheet: str | int | None = None) -> Table:
    if path.suffix.lower() in WORKBOOKS:
        return _read_workbook(path, sheet)
    if sheet is not None:
        raise InputError("Only a workbook has sheets. Leave out --sheet.")
    return _read_text(path)


def _read_text(path: Path) -> Table:
    import chardet

    size = path.stat().st_size
    if size == 0:
        raise InputError("The file is empty.")
    encoding = chardet.detect(path.read_bytes(), max_bytes=size, include_encodings=ENCODINGS)
    if encoding["encoding"] is None:
        raise InputError("This is not a text file. Save it as CSV or xlsx.")
    with path.open(encoding=encoding["encoding"]) as file:
        head = list(islice(file, HEAD_ROWS))
        lines = chain(head, file)
        if any(_LIBSVM_LINE.fullmatch(line.strip()) for line in head):
            return _read_libsvm(lines)
        separator = max(SEPARATORS, key=lambda separator: _score(head, separator))
        return read_table(_split(lines, separator))


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (f'"{line.strip()}"' if line[0] == "#" else _spaced(line) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    place = 1
    try:
        for cells in reader:
            # An unclosed quote swallows the rows below it.
            if reader.line_num > place and _swallows_rows(cells, separator):
                raise csv.Error("a quotation mark is not closed")
            yield place, cells
            place = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Cannot read line {place}: {error}. Check its quotes.") from None


def _spaced(line: str) -> str:
    return line.strip().replace("\t", " ")


def _swallows_rows(cells: list[str], separator: str) -> bool:
    inner = (line.split(separator) for cell in cells for line in cell.split("\n")[1:])
    return any(len(parts) >= max(len(cells), 2) and any(map(is_number, parts)) for parts in inner)


def _score(lines: Sequence[str], separator: str) -> float:
    """How well a separator sets numbers apart. csv.Sniffer trips on titles and on 1,5;2,5."""
    score = 0.0
    for line in lines:
        parts = line[:2000].split(None if separator == " " else separator)
        cells = [part.strip().strip('"') for part in parts]
        if len(cells) > 1 and any(map(is_number, cells)):
            jumbled = any(_RUN_TOGETHER.fullmatch(c) and not is_number(c) for c in cells)
            score += 0.5 if jumbled else 1
    return score


def _read_workbook(path: Path, sheet: str | int | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            for name in names if sheet is None else [_find_sheet(sheet, names)]:
                page = book.get_sheet_by_name(name, load_merged_cells=False)
                rows = page.to_python(skip_empty_area=False)
                if sum(any(map(is_number, map(str, row))) for row in rows[:HEAD_ROWS]) > 1:
                    break  # past any cover sheet
    except CalamineError as error:
        raise InputError(f"Cannot open the workbook ({error}). Save it again as xlsx.") from None
    choice = f"Read the sheet {name!r} of {listing(names)}; choose another with --sheet."
    notes = [choice] if sheet is None and len(names) > 1 else []
    cells = ([_as_text(value) for value in row] for row in rows)
    try:
        return read_table(enumerate(cells, 1), "row", shifts=False).noting(*notes)
    except InputError as error:
        raise InputError(" ".join([str(error), *notes])) from None


def _find_sheet(wanted: str | int, names: list[str]) -> str:
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    choices = numbered | {fold(name): name for name in names}
    if fold(wanted) not in choices:
        raise unknown("sheet", wanted, names)
    return choices[fold(wanted)]


def _as_text(value: object) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _read_libsvm(source: Iterable[str]) -> Table:
    stripped = (line.partition("#")[0].strip() for line in source)
    numbered = {place: line for place, line in enumerate(stripped, 1) if line}
    places, lines = np.array(list(numbered)), list(numbered.values())
    parsed = _parse_libsvm(lines)
    if parsed is None:
        bad = bisect_left(range(len(lines)), True, key=lambda i: not _parse_libsvm(lines[: i + 1]))
        raise InputError(
            f"Line {places[bad]} is not in LIBSVM's format: one numeric label, then "
            "index:value pairs with increasing indices."
        )
    X, y = parsed
    n, p = X.shape
    if n * p > MAX_SPARSE_CELLS or p > MAX_LIBSVM_FEATURES:
        raise InputError(
            f"A LIBSVM file is made dense, up to {MAX_LIBSVM_FEATURES:,} features and "
            f"{MAX_SPARSE_CELLS:,} cells; this is {n:,} × {p:,}. Use fewer rows or columns."
        )
    if n * (p + 1) <= MAX_TYPED_CELLS:
        typed = np.full((n, p + 1), "0", dtype=object)
        typed[X.tocoo().coords] = re.findall(r"\d:(\S+)", " ".join(lines))
        typed[:, p] = [line.split()[0] for line in lines]
        columns = [Column.parse(cells, ".") for cells in typed.T]
    else:
        columns = [Column.of_numbers(values) for values in (*X.toarray(order="F").T, y)]
    return Table([*(f"x{j + 1}" for j in range(p)), "label"], columns, places)


def _parse_libsvm(lines: Sequence[str]) -> tuple[Any, Any] | None:
    from sklearn.datasets import load_svmlight_file

    try:
        X, y = load_svmlight_file(BytesIO("\n".join(lines).encode()))
    except (ValueError, OverflowError):
        return None
    return X, y
