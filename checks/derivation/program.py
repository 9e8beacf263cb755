"""An optimisation problem in symbols, and the textbook's letter for each name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import sympy as sp

from ...data.errors import InputError
from . import algebra as al
from .algebra import FEATURE, ROW, Expr
from .printing import breaks, formula, joined, negated

GREEK = {
    "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "zeta": "ζ", "eta": "η",
    "theta": "θ", "kappa": "κ", "lam": "λ", "mu": "μ", "nu": "ν", "xi": "ξ", "rho": "ρ",
    "sigma": "σ", "tau": "τ", "phi": "φ", "psi": "ψ", "omega": "ω", "intercept": "β₀",
}  # fmt: skip
LETTERS = GREEK | {
    "slack": "ξ", "shift": "s", "share": "λ",
    "lambda": "λ", "beta0": "β₀", "beta_0": "β₀", "budget": "B", "ridge": "λ",
}  # fmt: skip
RESERVED = frozenset("xynpijkfIHKLQX")  # the data, the indices, and matrices in claims
OPTIMUM = sp.Symbol("optimum", positive=True)
SPARE = "γθτωφψζηκρσcdeghqrstuvz"


def plain_name(letter: str) -> str:
    """The name under which the letter is typed."""
    return next((name for name, greek in GREEK.items() if greek == letter), letter)


def fresh(wishes: Iterable[str], taken: Iterable[str]) -> str:
    """The first of the wished letters that is not in use, or else a spare one."""
    used = RESERVED.union(taken)
    for letter in (*wishes, *SPARE):
        if letter not in used:
            return letter
    raise InputError(
        "The form has more variables and constraints than derive has letters. "
        "Write its constraints on whole vectors."
    )


@dataclass(frozen=True)
class Constraint:
    left: Expr
    relation: str  # "≥", "≤" or "="
    right: Expr
    multiplier: Expr = None

    @property
    def room(self) -> Expr:
        """What the constraint keeps at zero or more; for an equality, at zero."""
        return self.right - self.left if self.relation == "≤" else self.left - self.right

    @property
    def is_sign(self) -> bool:
        """Whether it says only that one variable is not negative."""
        return self.relation != "=" and bool(self.room.is_Symbol)

    @property
    def complementarity(self) -> "Constraint":
        product = al.times(self.multiplier, self.room)
        return Constraint(al.total(product, *{FEATURE} & set(al.free(product))), "=", al.ZERO)

    def _sides(self) -> list[str]:
        in_row = ROW in al.free(self.room)
        return [formula(self.left, in_row), formula(self.right, in_row)]

    @property
    def text(self) -> str:
        return f" {self.relation} ".join(self._sides())

    @property
    def room_text(self) -> str:
        """The room with its two sides kept apart, as in yᵢf(xᵢ) − (1 − ξᵢ)."""
        more, less = self._sides()[:: -1 if self.relation == "≤" else 1]
        if "0" in (more, less) or (breaks(less) and "(" in less):
            return formula(self.room)
        return joined([more, negated(less)])


@dataclass(frozen=True)
class Atom:
    """A function that is not affine. Its symbol, named by its own text, stands in for it."""

    symbol: Expr
    kind: str  # "square", "norm", "max", "min", "abs" or "huber"
    arguments: tuple[Expr, ...]


@dataclass(frozen=True)
class Program:
    sense: int  # +1 to minimise, −1 to maximise
    objective: Expr
    constraints: tuple[Constraint, ...]
    variables: tuple[Expr, ...]
    atoms: tuple[Atom, ...] = ()
    first_optimum: Expr = OPTIMUM  # that of the form as written, in terms of this problem's

    @property
    def multipliers(self) -> tuple[Expr, ...]:
        return tuple(each.multiplier for each in self.constraints)

    @property
    def inequalities(self) -> list[Constraint]:
        return [each for each in self.constraints if each.relation != "="]

    @property
    def parts(self) -> list[Expr]:
        sides = [side for each in self.constraints for side in (each.left, each.right)]
        return [self.objective, *sides, *(each for atom in self.atoms for each in atom.arguments)]

    @property
    def symbols(self) -> set[Expr]:
        return set(sp.Tuple(*self.parts, *self.variables, *self.multipliers).free_symbols)

    @property
    def letters(self) -> set[str]:
        return set(map(al.letter, self.symbols))

    @property
    def classifies(self) -> bool:
        return any(symbol.is_odd for symbol in self.symbols)

    def substituted(self, values: Mapping[Expr, Expr]) -> "Program":
        def put(expr: Expr) -> Expr:
            return al.substitute_all(expr, values)

        return replace(
            self,
            objective=put(self.objective),
            constraints=tuple(
                replace(each, left=put(each.left), right=put(each.right))
                for each in self.constraints
            ),
            atoms=tuple(
                replace(atom, arguments=tuple(map(put, atom.arguments)))
                for atom in self.atoms
                if atom.symbol not in values
            ),
        )


def square(argument: Expr, over: al.Indices) -> tuple[Expr, tuple[Atom, ...]]:
    """The square of each entry, and the atom that it needs unless it is one variable's own."""
    if len(al.terms(argument)) <= 1 and not any(map(al.is_bound, al.all_indices(argument))):
        return al.times(argument, argument), ()
    symbol = al.entry(f"({formula(argument)})²", *over)
    return symbol, (Atom(symbol, "square", (argument,)),)


def arranged(room: Expr, relation: str) -> Constraint:
    """`room ≥ 0` or `room = 0`, with its terms on the sides where a book would have them."""
    moving = [term for term in al.terms(room) if al.unknowns(term)]
    fitted = [term for term in moving if al.letters(term) & {"x", "y"}]
    of_rows = [term for term in moving if al.all_indices(term)]
    left = sp.Add(*(fitted or of_rows or moving))
    scale = left.primitive()[0] * (-1 if formula(left).startswith("−") else 1)
    if len(al.terms(left)) == 1:
        scale = al.coefficient(left)
    if relation != "=" and scale.is_negative:
        relation = "≤"
    return Constraint(al.normal(left / scale), relation, al.normal((left - room) / scale))
