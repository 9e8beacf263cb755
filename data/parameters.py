"""The range of every numeric parameter, in one place."""

import math
from collections.abc import Callable
from typing import Any

from .errors import InputError

_POSITIVE = ("positive and finite", lambda value: 0 < value < math.inf)
_NOT_NEGATIVE = ("zero or more, and finite", lambda value: 0 <= value < math.inf)

RANGES: dict[str, tuple[str, Callable[[float], bool]]] = {
    "C": _POSITIVE,
    "budget": _NOT_NEGATIVE,
    "nu": ("above 0 and at most 1", lambda value: 0 < value <= 1),
    "delta": _POSITIVE,
    "epsilon": _NOT_NEGATIVE,
    "ridge": _NOT_NEGATIVE,
    "gamma": _POSITIVE,
    "degree": ("a whole number from 1 to 30", lambda value: value in range(1, 31)),
    "coef0": ("finite", math.isfinite),
    "class_weight": _POSITIVE,
}


def checked(name: str, value: Any) -> float:
    """The parameter as a float, if it is in its range."""
    wording, allowed = RANGES[name]
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be a number, not {value!r}.") from None
    if not allowed(number):
        raise InputError(f"{name} must be {wording}, not {number:g}.")
    return number
