"""Linear algebra that serves floats and exact rationals alike.

An array of dtype `object` holds flint rationals. The checks and the pivoting are written once,
on NumPy arrays, and are exact whenever their input is.
"""

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from .dataset import Array

Number = Any  # a float, or a flint rational

EPSILON = float(np.finfo(float).eps)


def rational(value: float | str | Decimal | Fraction) -> Number:
    """The exact value of a binary float, a fraction, or a decimal given as text."""
    if isinstance(value, fmpq):
        return value
    return fmpq(*(Decimal(value) if isinstance(value, str) else value).as_integer_ratio())


def rationals(values: Array) -> Array:
    """`rational` of every entry."""
    return _shaped([rational(value) for value in values.ravel().tolist()], values.shape)


def is_exact(values: Array) -> bool:
    return bool(values.dtype == object)


def zeros(shape: int | tuple[int, ...], like: Array) -> Array:
    """Zeros in the arithmetic of `like`."""
    return np.full(shape, fmpq(0), dtype=object) if is_exact(like) else np.zeros(shape)


def round_up(value: Number) -> float:
    """The least float that is not below `value`."""
    nearest = float(value)
    below = isinstance(value, fmpq) and rational(nearest) < value
    return math.nextafter(nearest, math.inf) if below else nearest


def product(left: Array, right: Array) -> Array:
    """left @ right, for a matrix on the left."""
    if not is_exact(left):
        return np.asarray(left @ right)
    columns = right[:, None] if right.ndim == 1 else right
    return _shaped((_flint(left) * _flint(columns)).entries(), (len(left), *right.shape[1:]))


def solve_exactly(matrix: Array, right: Array) -> Array:
    """matrix⁻¹ · right. Raises ZeroDivisionError if the matrix is singular."""
    return _shaped(_flint(matrix).solve(_flint(right)).entries(), right.shape)


def leading_columns(matrix: Array) -> Array:
    """The columns of an exact matrix that do not depend on those before them."""
    reduced, rank = _flint(matrix).rref()
    rows = _shaped(reduced.entries(), matrix.shape)[:rank]
    return np.argmax(rows != 0, axis=1) if rank else np.zeros(0, dtype=int)


def _flint(matrix: Array) -> Any:
    return fmpq_mat(*matrix.shape, matrix.ravel().tolist())  # type: ignore[call-overload]


def _shaped(entries: list[Number], shape: tuple[int, ...]) -> Array:
    return np.fromiter(entries, dtype=object, count=len(entries)).reshape(shape)
