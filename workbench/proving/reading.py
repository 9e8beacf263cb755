"""Decide which exact numbers a fit's inputs stand for, and state its problem in them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from marginlab.data.dataset import Array
from marginlab.data.errors import InputError, unknown
from marginlab.data.rational import Number, rational, rationals
from marginlab.formulations import find_form
from marginlab.formulations.margins import HardMargin
from marginlab.formulations.model import Model, Problem
from marginlab.formulations.setting import Setting
from marginlab.solvers.fit import Fit

# Each model's name in a proof.
MODELS: dict[type[Model], str] = {
    HardMargin: "hard-margin",
    find_form("budget-min-norm").model: "budget",
    **{
        find_form(name).model: name
        for name in (
            "penalised", "nu", "squared-hinge", "huberised-hinge",
            "huber", "least-squares", "lad", "svr",
        )
    },
}  # fmt: skip
LARGEST_EXPONENT = 999


@dataclass(frozen=True, eq=False)
class Reading:
    """A fit's inputs as text, and the exact values of that text."""

    fit: Fit
    numbers: str  # "decimal" or "binary"
    typed: Array | None  # a file's X, and its response if it has one, as decimal text

    def value(self, number: float) -> Number:
        return rational(repr(float(number)) if self.numbers == "decimal" else float(number))

    def values(self, numbers: Array) -> Array:
        return rationals(_text(numbers) if self.numbers == "decimal" else numbers)

    @cached_property
    def table(self) -> Array:
        """The text of X, with the target as a last column."""
        setting = self.fit.setting
        if self.typed is None:
            return _text(np.column_stack([setting.data.X, setting.target]))
        signs = [_text(setting.target)] * setting.classifies
        return np.column_stack([self.typed, *signs])

    @cached_property
    def parameters(self) -> dict[str, str]:
        texts = {}
        for name, value in self.fit.model.parameters.items():
            given = self.fit.given.get(name)
            exact = self.numbers == "decimal" and isinstance(given, Decimal | Fraction | str | int)
            if exact and float(given) == value:  # type: ignore[arg-type]
                texts[name] = str(given) if isinstance(given, Fraction) else _decimal(given)
            else:
                texts[name] = _spelt(value)
        return texts

    @cached_property
    def model(self) -> Model:
        read = Fraction if self.numbers == "decimal" else float
        return replace(self.fit.model, **{k: rational(read(v)) for k, v in self.parameters.items()})

    @cached_property
    def moments(self) -> tuple[Array, Array] | None:
        moments = self.fit.setting.standardisation
        return moments and (self.values(moments[0]), self.values(moments[1]))

    @cached_property
    def X(self) -> Array:
        return rationals(self.table[:, :-1] if self.numbers == "decimal" else self.fit.data.X)

    @cached_property
    def points(self) -> Array:
        """Every row as the kernel sees it."""
        return (self.X - self.moments[0]) / self.moments[1] if self.moments else self.X

    @cached_property
    def target(self) -> Array:
        return rationals(self.table[:, -1] if self.numbers == "decimal" else self.fit.setting.target)

    def problem(self, setting: Setting | None = None) -> Problem:
        """The problem in rationals. An RBF kernel's space alone stays in floats."""
        setting = setting or self.fit.setting
        if setting.kernel.is_polynomial:
            exact = setting.read_exactly(self.points, self.target, Model(), self.value)
            return replace(exact, model=self.model)
        y = setting.select(self.target) - rational(setting.offset)
        return Problem(setting.space, y, self.values(setting.select(setting.data.weight)), self.model)

    def statement(self) -> dict[str, Any]:
        """The problem, as a proof stores it."""
        setting = self.fit.setting
        options = {k: _spelt(v) for k, v in setting.kernel.options.items() if k != "kernel"}
        moments = [_text(values).tolist() for values in setting.standardisation or ()]
        return {
            "model": MODELS[type(self.fit.model)],
            "parameters": self.parameters,
            "kernel": {"name": setting.kernel.name, **options},
            "standardise": {"mean": moments[0], "deviation": moments[1]} if moments else None,
            "X": self.table[:, :-1].tolist(),
            "y": self.table[:, -1].tolist(),
            "w": _text(setting.data.weight).tolist(),
        }

    def remarks(self) -> list[str]:
        """What was taken as given, although it was computed in floating point."""
        fit, remarks = self.fit, []
        if fit.robust_scale:
            remarks.append(
                f"The proof is for the fixed δ = {self.parameters['delta']}, which the fit took "
                "from the MAD of its residuals. That rule for δ is not part of the proof."
            )
        if self.moments:
            remarks.append(
                "The features are standardised exactly, but by the rounded means and deviations "
                "that the fit used. The proof stores them."
            )
        if self.numbers == "decimal" and not _are_short(_settings(fit)):
            remarks.append(
                "A weight or parameter that is known only as a float is read as the shortest "
                "decimal that rounds to it."
            )
        return remarks


def read(fit: Fit, numbers: str | None) -> Reading:
    """Files are decimals. So are arrays, if a person could have typed every number."""
    if numbers not in (None, "decimal", "binary"):
        raise unknown("reading of numbers", numbers, ["decimal", "binary"])
    typed = None if numbers == "binary" else _typed(fit)
    if numbers is None:
        every = chain(_settings(fit), fit.setting.target.tolist(), fit.data.X.flat)
        numbers = "decimal" if typed is not None or _are_short(every) else "binary"
    return Reading(fit, numbers, typed)


def _typed(fit: Fit) -> Array | None:
    """The file's cells, unless the data has been changed since they were read."""
    data = fit.data
    if data.typed is None:
        return None
    cells = data.typed[:, :-1] if fit.model.classifies else data.typed
    values = data.X if fit.model.classifies else np.column_stack([data.X, data.response])
    with suppress(InvalidOperation):
        texts = np.frompyfunc(_decimal, 1, 1)(cells)
        if np.array_equal(texts.astype(float), values):
            return np.asarray(texts)
    return None


def _decimal(cell: Any) -> str:
    value = Decimal(str(cell))
    if abs(value.adjusted()) > LARGEST_EXPONENT:
        raise InputError(
            f"A proof reads exponents up to ±{LARGEST_EXPONENT}, so not {value:.3g}. "
            "Round that number, or read the inputs as binary floats."
        )
    return str(value)


def _settings(fit: Fit) -> list[float]:
    """The weights, and the parameters that came as floats."""
    given = [*fit.given.values(), fit.setting.kernel.gamma, fit.setting.kernel.coef0]
    return [*(v for v in given if isinstance(v, float)), *np.unique(fit.data.weight).tolist()]


def _are_short(values: Iterable[float]) -> bool:
    return all(float(f"{value:.15g}") == value for value in values)


def _spelt(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _text(values: Array) -> Array:
    return np.asarray(np.frompyfunc(_spelt, 1, 1)(values))
