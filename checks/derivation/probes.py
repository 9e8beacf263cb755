"""Recognise the numbers in a problem as formulas in X, y and the parameters.

A form is built on three probes, which differ in every size and value. A constant is recognised
when one formula reproduces it on all three.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from ...data.dataset import Array
from . import algebra as al
from .algebra import FEATURE, ONE, ROW, Expr, Indices
from .program import LETTERS

# Rows, features, rows labelled +1, and a magnitude, so that a branch on a parameter's size shows.
SHAPES = ((11, 5, 3, 0.1), (13, 6, 4, 3.0), (17, 7, 5, 40.0))
NOISE = 1e-12  # rounding, relative to a constant's largest entry


class Sample(NamedTuple):
    """Numbers for the symbols that stand for data."""

    X: Array
    y: Array
    parameters: Mapping[str, float]

    @property
    def scalars(self) -> dict[str, float]:
        named = {LETTERS.get(name, name): value for name, value in self.parameters.items()}
        return {**named, "n": len(self.X), "p": self.X.shape[1]}

    def shape(self, axes: Indices) -> tuple[int, ...]:
        return tuple(self.X.shape[0 if al.is_row(index) else 1] for index in axes)

    def evaluate(self, term: Expr, axes: Indices) -> Array:
        """A term in the data alone, as an array with these axes. Other indices are summed."""
        values: dict[str, Any] = {"x": self.X, "y": self.y, **self.scalars}
        number = {index: place for place, index in enumerate({*axes, *al.all_indices(term)})}
        output = [number[index] for index in axes]
        operands: list[Any] = [np.full(self.shape(axes), float(al.number(term))), output]
        for symbol, power in al.powers(term).items():
            name, where = al.letter(symbol), al.indices(symbol)
            value = np.eye(self.shape(where)[0]) if name == "I" else values[name]
            operands += [value ** int(power), [number[index] for index in where]]
        return np.asarray(np.einsum(*operands, output))


class Probes:
    """Generic data for a form with these parameters. y holds labels, or else any numbers."""

    def __init__(self, parameters: Sequence[str], labels: bool) -> None:
        self.parameters, self.labels = parameters, labels
        self.samples: list[Sample] = []
        random = np.random.default_rng(0)
        for n, p, positives, magnitude in SHAPES:
            signs = np.where(random.permutation(n) < positives, 1.0, -1.0)
            y = signs if labels else random.normal(size=n)
            sizes = {name: 1 if name == "nu" else magnitude for name in parameters}
            values = {name: size * random.uniform(0.3, 0.9) for name, size in sizes.items()}
            self.samples.append(Sample(random.normal(size=(n, p)), y, values))

    def recognise(self, arrays: Sequence[Array], axes: Indices) -> Expr | None:
        """The formula that gives these arrays, one on each probe, if there is one."""
        patterns, shares = self._patterns(axes), []
        noise = NOISE * np.array([np.abs(array).max() for array in arrays])
        for array, allowed, sample in zip(arrays, noise, self.samples, strict=True):
            basis = np.column_stack([sample.evaluate(each, axes).ravel() for each in patterns])
            shares.append(np.linalg.lstsq(basis, array.ravel())[0])
            if np.abs(basis @ shares[-1] - array.ravel()).max() > allowed:
                return None
        factors = [self._scalar(share, noise) for share in np.transpose(shares)]
        return None if None in factors else al.normal(np.dot(factors, patterns))

    def _patterns(self, axes: Indices) -> list[Expr]:
        """The arrays that people build from the data. A constant is a sum of multiples of them."""
        rows = [index for index in axes if al.is_row(index)]
        features = [index for index in axes if not al.is_row(index)]
        x, signs = al.entry("x", ROW, FEATURE), [ONE, al.target(ROW, self.labels)]
        match rows, features:
            case [_, _], []:
                full = product(signs, (ONE, al.target("j", self.labels)), (ONE, al.gram()))
                return [al.entry("I", *axes) * sign for sign in signs] + list(map(sp.prod, full))
            case [], [_, _]:
                return [al.entry("I", *axes), ONE]
            case [_], [_]:
                return [ONE] + [sign * x for sign in signs]
            case [], [_]:
                return [ONE] + [al.total(sign * x, ROW) for sign in signs]
        return signs if rows else [ONE]

    def _scalar(self, values: Array, noise: Array) -> Expr:
        """The number times powers of n, p and the parameters that takes these values, or None."""
        if (np.abs(values) <= noise).all():
            return al.ZERO
        names = list(self.samples[0].scalars)
        exponents = list(product(range(-2, 3), repeat=len(names)))
        scalars = np.array([list(sample.scalars.values()) for sample in self.samples], float)
        monomials = np.prod(scalars ** np.array(exponents)[:, None, :], axis=2)
        sharpest = int(np.argmax(np.abs(values) / np.maximum(noise, 1e-300)))
        numbers = values[sharpest] / monomials[:, sharpest]
        (fits,) = np.nonzero((np.abs(numbers[:, None] * monomials - values) <= noise).all(axis=1))
        if len(fits) != 1:
            return None
        number = _as_typed(numbers[fits[0]], noise[sharpest] / abs(values[sharpest]))
        return number * prod(map(pow, map(al.constant, names), exponents[fits[0]]))


def _as_typed(value: float, precision: float) -> Expr:
    """The small fraction, or else the shortest decimal, that is this close to the value."""
    guesses = [Fraction(value).limit_denominator(1000)]
    guesses += [Fraction(f"{value:.{digits}e}") for digits in range(17)]
    return sp.Rational(next(each for each in guesses if abs(each / value - 1) <= precision))
