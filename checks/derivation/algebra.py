"""SymPy polynomials in indexed symbols, with sums over any number of rows and features.

A symbol such as `x@i,k` is one entry of an array. Indices of one letter are free. Longer ones are
bound: a term is summed over each bound index in it, as in Einstein's convention. Every function
here returns a normal form, so that two expressions are equal exactly when `==` says so.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import permutations, product
from typing import Any

import sympy as sp

Expr = Any  # SymPy has no type annotations
Indices = tuple[str, ...]

ROW, FEATURE = "i", "k"
SECOND = {ROW: "j", FEATURE: "l"}  # the other index of a square matrix
ZERO, ONE, HALF = sp.S.Zero, sp.S.One, sp.S.Half


def entry(letter: str, *indices: str, **assumptions: bool) -> Expr:
    return sp.Symbol(f"{letter}@{','.join(indices)}", **assumptions)


def constant(letter: str) -> Expr:
    """A parameter or a size. These alone are known to be positive."""
    return entry(letter, positive=True)


def target(index: str, labels: bool) -> Expr:
    """yᵢ. A label is marked as odd, which tells `normal` that its square is 1."""
    return entry("y", index, odd=True) if labels else entry("y", index)


def gram() -> Expr:
    """xᵢᵀxⱼ."""
    return total(entry("x", ROW, FEATURE) * entry("x", SECOND[ROW], FEATURE), FEATURE)


def letter(symbol: Expr) -> str:
    return str(symbol.name).rpartition("@")[0]


@cache
def indices(symbol: Expr) -> Indices:
    return tuple(filter(None, symbol.name.rpartition("@")[2].split(",")))


def is_row(index: str) -> bool:
    return index[0] in "ijr"


def is_bound(index: str) -> bool:
    return len(index) > 1


def is_data(symbol: Expr) -> bool:
    """Whether the symbol is given, rather than a variable or a multiplier. I is the identity."""
    return letter(symbol) in ("x", "y", "I") or bool(symbol.is_positive)


def letters(expr: Expr) -> set[str]:
    return {letter(symbol) for symbol in expr.free_symbols}


def unknowns(expr: Expr) -> set[str]:
    return {letter(symbol) for symbol in expr.free_symbols if not is_data(symbol)}


def all_indices(expr: Expr) -> set[str]:
    return {index for symbol in expr.free_symbols for index in indices(symbol)}


def free(expr: Expr) -> Indices:
    return tuple(sorted(index for index in all_indices(expr) if not is_bound(index)))


def bound(expr: Expr, rows: bool) -> list[str]:
    return sorted(each for each in all_indices(expr) if is_bound(each) and is_row(each) == rows)


def terms(expr: Expr) -> tuple[Expr, ...]:
    return () if expr == 0 else tuple(sp.Add.make_args(expr))


def powers(term: Expr) -> dict[Expr, Expr]:
    """Each symbol of a term, with its exponent."""
    return {base: sp.S(power) for base, power in term.as_powers_dict().items() if base.is_Symbol}


def part(term: Expr, symbols: Iterable[Expr]) -> Expr:
    """The factor of a term that these of its symbols make up."""
    exponent = powers(term)
    return sp.Mul(*(symbol ** exponent[symbol] for symbol in symbols))


def number(term: Expr) -> Expr:
    return term.as_coeff_Mul()[0]


def coefficient(term: Expr) -> Expr:
    """The term's number, with its parameters and sizes."""
    return number(term) * part(term, (each for each in term.free_symbols if each.is_positive))


def unknown_part(term: Expr) -> Expr:
    return part(term, (symbol for symbol in term.free_symbols if not is_data(symbol)))


def degree(term: Expr) -> int:
    """The term's degree in the unknowns."""
    return int(sum(powers(unknown_part(term)).values()))


@cache
def at(symbol: Expr, *where: str) -> Expr:
    """The same array at other indices."""
    return entry(letter(symbol), *where, **symbol.assumptions0)


def rename(expr: Expr, names: Mapping[str, str]) -> Expr:
    return expr.xreplace(
        {
            symbol: at(symbol, *(names.get(index, index) for index in indices(symbol)))
            for symbol in expr.free_symbols
        }
    )


def normal(expr: Expr) -> Expr:
    """Expanded, with the bound indices of each term named in one standard way."""
    return sp.Add(*map(_normal_term, terms(sp.expand(expr))))


def _keeping_sums(term: Expr, summed: Iterable[str]) -> Expr:
    """A sum whose index has dropped out of the term counts its rows or features."""
    lost = {index for index in summed if is_bound(index)} - all_indices(term)
    return sp.Mul(term, *(constant("n" if is_row(index) else "p") for index in lost))


@cache
def _normal_term(term: Expr) -> Expr:
    for symbol, power in powers(term).items():
        if symbol.is_odd:
            term = _keeping_sums(term * symbol ** (power % 2 - power), all_indices(term))
    rows, features = bound(term, rows=True), bound(term, rows=False)
    standard = [f"r{m}" for m in range(len(rows))] + [f"f{m}" for m in range(len(features))]
    versions = (
        rename(term, dict(zip(first + second, standard, strict=True)))
        for first, second in product(permutations(rows), permutations(features))
    )
    return min(versions, key=lambda each: sorted((s.name, p) for s, p in powers(each).items()))


def times(left: Expr, right: Expr) -> Expr:
    """The product. Each factor keeps its own sums."""
    apart = {index: index + "'" for index in all_indices(right) if is_bound(index)}
    return normal(left * rename(right, apart))


def total(expr: Expr, *over: str) -> Expr:
    """The sum over these free indices."""
    for index in over:
        expr = normal(sp.Add(*(_total_term(term, index) for term in terms(expr))))
    return expr


def _total_term(term: Expr, index: str) -> Expr:
    if index not in all_indices(term):
        return constant("n" if is_row(index) else "p") * term
    for symbol in term.free_symbols:
        if letter(symbol) == "I" and index in indices(symbol):
            others = set(indices(symbol)) - {index}
            rest = term.xreplace({symbol: ONE})
            return rename(rest, {index: others.pop()}) if others else _total_term(rest, index)
    return rename(term, {index: "r+" if is_row(index) else "f+"})


def inner(left: Expr, right: Expr) -> Expr:
    """The product, summed over the indices of the left factor."""
    return total(times(left, right), *free(left))


def _occurrences(term: Expr, variable: Expr) -> list[Expr]:
    name = letter(variable)
    return [each for each in term.free_symbols if letter(each) == name and not is_data(each)]


def gradient(scalar: Expr, variable: Expr) -> Expr:
    """The derivative with respect to one entry of the variable."""
    slopes = (
        rename(sp.diff(term, each), dict(zip(indices(each), indices(variable), strict=True)))
        for term in terms(scalar)
        for each in _occurrences(term, variable)
    )
    return normal(sp.Add(*slopes))


def substitute(expr: Expr, variable: Expr, value: Expr) -> Expr:
    """Put the value in place of the variable, at whichever index the variable stands."""
    results = []
    for term in terms(expr):
        found = _occurrences(term, variable)
        copies = [each for each in found for _ in range(powers(term)[each])]
        result = term / part(term, found)
        for count, each in enumerate(copies, 1):
            names = {index: index + "'" * count for index in all_indices(value) if is_bound(index)}
            names.update(zip(indices(variable), indices(each), strict=True))
            result *= rename(value, names)
        results += [_keeping_sums(each, all_indices(term)) for each in terms(sp.expand(result))]
    return normal(sp.Add(*results))


def substitute_all(expr: Expr, values: Mapping[Expr, Expr]) -> Expr:
    for variable, value in values.items():
        expr = substitute(expr, variable, value)
    return expr
