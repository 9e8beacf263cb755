"""Compare what someone derived by hand with what SymPy derived."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import sympy as sp

from ...data.errors import InputError
from . import algebra as al
from .algebra import FEATURE, ROW, Expr
from .duality import Duality
from .narrative import dual_objective, stationary_equations
from .parsing import parse
from .printing import formula
from .program import LETTERS, Constraint

LONGEST = 500
HEADING = re.compile(r"\s*\$*\s*(?:L_?\{?(?P<side>[DdPp])\}?|[LgW](?=\())\s*(?:\([^()]*\))?\s*=")
DERIVATIVE = re.compile(r"\s*[∂d]L(?:_?[Pp])?\s*/\s*[∂d](?P<variable>[^=]+)=")
RELATIONS = {
    "==": "=", "=": "=", "<=": "≤", "≤": "≤", r"\leq": "≤", r"\le": "≤",
    ">=": "≥", "≥": "≥", r"\geq": "≥", r"\ge": "≥",
}  # fmt: skip
# Books differ. These are understood unless the derivation gives the name another meaning.
SYNONYMS = (("N", "n"), ("w", "β"), ("b", "β₀"), ("beta", "w"), ("β", "w"), ("β₀", "b"))
# The = of a sum's lower limit, as in _{i=1}, is no relation.
RELATION = re.compile(r"(==|[<>]=|[≤≥]|\\[lg]eq?(?![a-z])|=(?!\s*1\s*\}))")


@dataclass(frozen=True)
class Comparison:
    """The answer to a claim. It is true if the claim is right."""

    claimed: str  # as it was read
    derived: str
    extra: str = ""  # the terms that only the claim has; an equation's are moved to the left
    missing: str = ""  # the terms that the derivation has in their place

    @property
    def identical(self) -> bool:
        return not (self.extra or self.missing)

    def __bool__(self) -> bool:
        return self.identical

    def __str__(self) -> str:
        if self.identical:
            return "identical"
        rows = {
            "claimed": self.claimed,
            "derived": self.derived,
            "the claim has": self.extra,
            "in place of" if self.extra else "the claim lacks": self.missing,
        }
        if "=" in self.claimed and not self.claimed.startswith("L"):
            rows["(signs)"] = "as they stand with every term moved to the left"
        return "\n".join(["differs", *(f"  {lead:<17}{row}" for lead, row in rows.items() if row)])

    __repr__ = __str__

    def to_dict(self) -> dict[str, Any]:
        return {"identical": self.identical, **asdict(self)}


def compare(claim: str, duality: Duality, names: Mapping[str, str]) -> Comparison:
    """Judge a claimed L_D, L_P, derivative, condition or constraint."""
    if not isinstance(claim, str):
        raise InputError(f'A claim is text, such as "beta = sum(alpha*y*x)", not {claim!r}.')
    if len(claim) > LONGEST:
        raise InputError(f"A claim may have up to {LONGEST} characters; this has {len(claim)}.")
    read = partial(parse, symbols=_symbols(duality, names))
    heading = HEADING.match(claim) or DERIVATIVE.match(claim)
    pieces = RELATION.split(claim[heading.end() :] if heading else claim)
    sides = [read(each) for each in pieces[::2]]
    if heading and heading.lastgroup == "variable":
        variable = read(heading["variable"])
        if variable not in duality.gradients:
            raise InputError(f"{formula(variable)} is not a variable of the primal.")
        truth = duality.gradients[variable]
        answers = [_difference(each, truth) for each in [s for s in sides if s] or sides]
    elif heading and heading["side"] in ("P", "p"):
        answers = [_difference(each, duality.lagrangian) for each in sides]
    elif heading or len(sides) == 1:
        shown, truth = dual_objective(duality), duality.dual.objective
        answers = [_difference(duality.in_dual_terms(s), truth, formula(s), shown) for s in sides]
    else:
        links = zip(sides, pieces[1::2], sides[1:], strict=False)
        answers = [_relation(Constraint(a, RELATIONS[sign], b), duality) for a, sign, b in links]
    return next((answer for answer in answers if not answer), answers[-1])


def _symbols(duality: Duality, names: Mapping[str, str]) -> dict[str, Expr]:
    """What each name that a claim may use stands for."""
    found = {*map(al.constant, "np"), *duality.primal.symbols, *duality.dual.variables}
    symbols = {
        al.letter(each): al.at(each, *(ROW if al.is_row(i) else FEATURE for i in al.indices(each)))
        for each in found
    }
    x, y = al.entry("x", ROW, FEATURE), al.target(ROW, duality.primal.classifies)
    symbols |= {"x": x, "X": x, "y": y, "K": al.gram(), "Q": y * al.at(y, "j") * al.gram()}
    spellings = [*SYNONYMS, *LETTERS.items(), *names.items()]
    return {name: symbols[letter] for name, letter in spellings if letter in symbols} | symbols


def _difference(claim: Expr, truth: Expr, *texts: str) -> Comparison:
    mine, theirs = set(al.terms(claim)), set(al.terms(truth))
    extra, missing = (formula(sp.Add(*t)) if t else "" for t in (mine - theirs, theirs - mine))
    claimed, derived = texts or (formula(claim), formula(truth))
    return Comparison(claimed, derived, extra, missing)


def _relation(claim: Constraint, duality: Duality) -> Comparison:
    """The claim against the nearest of the conditions, each at its nearest multiple."""
    rows = [index for index in al.free(claim.room) if al.is_row(index)]
    room = al.normal(al.rename(claim.room, {rows[0]: ROW})) if len(rows) == 1 else claim.room
    is_equation, ranked = claim.relation == "=", []
    for truth in _conditions(duality):
        if (truth.relation == "=") != is_equation:
            continue
        for scale in _scales(room, truth.room, is_equation):
            scaled = al.normal(scale * truth.room)
            mine, theirs = set(al.terms(room)), set(al.terms(scaled))
            distance = len(mine ^ theirs)
            strangers = len(al.unknowns(room) ^ al.unknowns(scaled))
            # Among equals, trust the claim's left side: α = C + μ has the wrong μ, not α and C.
            on_left = len(theirs.intersection(al.terms(claim.left)))
            rank = (distance > 0, -len(mine & theirs), strangers, distance, -on_left)
            ranked.append((rank, truth, scaled))
    if not ranked:
        kind = "equations" if is_equation else "inequalities"
        raise InputError(f"This derivation has no {kind} to compare {claim.text} with.")
    _, truth, scaled = min(ranked, key=lambda each: each[0])
    sign = -1 if claim.relation == "≤" else 1  # as the terms stand when moved to the left
    return _difference(sign * room, sign * scaled, claim.text, truth.text)


def _conditions(duality: Duality) -> Iterator[Constraint]:
    """Every equation and inequality of the derivation."""
    yield from stationary_equations(duality).values()
    yield from duality.dual.constraints
    values = {**duality.reduced.differences, **duality.reduced.gone}
    values |= {variable: duality.in_dual_terms(variable) for variable in duality.solved}
    if found := duality.hyperplane():
        values[found[0]] = found[2]
    yield from (Constraint(symbol, "=", value) for symbol, value in values.items())
    yield from duality.primal.constraints
    for each in duality.primal.inequalities:
        yield Constraint(each.multiplier, "≥", al.ZERO)
        yield each.complementarity


def _scales(claim: Expr, truth: Expr, any_sign: bool) -> list[Expr]:
    """The constant factors that make some term of the truth equal to one of the claim."""
    ratios = [mine / theirs for mine in al.terms(claim) for theirs in al.terms(truth)]
    scales = [al.ONE, -al.ONE, *(ratio for ratio in ratios if ratio == al.coefficient(ratio))]
    return [scale for scale in scales if any_sign or scale.is_positive]
