"""Work through a large matrix in pieces that fit the cache, on every core."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import numpy as np

from .dataset import Array
from .kernels import Kernel

TILE = 320  # a tile of this side stays in a core's own cache
CHUNK_CELLS = 2**16  # and so does a block of rows this large
PARALLEL_ABOVE = 2_000_000  # entries

Result = TypeVar("Result")


def kernel_product(kernel: Kernel, left: Array, right: Array, coef: Array) -> Array:
    """K(left, right) @ coef, skipping the columns whose coefficient is zero."""
    used = np.flatnonzero(coef.reshape(len(coef), -1).any(axis=1))
    right, coef = right[used], coef[used]
    result = np.zeros((len(left), *coef.shape[1:]), dtype=coef.dtype)

    def add_band(start: int) -> None:
        rows = slice(start, start + TILE)
        for first in range(0, len(right), TILE):
            columns = slice(first, first + TILE)
            result[rows] += kernel(left[rows], right[columns]) @ coef[columns]

    for_each(add_band, range(0, len(left), TILE), len(left) * len(right) > PARALLEL_ABOVE)
    return result


def over_rows(
    job: Callable[[slice], Result], rows: int, columns: int, cells: int = CHUNK_CELLS
) -> list[Result]:
    """The job's result for each chunk of the rows, in order."""
    step = max(cells // max(columns, 1), 256)
    return [job(slice(start, start + step)) for start in range(0, rows, step)]


def for_each(job: Callable[[int], None], items: range, parallel: bool) -> None:
    """Run the jobs, on every core if `parallel`; BLAS then keeps to one thread in each."""
    if not parallel:
        for item in items:
            job(item)
        return
    with blas().limit(limits=1), ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(job, items))


@cache
def blas() -> Any:
    """The handle on BLAS's threads. Finding it takes milliseconds, so it is kept."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
