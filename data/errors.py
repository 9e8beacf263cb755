"""The one error that bad input raises."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


class InputError(ValueError):
    """Input that marginlab cannot use. The message names the cause and the remedy."""


class ZeroScale(InputError):
    """The residuals have no robust scale: a hyperplane fits too many rows exactly."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, for a message."""
    shown = [str(item) for item in islice(items, most + 1)]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")


def unknown(kind: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among the choices."""
    names = list(choices)
    close = get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"There is no {kind} {name!r}.{hint} Choose from: {listing(names, 30)}.")
