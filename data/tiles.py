"""Work through a large matrix in pieces that fit the cache, on every core."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations_with_replacement
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

TILE_BYTES, TILE_WIDTH = 750_000, 480  # a tile this large stays in a core's own cache
CHUNK = 2**16  # and so does a block of rows with this many cells
WIDE_CHUNK = 2**19  # for a job that reads each cell only once
CELLS_PER_THREAD = 400_000  # less would not repay waking a thread

Result = TypeVar("Result")
Array = NDArray[Any]


def over_rows(
    job: Callable[[slice], Result], shape: tuple[int, ...], cells: int = CHUNK
) -> list[Result]:
    """The job's result for each chunk of a matrix's rows, in order."""
    rows, columns = shape
    step = max(cells // max(columns, 1), 64)
    chunks = [slice(start, start + step) for start in range(0, rows, step)]

    def run(share: int, shares: int) -> list[Result]:
        ends = (len(chunks) * share // shares, len(chunks) * (share + 1) // shares)
        return [job(chunk) for chunk in chunks[ends[0] : ends[1]]]

    worth = min(rows * columns // CELLS_PER_THREAD, len(chunks))
    if worth < 2 or (threads := min(worth, _blas()[1])) < 2:
        return run(0, 1)
    with one_blas_thread():
        pool = _pool(os.getpid())
        others = [pool.submit(copy_context().run, run, k, threads) for k in range(1, threads)]
        return run(0, threads) + [result for other in others for result in other.result()]


def largest_entry(matrix: Array) -> float:
    """The largest absolute value, or NaN if there is one."""
    flat = matrix.reshape(-1, 1)
    ends = over_rows(lambda rows: (flat[rows].max(), -flat[rows].min()), flat.shape, 2 * CHUNK)
    return float(np.max(ends, initial=0))


@dataclass(frozen=True, eq=False)
class Tiles:
    """A matrix whose entries are computed from a row of `left` and a row of `right`."""

    left: Array
    right: Array
    tile: Callable[[Array, Array, Array], Array]  # the last argument is space that it may fill

    def take(self, rows: Array | slice, columns: Array | slice) -> "Tiles":
        return replace(self, left=self.left[rows], right=self.right[columns])

    def matrix(self) -> Array:
        whole = np.empty((len(self.left), len(self.right)), dtype=self.left.dtype)

        def fill(rows: slice) -> None:
            band = whole[rows]
            band[:] = self.tile(self.left[rows], self.right, band)

        over_rows(fill, whole.shape, whole.size if whole.dtype == object else 2 * CHUNK)
        return whole

    def product(self, coef: Array) -> Array:
        """matrix @ coef, without storing the matrix or computing a column that gets no weight."""
        vectors = coef.reshape(len(coef), -1)
        used, kind = np.flatnonzero(vectors.any(axis=1)), self.left.dtype
        parts = np.array_split(used, len(used) // TILE_WIDTH + 1) if len(used) else []
        blocks = [(self.right[part], vectors[part].T.astype(kind, order="C")) for part in parts]
        result = np.zeros((vectors.shape[1], len(self.left)), dtype=kind)

        def add_band(rows: slice) -> None:
            left = self.left[rows]
            space = np.empty(len(left) * len(parts[0]), dtype=kind)
            for right, weights in blocks:
                tile = Tiles(left, right, self.tile).computed_in(space)
                for total, vector in zip(result, weights, strict=True):  # beats one thin product
                    total[rows] += np.dot(tile, vector)

        if blocks:
            height = TILE_BYTES // (kind.itemsize * len(parts[0]))
            over_rows(add_band, (len(self.left), len(used)), height * len(used))
        return result.T.reshape(len(self.left), *coef.shape[1:])

    def symmetric_product(self, vectors: Array) -> Array:
        """`product` for a symmetric matrix. Among the weighted rows, each tile serves twice."""
        weighted, result = vectors.any(axis=1), np.zeros(vectors.shape)
        used, others = np.flatnonzero(weighted), np.flatnonzero(~weighted)
        result[others] = self.take(others, slice(None)).product(vectors)
        inner, weights = self.take(used, used), vectors[used].T.copy()
        side = math.isqrt(TILE_BYTES // 8)
        parts = [slice(start, start + side) for start in range(0, len(used), side)]
        pairs = list(combinations_with_replacement(parts, 2))

        def add_tiles(some: slice) -> Array:
            totals, space = np.zeros(weights.shape), np.empty(side**2)
            for rows, columns in pairs[some]:
                tile = inner.take(rows, columns).computed_in(space)
                for total, vector in zip(totals, weights, strict=True):
                    total[rows] += np.dot(tile, vector[columns])
                    total[columns] += np.dot(vector[rows], tile) if rows != columns else 0
            return totals

        result[used] = np.transpose(sum(over_rows(add_tiles, (len(pairs), side**2), 0)))
        return result

    def computed_in(self, space: Array) -> Array:
        """The matrix, in the start of this flat array if the formula can use it."""
        shape = len(self.left), len(self.right)
        return self.tile(self.left, self.right, space[: math.prod(shape)].reshape(shape))


def one_blas_thread() -> AbstractContextManager[Any]:
    """For work that is shared out here, or too thin for BLAS's own threads to help."""
    limit: AbstractContextManager[Any] = _blas()[0].limit(limits=1)
    return limit


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, as threads do not survive a fork."""
    return ThreadPoolExecutor(_blas()[1] - 1)


@cache
def _blas() -> tuple[Any, int]:
    """The handle on BLAS, and the threads that the user allows it, which we keep to as well."""
    from threadpoolctl import ThreadpoolController

    handle = ThreadpoolController().select(user_api="blas")
    return handle, min((library["num_threads"] for library in handle.info()), default=1)
