"""Kernels, with scikit-learn's formulas."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import LinAlgError, cholesky, eigvalsh

from .dataset import Array, Dataset
from .errors import InputError, unknown
from .parameters import checked
from .rational import Number, product
from .tiles import Tiles

OPTIONS = {
    "linear": (),
    "poly": ("degree", "gamma", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
    "precomputed": (),
}
INDEFINITE_BELOW = 1e-10  # of the matrix's norm: smaller negative eigenvalues are rounding
EXPANSION_SAFE_BELOW = 1e3  # γ‖x‖² up to which ‖x‖² + ‖x′‖² − 2x·x′ keeps 13 digits of K


@dataclass(frozen=True)
class Kernel:
    """K(x, x′). Calling it on two sets of rows gives their matrix."""

    name: str = "linear"
    gamma: Number = None
    degree: int = 1
    coef0: Number = None
    function: Callable[[Array, Array], Any] | None = None

    def __call__(self, left: Array, right: Array) -> Array:
        return self.between(left, right).matrix()

    def between(self, left: Array, right: Array) -> Tiles:
        """The matrix of two sets of rows, not yet computed."""
        if self.name == "rbf":
            a, b = (self.gamma * np.einsum("ij,ij->i", rows, rows) for rows in (left, right))
            if max(a.max(initial=0), b.max(initial=0)) <= EXPANSION_SAFE_BELOW:
                first = np.column_stack([2 * self.gamma * left, -a, np.ones_like(a)]) / math.log(2)
                return Tiles(first, np.column_stack([right, np.ones_like(b), -b]), _power_of_two)
        return Tiles(left, right, self._by_formula)

    def _by_formula(self, left: Array, right: Array, out: Array) -> Array:
        if self.function is not None:
            return _user_matrix(self.function, left, right)
        if self.name == "rbf":
            from scipy.spatial.distance import cdist

            return np.asarray(np.exp(-self.gamma * cdist(left, right, "sqeuclidean")))
        inner = product(left, right.T)
        if self.name == "linear":
            return inner
        inner = self.gamma * inner + self.coef0
        return np.asarray(inner**self.degree if self.name == "poly" else np.tanh(inner))

    @property
    def is_polynomial(self) -> bool:
        """Whether it has an explicit, finite feature map, and so rational values."""
        return self.name == "linear" or (self.name == "poly" and self.coef0 >= 0)

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments that give this kernel."""
        values = {name: getattr(self, name) for name in OPTIONS.get(self.name, ())}
        return {"kernel": self.function or self.name, **values}

    def __str__(self) -> str:
        values = [f"{name} = {float(getattr(self, name)):g}" for name in OPTIONS.get(self.name, ())]
        return f"{self.name} kernel" + (f" ({', '.join(values)})" if values else "")


def make_kernel(data: Dataset, kernel: Any = "linear", **options: Any) -> Kernel:
    """Validate a kernel's options and fill in its defaults."""
    name = "callable" if callable(kernel) else str(kernel).lower()
    if not callable(kernel) and name not in OPTIONS:
        raise unknown("kernel", kernel, OPTIONS)
    for option in sorted(options.keys() - OPTIONS.get(name, ())):
        users = " or ".join(other for other in OPTIONS if option in OPTIONS[other])
        raise InputError(f"The {name} kernel has no {option}. Drop it, or set kernel to {users}.")
    if not OPTIONS.get(name):
        return Kernel(name, function=kernel if callable(kernel) else None)
    poly = name == "poly"
    gamma = options.get("gamma", 1 if poly else "scale")
    if str(gamma) in ("scale", "auto"):
        gamma = 1 / (data.X.shape[1] * (_variance(data) if gamma == "scale" else 1))
    degree = int(checked("degree", options.get("degree", 3 if poly else 1)))
    coef0 = checked("coef0", options.get("coef0", 1 if poly else 0))
    return Kernel(name, checked("gamma", gamma), degree, coef0)


def require_positive_semidefinite(K: Array, kernel: Kernel) -> None:
    """Refuse a matrix that no feature map has as its inner products."""
    size = float(np.linalg.norm(K))
    if np.abs(K - K.T).max() > INDEFINITE_BELOW * size:
        raise InputError(f"The matrix of the {kernel} is not symmetric, so it is no Gram matrix.")
    try:
        cholesky(K + INDEFINITE_BELOW * (size or 1) * np.eye(len(K)), overwrite_a=True)
    except LinAlgError:
        values = eigvalsh(K)
        raise InputError(
            f"The {kernel} is indefinite on this data (eigenvalues from {values[0]:.3g} to "
            f"{values[-1]:.3g}), so the problem is not convex. Use a positive semidefinite "
            "kernel, such as rbf or poly, computed in double precision."
        ) from None


def _power_of_two(left: Array, right: Array, out: Array) -> Array:
    """One matrix product gives an RBF kernel's whole exponent, in base 2 as that is quicker."""
    return np.asarray(np.exp2(np.dot(left, right.T, out), out=out))


def _variance(data: Dataset) -> float:
    """The variance of all entries of X, as in scikit-learn, with each row counted by weight."""
    mean = np.average(data.X.mean(axis=1), weights=data.weight)
    return float(np.average(((data.X - mean) ** 2).mean(axis=1), weights=data.weight)) or 1.0


def _user_matrix(function: Callable[[Array, Array], Any], left: Array, right: Array) -> Array:
    advice = "A callable kernel takes two matrices of rows, A and B, and returns a finite matrix"
    try:
        K = np.array(function(left, right), dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{advice} of shape (len(A), len(B)); this raised: {error}") from error
    if K.shape != (len(left), len(right)) or not np.isfinite(K).all():
        raise InputError(f"{advice} of shape {(len(left), len(right))}; got shape {K.shape}.")
    return K
