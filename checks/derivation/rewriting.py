"""Equivalent problems, one after another, until the form is a plain quadratic programme.

That is: affine constraints, and an objective in which only single variables are squared.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp

from ...data.errors import InputError
from . import algebra as al
from .algebra import FEATURE, HALF, ROW, Expr
from .document import Line
from .printing import formula
from .program import OPTIMUM, Atom, Constraint, Program, fresh, square
from .tracing import SUPPORTED


@dataclass(frozen=True)
class Rewrite:
    title: str
    reason: str
    program: Program
    working: tuple[Line, ...] = ()


def rewrites(program: Program) -> Iterator[Rewrite]:
    for rule in (_epigraphs, _change_variables, _square_norm, _name_squares):
        rewrite = rule(program)
        if rewrite:
            program = rewrite.program
            yield rewrite
    if program.atoms:
        raise InputError(
            "derive takes the atom norm only as the whole objective, or as ‖β‖ ≤ 1 when a "
            f"margin is maximised. {SUPPORTED}"
        )
    for constraint in program.constraints:
        if any(al.degree(term) > 1 for term in al.terms(constraint.room)):
            raise InputError(
                f"derive cannot take the quadratic constraint {constraint.text}. "
                "Move it into the objective, as a penalty."
            )


class _Extension:
    """A program that gains variables and constraints as its atoms are replaced."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.working: list[Line] = []

    def variable(self, wishes: str, axis: al.Indices) -> Expr:
        new = al.entry(fresh(wishes, self.program.letters), *axis)
        self.program = replace(self.program, variables=(*self.program.variables, new))
        return new

    def require(self, left: Expr, relation: str, right: Expr, wishes: str) -> None:
        multiplier = al.entry(fresh(wishes, self.program.letters), *al.free(left - right))
        constraints = (*self.program.constraints, Constraint(left, relation, right, multiplier))
        self.program = replace(self.program, constraints=constraints)

    def size_of(self, argument: Expr, axis: al.Indices) -> Expr:
        size = self.variable("vt", axis)
        self.require(argument, "≤", size, "a")
        self.require(argument, "≥", -size, "b")
        return size

    def next_atom(self, *kinds: str) -> Atom | None:
        return next((atom for atom in self.program.atoms if atom.kind in kinds), None)

    def swap(self, atom: Atom, value: Expr) -> None:
        self.working.append(Line("replace", f"{formula(atom.symbol)} → {formula(value)}"))
        self.program = self.program.substituted({atom.symbol: value})


def _epigraphs(program: Program) -> Rewrite | None:
    grown = _Extension(program)
    while atom := grown.next_atom("max", "min", "abs", "huber"):
        axis, first = al.indices(atom.symbol), atom.arguments[0]
        if atom.kind == "abs":
            value = grown.size_of(first, axis)
        elif atom.kind == "huber":
            smooth = grown.variable("z", axis)
            value = smooth**2 / 2 + atom.arguments[1] * grown.size_of(first - smooth, axis)
        else:
            relation, scalar = ("≥", "t") if atom.kind == "max" else ("≤", "Mt")
            value = grown.variable("ξζt" if axis else scalar, axis)
            usual = "α" if program.classifies else "ab"
            for each in atom.arguments:
                grown.require(value, relation, each, usual if each else "μ")
        grown.swap(atom, value)
    reason = (
        "A term with a corner has no derivative there. Give it a new variable, bounded by each of "
        "its pieces (its epigraph); the optimum gains nothing by leaving the tightest bound."
    )
    if any(atom.kind == "huber" for atom in program.atoms):
        reason += " Huber's loss $H(r, δ)$ is the least value of $½z² + δ|r − z|$ over $z$."
    rewrite = Rewrite("Remove the corners", reason, grown.program, tuple(grown.working))
    return rewrite if grown.working else None


def _name_squares(program: Program) -> Rewrite | None:
    grown = _Extension(program)
    while atom := grown.next_atom("square"):
        axis = al.indices(atom.symbol)
        wishes, multiplier = ("d", "β") if FEATURE in axis else ("rz", "u")
        name = grown.variable(wishes, axis)
        grown.require(atom.arguments[0], "=", name, multiplier)
        grown.swap(atom, name**2)
    reason = "With a variable for what is squared, stationarity can be solved entry by entry."
    return Rewrite("Name what is squared", reason, grown.program) if grown.working else None


def _norm_in(expr: Expr, program: Program) -> Atom | None:
    """The norm that the expression is, but for a positive number."""
    scale, rest = expr.as_coeff_Mul()
    norms = (atom for atom in program.atoms if atom.kind == "norm")
    return next((atom for atom in norms if atom.symbol == rest and scale > 0), None)


def _unit_ball(program: Program) -> tuple[Constraint, Expr] | None:
    """The constraint ‖β‖ ≤ 1 or ‖β‖² ≤ 1, and its β."""
    for constraint in program.constraints:
        length = 1 - constraint.room
        norm = _norm_in(length, program)
        for vector in program.variables:
            is_norm = norm and length == norm.symbol and norm.arguments == (vector,)
            if FEATURE in al.indices(vector) and (is_norm or length == al.inner(vector, vector)):
                return constraint, vector
    return None


def _change_variables(program: Program) -> Rewrite | None:
    """Maximising M under ‖β‖ ≤ 1 is minimising ‖β‖, if M cancels once all is measured in Ms."""
    margin, found = -program.sense * program.objective, _unit_ball(program)
    if not found or margin not in program.variables or al.indices(margin):
        return None
    ball, vector = found
    new = {variable: variable for variable in program.variables if variable != margin}
    if al.entry("η", ROW) in new and "ξ" not in program.letters:
        new[al.entry("η", ROW)] = al.entry("ξ", ROW)
    others = tuple(each for each in program.constraints if each != ball)
    scaled = replace(program, constraints=others, atoms=())
    scaled = scaled.substituted({old: margin * variable for old, variable in new.items()})
    changes = (f"{formula(old)} → {formula(margin * variable)}" for old, variable in new.items())
    working, constraints = [Line("replace", ",  ".join(changes))], []
    for before, each in zip(others, scaled.constraints, strict=True):
        divided = replace(
            each, left=al.normal(each.left / margin), right=al.normal(each.right / margin)
        )
        if divided.room.has(margin):
            raise InputError(
                f"This form is not a least-norm problem in other units: {formula(margin)} does "
                f"not cancel from {before.text}. If the slack is a distance, its budget is B·M."
            )
        if not divided.room.is_nonnegative or each.relation == "=":  # M ≥ 0 has become 1 ≥ 0
            constraints.append(divided)
            working.append(Line("", f"{each.text}  ⇔  {divided.text}"))
    length, M = al.entry(f"‖{formula(vector)}‖"), formula(margin)
    (widest,) = sp.solve(margin * length - 1, margin)
    working.append(Line("", f"{formula(margin * length)} ≤ 1  ⇔  {M} ≤ {formula(widest)}"))
    atoms = (Atom(length, "norm", (vector,)), *(a for a in program.atoms if a.symbol != length))
    optimum = program.objective.subs(margin, widest).subs(length, OPTIMUM)
    return Rewrite(
        "Change the variables",
        f"Suppose that ${M} > 0$, and measure the other variables in units of ${M}$. It cancels "
        f"from every constraint but the last, so the largest ${M}$ has the least "
        f"${formula(length)}$.",
        Program(1, length, tuple(constraints), tuple(new.values()), atoms, optimum),
        tuple(working),
    )


def _square_norm(program: Program) -> Rewrite | None:
    norm = _norm_in(program.sense * program.objective, program)
    if not norm or any(each.room.has(norm.symbol) for each in program.constraints):
        return None
    scale, axis = program.objective / norm.symbol, al.free(norm.arguments[0])
    squares, atoms = square(norm.arguments[0], axis)
    objective = al.total(HALF * squares, *axis)
    optimum = program.first_optimum.subs(OPTIMUM, scale * sp.sqrt(OPTIMUM / HALF))
    atoms += tuple(atom for atom in program.atoms if atom != norm)
    return Rewrite(
        "Square the norm",
        f"${formula(norm.symbol)}$ and ${formula(objective)}$ are least at the same point, "
        "and the square is smooth.",
        Program(1, objective, program.constraints, program.variables, atoms, optimum),
    )
