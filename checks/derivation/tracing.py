"""A CVXPY problem as numbers: affine maps, joined by the few atoms that are not affine.

Each affine part is measured rather than parsed, so any way of writing it gives the same numbers.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.affine_atom import AffAtom
from cvxpy.atoms.elementwise.huber import HuberAtom
from cvxpy.atoms.elementwise.power import Power
from cvxpy.atoms.pnorm import Pnorm
from cvxpy.atoms.quad_form import QuadForm
from cvxpy.constraints import Equality, Inequality, NonNeg, Zero

from ...data.dataset import Array
from ...data.errors import InputError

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


@dataclass
class Trace:
    """One problem, on data of n rows and p features."""

    n: int
    p: int
    sense: int = 1
    unknowns: list[Unknown] = field(default_factory=list)
    objective: Affine = field(init=False)
    relations: list[Relation] = field(default_factory=list)
    _places: dict[int, int] = field(default_factory=dict)  # a variable's id → its place

    def outline(self) -> object:
        """All but the numbers. It must not change with the data."""
        return (
            self.sense,
            [(each.name, self.axis(each.size)) for each in self.unknowns],
            [list(argument.slopes) for each in self.unknowns for argument in each.arguments],
            list(self.objective.slopes),
            [(r.label, r.is_equality, [*r.left.slopes], [*r.right.slopes]) for r in self.relations],
        )

    def axis(self, size: int) -> tuple[str, ...]:
        return {1: (), self.n: ("i",), self.p: ("k",)}[size]

    def read(self, problem: cp.Problem) -> "Trace":
        constraints = list(problem.constraints)
        for variable in problem.variables():
            name = "" if variable.name() == f"var{variable.id}" else variable.name()
            odd = {key for key, value in variable.attributes.items() if value} - SIGNS
            if odd:
                raise InputError(f"derive cannot take a variable that is {min(odd)}. {SUPPORTED}")
            self._check_size(variable, f"The variable {name or variable}")
            self._add(variable, Unknown(name, variable.size))
            constraints += variable.domain
        self.sense = 1 if isinstance(problem.objective, cp.Minimize) else -1
        self.objective = self._affine(problem.objective.args[0])
        self.relations = self._stack_loops([self._relation(each) for each in constraints])
        return self

    def _add(self, variable: cp.Variable, unknown: Unknown) -> None:
        self._places[variable.id] = len(self.unknowns)
        self.unknowns.append(unknown)

    def _check_size(self, expression: Any, subject: str) -> None:
        if expression.size not in (1, self.n, self.p):
            raise InputError(
                f"{subject} has shape {expression.shape} when X has shape {(self.n, self.p)}. "
                "derive needs a scalar, or one entry for each row or for each feature."
            )

    def _relation(self, constraint: Any) -> Relation:
        if isinstance(constraint, Equality | Inequality):
            left, right = constraint.args
        elif isinstance(constraint, NonNeg | Zero):
            left, right = cp.Constant(0), constraint.args[0]
        else:
            kind = type(constraint).__name__
            raise InputError(f"derive cannot take a {kind} constraint. {SUPPORTED}")
        self._check_size(constraint, "A constraint")
        is_equality = isinstance(constraint, Equality | Zero)
        return Relation(constraint.label or "", is_equality, *map(self._affine, (left, right)))

    def _stack_loops(self, relations: list[Relation]) -> list[Relation]:
        """Constraints made in a loop over the rows, as one constraint on a vector."""
        alike = defaultdict(list)
        for place, each in enumerate(relations):
            scalar = each.left.offset.size == each.right.offset.size == 1
            key = (each.is_equality, tuple(each.left.slopes), tuple(each.right.slopes))
            alike[key if scalar else place].append(each)
        stacked = []
        for group in alike.values():
            if len(group) == self.n:
                _, kinds, lefts, rights = zip(*group, strict=True)
                group = [Relation("", kinds[0], _stack(lefts), _stack(rights))]
            stacked += group
        return stacked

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
        kind, arguments = _kind(expression)
        self._check_size(expression, f"The atom {kind}")
        if kind == "quad_form":
            traced = (self._affine(arguments[0]), Affine(_value(arguments[1]), {}))
        else:
            traced = tuple(map(self._affine, arguments))
        variable = cp.Variable(expression.shape)
        self._add(variable, Unknown(kind, expression.size, traced))
        return variable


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
    for family, kind in KINDS.items():
        if isinstance(atom, family) and (whole or getattr(atom, "axis", None) is None):
            return kind, [first, atom.M] if kind == "huber" else atom.args
    raise InputError(f"derive cannot take the atom {name}. {SUPPORTED}")


def _value(expression: Any) -> Array:
    value = expression.value
    if value is None:
        raise InputError("The form has a cvxpy.Parameter without a value. Give it one.")
    dense = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    if np.iscomplexobj(dense) or not np.isfinite(dense).all():
        raise InputError("The form has a constant that is not a finite real number. Remove it.")
    return dense.astype(float)


def _stack(rows: tuple[Affine, ...]) -> Affine:
    slopes = {place: np.vstack([row.slopes[place] for row in rows]) for place in rows[0].slopes}
    return Affine(np.concatenate([row.offset for row in rows]), slopes)
