"""The problem's own scale: how large each variable, row and gradient entry is meant to be.

Mostly that is the sum of the absolute terms at the point. But where the true value is zero the
terms are a solver's noise, and the scale has to come from elsewhere: sizes spread from the
problem's constants, and forces from its objective, along the rows that tie columns together.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from .expansion import Expansion, Rows, Vector, flat
from .lagrangian import Lagrangian

NOISE = 1e-3  # a variable below this share of its natural size may be a solver's zero
BEND = 0.1  # the share of its size over which a variable's curvature counts as force


@dataclass(frozen=True)
class Sizes:
    columns: Vector
    rows: Vector
    own: Vector  # like `columns`, but a variable that may be zero stays small
    driven: NDArray[np.bool_]  # the objective pulls on the column, and not by noise alone


@dataclass(frozen=True)
class Forces:
    columns: Vector  # of the Lagrangian's gradient
    rows: Vector  # of the multipliers


def sizes(lagrangian: Lagrangian) -> Sizes:
    expand, rows = lagrangian.expand, lagrangian.rows
    point = np.abs(expand.point)
    largest = _largest_in_block(expand, point)

    # The arguments of smooth atoms tell of sizes too. A bound far from the point tells little.
    inside = [expand(arg) for atom in expand.smooth for arg in atom.args if not arg.is_constant()]
    table = Rows.stack([rows[:0], *inside])
    ties = sp.vstack([_ties(lagrangian), table.terms], format="csr")
    constant = np.concatenate([rows.constant, table.constant])
    total = constant + ties @ point
    tight = np.ones(total.size, dtype=bool)
    for part in lagrangian.parts:
        if part.kind == "inequality":
            tight[part.rows] = -rows.value[part.rows] <= total[part.rows] / 2
    stated = np.where(constant > 0, total, np.nan)

    natural = _spread_sizes(ties[tight], stated[tight], np.full(point.size, np.nan), point)
    guess = np.fmin(_quantile(ties.T, stated, 0.5), 1.0)
    small = _all_in_block(expand, point <= NOISE * np.where(np.isnan(natural), guess, natural))

    # What pulls on a small variable even at exactly zero is real, and shows its size.
    at_zero = lagrangian.objective
    if small.any():
        at_zero = Expansion(lagrangian.problem, small)(lagrangian.problem.objective.expr)
    pull, bend = flat(at_zero.terms), flat(lagrangian.objective.bend)
    guess = np.fmin(guess, np.where(pull > 0, pull / bend, np.nan))
    visible = ~_all_in_block(expand, point <= NOISE * guess)
    natural = np.where(np.isnan(natural) & visible, largest, natural)
    natural = _spread_sizes(ties[tight], stated[tight], natural, point)
    natural = np.where(np.isnan(natural), guess, natural)

    own = np.maximum(point, np.minimum(natural, largest))
    zero = _all_in_block(expand, point <= NOISE * natural)
    columns = np.where(zero, natural, own)
    driven = (pull > 0) | (~zero & (bend > 0))
    return Sizes(columns, rows.constant + _ties(lagrangian) @ columns, own, driven)


def forces(lagrangian: Lagrangian, size: Sizes, multipliers: Vector) -> Forces:
    rows, objective, ties = lagrangian.rows, lagrangian.objective, _ties(lagrangian)
    weight = np.abs(np.nan_to_num(multipliers))
    bend = BEND * (flat(objective.bend) + weight @ rows.bend)
    acting = flat(objective.terms) + weight @ rows.terms + bend * size.own

    force = _spread_forces(ties, np.where(size.driven, acting, np.nan), acting)
    # Still unknown: the objective is flat at an optimum of zero, or does not reach the column.
    curved = np.isnan(force) & (flat(objective.bend) > 0)
    force = _spread_forces(ties, np.where(curved, acting + bend * size.columns, force), acting)
    work = np.nansum(force * size.columns) or 1.0
    force = np.where(np.isnan(force), np.maximum(acting, work / size.columns), force)
    bearable = _quantile(ties, force, 0.0)
    return Forces(force, np.where(np.isnan(bearable), work / size.rows, bearable))


def _ties(lagrangian: Lagrangian) -> Any:
    """How strongly each row depends on each column. A kink's rows are tied to its own column."""
    ties = lagrangian.rows.terms
    at, to = [np.zeros(0, dtype=int)], [np.zeros(0, dtype=int)]
    for part in lagrangian.parts:
        if part.kind == "kink":
            rows, columns = np.r_[part.rows], np.r_[part.source.columns]
            at.append(np.resize(rows, max(rows.size, columns.size)))
            to.append(np.resize(columns, max(rows.size, columns.size)))
    where = np.concatenate(at), np.concatenate(to)
    return ties + sp.csr_array((np.ones(where[0].size), where), shape=ties.shape)


def _spread_sizes(ties: Any, stated: Vector, size: Vector, point: Vector) -> Vector:
    """Give an unknown column the size at which it would match the rest of its typical row."""
    while True:
        known = np.where(np.isnan(size), 0, np.maximum(size, point))
        borrowed = _row_max(ties, known)
        rows = np.where(np.isnan(stated) & (borrowed > 0), borrowed, stated)
        found = np.where(np.isnan(size), _quantile(ties.T, rows, 0.5), size)
        if np.isnan(found).sum() == np.isnan(size).sum():
            return found
        size = found


def _spread_forces(ties: Any, force: Vector, acting: Vector) -> Vector:
    """Give an unknown column the force that its rows could pass on from their known columns."""
    while True:
        passed = _row_max(ties.T, np.nan_to_num(_quantile(ties, force, 0.0)))
        reached = np.isnan(force) & (passed > 0)
        if not reached.any():
            return force
        force = np.where(reached, np.maximum(passed, acting), force)


def _row_max(matrix: Any, values: Vector) -> Vector:
    """For each row i, the largest of matrix[i, j] · values[j]."""
    entries, found = matrix.tocoo(), np.zeros(matrix.shape[0])
    np.maximum.at(found, entries.row, entries.data * values[entries.col])
    return found


def _quantile(matrix: Any, values: Vector, share: float) -> Vector:
    """For each row i, a quantile of values[j] / matrix[i, j] over the known j; NaN if none."""
    entries = matrix.tocoo()
    ratio = values[entries.col] / entries.data
    row, ratio = entries.row[np.isfinite(ratio)], ratio[np.isfinite(ratio)]
    count = np.bincount(row, minlength=matrix.shape[0])
    place = np.cumsum(count) - count + (share * (count - 1)).astype(int)
    found = np.full(count.size, np.nan)
    found[count > 0] = ratio[np.lexsort((ratio, row))][place[count > 0]]
    return found


def _largest_in_block(expand: Expansion, values: Vector) -> Vector:
    found = np.zeros(values.size)
    for block in expand.blocks.values():
        found[block] = values[block].max()
    return found


def _all_in_block(expand: Expansion, marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.asarray(_largest_in_block(expand, (~marked).astype(float)) == 0)
