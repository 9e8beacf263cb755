"""A CVXPY problem as numbers: affine maps, joined by the few atoms that are not affine.

Each affine part is measured rather than parsed, so any way of writing it gives the same numbers.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.affine_atom import AffAtom
from cvxpy.atoms.elementwise.elementwise import Elementwise
from cvxpy.atoms.elementwise.huber import HuberAtom
from cvxpy.atoms.elementwise.power import Power
from cvxpy.atoms.pnorm import Pnorm
from cvxpy.atoms.quad_form import QuadForm
from cvxpy.constraints import Equality, Inequality, NonNeg, Zero

from ...data.dataset import Array
from ...data.errors import InputError
from .algebra import FEATURE, ROW

KINDS = {
    cp.abs: "abs", cp.maximum: "max", cp.minimum: "min", cp.max: "max", cp.min: "min",
    cp.norm1: "norm1", cp.norm_inf: "norm_inf", HuberAtom: "huber", QuadForm: "quad_form",
}  # fmt: skip
SIGNS = {"nonneg", "nonpos", "pos", "neg", "bounds"}
STEP = 2.0**30  # so long that rounding in the offset does not show in a slope
SUPPORTED = (
    "It takes linear and quadratic forms: affine expressions, square, sum_squares, quad_form, "
    "pos, abs, norm1, maximum, minimum and huber."
)


class Affine(NamedTuple):
    """offset + Σ slope @ unknown, where an unknown is a place in `Trace.unknowns`."""

    offset: Array
    slopes: dict[int, Array]


class Unknown(NamedTuple):
    """A variable, or the value of an atom."""

    name: str  # a variable's is empty if the user gave it none
    size: int
    arguments: tuple[Affine, ...] = ()  # an atom's


class Relation(NamedTuple):
    label: str
    is_equality: bool
    left: Affine  # left ≤ right, or left = right
    right: Affine


class Trace:
    """One problem, on data of n rows and p features."""

    def __init__(self, problem: cp.Problem, n: int, p: int) -> None:
        self.axes: dict[int, tuple[str, ...]] = {1: (), n: (ROW,), p: (FEATURE,)}
        self.unknowns: list[Unknown] = []
        self._places: dict[int, int] = {}  # a variable's id → its place among the unknowns
        constraints = list(problem.constraints)
        for variable in problem.variables():
            name = "" if variable.name() == f"var{variable.id}" else variable.name()
            odd = {key for key, value in variable.attributes.items() if value} - SIGNS
            if odd:
                raise InputError(f"derive cannot take a variable that is {min(odd)}. {SUPPORTED}")
            self._check_size(variable, f"The variable {name}" if name else "A variable")
            self._add(variable, Unknown(name, variable.size))
            constraints += variable.domain
        atoms = (each for root in [problem.objective, *constraints] for each in _entrywise(root))
        self._loop_of = {id(each): loop for loop in self._loops(atoms) for each in loop}
        self._stand_ins: dict[int, Any] = {}
        self.sense = 1 if isinstance(problem.objective, cp.Minimize) else -1
        self.objective = self._affine(problem.objective.args[0])
        self.relations = [self._relation(_stacked(loop)) for loop in self._loops(constraints)]

    def outline(self) -> object:
        """All but the numbers. It must not change with the data."""
        sides = [side for each in self.relations for side in (each.left, each.right)]
        arguments = [argument for each in self.unknowns for argument in each.arguments]
        return (
            self.sense,
            [(each.name, self.axes[each.size]) for each in self.unknowns],
            [each.is_equality for each in self.relations],
            [(self.axis(each), *each.slopes) for each in (self.objective, *sides, *arguments)],
        )

    def axis(self, part: Affine) -> tuple[str, ...]:
        return self.axes[len(part.offset)]

    def _loops(self, items: Iterable[Any]) -> Iterator[list[Any]]:
        """The items in groups: together if a loop over rows or features made them, else alone."""
        alike = defaultdict(list)
        for each in {id(item): item for item in items}.values():
            alike[_pattern(each) if each.size == 1 else id(each)].append(each)
        for group in alike.values():
            yield from [group] if len(group) in self.axes else ([each] for each in group)

    def _add(self, variable: cp.Variable, unknown: Unknown) -> None:
        self._places[variable.id] = len(self.unknowns)
        self.unknowns.append(unknown)

    def _check_size(self, expression: Any, subject: str) -> None:
        if expression.size not in self.axes:
            raise InputError(
                f"{subject} has shape {expression.shape} when X has shape {tuple(self.axes)[1:]}. "
                "derive needs a scalar, or one entry for each row or for each feature. Treat both "
                "classes in one expression, give the intercept a variable of its own, and do not "
                "broadcast a column against a row."
            )

    def _relation(self, constraint: Any) -> Relation:
        if not isinstance(constraint, Equality | Inequality | NonNeg | Zero):
            kind = type(constraint).__name__
            raise InputError(f"derive cannot take a {kind} constraint. {SUPPORTED}")
        self._check_size(constraint, "A constraint")
        left, right = [cp.Constant(0), *constraint.args][-2:]
        is_equality = isinstance(constraint, Equality | Zero)
        return Relation(constraint.label or "", is_equality, *map(self._affine, (left, right)))

    def _affine(self, expression: Any) -> Affine:
        self._check_size(expression, "An expression")
        flat = self._without_atoms(expression)
        variables = flat.variables()
        for variable in variables:
            variable.save_value(np.zeros(variable.shape))
        offset, slopes = _value(flat).ravel(), {}
        for variable in variables:
            columns = []
            for step in STEP * np.eye(variable.size):
                variable.save_value(step.reshape(variable.shape))
                columns.append((_value(flat).ravel() - offset) / STEP)
            variable.save_value(np.zeros(variable.shape))
            slopes[self._places[variable.id]] = np.column_stack(columns)
        return Affine(offset, slopes)

    def _without_atoms(self, expression: Any) -> Any:
        """The expression with a new variable in place of each atom that is not affine."""
        if isinstance(expression, cp.Variable) or not expression.variables():
            return expression
        if isinstance(expression, AffAtom):
            return expression.copy([self._without_atoms(each) for each in expression.args])
        if id(expression) not in self._stand_ins:
            loop = self._loop_of.get(id(expression), [expression])
            variable = self._stand_in(_stacked(loop))
            for place, each in enumerate(loop):
                share = variable[place] if len(loop) > 1 else variable
                self._stand_ins[id(each)] = share.reshape(each.shape, order="C")
        return self._stand_ins[id(expression)]

    def _stand_in(self, atom: Any) -> cp.Variable:
        kind, arguments = _kind(atom)
        self._check_size(atom, f"The atom {kind}")
        matrices = [Affine(_value(arguments.pop()), {})] if kind == "quad_form" else []
        traced = (*map(self._affine, arguments), *matrices)
        variable = cp.Variable(atom.shape)
        self._add(variable, Unknown(kind, atom.size, traced))
        return variable


def _entrywise(node: Any) -> Iterator[Any]:
    """The atoms such as pos and square within the node."""
    if isinstance(node, Elementwise):
        yield node
    for each in node.args:
        yield from _entrywise(each)


def _pattern(node: Any) -> object:
    """How the node was written, whatever its numbers. Each turn of a loop has the same one."""
    if isinstance(node, cp.Variable):
        return node.id
    # A power's exponent and huber's threshold are not among the arguments.
    settings = [each.value for each in node.get_data() or () if isinstance(each, cp.Expression)]
    return (type(node), str(settings), *map(_pattern, node.args)) if node.variables() else None


def _stacked(loop: list[Any]) -> Any:
    """The scalar constraints or atoms of a loop, as one on a vector."""
    if len(loop) == 1:
        return loop[0]
    columns = zip(*(each.args for each in loop), strict=True)
    return loop[0].copy([cp.hstack([cp.sum(each) for each in column]) for column in columns])


def _kind(atom: Any) -> tuple[str, list[Any]]:
    """What the atom computes, and from what."""
    first, name = atom.args[0], type(atom).__name__.removesuffix("Approx").lower()
    whole = atom.size == 1  # not along one axis of a matrix
    if isinstance(atom, Power):
        if atom.p.value != 2:
            name = f"power (with exponent {atom.p.value:g})"
        elif isinstance(first, Pnorm) and first.p == 2 and whole:
            return "sum_squares", [first.args[0], cp.Constant(1)]
        else:
            return "square", [first]
    if isinstance(atom, Pnorm) and atom.p == 2 and whole:
        return "norm", [first]
    if isinstance(atom, cp.quad_over_lin):
        if not atom.args[1].variables() and whole:
            return "sum_squares", atom.args
        name = "quad_over_lin (with a variable below the line)"
    if not whole and getattr(atom, "axis", None) is not None:
        raise InputError(f"derive cannot take the atom {name} along an axis. {SUPPORTED}")
    for family, kind in KINDS.items():
        if isinstance(atom, family):
            return kind, [first, atom.M] if kind == "huber" else list(atom.args)
    raise InputError(f"derive cannot take the atom {name}. {SUPPORTED}")


def _value(expression: Any) -> Array:
    value = expression.value
    if value is None:
        raise InputError("The form has a cvxpy.Parameter without a value. Give it one.")
    dense = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    if np.iscomplexobj(dense) or not np.isfinite(dense).all():
        raise InputError("The form has a constant that is not a finite real number. Remove it.")
    return dense.astype(float)
