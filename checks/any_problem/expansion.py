"""Expand CVXPY expressions to first order about the current point, without touching them.

Each kink (an atom such as abs, max or a norm) gets a column of its own, like the t of an
epigraph. Every expression is then differentiable in the columns: the variables and the kinks.
Arrays are flattened column by column, as in CVXPY.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp
from cvxpy import atoms
from cvxpy.atoms.affine.affine_atom import AffAtom
from cvxpy.atoms.atom import Atom
from cvxpy.atoms.elementwise.elementwise import Elementwise
from numpy.typing import NDArray

from ...data.errors import InputError

Vector = NDArray[np.float64]

NEAR = 1e-2  # the neighbourhood of the point, as a share of each quantity's size

# Every one is positively homogeneous, which `multipliers` relies on.
KINKS = (
    *(atoms.abs, atoms.maximum, atoms.minimum, atoms.max, atoms.min, atoms.cummax),
    *(atoms.norm_inf, atoms.Pnorm, atoms.sum_largest, atoms.dotsort),
    *(atoms.normNuc, atoms.sigma_max, atoms.lambda_max, atoms.lambda_sum_largest),
)


@dataclass(frozen=True)
class Rows:
    """The entries of an expression: one row each, against the columns."""

    value: Vector
    constant: Vector  # size of the constant terms
    slope: Any  # sparse Jacobian
    terms: Any  # the Jacobian if nothing cancelled in its sums
    bend: Any  # rough second derivative along each column

    def __getitem__(self, chosen: Any) -> "Rows":
        return Rows(*(part[chosen] for part in vars(self).values()))

    @staticmethod
    def stack(pieces: Sequence["Rows"]) -> "Rows":
        value, constant, *matrices = zip(*(vars(piece).values() for piece in pieces), strict=True)
        stacked = (sp.vstack(matrix, format="csr") for matrix in matrices)
        return Rows(np.concatenate(value), np.concatenate(constant), *stacked)


@dataclass(frozen=True)
class Kink:
    atom: Any
    columns: slice
    arguments: Rows  # an elementwise atom's arguments, each broadcast; else the first alone


class Expansion:
    """Expands expressions of one problem. The columns marked `zeroed` are taken as 0."""

    def __init__(self, problem: cp.Problem, zeroed: NDArray[np.bool_] | None = None) -> None:
        self.blocks: dict[int, slice] = {}
        self.width = 0
        self.kinks: list[Kink] = []
        self.smooth: list[Any] = []
        self._zeroed = zeroed
        self._known: dict[int, tuple[Any, Rows]] = {}
        self._allot([problem.objective, *problem.constraints], set())
        self.point = np.zeros(self.width)

    def __call__(self, expression: Any) -> Rows:
        if id(expression) not in self._known:
            # Keeping the expression alive keeps its id from being reused.
            self._known[id(expression)] = expression, self._expand(expression)
        return self._known[id(expression)][1]

    def constant(self, value: Vector) -> Rows:
        nothing = sp.csr_array((value.size, self.width))
        return Rows(value, np.abs(value), nothing, nothing, nothing)

    def _allot(self, nodes: Iterable[Any], seen: set[int]) -> None:
        for node in nodes:
            if id(node) in seen or (isinstance(node, cp.Expression) and node.is_constant()):
                continue
            seen.add(id(node))
            self._allot(node.args, seen)
            if isinstance(node, (cp.Variable, atoms.norm1, *KINKS)):
                size = node.args[0].size if isinstance(node, atoms.norm1) else node.size
                self.blocks[id(node)] = slice(self.width, self.width + size)
                self.width += size

    def _expand(self, node: Any) -> Rows:
        if node.size == 0:
            return self.constant(np.zeros(0))
        if node.is_constant():
            return self.constant(flat(node.value))
        if isinstance(node, cp.Variable):
            return self._columns(node, flat(node.value))
        if isinstance(node, atoms.norm1):  # as a sum of abs, so that each entry is judged alone
            sizes = cp.abs(node.args[0])
            self.blocks[id(sizes)] = self.blocks.pop(id(node))
            return self(cp.sum(sizes, axis=node.axis, keepdims=node.keepdims))
        if not (isinstance(node, Atom) and hasattr(node, "numeric")):
            raise _unsupported(node)
        inner = {i: self(arg) for i, arg in enumerate(node.args) if not arg.is_constant()}
        values = [
            inner[i].value.reshape(arg.shape, order="F") if i in inner else arg.value
            for i, arg in enumerate(node.args)
        ]
        if isinstance(node, KINKS):
            self.kinks.append(Kink(node, self.blocks[id(node)], self._arguments(node)))
            return self._columns(node, flat(node.numeric([dense(value) for value in values])))
        return self._chain(node, inner, values)

    def _columns(self, node: Any, value: Vector) -> Rows:
        block = self.blocks[id(node)]
        if self._zeroed is not None:
            value = np.where(self._zeroed[block], 0.0, value)
        self.point[block] = value
        unit = sp.eye_array(value.size, self.width, k=block.start, format="csr")
        return Rows(value, np.zeros(value.size), unit, unit, sp.csr_array(unit.shape))

    def _arguments(self, atom: Any) -> Rows:
        if not isinstance(atom, Elementwise):
            return self(atom.args[0])
        entries = (np.arange(arg.size).reshape(arg.shape, order="F") for arg in atom.args)
        spread = (np.broadcast_to(entry, atom.shape).ravel(order="F") for entry in entries)
        return Rows.stack([self(arg)[at] for arg, at in zip(atom.args, spread, strict=True)])

    def _chain(self, atom: Any, inner: dict[int, Rows], values: list[Any]) -> Rows:
        """The chain rule through an affine or smooth atom."""
        affine = isinstance(atom, AffAtom)
        if affine:
            at_zero = [np.zeros_like(v) if i in inner else v for i, v in enumerate(values)]
            constant = np.abs(flat(atom.numeric(at_zero)))
        else:
            self.smooth.append(atom)
            values, constant = [dense(value) for value in values], np.zeros(atom.size)
        outer = _jacobians(atom, values, inner)
        if outer is None:  # on or past the edge of the domain, which is judged as a constraint
            values = [np.maximum(v, 1e-30) if i in inner else v for i, v in enumerate(values)]
            outer = _jacobians(atom, values, inner)
        if outer is None:
            return self.constant(np.full(atom.size, np.nan))
        slope = terms = bend = sp.csr_array((atom.size, self.width))
        for i, rows in inner.items():
            size = abs(outer[i])
            constant = constant + size @ rows.constant
            slope = slope + outer[i] @ rows.slope
            terms = terms + size @ rows.terms
            if rows.bend.nnz:
                bend = bend + size @ rows.bend
            if not affine:
                curve = _curvature(atom, values, i, outer[i])
                bend = bend + curve @ rows.slope.power(2)
                # An argument that cancels to nothing still carries its terms' rounding.
                blur = NEAR**2 * (rows.constant + rows.terms @ np.abs(self.point))
                terms = terms + curve @ sp.diags_array(blur) @ rows.terms
        return Rows(flat(atom.numeric(values)), constant, slope, terms, bend)


def dense(value: Any) -> Vector:
    return np.asarray(value.toarray() if sp.issparse(value) else value, dtype=float)


def flat(value: Any) -> Vector:
    return dense(value).ravel(order="F")


def _jacobians(atom: Any, values: list[Any], wanted: Iterable[int]) -> dict[int, Any] | None:
    """The atom's derivative in each wanted argument, or None where it has none."""
    try:
        gradients = atom._grad(values)
    except NotImplementedError:
        raise _unsupported(atom) from None
    found = {}
    for i in wanted:
        if i >= len(gradients) or gradients[i] is None:
            return None
        gradient = gradients[i]
        if not sp.issparse(gradient):
            gradient = np.reshape(gradient, (atom.args[i].size, atom.size))
        found[i] = sp.csr_array(gradient.T)
    return found if all(np.isfinite(m.data).all() for m in found.values()) else None


def _curvature(atom: Any, values: list[Any], i: int, jacobian: Any) -> Any:
    """How fast the derivative in argument i changes: the gentler of a secant to either side."""
    elementwise = isinstance(atom, Elementwise)
    step = NEAR * (np.abs(values[i]).max() or 1e-6) if elementwise else NEAR * values[i]
    least = None
    for moved in (values[i] + step, values[i] - step):
        there = _jacobians(atom, [*values[:i], moved, *values[i + 1 :]], [i])
        if there is not None:
            change = abs(there[i] - jacobian)
            least = change if least is None else least.minimum(change)
    if least is None or not least.nnz:
        return sp.csr_array(jacobian.shape)
    if elementwise:
        return least / step
    return least.sign() * (np.linalg.norm(least.data) / np.linalg.norm(step))


def _unsupported(node: Any) -> InputError:
    return InputError(
        f"kkt cannot differentiate {type(node).__name__}. "
        "Write it with other atoms, or as explicit constraints."
    )
