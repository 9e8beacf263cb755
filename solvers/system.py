"""The one linear system behind pivoting, Newton's method and the interior-point method.

For a set F of rows with curvatures μ it solves, for changes in coef, β₀ and u on F,

    ridge·coef − Σ_F uᵢh(xᵢ) = pull,     −Σ_F uᵢ = total,     f(xᵢ) + μᵢuᵢ = targetᵢ on F.

Right-hand sides are matrices, so that one factorisation serves several. It is exact on rationals.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from ..data.dataset import Array
from ..data.memory import require_memory
from ..data.rational import Number, is_exact, product, solve_exactly, zeros
from ..data.space import Features, Space
from ..data.tiles import CHUNK_CELLS, over_rows


class Stalled(Exception):
    """A method cannot go on in its arithmetic, or within its limit of work."""


class System:
    def __init__(self, space: Space, ridge: Number, rows: Array, curvature: Array) -> None:
        self.space, self.ridge, self.rows, self.curvature = space, ridge, rows, curvature[:, None]
        m, d = len(rows), space.width
        self.explicit = isinstance(space, Features)
        # Eliminate whichever unknowns are more: the coefficients, or the rows.
        self.by_rows = not self.explicit or bool(ridge and d > 2 * m + 20)
        self.smooth = bool(m and curvature[0] > 0)
        if not m:
            raise Stalled
        if self.by_rows:
            require_memory(3 * m**2, f"A kernel matrix on {m:,} rows", "Use fewer rows.")
            matrix = zeros((m + 1, m + 1), curvature)
            matrix[:m, :m] = space.block(rows, rows) / ridge
            matrix[np.arange(m), np.arange(m)] += curvature
            matrix[:m, m] = matrix[m, :m] = 1
        else:
            assert isinstance(space, Features)
            if self.smooth:
                matrix = _weighted_moments(space.H, rows, 1 / curvature)
            else:
                matrix = zeros((d + 1 + m, d + 1 + m), curvature)
                matrix[d + 1 :, :d], matrix[d + 1 :, d] = self.H, 1
                matrix[: d + 1, d + 1 :] = -matrix[d + 1 :, : d + 1].T
            matrix[np.arange(d), np.arange(d)] += ridge * space.metric
        self.invert = _inverse(matrix)

    def solve(self, pull: Array, total: Array, target: Array) -> tuple[Array, Array, Array]:
        """coef, β₀, and u on F."""
        if self.by_rows:
            unknown = self.invert(np.vstack([target - self.values(pull) / self.ridge, -total]))
            return (pull + self.pull(unknown[:-1])) / self.ridge, unknown[-1], unknown[:-1]
        assert isinstance(self.space, Features)
        d, metric = self.space.width, self.space.metric[:, None]
        if not self.smooth:
            unknown = self.invert(np.vstack([metric * pull, total, target]))
            return unknown[:d], unknown[d], unknown[d + 1 :]
        u = target / self.curvature
        unknown = self.invert(np.vstack([metric * (pull + self.pull(u)), total + u.sum(axis=0)]))
        coef, intercept = unknown[:d], unknown[d]
        return coef, intercept, u - (self.values(coef) + intercept) / self.curvature

    def step(self, pull: Array, total: float) -> tuple[Array, float]:
        """Newton's step in coef and β₀: `solve` with targets of zero, and without u."""
        if self.by_rows:
            coef, intercept, _ = self.solve(pull[:, None], np.array([total]), 0 * self.curvature)
            return coef[:, 0], intercept[0]
        assert isinstance(self.space, Features)
        unknown = self.invert(np.append(self.space.metric * pull, total)[:, None])[:, 0]
        return unknown[:-1], unknown[-1]

    @cached_property
    def H(self) -> Array:
        """The features on F, where they are explicit."""
        assert isinstance(self.space, Features)
        return np.asarray(self.space.H[self.rows])

    def values(self, coef: Array) -> Array:
        """h(x)·β on F."""
        return product(self.H, coef) if self.explicit else self.space.apply(coef)[self.rows]

    def pull(self, u: Array) -> Array:
        """The coef of Σ_F uᵢh(xᵢ)."""
        if isinstance(self.space, Features):
            return np.asarray(product(self.H.T, u) / self.space.metric[:, None])
        spread = zeros((len(self.space), u.shape[1]), u)
        spread[self.rows] = u
        return spread


def _weighted_moments(H: Array, rows: Array, weight: Array) -> Array:
    """[H 1]ᵀ·diag(weight)·[H 1], on these rows."""
    if is_exact(H):
        A = np.column_stack([H[rows], zeros(len(rows), H) + 1])
        return product(A.T * weight, A)
    d, root = H.shape[1], np.sqrt(weight)

    def moments(part: slice) -> Array:
        A, last, result = H.take(rows[part], axis=0), root[part], np.empty((d + 1, d + 1))
        A *= last[:, None]
        result[:d, :d], result[d, d] = A.T @ A, last @ last
        result[d, :d] = result[:d, d] = last @ A
        return result

    return np.asarray(sum(over_rows(moments, len(rows), d, max(CHUNK_CELLS, 8 * d * d))))


def _inverse(matrix: Array) -> Callable[[Array], Array]:
    if is_exact(matrix):

        def exactly(right: Array) -> Array:
            try:
                return solve_exactly(matrix, right)
            except ZeroDivisionError:
                raise Stalled from None

        return exactly
    # Balancing rows and columns makes the factorisation indifferent to the columns' units.
    size = np.abs(matrix)
    scale = 1 / np.sqrt(size.max(axis=0) + 1e-300)
    scale /= np.sqrt((size * scale).max(axis=1) * scale + 1e-300)
    scale = scale[:, None]
    factors, pivots, singular = lapack.dgetrf((matrix * scale * scale.T).T, overwrite_a=True)
    if singular or not np.isfinite(factors.diagonal()).all():
        raise Stalled
    return lambda right: scale * lapack.dgetrs(factors, pivots, scale * right, trans=1)[0]
