"""Indexed polynomials as a textbook sets them, in the package's Unicode notation."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import permutations

import sympy as sp

from . import algebra as al
from .algebra import FEATURE, ONE, ROW, Expr

SUPERSCRIPT = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
VULGAR = {2: "½", 4: "¼"}
NORMS = ((r"1ᵀ\|(.*)\|$", r"‖\1‖₁"), (r"1ᵀ\((.*)\)²$", r"‖\1‖²"))


def formula(expr: Expr, in_row: bool = False, kernel: bool = False) -> str:
    """The expression as text. Within a statement about row i, its own sums run over j."""
    taken = in_row or ROW in al.free(expr)
    return joined(_Printer("ⱼₖₗₘ" if taken else "ᵢⱼₖₗ", kernel).pieces(expr))


def joined(pieces: Iterable[str]) -> str:
    """The sum of pieces that may each begin with a minus."""
    return " + ".join(pieces).replace("+ −", "− ") or "0"


def bracketed(text: str) -> str:
    """The formula, fit to be a factor."""
    if not breaks(text) and not text.startswith(("−", "Σ")):
        return text
    return f"[{text}]" if "(" in text else f"({text})"


def breaks(text: str) -> list[int]:
    """Where the formula has a plus or a minus outside all brackets."""
    depth, bars, found = 0, 0, []
    for place, character in enumerate(text):
        depth += (character in "([") - (character in ")]")
        bars ^= {"|": 1, "‖": 2}.get(character, 0)
        if not depth and not bars and text[place : place + 3] in (" + ", " − "):
            found.append(place)
    return found


def sigma(over: al.Indices) -> str:
    return "Σᵢ " if ROW in over else ""


def weighted(multiplier: Expr, factor: str) -> str:
    """One multiplier's product with a formula."""
    dot = "ᵀ" if FEATURE in al.indices(multiplier) else ""
    gap = " " if factor.startswith("Σ") and not breaks(factor) else ""
    return formula(multiplier) + dot + gap + (factor if gap else bracketed(factor))


def reading_order(term: Expr) -> tuple[object, ...]:
    """Constants first, then the terms in β, and double sums last."""
    unknown = al.unknown_part(term)
    has_vector = not all(map(al.is_row, al.all_indices(term)))
    names = sorted(al.letters(unknown))
    return (
        unknown != 1,
        len(al.bound(term, rows=True)) > 1 or any(name.startswith("(Σ") for name in names),
        not has_vector,
        bool(al.all_indices(unknown)),
        -al.degree(term),
        names,
        str(term),
    )


class _Printer:
    def __init__(self, spare: str, kernel: bool) -> None:
        self.kernel = kernel
        self.subscripts = {"i": "ᵢ", "j": "ⱼ", "m": "ₘ"}
        self.subscripts |= {f"r{place}": mark for place, mark in enumerate(spare)}

    def pieces(self, expr: Expr) -> list[str]:
        """The signed terms, with like ones gathered and a positive one in front."""
        groups = defaultdict(list)
        for term in sorted(al.terms(expr), key=reading_order):
            groups[self._likeness(term, expr)].append(term)
        pieces = [self._group(group, shared) for (shared, _), group in groups.items()]
        first = next((place for place, piece in enumerate(pieces) if piece[0] != "−"), 0)
        return pieces[first : first + 1] + pieces[:first] + pieces[first + 1 :]

    def _likeness(self, term: Expr, whole: Expr) -> tuple[Expr, object]:
        """The factor that a term shares with those it is printed with, and what else they share."""
        if al.bound(term, rows=True):
            summed = [s for s in term.free_symbols if not al.is_data(s) and _in_row_sum(s)]
            shared = al.part(term, term.free_symbols - set(summed))
            return shared, (al.degree(term), tuple(al.bound(term, rows=True)))
        common = [
            symbol**power
            for symbol, power in al.powers(term).items()
            if not any(map(al.is_bound, al.indices(symbol)))
            and all(al.powers(other).get(symbol) == power for other in al.terms(whole))
        ]
        if common and not al.bound(whole, rows=True):
            return sp.Mul(*common), None
        labels = [symbol for symbol in term.free_symbols if symbol.is_odd]
        return (al.part(term, labels), None) if labels else (ONE, term)

    def _group(self, group: list[Expr], shared: Expr) -> str:
        if len(group) == 1:
            return self._term(group[0])
        rest, rows = sp.expand(sp.Add(*group) / shared), al.bound(group[0], rows=True)
        if rows:  # aᵢbⱼ and aⱼbᵢ are one term here, but factoring needs both
            swaps = [dict(zip(rows, order, strict=True)) for order in permutations(rows)]
            swaps = [swap for swap in swaps if al.rename(shared, swap) == shared]
            rest = sp.Add(*(al.rename(rest, swap) for swap in swaps)) / len(swaps)
        rational = all(al.number(term).is_Rational for term in group)
        scale, factors = sp.factor_list(rest) if rows and rational else _primitive(rest)
        sums = []
        for factor, power in factors:
            if al.number(min(al.terms(factor), key=reading_order)) < 0:
                factor, scale = -factor, scale * (-1) ** power
            if not factor.is_Add:
                shared *= factor**power
                continue
            ordered = sorted(al.terms(factor), key=reading_order)
            sums.append(f"({joined(map(self._term, ordered))}){_exponent(power)}")
        return self._term(scale * shared, "".join(sorted(sums)), rows)

    def _term(self, term: Expr, sums: str = "", rows: list[str] | None = None) -> str:
        number, exponent = al.number(term), al.powers(term)
        above, below = _fraction(abs(number))
        scalars, entries, divisors, row_divisors = "", "", [], []
        for symbol in sorted(exponent, key=_factor_order):
            if not all(map(al.is_row, al.indices(symbol))) and al.letter(symbol) != "I":
                continue
            text = self._power(symbol, abs(exponent[symbol]))
            if exponent[symbol] < 0:
                (row_divisors if al.indices(symbol) else divisors).append(text)
            elif not al.indices(symbol):
                scalars += text
            else:
                if al.letter(symbol) == "y" and term.free_symbols and _in_row_sum(symbol):
                    entries, sums = entries + sums, ""
                entries += text
        if above == "1" and below in VULGAR and not divisors:
            above = VULGAR[below]
        elif below != 1:
            divisors.insert(0, str(below))
        front = ("" if above == "1" else above) + scalars
        body = entries + sums + self._vectors(exponent)
        rows = al.bound(term, rows=True) if rows is None else rows
        if rows:
            signs = [f"Σ{self.subscripts[row]}" for row in rows]
            text = " ".join([_over(front, divisors), *signs, _over(body, row_divisors) or "1"])
        else:
            text = _over(front + body, divisors + row_divisors) or "1"
        return ("−" if number < 0 else "") + text.strip()

    def _vectors(self, exponent: dict[Expr, Expr]) -> str:
        """Sums over features are inner products, and a free feature index is a vector."""
        along = defaultdict(list)
        for symbol in sorted(exponent, key=lambda s: (al.letter(s) != "x", self._name(s))):
            where = al.indices(symbol)
            if where and not al.is_row(where[-1]) and al.letter(symbol) != "I":
                along[where[-1]] += [self._name(symbol)] * int(exponent[symbol])
        text = ""
        for index in sorted(along):
            first, *others = along[index]
            if not al.is_bound(index):
                text += "∘".join(along[index])
            elif not others:
                ones = f"1ᵀ{first}"
                for pattern, norm in NORMS:
                    ones = re.sub(pattern, norm, ones)
                text += ones
            elif self.kernel and first[0] == others[0][0] == "x":
                text += f"K({first}, {others[0]})"
            else:
                text += f"‖{first}‖²" if others == [first] else f"{first}ᵀ{'∘'.join(others)}"
        return text

    def _name(self, symbol: Expr) -> str:
        name = al.letter(symbol)
        marks = "".join(self.subscripts.get(index, "") for index in al.indices(symbol))
        if len(name) <= 2 and name[-1] != "²":
            return name + marks
        return name.replace("ᵢ", marks) if marks else name  # an atom's text has its own index

    def _power(self, symbol: Expr, power: Expr) -> str:
        if power.is_Integer:
            return self._name(symbol) + _exponent(power)
        return f"√({self._name(symbol)}{_exponent(2 * power)})"


def _in_row_sum(symbol: Expr) -> bool:
    return any(al.is_row(index) and al.is_bound(index) for index in al.indices(symbol))


def _factor_order(symbol: Expr) -> tuple[object, ...]:
    """As in λB, Cwᵢ and wᵢαᵢαⱼyᵢyⱼ."""
    name = al.letter(symbol)
    rank = {"w": 0, "y": 2}.get(name, 1)
    return bool(al.indices(symbol)), rank, len(name) > 2, name.isascii(), name, al.indices(symbol)


def _primitive(expr: Expr) -> tuple[Expr, list[tuple[Expr, int]]]:
    scale, rest = expr.primitive()
    return scale, [(rest, 1)]


def _fraction(number: Expr) -> tuple[str, int]:
    if number.is_Rational and number.q <= 100:
        return str(number.p), int(number.q)
    return format(sp.Float(number, 12), "f").rstrip("0").rstrip("."), 1


def _exponent(power: Expr) -> str:
    return "" if power == 1 else str(power).translate(SUPERSCRIPT)


def _over(numerator: str, divisors: list[str]) -> str:
    if not divisors:
        return numerator
    below = "".join(divisors)
    return f"{numerator or 1}/" + (below if len(divisors) == 1 else f"({below})")
