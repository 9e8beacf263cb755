"""From a user's data and kernel to canonical problems, in floats or in exact rationals."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..data.dataset import Array, Dataset
from ..data.errors import InputError
from ..data.kernels import Kernel
from ..data.rational import Number, rational, rationals
from ..data.space import Gram, Space, choose_centre, embed
from .model import Model, Problem


@dataclass(frozen=True, eq=False)
class Setting:
    """Everything about a job but the form and its parameters.

    Problems are measured from a centre in X and an offset in y, and leave out rows of weight
    zero. None of that changes the fitted function.
    """

    data: Dataset
    kernel: Kernel
    classifies: bool
    standardisation: tuple[Array, Array] | None = None  # each column's mean and deviation

    @cached_property
    def kept(self) -> Array | None:
        """The rows with weight, if that is not all of them."""
        return None if self.data.weight.all() else np.flatnonzero(self.data.weight)

    def select(self, values: Array) -> Array:
        return values if self.kept is None else values[self.kept]

    def inputs(self, X: Array) -> Array:
        """Points as the kernel sees them."""
        return (
            (X - self.standardisation[0]) / self.standardisation[1] if self.standardisation else X
        )

    @cached_property
    def X(self) -> Array:
        return self.inputs(self.data.X)

    @cached_property
    def target(self) -> Array:
        """±1 or the response, for every row."""
        return self.data.signs if self.classifies else self.data.response

    @cached_property
    def centre(self) -> Array:
        return choose_centre(self.select(self.X), self.kernel)

    @cached_property
    def offset(self) -> float:
        if self.classifies:
            return 0.0
        sample = self.select(self.target)
        sample = np.sort(sample[:: len(sample) // 2048 + 1])
        return float(sample[len(sample) // 2])

    @cached_property
    def space(self) -> Space:
        return embed(self.X, self.kernel, self.centre, self.kept)

    @cached_property
    def y(self) -> Array:
        y = self.select(self.target) - self.offset
        if self.classifies and y.min() == y.max():
            raise InputError("Only one class has any sample_weight; a classifier needs two.")
        if np.abs(y).max() > 1e100:
            raise InputError("The response spans more than 1e100. Rescale it.")
        return y

    def describe(self) -> str:
        note = "\nThe features are standardised; β is in their original units."
        return self.data.describe(self.classifies) + (note if self.standardisation else "")

    def problem(self, model: Model) -> Problem:
        problem = Problem(self.space, self.y, self.select(self.data.weight), model)
        if not model.penalty and self.kernel.name != "linear":
            raise InputError(
                f"With the {self.kernel} a regression needs a penalty, or it would interpolate "
                "the data. Use a form that takes ridge, and give it one above zero."
            )
        model.validate(problem.y, problem.w)
        return problem

    def exact_problem(self, model: Model) -> Problem:
        """The problem with every input read as the binary float that it is."""
        return replace(self._exact, model=model.converted(rational))

    @cached_property
    def _exact(self) -> Problem:
        if self.kernel.is_polynomial:
            return self.read_exactly(self.X, self.target, Model(), rational)
        # Any other kernel's values are not rational, so its rounded matrix stands in for it.
        assert isinstance(self.space, Gram)
        space = replace(self.space, K=rationals(self.space.matrix()))
        return Problem(space, rationals(self.y), rationals(self.select(self.data.weight)), Model())

    def read_exactly(
        self, X: Array, target: Array, model: Model, read: Callable[[float], Number]
    ) -> Problem:
        """The problem on X and the target, which may be decimal text, under a polynomial kernel.

        `read` gives the exact value of each weight and each parameter.
        """
        numbers = {
            k: read(v) for k in ("gamma", "coef0") if (v := getattr(self.kernel, k)) is not None
        }
        space = embed(
            rationals(X), replace(self.kernel, **numbers), rationals(self.centre), self.kept
        )
        y = rationals(self.select(target)) - rational(self.offset)
        w = np.array([read(weight) for weight in self.select(self.data.weight).tolist()])
        return Problem(space, y, w, model.converted(read))
