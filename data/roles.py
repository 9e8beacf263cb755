"""Which columns are the features, the target and the weights."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .cells import MISSING, Column, fold
from .dataset import SAVED_INDEX
from .errors import InputError, listing
from .layout import TARGET_NAMES
from .table import Table

Name = str | int

_ROW_LABELS = re.compile(r"|unnamed: \d+|row\.?names|\.\.\.1")
_IDENTIFIER = re.compile(r"(.*[ _.-])?(id|Id|ID)|.*[a-z](Id|ID)")
_COUNTER = re.compile(r"#|index|idx|row|no\.?|nr\.?|obs")
_DATE = re.compile(r"(.*[ _.-])?(date|timestamp)")


@dataclass(frozen=True)
class Roles:
    """Positions in a table, and notes on every choice that the user did not make."""

    features: list[int]
    target: int
    weight: int | None
    notes: list[str]


def assign_roles(
    table: Table, target: Name | None, features: str | Sequence[Name] | None, weight: Name | None
) -> Roles:
    chosen = [] if features is None else _find_features(table, features)
    weights, y = (None if name is None else table.find(name) for name in (weight, target))
    taken = [j for j in (*chosen, weights, y) if j is not None]
    if len(set(taken)) < len(taken):
        twice = next(j for j in taken if taken.count(j) > 1)
        raise InputError(
            f"Column {table.name(twice)!r} is given twice among the features, target and weight."
        )
    # Spreadsheets leave empty, nameless columns around a table.
    real = [j for j, c in enumerate(table.columns) if table.names[j] or not c.missing.all()]
    free = sorted(set(real) - set(taken))
    unfit = {j: kind for j in free if (kind := _unfit_as(table, j, first=j == real[0]))}

    notes = []
    if y is None:
        classes = {j for j in unfit if unfit[j] == "text" and _may_be_classes(table.columns[j])}
        candidates = [j for j in free if j in classes or j not in unfit]
        y = _default_target(table, candidates)
        notes.append(f"Took {table.name(y)!r} for the target; choose another with --target.")
    if features is None:
        chosen = [j for j in free if j != y and j not in unfit]
        left_out = defaultdict(list)
        for j in (j for j in unfit if j != y):
            left_out[unfit[j]].append(table.name(j))
        notes += [f"Left out as {kind}: {listing(names)}." for kind, names in left_out.items()]
        counters = [table.name(j) for j in chosen if _counts_rows(table.columns[j])]
        if counters and len(chosen) > 1:
            notes.append(f"Kept as a feature, though it only counts the rows: {listing(counters)}.")
    if not chosen:
        raise InputError(
            " ".join(["No column of numbers is left for the features.", *notes])
            + " Name them with --features."
        )
    return Roles(chosen, y, weights, notes)


def _find_features(table: Table, features: str | Sequence[Name]) -> list[int]:
    if isinstance(features, str):
        is_one_name = fold(features) in map(fold, table.names)
        features = [features] if is_one_name else [n for n in features.split(",") if n.strip()]
    found = [table.find(name) for name in features]
    for j in found:
        if (column := table.columns[j]).is_text and not column.is_boolean:
            words = listing(dict.fromkeys(column.others), 3)
            raise InputError(
                f"Column {table.name(j)!r} holds text ({words}), not numbers. "
                "Encode it as numbers, or leave it out of --features."
            )
    return found


def _unfit_as(table: Table, j: int, first: bool) -> str | None:
    """Why a column is no feature unless the user asks for it."""
    column, name = table.columns[j], fold(table.names[j])
    if (first and _ROW_LABELS.fullmatch(name)) or SAVED_INDEX.fullmatch(table.names[j]):
        return "row labels"
    if column.missing.all() or (not name and column.missing.mean() > 0.5):
        return "empty"
    if _DATE.fullmatch(name):
        return "dates"
    if _IDENTIFIER.fullmatch(table.names[j]) and not (column.numbers % 1 > 0).any():
        return "identifiers"
    if _COUNTER.fullmatch(name) and (np.diff(column.numbers) == 1).all():
        return "row labels"
    return "text" if column.is_text and not column.is_boolean else None


def _counts_rows(column: Column) -> bool:
    numbers = column.numbers
    return len(numbers) > 9 and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _may_be_classes(column: Column) -> bool:
    """Names, dates and remarks are mostly distinct or mostly absent."""
    kinds = len(set(map(fold, set(column.others))) - MISSING)
    return kinds <= max(3, len(column.numbers) / 2) and bool(column.missing.mean() < 0.5)


def _default_target(table: Table, candidates: list[int]) -> int:
    if not candidates:
        raise InputError("No column is left for the target. Name it with --target.")
    names = {fold(table.names[j]): j for j in candidates}
    if names.get("y", -1) - 1 == names.get("x"):  # in x, y, species the y is a coordinate
        del names["y"]
    return next((names[name] for name in TARGET_NAMES if name in names), candidates[-1])
