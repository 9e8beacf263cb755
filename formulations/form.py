"""What a form consists of. Each form is one file that fills in a `Form`."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, TypeVar

import cvxpy as cp

from ..data.dataset import Array
from .conditions import Condition
from .model import Model, Verdict
from .notation import Statement

Result = TypeVar("Result")

ZERO = 1e-7  # in conditioned units, a solver's M, ρ or ‖β‖ below this is its way to say zero


class Reading(NamedTuple):
    """A form's own solution in the canonical scaling."""

    beta: Array
    intercept: float
    u: Array
    level: float | None = None  # C or σ, where the form finds it rather than takes it


@dataclass(frozen=True)
class Form:
    """One formulation.

    Its functions take their arguments by name: the data `X`, `y`, `w` (and `K`, under a
    kernel), the model's parameters, the problem's variables, and its multipliers.
    """

    name: str
    title: str
    source: str
    model: type[Model]
    statement: Statement
    build: Callable[..., cp.Problem]
    conditions: Callable[..., list[Condition]]  # the form's own KKT conditions, in NumPy
    read: Callable[..., Reading | Verdict]
    multipliers: Mapping[str, str] = field(default_factory=dict)  # constraint label → name
    # Its optimal value, from the canonical `value`, `norm` = ‖β‖, `level`, `u`, `w`, parameters.
    objective: Callable[..., float] = lambda value: value
    printed: Statement | None = None  # the book's version, if that is not convex
    note: str = ""
    statuses: Mapping[str, Verdict] = field(default_factory=dict)  # what "infeasible" etc. mean
    is_hard: Callable[[Mapping[str, Any]], bool] = lambda given: False  # given these parameters
    core: bool = True  # whether `compare` includes it by default

    @property
    def text(self) -> str:
        """The statement, for a terminal."""
        parts = [f"{self.name}: {self.title} ({self.source})"]
        if self.printed:
            parts += ["As printed, which is not convex:", self.printed.text, "As solved:"]
        return "\n\n".join([*parts, self.statement.text, self.note]).strip()

    @property
    def latex(self) -> str:
        """The statement, for mathematics mode."""
        if not self.printed:
            return self.statement.latex
        printed = rf"\underbrace{{{self.printed.latex}}}_{{\text{{as printed: not convex}}}}"
        return (
            printed
            + "\n\\qquad\n"
            + rf"\underbrace{{{self.statement.latex}}}_{{\text{{as solved}}}}"
        )


def call(function: Callable[..., Result], values: Mapping[str, Any]) -> Result:
    """Call one of a form's functions with the values that it names."""
    return function(**{name: values[name] for name in _arguments(function) if name in values})


@cache
def _arguments(function: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(inspect.signature(function).parameters)
