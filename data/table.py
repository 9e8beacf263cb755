"""A table as a file holds it, before any column has a role."""

from collections.abc import Sequence
from dataclasses import dataclass

from .dataset import Array


@dataclass(frozen=True)
class Table:
    """Named columns. Each holds its cells as text, or as floats if a reader has parsed them."""

    names: Sequence[str]
    columns: Sequence[Array]
