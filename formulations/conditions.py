"""The vocabulary of optimality conditions, shared by the forms and the checks."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from ..data.dataset import Array
from ..data.rational import Number


class Group(StrEnum):
    STATIONARITY = "stationarity"
    PRIMAL = "primal feasibility"
    DUAL = "dual feasibility"
    COMPLEMENTARITY = "complementarity"
    GAP = "gap"
    WITNESS = "witness"


@dataclass(frozen=True)
class Condition:
    """One condition, and how far it is from holding, relative to the size of its terms."""

    group: Group
    statement: str
    residual: float
    source: str = ""  # the textbook's equation


def relative(error: Array | Number, size: Array | Number) -> float:
    """The largest |error| / size, where 0/0 is 0 and anything else undefined is infinite."""
    error = np.asarray(np.abs(error))
    if not np.count_nonzero(error):
        return 0.0
    with np.errstate(all="ignore"):
        worst = float((np.asarray(error, float) / (np.asarray(size, float) + 1e-300)).max())
    return worst if worst >= 0 else np.inf


def largest(*terms: Array | Number) -> float:
    return max(float(np.asarray(np.abs(term)).max()) for term in terms)


def stationary(statement: str, left: Number, right: Number, source: str = "") -> Condition:
    residual = relative(left - right, largest(left, right))
    return Condition(Group.STATIONARITY, statement, residual, source)


def stationary_hyperplane(
    X: Array,
    u: Array,
    slope: Number,
    statements: tuple[str, str],
    sources: tuple[str, str] = ("", ""),
) -> list[Condition]:
    """Stationarity in β and β₀, which in every form reads slope = Xᵀu and Σu = 0."""
    size = largest(slope, np.abs(u) @ np.abs(X))
    residuals = relative(slope - u @ X, size), relative(u.sum(), np.abs(u).sum())
    return [
        Condition(Group.STATIONARITY, *row)
        for row in zip(statements, residuals, sources, strict=True)
    ]


def equality(statement: str, error: Number, size: Number, source: str = "") -> Condition:
    return Condition(Group.PRIMAL, statement, relative(error, size), source)


def inequality(
    statement: str,
    room: Number,
    size: Number,
    symbol: str,
    multiplier: Number,
    price: Number,
    sources: tuple[str, str] = ("", ""),
) -> list[Condition]:
    """The three conditions of a constraint room ≥ 0.

    `size` and `price` are the natural sizes of the room and of its multiplier.
    """
    unused = relative(multiplier * room, price * np.maximum(size, np.abs(room)))
    return [
        Condition(Group.PRIMAL, statement, relative(np.minimum(room, 0), size), sources[0]),
        Condition(Group.DUAL, f"{symbol} ≥ 0", relative(np.minimum(multiplier, 0), price)),
        Condition(
            Group.COMPLEMENTARITY, f"{symbol} = 0 unless {statement} is tight", unused, sources[1]
        ),
    ]


def gap(primal: Number, dual: Number, size: Number = 0, source: str = "") -> Condition:
    residual = relative(primal - dual, max(abs(primal), abs(dual), size))
    return Condition(Group.GAP, "primal = dual", residual, source)
