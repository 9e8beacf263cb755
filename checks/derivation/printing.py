"""Indexed polynomials as a textbook sets them, in the package's Unicode notation."""

import re
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from itertools import permutations

import sympy as sp

from . import algebra as al
from .algebra import FEATURE, ONE, ROW, Expr

SUPERSCRIPT = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
VULGAR = {2: "½", 4: "¼"}
NORMS = ((r"1ᵀ\|(.*)\|$", r"‖\1‖₁"), (r"1ᵀ\((.*)\)²$", r"‖\1‖²"))


@lru_cache(maxsize=4096)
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


def negated(text: str) -> str:
    if breaks(text):
        return "−" + bracketed(text)
    return text[1:] if text.startswith("−") else "−" + text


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
        self.subscripts = {"i": "ᵢ", "j": "ⱼ"}
        self.subscripts |= {f"r{place}": mark for place, mark in enumerate(spare)}

    def pieces(self, expr: Expr) -> list[str]:
        """The signed terms, with like ones gathered and a positive one in front."""
        groups = defaultdict(list)
        for term in sorted(al.terms(expr), key=reading_order):
            groups[self._likeness(term, expr)].append(term)
        pieces = [each for key, group in groups.items() for each in self._group(group, key[0])]
        first = next((place for place, piece in enumerate(pieces) if piece[0] != "−"), 0)
        return pieces[first:] + pieces[:first]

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

    def _group(self, group: list[Expr], shared: Expr) -> list[str]:
        """The terms as one product, as in Σ (aᵢ − bᵢ)xᵢ, if that is no harder to read."""
        rest, rows = sp.expand(sp.Add(*group) / shared), al.bound(group[0], rows=True)
        # aᵢbⱼ and aⱼbᵢ are one term here, but factoring needs both.
        swaps = [dict(zip(rows, order, strict=True)) for order in permutations(rows)]
        swaps = [swap for swap in swaps if al.rename(shared, swap) == shared]
        rest = sp.Add(*(al.rename(rest, swap) for swap in swaps)) / len(swaps)
        content, primitive = rest.primitive()
        scale, factors = sp.factor_list(rest) if rows else (content, [(primitive, 1)])
        sums = []
        for factor, power in factors:
            ordered = sorted(al.terms(factor), key=reading_order)
            if len(ordered) == 1:
                shared *= factor**power
                continue
            if rows and any(abs(al.number(term)) != 1 for term in ordered):
                return [self._term(term, rows) for term in group]
            sign = sp.sign(al.number(ordered[0]))
            scale *= sign**power
            inside = joined(self._term(sign * term, []) for term in ordered)
            sums.append(f"({inside}){_exponent(power)}")
        return [self._term(scale * shared, rows, "".join(sorted(sums)))]

    def _term(self, term: Expr, rows: list[str], sums: str = "") -> str:
        """One product, summed over these rows. `sums` is the text of its bracketed factors."""
        number, exponent = al.number(term), al.powers(term)
        above, below = _fraction(abs(number))
        scalars, entries, divisors = "", "", []
        for symbol in sorted(exponent, key=_factor_order):
            text = self._name(symbol) + _exponent(abs(exponent[symbol]))
            if exponent[symbol] < 0:
                divisors.append(text)
            elif not al.indices(symbol):
                scalars += text
            elif all(map(al.is_row, al.indices(symbol))):
                if al.letter(symbol) == "y" and _in_row_sum(symbol):
                    entries, sums = entries + sums, ""
                entries += text
        if above == "1" and below in VULGAR and not divisors:
            above = VULGAR[below]
        elif below != 1:
            divisors.insert(0, str(below))
        front = ("" if above == "1" else above) + scalars
        body = entries + sums + self._vectors(exponent)
        if rows:
            signs = [f"Σ{self.subscripts[row]}" for row in rows]
            text = " ".join([_over(front, divisors), *signs, body])
        else:
            dot = "·" if front and body[:1] == "1" else ""
            text = _over(front + dot + body, divisors) or "1"
        return "−" * bool(number < 0) + text.strip()

    def _vectors(self, exponent: dict[Expr, Expr]) -> str:
        """Sums over features are inner products, and a free feature index is a vector."""
        along: dict[str, list[str]] = defaultdict(list)
        for symbol in sorted(exponent, key=lambda s: (al.letter(s) != "x", self._name(s))):
            where = al.indices(symbol)
            if where and not al.is_row(where[-1]):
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


def _in_row_sum(symbol: Expr) -> bool:
    return any(al.is_row(index) and al.is_bound(index) for index in al.indices(symbol))


def _factor_order(symbol: Expr) -> tuple[object, ...]:
    """As in λB, Mβ₀ and αᵢαⱼyᵢyⱼ."""
    name, where = al.letter(symbol), al.indices(symbol)
    return bool(where), name == "y", len(name), name.isascii(), name, where


def _fraction(number: Expr) -> tuple[str, int]:
    """The numerator and denominator, where a decimal such as 0.3 counts as a numerator."""
    if number.q < 1000 and (number.q < 5 or 10**9 % number.q):
        return str(number.p), int(number.q)
    return format(Decimal(number.p) / Decimal(number.q), "f"), 1


def _exponent(power: Expr) -> str:
    return "" if power == 1 else str(power).translate(SUPERSCRIPT)


def _over(numerator: str, divisors: list[str]) -> str:
    if not divisors:
        return numerator
    below = "".join(divisors)
    return f"{numerator or 1}/" + (below if len(divisors) == 1 else f"({below})")
