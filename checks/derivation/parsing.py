"""Read a formula as a person types it: with indices or matrices, in ASCII, Unicode or LaTeX.

A name without an index is the whole array. Two vectors of rows multiply entry by entry, and two
vectors of features give their inner product. The text is parsed, never run.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

import sympy as sp

from ...data.errors import InputError, unknown
from . import algebra as al
from .algebra import FEATURE, ROW, SECOND, Expr, Indices

MOST_TERMS, MOST_SUMS = 400, 4
SPELLINGS = (
    (r"\\(?:left|right|big|Big|limits|nolimits|quad|mathbf|boldsymbol|bm)\b|\\[,;! ]|\$", " "),
    (r"\b(?:np|cp)\.", ""),
    (r"\\\||\|\||\\[lr]Vert", "‖"),
    (r"(?<=‖)_2", ""),
    (r"\\cdot|\\times|[·×∘]|\\circ|\\odot|\.\*", "*"),
    (r"\\langle|⟨", " dot("),
    (r"\\rangle|⟩", ")"),
    (r"\\[td]?frac\s*(\d)(\d)", r"(\1/\2)"),
    (r"\\[td]?frac", " frac"),
    (r"\\(?:var(?=epsilon))?", " "),
    (r"\*\*", "^"),
    ("[−–]", "-"),
    ("½", "(1/2)"),
    ("¼", "(1/4)"),
    ("²", "^2"),
    ("ᵢ′", "_j"),
    (r"([αy])\1′", r"\1 \1_j "),
    (r"<([^<>=]*,[^<>=]*)>", r" dot(\1)"),
    (r"\bSum\b", "sum"),
    (r"i'(?=\s*(?:=\s*1\s*)?\})", "j"),  # ESL's second index
    (r"ᵀ|\.T\b|\^\s*(?:T|top|\{\s*(?:T|top)\s*\})|[′’]", "'"),
    ("ᵢⱼ", "_ij"),
    ("ᵢ", "_i "),
    ("ⱼ", "_j "),
    ("ₖ", "_k "),
    (r"beta\s*_?(?:0|\{0\})|β_?0", "β₀"),
    (r"[Σ∑]", " sum "),
    (r"\s*_\{\s*([ijk])\s*,?\s*([ijk]?)\s*(?:=\s*1)?\s*\}", r"_\1\2 "),
    (r"(?<=\w)\[([ijk])(?:,\s*([ijk]))?\]", r"_\1\2 "),
    (r"(sum\s*_[ijk]+\s*)\^\{?[nN]\}?", r"\1 "),
    (r"\s+_", "_"),
    (r"[\[{]", "("),
    (r"[\]}]", ")"),
)
TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2}(?!\d))?)|_(?P<index>[ijk]{1,2})"
    r"|(?P<call>sum\()|(?P<word>sum_squares|[^\W\d_]+)|(?P<sign>\S))"
)
FUNCTIONS = ("sum", "sum_squares", "norm", "dot", "multiply", "frac")
ROWS = {"i": "i", "j": "j", "k": "m"}  # our own k runs over the features


class Value(NamedTuple):
    expr: Expr
    axes: Indices = ()  # the free indices that the text left unnamed
    transposed: bool = False


def parse(text: str, symbols: Mapping[str, Expr], labels: bool) -> Expr:
    """The formula as an indexed polynomial. `symbols` gives each name's meaning."""
    x, y, gram = al.entry("x", ROW, FEATURE), al.target(ROW, labels), al.gram()
    names = {name: Value(symbol, al.indices(symbol)) for name, symbol in symbols.items()} | {
        "x": Value(x, (FEATURE,)),
        "X": Value(x, (ROW, FEATURE)),
        "y": Value(y, (ROW,)),
        "K": Value(gram, (ROW, "j")),
        "Q": Value(y * al.at(y, "j") * gram, (ROW, "j")),
    }
    parser = _Parser(text, names)
    try:
        value = parser.expression()
    except RecursionError:
        raise parser.error("its brackets nest too deeply") from None
    parser.expect("")
    return value.expr


class _Parser:
    def __init__(self, text: str, names: Mapping[str, Value]) -> None:
        self.text, self.names = text.strip(), names
        for pattern, spelling in SPELLINGS:
            text = re.sub(pattern, spelling, text)
        self.tokens: list[tuple[str, str]] = []
        for found in TOKEN.finditer(text):
            kind = str(found.lastgroup)
            words = self._words(found[kind]) if kind == "word" else [found[kind]]
            self.tokens += [(kind, word) for word in words]
        self.tokens = [("end", ""), *reversed(self.tokens)]
        self.in_norm = False

    def _words(self, run: str) -> list[str]:
        """Names may be run together, as in `Cw`."""
        known = sorted([*self.names, *FUNCTIONS], key=len, reverse=True)
        words = re.findall("|".join(map(re.escape, known)), run)
        if "".join(words) != run:
            raise unknown("symbol in this derivation named", run, filter(str.isascii, self.names))
        return words

    def error(self, cause: str) -> InputError:
        example = "sum(alpha) - 1/2*sum(alpha_i*alpha_j*y_i*y_j*x_i*x_j)"
        return InputError(f"Cannot read {self.text!r}: {cause}. Write it like {example}.")

    def take(self, *wanted: str) -> str | None:
        return self.tokens.pop()[1] if self.tokens[-1][1] in wanted else None

    def expect(self, wanted: str) -> None:
        if self.take(wanted) is None:
            found = self.tokens[-1][1]
            raise self.error(f"{found!r} is out of place" if found else f"{wanted!r} is missing")

    def _index(self) -> str:
        return self.tokens.pop()[1] if self.tokens[-1][0] == "index" else ""

    def expression(self) -> Value:
        value = self._product()
        while sign := self.take("+", "-"):
            other = self._product()
            expr = value.expr + (other.expr if sign == "+" else -other.expr)
            value = max(value, other, key=lambda each: len(each.axes))._replace(expr=expr)
        return value

    def _product(self) -> Value:
        value = self._power()
        while True:
            sign, (kind, word) = self.take("*", "@", "/"), self.tokens[-1]
            opens = word == "(" or (word == "‖" and not self.in_norm)
            if not (sign or opens or kind in ("number", "word", "call")):
                return value
            other = self._power()
            if sign == "/":
                value = self._times(value, self._reciprocal(other))
            else:
                value = self._multiply(value, other, as_matrices=sign == "@")

    def _power(self) -> Value:
        if sign := self.take("-", "+"):
            value = self._power()
            return value._replace(expr=-value.expr) if sign == "-" else value
        value = self._atom()
        while mark := self.take("'", "^"):
            if mark == "'":
                value = _transposed(value)
                continue
            power = self._atom().expr
            if power not in (1, 2):
                raise self.error("the only power that it can have is a square")
            value = self._times(value, value) if power == 2 else value
        return value

    def _atom(self) -> Value:
        kind, word = self.tokens[-1]
        if kind not in ("number", "word", "call") and word not in ("(", "‖"):
            raise self.error(f"{word!r} is out of place" if word else "it ends too soon")
        self.tokens.pop()
        if kind == "number":
            return Value(sp.Rational(word))
        if word in ("(", "sum("):
            value = self.expression()
            self.expect(")")
            return value if word == "(" else _summed(value, "")
        if word == "‖":
            self.in_norm = True
            value = self.expression()
            self.in_norm = False
            self.expect("‖")
            return self._squared_norm(value)
        if word == "sum":
            over = self._index()
            return _summed(self._product(), over)
        if word == "frac":
            return self._times(self._atom(), self._reciprocal(self._atom()))
        if word in FUNCTIONS or (word == "K" and self._is_kernel_call()):
            return self._call(word)
        return self._indexed(word, self._index())

    def _is_kernel_call(self) -> bool:
        return [word for _, word in self.tokens[-2:]] == ["x", "("]

    def _indexed(self, name: str, index: str) -> Value:
        value = self.names[name]
        rows = [each for each in al.free(value.expr) if al.is_row(each)]
        if index and len(index) != len(rows):
            raise self.error(f"{name} takes {len(rows) or 'no'} row index, not {index!r}")
        named = dict(zip(rows, (ROWS[each] for each in index), strict=False))
        axes = tuple(each for each in value.axes if each not in named)
        return Value(al.normal(al.rename(value.expr, named)), axes)

    def _call(self, function: str) -> Value:
        self.expect("(")
        arguments = [self.expression()]
        while self.take(","):
            arguments.append(self.expression())
        self.expect(")")
        match function, arguments:
            case "norm", [value]:
                return self._squared_norm(value)
            case "sum_squares", [value]:
                return self._contract(value, value)
            case "multiply", [left, right]:
                return self._times(left, right)
            case "dot" | "K", [left, right]:
                return self._contract(left, right)
        raise self.error(f"{function} cannot take these arguments")

    def _squared_norm(self, value: Value) -> Value:
        if not self.take("^") or self._atom().expr != 2:
            raise self.error("a norm must be squared")
        return self._contract(value, value)

    def _reciprocal(self, value: Value) -> Value:
        expr = value.expr
        if len(al.terms(expr)) != 1 or not all(each.is_positive for each in expr.free_symbols):
            raise self.error("it may divide only by a product of numbers and parameters")
        return value._replace(expr=1 / expr)

    def _multiply(self, left: Value, right: Value, as_matrices: bool) -> Value:
        """What `*`, `@` or a space means between these two."""
        if not left.axes and (as_matrices or left.transposed) and right.axes:  # 1ᵀα
            left = Value(left.expr, right.axes[:1], transposed=True)
        if right.expr == 1 and (as_matrices or left.transposed) and left.axes:
            right = Value(right.expr, left.axes[-1:])
        chains = as_matrices or left.transposed or len(left.axes) == 2
        return (self._contract if chains and left.axes and right.axes else self._times)(left, right)

    def _checked_product(self, left: Expr, right: Expr) -> Expr:
        sums = max(len(al.bound(left, rows)) + len(al.bound(right, rows)) for rows in (True, False))
        pairs = [(one, other) for one in al.terms(left) for other in al.terms(right)]
        powers = [abs(power) for pair in pairs for power in al.powers(pair[0] * pair[1]).values()]
        digits = max(
            (abs(each.p) + each.q for each in (left + right).atoms(sp.Rational)), default=0
        )
        if (
            sums >= MOST_SUMS
            or len(pairs) > MOST_TERMS
            or max(powers, default=0) > 4
            or digits > 1e99
        ):
            raise self.error("it multiplies out to far more than a quadratic")
        return al.times(left, right)

    def _times(self, left: Value, right: Value) -> Value:
        """Entry by entry, but for two vectors of features."""
        expr = self._checked_product(left.expr, right.expr)
        axes = tuple(dict.fromkeys(max(left.axes, right.axes, key=len) + left.axes + right.axes))
        if FEATURE in left.axes and FEATURE in right.axes:
            return Value(al.total(expr, FEATURE), tuple(each for each in axes if each != FEATURE))
        return Value(expr, axes, right.transposed or (left.transposed and bool(left.axes)))

    def _contract(self, left: Value, right: Value) -> Value:
        """The matrix product."""
        if not left.axes or not right.axes:
            return self._times(left, right)
        rows = al.is_row(left.axes[-1])
        if rows != al.is_row(right.axes[0]):
            raise self.error("it multiplies n rows with p features; is a transpose missing?")
        middle, axes = "r" if rows else "f", left.axes[:-1]
        names = {right.axes[0]: middle}
        for index in right.axes[1:]:
            first = ROW if al.is_row(index) else FEATURE
            names[index] = SECOND[first] if first in axes else first
            axes += (names[index],)
        product = self._checked_product(
            al.rename(left.expr, {left.axes[-1]: middle}), al.rename(right.expr, names)
        )
        return Value(al.total(product, middle), axes, left.transposed and len(axes) == 1)


def _transposed(value: Value) -> Value:
    if len(value.axes) < 2:
        return value._replace(transposed=not value.transposed)
    first, second = value.axes
    if al.is_row(first) != al.is_row(second):
        return Value(value.expr, (second, first))
    return Value(al.normal(al.rename(value.expr, {first: second, second: first})), value.axes)


def _summed(value: Value, over: str) -> Value:
    """The sum over the named indices, or else over every row index that is still free."""
    rows = [ROWS[each] for each in over] or [
        each for each in al.free(value.expr) if al.is_row(each)
    ]
    rows = rows or list(value.axes)
    return Value(al.total(value.expr, *rows), tuple(a for a in value.axes if a not in rows))
