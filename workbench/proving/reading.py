"""Decide which exact numbers a fit's inputs stand for, and state its problem in them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from marginlab.checks import proof_checker
from marginlab.data.dataset import Array
from marginlab.data.errors import InputError, listing, unknown
from marginlab.data.kernels import Kernel
from marginlab.data.rational import Number, rational, rationals
from marginlab.formulations import find_form
from marginlab.formulations.margins import Budget, HardMargin
from marginlab.formulations.model import Model, Problem
from marginlab.formulations.setting import Setting
from marginlab.solvers.fit import Fit

# Each model's name in a proof. Most are named after a form.
MODELS: dict[type[Model], str] = {HardMargin: "hard-margin", Budget: "budget"}
MODELS |= {find_form(k).model: k for k in proof_checker.MODELS if k not in MODELS.values()}
LARGEST_EXPONENT = 999
READINGS = {
    "decimal": "as decimals: 0.1 is 1/10",
    "binary": "as binary floats: 0.1 is the double nearest to 1/10",
}


@dataclass(frozen=True, eq=False)
class Reading:
    """A fit's inputs as text, and the exact values of that text."""

    fit: Fit
    numbers: str  # "decimal" or "binary": how the data, and any float, is read
    table: Array  # the text of X, with the target as a last column
    typed: dict[str, str]  # the parameters that were not given as floats

    def value(self, number: Number) -> Number:
        decimal = self.numbers == "decimal" and isinstance(number, float)
        return rational(_spelt(number) if decimal else number)

    def values(self, numbers: Array) -> Array:
        return rationals(_text(numbers) if self.numbers == "decimal" else numbers)

    @cached_property
    def parameters(self) -> dict[str, str]:
        """The model's and the kernel's, as they would be typed."""
        return {name: _spelt(value) for name, value in _parameters(self.fit).items()} | self.typed

    @cached_property
    def exact(self) -> dict[str, Number]:
        """The value of each parameter."""
        floats = {name: self.value(value) for name, value in _parameters(self.fit).items()}
        return floats | {name: rational(proof_checker.number(t)) for name, t in self.typed.items()}

    @cached_property
    def moments(self) -> tuple[Array, Array] | None:
        """The means and deviations by which X is still to be standardised."""
        moments = self.fit.setting.standardisation
        if moments is None or _stores_standardised(self.fit):
            return None
        return self.values(moments[0]), self.values(moments[1])

    @cached_property
    def X(self) -> Array:
        return rationals(self.table[:, :-1] if self.numbers == "decimal" else _stored_X(self.fit))

    @cached_property
    def points(self) -> Array:
        """Every row as the kernel sees it."""
        return (self.X - self.moments[0]) / self.moments[1] if self.moments else self.X

    @cached_property
    def target(self) -> Array:
        decimal = self.numbers == "decimal"
        return rationals(self.table[:, -1] if decimal else self.fit.setting.target)

    def problem(self, setting: Setting | None = None) -> Problem:
        """The problem in rationals. An RBF kernel's space alone stays in floats."""
        setting, model = setting or self.fit.setting, self.fit.model
        model = replace(model, **{name: self.exact[name] for name in model.parameters})
        if not setting.kernel.is_polynomial:
            y = setting.select(self.target) - rational(setting.offset)
            w = self.values(setting.select(setting.data.weight))
            return Problem(setting.space, y, w, model)
        gamma, coef0 = self.exact.get("gamma"), self.exact.get("coef0")
        kernel = Kernel(setting.kernel.name, gamma, setting.kernel.degree, coef0)
        return replace(setting, kernel=kernel).read_exactly(
            self.points, self.target, model, self.value
        )

    def statement(self) -> dict[str, Any]:
        """The problem, as a proof stores it."""
        setting = self.fit.setting
        moments = setting.standardisation if self.moments else None
        rounded = {name: str(self.exact[name]) for name in self._rounded_parameters}
        return {
            "model": MODELS[type(self.fit.model)],
            "kernel": setting.kernel.name,
            "parameters": self.parameters | rounded,
            **({"deviations": _text(moments[1]).tolist()} if moments else {}),
            "X": self.table[:, :-1].tolist(),
            "y": self.table[:, -1].tolist(),
            "w": _text(setting.data.weight).tolist(),
        }

    @property
    def _rounded_parameters(self) -> list[str]:
        """Those whose value is a binary float that differs from their text."""
        texts = self.parameters.items()
        return [
            name for name, text in texts if rational(proof_checker.number(text)) != self.exact[name]
        ]

    def remarks(self) -> list[str]:
        """How the inputs were read, and what was computed in floats but taken as given."""
        fit, remarks = self.fit, [f"The inputs were read {READINGS[self.numbers]}."]
        finer = [
            name for name in self.typed if self.exact[name] != rational(_parameters(fit)[name])
        ]
        if self.numbers == "binary" and finer:
            remarks[0] += f" Read exactly as typed: {listing(finer)}."
        if fit.robust_scale:
            remarks.append(
                f"The proof is for the fixed δ = {self.parameters['delta']}, which the fit took "
                "from the MAD of its residuals. That rule for δ is not part of the proof."
            )
        if self.moments:
            remarks.append(
                "The features are standardised exactly, but by the rounded deviations that the "
                "fit used. The proof stores them."
            )
        if _stores_standardised(fit):
            remarks.append("The proof's X is the standardised features, as the fit rounded them.")
        floats = [value for name, value in _parameters(fit).items() if name not in self.typed]
        floats += np.unique(fit.data.weight).tolist()
        if self.numbers == "decimal" and any(float(f"{value:.15g}") != value for value in floats):
            remarks.append(
                "A weight or parameter that is known only as a float is read as the shortest "
                "decimal that rounds to it."
            )
        return remarks


def read(fit: Fit, numbers: str | None) -> Reading:
    """Unless `numbers` says otherwise, what was typed is decimal and arrays are binary."""
    if numbers is not None and numbers not in READINGS:
        raise unknown("reading of numbers", numbers, READINGS)
    cells, typed = (
        (None, {}) if numbers == "binary" else (_typed_cells(fit), _typed_parameters(fit))
    )
    if cells is None:
        table = _text(np.column_stack([_stored_X(fit), fit.setting.target]))
        return Reading(fit, numbers or "binary", table, typed)
    signs = [_text(fit.setting.target)] if fit.model.classifies else []
    table = np.column_stack([cells, *signs])
    if _stores_standardised(fit):
        table[:, :-1] = _text(fit.setting.X)
    return Reading(fit, "decimal", table, typed)


def _stores_standardised(fit: Fit) -> bool:
    """Under a kernel, exact standardising would put every deviation into every denominator."""
    return fit.setting.standardisation is not None and fit.setting.kernel.name != "linear"


def _stored_X(fit: Fit) -> Array:
    return fit.setting.X if _stores_standardised(fit) else fit.data.X


def _parameters(fit: Fit) -> dict[str, float]:
    kernel = {name: v for name, v in fit.setting.kernel.options.items() if name != "kernel"}
    return fit.model.parameters | kernel


def _typed_parameters(fit: Fit) -> dict[str, str]:
    """Those given exactly, unless the fit has rescaled them, as it does a δ in robust scales."""
    typed = {}
    for name, value in _parameters(fit).items():
        given = fit.given.get(name)
        if isinstance(given, Fraction) and float(given) == value:
            typed[name] = str(rational(given))
        elif isinstance(given, Decimal | str | int) and float(given) == value:
            typed[name] = _decimal(str(Decimal(given)))
    return typed


def _typed_cells(fit: Fit) -> Array | None:
    """The file's cells, unless the data has been changed since they were read."""
    data = fit.data
    if data.typed is None:
        return None
    cells = data.typed[:, :-1] if fit.model.classifies else data.typed
    values = data.X if fit.model.classifies else np.column_stack([data.X, data.response])
    with suppress(InvalidOperation):
        texts = np.asarray(np.frompyfunc(_decimal, 1, 1)(cells))
        if np.array_equal(texts.astype(float), values):
            return texts
    return None


def _decimal(text: str) -> str:
    """A decimal in the notation of a proof, which has no "+.5"."""
    if proof_checker.NUMBER.fullmatch(text):
        return text
    value = Decimal(text)
    if abs(value.adjusted()) > LARGEST_EXPONENT:
        raise InputError(
            f"A proof reads exponents up to ±{LARGEST_EXPONENT}, so not {value:.3g}. "
            "Round that number, or read the inputs as binary floats."
        )
    return str(value)


def _spelt(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _text(values: Array) -> Array:
    return np.asarray(np.frompyfunc(_spelt, 1, 1)(values))
