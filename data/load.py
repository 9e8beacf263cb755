"""Turn an example's name or a file into a data set."""

import csv
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from .dataset import Dataset, as_dataset
from .errors import unknown
from .examples import EXAMPLES
from .output import PathLike
from .table import Table


def load(
    source: PathLike,
    *,
    target: str | int | None = None,
    features: str | Sequence[str | int] | None = None,
    positive: object = None,
    weight: str | int | None = None,
    drop_missing: bool = False,
    sheet: str | int | None = None,
) -> Dataset:
    """Read a file, or the example of that name."""
    path = Path(source)
    if path.is_file():
        header, *rows = csv.reader(path.read_text().splitlines())
        table = Table(header, list(np.array(rows, dtype=object).T))
    elif str(source) in EXAMPLES:
        table = EXAMPLES[str(source)]()
    else:
        raise unknown("file or example", str(source), EXAMPLES)

    def find(name: str | int) -> int:
        for j, candidate in enumerate(table.names):
            if candidate.casefold() == str(name).strip().casefold():
                return j
        raise unknown("column", name, table.names)

    last = len(table.names) - 1 if target is None else find(target)
    weights = None if weight is None else find(weight)
    if features is None:
        chosen = [j for j in range(len(table.names)) if j not in (last, weights)]
    else:
        chosen = list(map(find, features.split(",") if isinstance(features, str) else features))
    typed = np.column_stack([table.columns[j] for j in [*chosen, last]])
    y = typed[:, -1].astype(str)
    with suppress(ValueError):
        y = typed[:, -1].astype(float)
        y = typed[:, -1].astype(int)
    data = as_dataset(typed[:, :-1], y, None if weights is None else table.columns[weights])
    return replace(
        data,
        features=tuple(table.names[j] for j in chosen),
        target=table.names[last],
        positive=positive,
        source=path.name,
        typed=typed,
    )
