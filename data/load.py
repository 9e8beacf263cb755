"""Turn a file, or an example's name, into a data set."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from .cells import SHORT_ROW, Column, fold, is_number
from .dataset import Array, Dataset, as_dataset
from .errors import InputError, listing
from .examples import EXAMPLES
from .output import PathLike
from .readers import read_file
from .roles import Name, Roles, assign_roles
from .table import Table


def load(
    source: PathLike,
    *,
    target: Name | None = None,
    features: str | Sequence[Name] | None = None,
    positive: object = None,
    weight: Name | None = None,
    drop_missing: bool = False,
    sheet: Name | None = None,
) -> Dataset:
    """Read a CSV, TSV, whitespace, xlsx or LIBSVM file, or else the example of that name.

    Columns go by name or by number from 1, and `features` may be one comma-separated string.
    `positive` is the class that plays +1, and `weight` a column of sample weights.
    `drop_missing` drops rows with a missing or non-numeric cell. The data set's `notes` say
    what was assumed or left out.
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"load takes a path or an example's name, not a {type(source).__name__}.")
    path = Path(os.path.expanduser(source))
    is_file = os.path.isfile(path)
    name = path.name if is_file else _example_name(path)
    try:
        if is_file:
            table = read_file(path, sheet).without_totals()
        elif sheet is not None:
            raise InputError("An example has no sheets. Leave out --sheet.")
        else:
            table = EXAMPLES[name]()
            target = table.names[-1] if target is None else target
        data = _dataset(table, assign_roles(table, target, features, weight), drop_missing)
        data = replace(data, source=name, positive=positive)
        if positive is not None:
            _ = data.classes  # refuse an unknown class now
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except UnicodeError:
        raise InputError(f"{name}: The text's encoding is unknown. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    return data


def _example_name(path: Path) -> str:
    name = fold(path).replace("_", "-").replace(" ", "-")
    if name in EXAMPLES:
        return name
    if os.path.exists(path):
        raise InputError(f"{path} is a folder or a stream. Name an ordinary file.")
    nearby = [str(file) for file in path.parent.glob("*")] if os.path.isdir(path.parent) else []
    close = get_close_matches(str(path), [*nearby, *EXAMPLES], n=1, cutoff=0.7)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(
        f"There is no file or example {str(path)!r}.{hint} The examples are: {', '.join(EXAMPLES)}."
    )


def _dataset(table: Table, roles: Roles, drop_missing: bool) -> Dataset:
    numeric = [*roles.features, *([] if roles.weight is None else [roles.weight])]
    columns = list(table.columns)
    for j in numeric:
        columns[j] = columns[j].as_feature()
    table = replace(table, columns=columns).noting(*roles.notes)

    has_text_labels = _has_text_labels(columns[roles.target])
    bad = {j: np.isnan(columns[j].numbers) for j in [*numeric, roles.target]}
    if has_text_labels:
        bad[roles.target] = columns[roles.target].missing
    table = _without_bad_rows(table, bad, drop_missing)

    used = [table.columns[j] for j in [*roles.features, roles.target]]
    X = np.column_stack([column.numbers for column in used[:-1]])
    y, notes = _text_labels(used[-1]) if has_text_labels else (_numbers(used[-1]), [])
    X.flags.writeable = y.flags.writeable = False
    typed = [column.typed for column in used if column.typed is not None]
    data = Dataset(
        X,
        y,
        np.ones(len(y)),
        features=tuple(map(table.name, roles.features)),
        target=table.name(roles.target),
        notes=(*table.notes, *notes),
        typed=np.column_stack(typed) if len(typed) == len(used) else None,
    )
    weights = data.weight if roles.weight is None else _weights(table, roles.weight)
    return as_dataset(data, sample_weight=weights)


def _without_bad_rows(table: Table, bad: dict[int, Array], drop_missing: bool) -> Table:
    """Drop the rows with a bad cell if that is allowed, or else report the first such cell."""
    for j in bad:
        column = table.columns[j]
        # Dropping these would lose good numbers.
        unclear = bad[j] & column.holds(filter(is_number, set(column.others)))
        if unclear.any():
            raise InputError(_complaint(table, j, int(unclear.argmax())))
    rows = np.logical_or.reduce(list(bad.values()))
    count = f"{rows.sum():,} of {len(rows):,} rows"
    if rows.all() or (rows.any() and not drop_missing):
        row = int(rows.argmax())
        complaint = _complaint(table, next(j for j in bad if bad[j][row]), row)
        drop = f"drop such rows ({count}) with --drop-missing (drop_missing=True in Python)"
        remedy = "choose other columns; no row is complete" if rows.all() else drop
        raise InputError(f"{complaint} Correct it, or {remedy}.")
    return table.without(rows, f"Dropped {count} for a missing or non-numeric cell")


def _complaint(table: Table, j: int, row: int) -> str:
    column = table.columns[j]
    text = column.others[np.isnan(column.numbers[:row]).sum()]
    place = f"{table.unit.capitalize()} {table.places[row]}"
    if text == SHORT_ROW:
        return f"{place} has fewer cells than the table's {len(table.names)} columns."
    cell = f"{place}, column {table.names[j]!r}" if table.names[j] else f"{place}, column {j + 1}"
    if column.missing[row]:
        return f"{cell}: the value is missing{f' ({text})' if text else ''}."
    if is_number(text) and "e" not in text.lower():
        return (
            f"{cell}: {text!r} is ambiguous, as the other numbers do not show whether its mark is "
            "for decimals or thousands. Use decimal points throughout, and no thousands separators."
        )
    return f"{cell}: {text[:40]!r} is not a finite number."


def _has_text_labels(column: Column) -> bool:
    """Besides words, classes may be a few recurring codes such as 0, 1 and 2+."""
    words = Counter(column.others[~column.missing[np.isnan(column.numbers)]])
    if column.is_text or not words:
        return column.is_text
    few = len(words) + len(np.unique(column.numbers)) <= 10
    return few and min(words.values()) > 1 and not any(map(is_number, words))


def _text_labels(column: Column) -> tuple[Array, list[str]]:
    """The labels, with spellings that differ only by case or spaces joined, and notes on that."""
    text = column.text()
    spellings = defaultdict(list)
    for label, _ in Counter(text).most_common():
        spellings[fold(label).replace(" ", "")].append(label)
    if len(spellings) == 1:  # then A and a can only be the two classes
        return text.astype(str), []
    usual = {label: labels[0] for labels in spellings.values() for label in labels}
    joined = [f"{label!r} as {usual[label]!r}" for label in usual if label != usual[label]]
    notes = [f"Read the label {listing(joined)}."] if joined else []
    return np.array([usual[label] for label in text]), notes


def _numbers(column: Column) -> Array:
    values = column.numbers
    is_whole = (values % 1 == 0).all() and np.abs(values).max() <= 2**53
    return values.astype(np.int64 if is_whole else float)


def _weights(table: Table, j: int) -> Array:
    weights = table.columns[j].numbers
    if weights.min() < 0:
        raise InputError(
            f"Weights cannot be negative, but {table.name(j)!r} is in {table.where(weights < 0)}."
        )
    return weights
