"""A validated data set: finite features, a target and a weight for each row."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InputError, listing
from .tabulation import cell

Array = NDArray[Any]

MAX_SPARSE_CELLS = 200_000_000  # sparse input is made dense: 1.6 GB
SAVED_INDEX = re.compile(r"Unnamed: 0(\.\d+)?")  # pandas's name for an index that it saved


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows of features `X` with their target `y`, which keeps the user's own labels."""

    X: Array
    y: Array
    weight: Array
    features: tuple[str, ...]
    target: str = "y"
    positive: Any = None  # the label that plays +1; by default the last in sorted order
    source: str = "arrays"
    notes: tuple[str, ...] = ()  # what reading the file left out or assumed
    typed: Array | None = field(default=None, repr=False)  # a file's [X, y] as decimal text

    @cached_property
    def labels(self) -> Array:
        """The distinct values of the target, sorted."""
        return np.unique(self.y)

    @property
    def is_categorical(self) -> bool:
        """Whether the target reads as classes rather than as a measurement."""
        return self.positive is not None or self.y.dtype.kind not in "iuf" or len(self.labels) <= 2

    @cached_property
    def classes(self) -> tuple[Any, Any]:
        """The labels that play −1 and +1."""
        labels = self.labels.tolist()
        if len(labels) == 1:
            cause = f"has only one class, {labels[0]!r}; a classifier needs two."
            raise InputError(" ".join([f"The target {self.target!r}", cause, *self.notes]))
        if self.positive is None and len(labels) > 2:
            cause = (
                f"has {len(labels)} classes ({listing(labels)}). "
                "Set one against the rest with --positive (positive= in Python)."
            )
            if not self.is_categorical:
                cause += " If it is a measurement, ask for a regression: --delta, or --forms huber."
            raise InputError(" ".join([f"The target {self.target!r}", cause, *self.notes]))
        positive = labels[-1] if self.positive is None else self.find_label(self.positive)
        others = [label for label in labels if label != positive]
        return others[0] if len(others) == 1 else f"not {positive}", positive

    def find_label(self, wanted: Any) -> Any:
        """The label that `wanted` names. The command line gives even a numeric one as text."""
        labels = self.labels.tolist()
        found = [label for label in labels if label == wanted]
        found = found or [label for label in labels if _spelling(label) == _spelling(wanted)]
        if len(found) != 1:
            raise InputError(f"The class {wanted!r} is not one of: {listing(labels)}.")
        return found[0]

    @property
    def signs(self) -> Array:
        """The target as −1 and +1."""
        return np.where(self.y == self.classes[1], 1.0, -1.0)

    @property
    def response(self) -> Array:
        """The target as numbers, for regression."""
        if self.y.dtype.kind not in "biuf":
            raise InputError(
                f"Regression needs a numeric target, but {self.target!r} holds text "
                f"({listing(self.labels)}). Choose another with --target, or use a classifier."
            )
        return self.y.astype(float)

    def take(self, rows: Array) -> "Dataset":
        """The data set of these rows alone."""
        typed = None if self.typed is None else self.typed[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], weight=self.weight[rows], typed=typed)

    def matching_points(self, X: Any) -> Array:
        """New points in these features. Columns go by name, unless none of their names is ours."""
        names = X.features if isinstance(X, Dataset) else _text(getattr(X, "columns", ()))
        missing = [name for name in self.features if name not in names]
        if 0 < len(missing) < len(self.features):
            raise InputError(f"X lacks the fit's feature {listing(missing)}. Rename its columns.")
        if not missing and names != self.features:
            order = [names.index(name) for name in self.features]
            X = X.X[:, order] if isinstance(X, Dataset) else X[[X.columns[j] for j in order]]
        points, p = X.X if isinstance(X, Dataset) else as_matrix(X), len(self.features)
        if not isinstance(X, Dataset) and np.ndim(X) == 1 and len(points) == p:
            points = points.T
        if points.shape[1] != p:
            raise InputError(f"The fit has {p} features, but X has {points.shape[1]}.")
        return points

    def describe(self, classify: bool) -> str:
        """Which columns, target and positive class are in use."""
        n, p = self.X.shape
        target = f"target {self.target}"
        if classify:
            negative, positive = map(cell, self.classes)
            target += f" (+1: {positive}, −1: {negative})"
        columns = f"{p} feature{'s' * (p != 1)} ({listing(self.features, 4)})"
        return "\n".join([f"{self.source}: {n:,} rows, {columns}, {target}", *self.notes])

    def to_dict(self, classify: bool = False) -> dict[str, Any]:
        names = {"source": self.source, "features": self.features, "target": self.target}
        positive = self.classes[1] if classify else None
        return {**names, "positive": positive, "rows": len(self.y), "notes": self.notes}

    def __repr__(self) -> str:
        return self.describe(classify=self.positive is not None or len(self.labels) == 2)


def as_dataset(X: Any, y: Any = None, sample_weight: Any = None, positive: Any = None) -> Dataset:
    """Validate a Dataset, arrays, or a DataFrame with `y` a Series or one of its column names."""
    if isinstance(sample_weight, str):
        X, sample_weight = _without_column(X, "sample_weight", sample_weight)
    if isinstance(X, Dataset):
        if y is not None:
            raise InputError("A data set already has its target; leave y out.")
        data = X
    else:
        data = _from_arrays(X, y)
    if sample_weight is not None:
        data = replace(data, weight=_weights(sample_weight, len(data.y)))
    return data if positive is None else replace(data, positive=positive)


def as_matrix(X: Any) -> Array:
    """A read-only copy of X as finite floats, with one row for each point."""
    if hasattr(X, "toarray"):
        if X.shape[0] * X.shape[1] > MAX_SPARSE_CELLS:
            raise InputError(
                f"Sparse input is made dense, up to {MAX_SPARSE_CELLS:,} cells; this is "
                f"{X.shape[0]:,} × {X.shape[1]:,}. Use fewer rows or columns."
            )
        X = X.toarray()
    names = getattr(X, "columns", None)
    for name, dtype in zip(names, X.dtypes, strict=True) if names is not None else ():
        if getattr(dtype, "kind", "f") not in "biufO" or str(dtype) in ("category", "str"):
            raise InputError(f"Column {name!r} holds {dtype}, not numbers. Encode it or drop it.")
    matrix = _floats(X, "X")
    if matrix.ndim == 1:
        matrix = matrix[:, None]
    if matrix.ndim != 2 or matrix.size == 0:
        raise InputError(f"X must have rows and columns, but its shape is {matrix.shape}.")
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        where = column if names is None else repr(names[column])
        raise InputError(
            f"X has {_non_finite(matrix[row, column])} at row {row}, column {where} "
            "(counting from 0). Drop or fill that row."
        )
    return matrix


def _from_arrays(X: Any, y: Any) -> Dataset:
    if y is None:
        raise InputError("The target y is missing. Pass X and y, or a data set from ml.load.")
    if isinstance(y, str):
        X, y = _without_column(X, "y", y)
    saved = [name for name in getattr(X, "columns", ()) if SAVED_INDEX.fullmatch(str(name))]
    notes = (f"Left out as row labels: {listing(saved)}.",) if saved else ()
    X = X.drop(columns=saved) if saved else X
    matrix, target = as_matrix(X), _target(y)
    if len(target) != len(matrix):
        raise InputError(
            f"X has {len(matrix)} rows but y has {len(target)}; the lengths must match."
        )
    names = getattr(X, "columns", [f"x{j + 1}" for j in range(matrix.shape[1])])
    name = str(getattr(y, "name", None) or "y")
    weight = _weights(np.ones(len(target)), len(target))
    return Dataset(matrix, target, weight, _text(names), name, notes=notes)


def _without_column(X: Any, role: str, name: str) -> tuple[Any, Any]:
    if name not in getattr(X, "columns", ()):
        raise InputError(f"{role} names the column {name!r}, but X has no such column.")
    return X.drop(columns=name), X[name]


def _text(items: Any) -> tuple[str, ...]:
    return tuple(map(str, items))


def _target(y: Any) -> Array:
    target = np.array(y)
    if target.ndim == 2 and target.shape[1] == 1:
        target = target[:, 0]
    if target.ndim != 1:
        raise InputError(f"y must hold one value for each row, but its shape is {target.shape}.")
    if target.dtype == object:
        for row, text in enumerate(_text(target)):
            if not isinstance(target[row], str) and text in ("None", "nan", "<NA>", "NaT"):
                raise InputError(f"y is missing (NaN) at row {row} (counting from 0). Drop it.")
        target = np.array(target.tolist())
    if target.dtype.kind == "f" and not np.isfinite(target).all():
        row = int(np.argmin(np.isfinite(target)))
        raise InputError(
            f"y has {_non_finite(target[row])} at row {row} (counting from 0). Drop that row."
        )
    target.flags.writeable = False
    return target


def _weights(values: Any, n: int) -> Array:
    weight = _floats(values, "sample_weight")
    if weight.shape != (n,):
        raise InputError(f"sample_weight has shape {weight.shape}, but the data has {n} rows.")
    if not (np.isfinite(weight).all() and weight.min() >= 0 and weight.max() > 0):
        raise InputError("sample_weight must be finite and not negative, and not all zero.")
    return weight


def _floats(values: Any, name: str) -> Array:
    try:
        if np.asarray(values).dtype.kind == "c":
            raise TypeError("it holds complex numbers")
        array = np.array(values, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a table of real numbers: {error}.") from None
    array.flags.writeable = False
    return array


def _non_finite(value: float) -> str:
    return "a missing value (NaN)" if np.isnan(value) else "an infinite value"


def _spelling(label: Any) -> Any:
    try:
        return float(label)
    except (TypeError, ValueError):
        return str(label).strip().casefold()
