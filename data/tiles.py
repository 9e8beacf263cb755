"""Work through a large matrix in pieces that fit the cache, on every core."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

TILE = 320  # a tile of this side stays in a core's own cache
CHUNK = 2**16  # and so does a block of rows with this many cells
WIDE_CHUNK = 2**19  # for a job that reads each cell only once
CELLS_PER_THREAD = 1_000_000  # less would not repay starting a thread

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
    with one_blas_thread(), ThreadPoolExecutor(threads - 1) as pool:
        others = [pool.submit(copy_context().run, run, k, threads) for k in range(1, threads)]
        return run(0, threads) + [result for other in others for result in other.result()]


def largest_entry(matrix: Array) -> float:
    """The largest absolute value, or NaN if there is one."""
    flat = matrix.reshape(-1, 1)
    ends = over_rows(lambda rows: (flat[rows].max(), -flat[rows].min()), flat.shape, 2 * CHUNK)
    return float(np.max(ends, initial=0))


def kernel_product(
    kernel: Callable[[Array, Array], Array], left: Array, right: Array, coef: Array
) -> Array:
    """K(left, right) @ coef without storing K, skipping the columns whose coefficient is zero."""
    used = np.flatnonzero(coef.reshape(len(coef), -1).any(axis=1))
    right, coef = right[used], coef[used]
    result = np.zeros((len(left), *coef.shape[1:]), dtype=coef.dtype)

    def add_band(rows: slice) -> None:
        for first in range(0, len(right), TILE):
            columns = slice(first, first + TILE)
            result[rows] += kernel(left[rows], right[columns]) @ coef[columns]

    over_rows(add_band, (len(left), len(right)), TILE * len(right))
    return result


def one_blas_thread() -> AbstractContextManager[Any]:
    """For work that is shared out here, or too thin for BLAS's own threads to help."""
    limit: AbstractContextManager[Any] = _blas()[0].limit(limits=1)
    return limit


@cache
def _blas() -> tuple[Any, int]:
    """The handle on BLAS, and the threads that the user allows it, which we keep to as well."""
    from threadpoolctl import ThreadpoolController

    handle = ThreadpoolController().select(user_api="blas")
    return handle, min((library["num_threads"] for library in handle.info()), default=1)
