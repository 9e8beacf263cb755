"""Read a formula as a person types it, in ASCII, Unicode or LaTeX. The text is never run.

Every name is an entry of its array, in row i unless it has an index. Two vectors of features
multiply to their inner product; two of rows do so only across `@` or a transpose.
"""

import re
from collections.abc import Mapping

import sympy as sp

from ...data.errors import InputError, unknown
from . import algebra as al
from .algebra import FEATURE, ROW, Expr

SPELLINGS = {
    r"\\(?:left|right|big|Big|limits|nolimits|quad|mathbf|boldsymbol|bm)\b|\\[,;! ]|\$": " ",
    r"\b(?:np|cp)\.": "",
    r"(?:\\\||\|\||\\[lr]Vert|‖)(?:_2)?": "‖",
    r"\\cdot|\\times|\\circ|\\odot|[·×∘]": "*",
    r"(?:\\langle|[⟨<])(.*?,.*?)(?:\\rangle|[⟩>])": r" dot(\1)",
    r"\\[td]?frac\s*(\d)(\d)": r"(\1/\2)",
    r"[Σ∑]|\\sum": " sum ",  # a sign for the whole product, even before a bracket
    r"\\[td](?=frac)|\\var|\\": " ",
    r"\*\*": "^",
    r"(?:beta\s*|β)_?(?:0|\{0\})": "β₀",
    r"\bSum\b": "sum",
    r"(?<=_\{)i'|(?<=_\{i,)i'": "j",  # ESL's second index
    r"([αy])\1′": r"\1 \1_j ",
    r"\s*(?:_\{|\[)\s*([ij])\s*,?\s*([ij]?)\s*(?:=\s*1\s*)?[\]}]": r"_\1\2 ",
    r"(sum\s*_[ij]+\s*)\^\{?[nN]\}?": r"\1 ",
    r"(?:ᵀ|\.T\b|\^\s*(?:T|top|\{\s*(?:T|top)\s*\})|['′’])\s*[*@]?": "@",
    r"(?<![\d.])1\s*@": " ones ",
    r"@\s*([KQ])\b\s*[*@]?": r"@\1@",
}
CHARACTERS = str.maketrans({
    "−": "-", "–": "-", "½": "(1/2)", "¼": "(1/4)", "²": "^2", "ᵢ": "_i ", "ⱼ": "_j ",
    "[": "(", "{": "(", "]": ")", "}": ")",
})  # fmt: skip
TOKEN = re.compile(
    r"(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2}(?!\d))?)|_(?P<index>[ij]{1,2})"
    r"|(?P<word>sum_squares|(?:[^\W\d_]*sum\()|[^\W\d_]+)|(?P<sign>\S)"
)
FUNCTIONS = ("sum", "sum(", "ones", "frac", "sum_squares", "norm", "dot", "multiply")
EXAMPLE = "sum(alpha) - 1/2*sum(alpha_i*alpha_j*y_i*y_j*dot(x_i, x_j))"


def parse(text: str, symbols: Mapping[str, Expr]) -> Expr:
    """The formula as an indexed polynomial. `symbols` gives each name's meaning."""
    parser = _Parser(text, symbols)
    try:
        return parser.until("")
    except RecursionError:
        raise parser.error("its brackets nest too deeply") from None


class _Parser:
    def __init__(self, text: str, symbols: Mapping[str, Expr]) -> None:
        self.text, self.symbols, self.in_norm = text.strip(), symbols, False
        for pattern, spelling in SPELLINGS.items():
            text = re.sub(pattern, spelling, text)
        self.tokens: list[tuple[str, str]] = []
        for found in TOKEN.finditer(text.translate(CHARACTERS)):
            kind = str(found.lastgroup)
            words = self._words(found[kind]) if kind == "word" else [found[kind]]
            self.tokens += [(kind, word) for word in words]
        self.tokens = [("end", ""), *reversed(self.tokens)]

    def _words(self, run: str) -> list[str]:
        """Names may be run together, as in `αyx`."""
        known = sorted([*self.symbols, *FUNCTIONS], key=len, reverse=True)
        words = re.findall("|".join(map(re.escape, known)), run)
        if "".join(words) != run:
            raise unknown("symbol in this derivation named", run, filter(str.isascii, self.symbols))
        return words

    def error(self, cause: str = "") -> InputError:
        word = self.tokens[-1][1] if self.tokens else ""
        cause = cause or (f"{word!r} is out of place" if word else "it ends too soon")
        return InputError(f"Cannot read {self.text!r}: {cause}. Write it like {EXAMPLE}.")

    def _take(self, *wanted: str) -> str | None:
        return self.tokens.pop()[1] if self.tokens[-1][1] in wanted else None

    def _expect(self, wanted: str) -> None:
        if self._take(wanted) is None:
            raise self.error()

    def _index(self) -> str:
        return self.tokens.pop()[1] if self.tokens[-1][0] == "index" else ""

    def until(self, closer: str) -> Expr:
        value = self._product()
        while sign := self._take("+", "-"):
            value += self._product() if sign == "+" else -self._product()
        self._expect(closer)
        return value

    def _product(self) -> Expr:
        value = self._power()
        while True:
            sign, (kind, word) = self._take("*", "@", "/"), self.tokens[-1]
            opens = word == "(" or (word == "‖" and not self.in_norm)
            if not (sign or opens or kind in ("number", "word")):
                return value
            if sign == "@":
                value = self._dot(value, self._power())
            else:
                value = self._times(value, self._divisor() if sign == "/" else self._power())

    def _divisor(self) -> Expr:
        value = self._power()
        if value == 0 or value != al.coefficient(al.terms(value)[0]):
            raise self.error("it may divide only by a product of numbers and parameters")
        return 1 / value

    def _power(self) -> Expr:
        if sign := self._take("-", "+"):
            return -self._power() if sign == "-" else self._power()
        value = self._atom()
        return self._times(value, value) if self._is_squared() else value

    def _is_squared(self) -> bool:
        raised = self._take("^")
        if raised and self._atom() != 2:
            raise self.error("the only power that it can have is a square")
        return bool(raised)

    def _atom(self) -> Expr:
        kind, word = self.tokens[-1]
        if kind not in ("number", "word") and word not in ("(", "‖"):
            raise self.error()
        self.tokens.pop()
        is_kernel = word == "K" and [each for _, each in self.tokens[-2:]] == ["x", "("]
        if is_kernel or word in ("dot", "multiply"):
            self._expect("(")
            multiply = self._times if word == "multiply" else self._dot
            return multiply(self.until(","), self.until(")"))
        match word:
            case "(":
                return self.until(")")
            case "sum(":
                return _summed(self.until(")"), "")
            case "sum":
                over = self._index()
                return _summed(self._product(), over)
            case "ones":
                value = self._power()
                return _summed(value, FEATURE if FEATURE in al.free(value) else "")
            case "frac":
                return self._times(self._atom(), self._divisor())
            case "‖" | "norm" | "sum_squares":
                return self._squared_norm(word)
        return sp.Rational(word) if kind == "number" else self._indexed(word, self._index())

    def _squared_norm(self, word: str) -> Expr:
        self.in_norm = word == "‖"
        value = self.until("‖") if self.in_norm else self._atom()
        self.in_norm = False
        if word != "sum_squares" and not self._is_squared():
            raise self.error("a norm must be squared")
        return self._dot(value, value)

    def _indexed(self, name: str, index: str) -> Expr:
        value = self.symbols[name]
        rows = [each for each in al.free(value) if al.is_row(each)]
        if index and len(index) != len(rows):
            raise self.error(f"{name} takes {len(rows) or 'no'} row index, not {index!r}")
        return al.normal(al.rename(value, dict(zip(rows, index, strict=False))))

    def _times(self, left: Expr, right: Expr) -> Expr:
        both = sp.Tuple(left, right)
        sums = max(len(al.bound(left, rows)) + len(al.bound(right, rows)) for rows in (True, False))
        is_long = sums > 3 or len(al.terms(left)) * len(al.terms(right)) > 400
        is_high = any(abs(each.exp) > 3 for each in both.atoms(sp.Pow))
        if is_long or is_high or any(abs(r.p) + r.q > 1e99 for r in both.atoms(sp.Rational)):
            raise self.error("it multiplies out to far more than a quadratic")
        return al.total(al.times(left, right), *{FEATURE} & {*al.free(left)} & {*al.free(right)})

    def _dot(self, left: Expr, right: Expr) -> Expr:
        shared = set(al.free(left)) & set(al.free(right))
        if FEATURE in shared or not (left and right):
            return self._times(left, right)
        if ROW not in shared:
            raise self.error("a transpose or @ needs two vectors of one length")
        # K and Q are symmetric, so the index that is left of them may be called i.
        return al.normal(al.rename(al.total(self._times(left, right), ROW), {"j": ROW}))


def _summed(value: Expr, over: str) -> Expr:
    """The sum over the named indices, or else over every row index that is still free."""
    return al.total(value, *(over or filter(al.is_row, al.free(value))))
