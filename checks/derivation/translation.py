"""State in symbols the CVXPY problem that a form builds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import cvxpy as cp

from ...data.dataset import Array
from ...data.errors import InputError, listing
from . import algebra as al
from .algebra import FEATURE, ROW, SECOND, Expr, Indices
from .printing import formula
from .probes import Probes
from .program import LETTERS, RESERVED, Atom, Constraint, Program, fresh, square
from .tracing import Affine, Trace

Build = Callable[[Array, Array, Mapping[str, float]], cp.Problem]


def translate(build: Build, parameters: Sequence[str]) -> tuple[Program, dict[str, str]]:
    """The problem in symbols, and the letter that each named variable got.

    A form classifies if y multiplies x in it. Any other must hold for a y of real numbers.
    """
    reader = _Reader(build, Probes(parameters, labels=True))
    program = reader.program()
    if not any({"x", "y"} <= al.letters(t) for each in program.parts for t in al.terms(each)):
        reader = _Reader(build, Probes(parameters, labels=False))
        program = reader.program()
    return program, reader.names


def _traces(build: Build, probes: Probes) -> list[Trace]:
    problems = [(build(*sample), sample.X.shape) for sample in probes.samples]
    if not all(problem.is_dcp() for problem, _ in problems):
        raise InputError(
            "The form is not convex by CVXPY's rules (DCP), so its dual need not reach its "
            "optimum. `marginlab verify` shows the expression at fault."
        )
    traces = [Trace(problem, *shape) for problem, shape in problems]
    if any(trace.outline() != traces[0].outline() for trace in traces):
        raise InputError(
            "The form's variables or terms change with the data or the parameter. Use vector "
            "variables sized by X, and treat every row in the same way, without branches."
        )
    return traces


class _Reader:
    """Walks the traces of one form side by side."""

    def __init__(self, build: Build, probes: Probes) -> None:
        self.traces, self.probes = _traces(build, probes), probes
        self.first = self.traces[0]
        self.taken = {LETTERS.get(name, name) for name in probes.parameters}
        self.names: dict[str, str] = {}
        self.atoms: dict[Expr, Atom] = {}
        sizes = [each.size for each in self.first.unknowns if not each.arguments]
        self.is_primal = (FEATURE,) in map(self.first.axes.get, sizes)
        self.variables = self._variables()
        self.values = list(self.variables)  # what each unknown of the trace stands for

    def program(self) -> Program:
        for unknown in zip(*(trace.unknowns for trace in self.traces), strict=True):
            kind, size, is_atom = unknown[0]
            if is_atom:
                arguments = list(zip(*(each.arguments for each in unknown), strict=True))
                self.values.append(self._atom(kind, self.first.axes[size], arguments))
        objective = self._affine([trace.objective for trace in self.traces], "the objective")
        constraints = []
        for place, each in enumerate(zip(*(t.relations for t in self.traces), strict=True), 1):
            labels, kinds, lefts, rights = zip(*each, strict=True)
            where = f"the constraint {labels[0]!r}" if labels[0] else f"constraint {place}"
            left, right = self._affine(lefts, where), self._affine(rights, where)
            constraint = _oriented(left, "=" if kinds[0] else "≤", right)
            axis = self.first.axis(lefts[0]) or self.first.axis(rights[0])
            letter = self._own_letter(labels[0]) or self._take(self._usual(constraint, axis))
            constraints.append(replace(constraint, multiplier=al.entry(letter, *axis)))
        variables = sorted(self.variables, key=_variable_order)
        atoms = tuple(self.atoms.values())
        return Program(self.first.sense, objective, tuple(constraints), tuple(variables), atoms)

    def _take(self, wishes: Sequence[str]) -> str:
        letter = fresh(wishes, self.taken)
        self.taken.add(letter)
        return letter

    def _own_letter(self, name: str) -> str:
        """The letter that this name stands for, if it has one and that is free."""
        letter = LETTERS.get(name, name if len(name) == 1 and name.isascii() else "")
        usable = letter[:1].isalpha() and letter not in RESERVED | self.taken
        return self._take([letter]) if usable else ""

    def _variables(self) -> list[Expr]:
        """Each variable under its own letter, or else under the one that its role suggests."""
        found = [each for each in self.first.unknowns if not each.arguments]
        own = [self._own_letter(each.name) for each in found]
        for_dual = "α" if self.probes.labels else "u"
        usual = {(): ["β₀"], (FEATURE,): "β", (ROW,): "ξζv" if self.is_primal else for_dual}
        variables = []
        for place, (name, size, _) in enumerate(found):
            axis = self.first.axes[size]
            is_margin = not axis and place in self.first.objective.slopes
            in_objective = "Mρ" if self.first.sense < 0 else "tρ"
            letter = own[place] or self._take(in_objective if is_margin else usual[axis])
            variables.append(al.entry(letter, *axis))
            self.names |= {name: letter} if name else {}
        return variables

    def _usual(self, constraint: Constraint, axis: Indices) -> Sequence[str]:
        """The textbook's multipliers. Those of a dual are the primal's variables."""
        if constraint.relation != "=":
            if constraint.is_sign:
                return "μ" if self.is_primal else "s"
            if not axis:
                return "λκ"
            if not self.probes.labels:
                return "ab"
            return "α" if self.is_primal else "ξ"
        if axis:
            return "β" if axis == (FEATURE,) else "u"
        is_balance = "y" in al.letters(constraint.room) or not self.probes.labels
        return ["β₀", "t"] if is_balance and not self.is_primal else "t"

    def _constant(self, arrays: Sequence[Array], axes: Indices, what: str) -> Expr:
        found = self.probes.recognise(arrays, axes)
        if found is None:
            shape = " × ".join("n" if al.is_row(index) else "p" for index in axes)
            sample = listing((f"{value:.4g}" for value in arrays[0].ravel()), 3)
            raise InputError(
                f"derive does not recognise {what} ({f'size {shape}' if axes else 'a scalar'}; "
                f"{sample} on trial data). It knows products of X, y and powers of the "
                "parameters, n and p. Do any other preparation of the data outside the form."
            )
        return found

    def _affine(self, parts: Sequence[Affine], where: str) -> Expr:
        axis = self.first.axis(parts[0])
        expr = self._constant([each.offset for each in parts], axis, f"the constant in {where}")
        for place in parts[0].slopes:
            unknown, value = self.first.unknowns[place], self.values[place]
            own = self.first.axes[unknown.size]
            over = tuple(SECOND[index] if index in axis else index for index in own)
            what = f"the coefficient of {unknown.name or formula(value)} in {where}"
            slope = self._constant([each.slopes[place] for each in parts], axis + over, what)
            value = al.rename(value, dict(zip(own, over, strict=True)))
            expr += al.total(al.times(slope, value), *over)
        return expr

    def _atom(self, kind: str, axis: Indices, traced: list[tuple[Affine, ...]]) -> Expr:
        where, inside = f"the atom {kind}", self.first.axis(traced[0][0])
        if kind == "quad_form":
            axes = (*inside, *(SECOND[index] for index in inside))
            matrix = self._constant([each.offset for each in traced[1]], axes, "quad_form's matrix")
            vector = self._affine(traced[0], where)
            return sum((self._quadratic(term, vector, axes) for term in al.terms(matrix)), al.ZERO)
        arguments = tuple(self._affine(each, where) for each in traced)
        first, texts = arguments[0], [formula(each) for each in arguments]
        if kind == "square":
            return self._square(first, axis)
        if kind == "sum_squares":
            return al.normal(al.total(self._square(first, inside), *inside) / arguments[1])
        if kind in ("abs", "norm1"):
            each = self._stand_in(f"|{texts[0]}|", inside, "abs", arguments)
            return al.total(each, *inside) if kind == "norm1" else each
        if kind == "huber":  # CVXPY's is twice Huber's
            return 2 * self._stand_in(f"H({', '.join(texts)})", axis, kind, arguments)
        if kind == "norm":
            return self._stand_in(f"‖{texts[0]}‖", axis, kind, arguments)
        if kind == "norm_inf":
            return self._stand_in(f"max|{texts[0]}|", axis, "abs", arguments)
        if kind == "max" and len(texts) == 2 and "0" in texts:
            arguments = tuple(sorted(arguments, key=lambda each: each == 0))
            return self._stand_in(f"[{formula(arguments[0])}]₊", axis, kind, arguments)
        over = "ᵢ" if inside == (ROW,) and not axis else ""
        return self._stand_in(f"{kind}{over}({', '.join(texts)})", axis, kind, arguments)

    def _stand_in(self, text: str, axis: Indices, kind: str, arguments: tuple[Expr, ...]) -> Expr:
        symbol = al.entry(text, *axis)
        self.atoms[symbol] = Atom(symbol, kind, arguments)
        return symbol

    def _square(self, argument: Expr, axis: Indices) -> Expr:
        value, atoms = square(argument, axis)
        self.atoms |= {atom.symbol: atom for atom in atoms}
        return value

    def _quadratic(self, term: Expr, vector: Expr, axes: Indices) -> Expr:
        """vᵀPv as a sum of squares, for one term of P: a diagonal, or the product GGᵀ."""
        if not axes or "I" in al.letters(term):
            return al.total(al.total(term, *axes[1:]) * self._square(vector, axes[:1]), *axes[:1])
        scale = al.coefficient(term)
        half = al.part(term, (s for s in term.free_symbols if axes[0] in al.indices(s)))
        half = al.rename(half, dict.fromkeys(al.bound(half, rows=False), FEATURE))
        over = tuple(index for index in al.free(half) if index != axes[0])
        if al.total(scale * half * al.rename(half, {axes[0]: axes[1]}), *over) != term:
            raise InputError("derive cannot factor quad_form's matrix. Write it as sum_squares.")
        root = al.total(al.times(half, vector), axes[0])
        return al.normal(scale * al.total(self._square(root, over), *over))


def _oriented(left: Expr, relation: str, right: Expr) -> Constraint:
    """CVXPY keeps a ≥ b as b ≤ a. Put the side that matters most on the left again."""

    def weight(side: Expr) -> tuple[bool, ...]:
        return "x" in al.letters(side), bool(al.unknowns(side)), bool(al.all_indices(side))

    if relation == "≤" and weight(right) > weight(left):
        return Constraint(right, "≥", left)
    return Constraint(left, relation, right)


def _variable_order(variable: Expr) -> tuple[bool, ...]:
    """β, then β₀ and the other scalars, then the rows' own."""
    where = al.indices(variable)
    return where != (FEATURE,), al.letter(variable) != "β₀", bool(where)
