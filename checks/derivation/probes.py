"""Recognise the numbers in a problem as formulas in X, y, w and the parameters.

A form is built on three probes, which differ in every size and value. A constant is recognised
when one formula reproduces it on all three.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from itertools import product
from math import prod

import numpy as np
import sympy as sp

from ...data.dataset import Array
from . import algebra as al
from .algebra import FEATURE, HALF, ONE, ROW, Expr, Indices
from .program import LETTERS

SHAPES = ((11, 5), (13, 6), (17, 7))
MAGNITUDES = (0.1, 3.0, 40.0)  # of the parameters, so that a branch on their size shows
EXPONENTS = (0, 1, -1, 2, -2, HALF, -HALF)
NOISE = 1e-12  # rounding, relative to a constant's largest entry

Values = Mapping[str, Array | float]


def data_values(X: Array, y: Array, w: Array, parameters: Mapping[str, float]) -> Values:
    """The value of each letter that stands for data."""
    named = {LETTERS.get(name, name): value for name, value in parameters.items()}
    return {"x": X, "y": y, "w": w, "n": len(y), "p": X.shape[1], "W": w.sum(), **named}


def evaluate(term: Expr, axes: Indices, values: Values) -> Array:
    """A term in the data alone, as an array with these axes. Other indices are summed."""
    size = {index: int(values["n" if al.is_row(index) else "p"]) for index in axes}
    number = {index: place for place, index in enumerate({*axes, *al.all_indices(term)})}
    operands: list[object] = [float(al.number(term)), []]
    for symbol, power in al.powers(term).items():
        name, where = al.letter(symbol), al.indices(symbol)
        value = np.eye(size[where[0]]) if name == "I" else np.asarray(values[name], dtype=float)
        operands += [value if power == 1 else value ** float(power), [number[i] for i in where]]
    for index in axes:
        operands += [np.ones(size[index]), [number[index]]]
    many = len(number) > 2  # a best order of summing is worth finding only then
    return np.asarray(np.einsum(*operands, [number[index] for index in axes], optimize=many))  # type: ignore[call-overload]


@dataclass(frozen=True)
class Probe:
    X: Array
    y: Array
    w: Array
    parameters: dict[str, float]


@dataclass(frozen=True)
class Probes:
    """Generic data for a form with these parameters."""

    parameters: tuple[str, ...]
    labels: bool
    weighted: bool

    @cached_property
    def each(self) -> list[Probe]:
        random, probes = np.random.default_rng(0), []
        for (n, p), magnitude in zip(SHAPES, MAGNITUDES, strict=True):
            y = np.where(random.permutation(n) < p, 1.0, -1.0)
            y = y if self.labels else random.normal(size=n)
            w = random.uniform(0.3, 3, n) if self.weighted else np.ones(n)
            values = {
                name: random.uniform(0.3, 0.9) * (1 if name == "nu" else magnitude)
                for name in self.parameters
            }
            probes.append(Probe(random.normal(size=(n, p)), y, w, values))
        return probes

    @cached_property
    def _values(self) -> list[Values]:
        return [data_values(each.X, each.y, each.w, each.parameters) for each in self.each]

    def recognise(self, arrays: Sequence[Array], axes: Indices) -> Expr | None:
        """The formula that gives these arrays, one on each probe, if there is one."""
        if not any(array.any() for array in arrays):
            return al.ZERO
        patterns, shares = _patterns(axes, self.labels, self.weighted), []
        sizes = np.array([np.abs(array).max() for array in arrays])
        for array, size, basis in zip(arrays, sizes, self._bases(axes), strict=True):
            share = np.linalg.lstsq(basis, array.ravel())[0]
            if np.abs(basis @ share - array.ravel()).max() > NOISE * size:
                return None
            shares.append(share)
        factors = [self._scalar(share, NOISE * sizes) for share in np.transpose(shares)]
        if None in factors:
            return None
        return al.normal(sum(map(prod, zip(factors, patterns, strict=True))))

    def _bases(self, axes: Indices) -> list[Array]:
        """On each probe, one column for each pattern."""
        if axes not in self._known_bases:
            patterns = _patterns(axes, self.labels, self.weighted)
            self._known_bases[axes] = [
                np.column_stack([evaluate(each, axes, values).ravel() for each in patterns])
                for values in self._values
            ]
        return self._known_bases[axes]

    @cached_property
    def _known_bases(self) -> dict[Indices, list[Array]]:
        return {}

    @cached_property
    def _monomials(self) -> tuple[list[str], list[tuple[Expr, ...]], Array]:
        """Products of powers of the scalars: their letters, exponents and values on each probe."""
        choices = {LETTERS.get(name, name): EXPONENTS for name in (*self.parameters, "n")}
        small = dict.fromkeys("pW" if self.weighted else "p", EXPONENTS[:3])
        names, exponents = [*choices, *small], list(product(*choices.values(), *small.values()))
        logs = np.log([[values[name] for values in self._values] for name in names])
        return names, exponents, np.exp(np.array(exponents, dtype=float) @ logs)

    def _scalar(self, values: Array, noise: Array) -> Expr | None:
        """The number times a monomial that takes these values."""
        if (np.abs(values) <= noise).all():
            return al.ZERO
        names, exponents, monomials = self._monomials
        sharpest = int(np.argmax(np.abs(values) / np.maximum(noise, 1e-300)))
        numbers = values[sharpest] / monomials[:, sharpest]
        (fits,) = np.nonzero((np.abs(numbers[:, None] * monomials - values) <= noise).all(axis=1))
        if len(fits) != 1:
            return None
        number = _exact(numbers[fits[0]], noise[sharpest] / abs(values[sharpest]))
        return number * prod(map(pow, map(al.constant, names), exponents[fits[0]]))


def _exact(value: float, precision: float) -> Expr:
    """The number as it was typed: a small fraction, the root of one, or a short decimal."""
    for power in (1, 2):
        size = abs(value) ** power
        fraction = Fraction(size).limit_denominator(1000)
        if abs(fraction - size) <= precision * size:
            return int(np.sign(value)) * sp.root(sp.Rational(fraction), power)
    digits = next(d for d in range(17) if abs(float(f"{value:.{d}e}") / value - 1) <= precision)
    return sp.Rational(f"{value:.{digits}e}")


@cache
def _patterns(axes: Indices, labels: bool, weighted: bool) -> list[Expr]:
    """The arrays that people build from the data. A constant is a sum of multiples of them."""

    def x(row: str, feature: str) -> Expr:
        return al.entry("x", row, feature)

    def signs(row: str) -> list[Expr]:
        return [ONE, al.target(row, labels)]

    def scalings(row: str) -> list[Expr]:
        exponents = (0, 1, -1, HALF, -HALF) if weighted else (0,)
        return [sign * al.constant("w", row) ** power for sign in signs(row) for power in exponents]

    rows = [index for index in axes if al.is_row(index)]
    features = [index for index in axes if not al.is_row(index)]
    if len(rows) == 2:
        gram = al.total(x(ROW, FEATURE) * x("j", FEATURE), FEATURE)
        full = product(signs(ROW), signs("j"), (ONE, gram))
        return [al.entry("I", *axes) * each for each in scalings(ROW)] + [*map(prod, full)]
    if len(features) == 2:
        return [al.entry("I", *axes), ONE]
    if rows and features:
        return [ONE] + [each * x(*rows, *features) for each in scalings(*rows)]
    if features:
        return [ONE] + [al.total(sign * x(ROW, *features), ROW) for sign in signs(ROW)]
    return scalings(*rows) if rows else [ONE]
