"""A proof: its document, the checker's word on it, and its numbers as fractions."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

from marginlab.checks.proof_checker import ratio
from marginlab.data.errors import InputError, listing
from marginlab.data.output import atomic_output
from marginlab.data.tabulation import Table

Fractions = tuple[Fraction, ...]

LONGEST_SHOWN = 40  # characters; a longer fraction is shown rounded
MOST_SHOWN = 40  # entries of a vector
OBJECTIVES = {
    "hard-margin": "½‖β‖²",
    "budget": "½‖β‖²",
    "penalised": "½‖β‖² + CΣwξ",
    "nu": "½‖β‖² − νρ + Σwξ/Σw",
}


@dataclass(frozen=True)
class Overlap:
    """Weights on the rows that give both classes one mean. No hyperplane has less total slack."""

    weights: Fractions
    total: Fraction
    point: Fractions | None  # that mean, under the linear kernel


@dataclass(frozen=True, eq=False, repr=False)
class Proof:
    """What does not apply to it is None. `holds` needs a checked proof and a fit that agrees."""

    _document: Mapping[str, Any]
    _title: str
    failure: str | None  # why it does not hold

    @property
    def holds(self) -> bool:
        return self.failure is None

    @property
    def verdict(self) -> str:
        """The exact problem's verdict, or "enclosed" where only its value is bounded."""
        return str(self._document["verdict"])

    @property
    def numbers(self) -> str:
        return str(self._document["numbers"])

    @property
    def remarks(self) -> tuple[str, ...]:
        return tuple(self._document["about"]["remarks"])

    @cached_property
    def beta(self) -> Fractions | None:
        return _vector(self._document.get("beta"))

    @property
    def intercept(self) -> Fraction | None:
        return _scalar(self._document.get("intercept"))

    @property
    def intercept_interval(self) -> Fractions | None:
        return _vector(self._document.get("intercept_interval"))

    @cached_property
    def alpha(self) -> Fractions | None:
        if self._document["problem"]["model"] == "svr" and self.pull:
            return tuple(map(abs, self.pull))
        return _vector(self._document.get("alpha"))

    @cached_property
    def pull(self) -> Fractions | None:
        """Each row's u, with λβ = Σ u·h(x): αy, or a weighted and clipped residual."""
        if "alpha" not in self._document:
            return _vector(self._document.get("u"))
        rows = zip(self.alpha or (), self._document["problem"]["y"], strict=True)
        return tuple(alpha * int(y) for alpha, y in rows)

    @cached_property
    def slack(self) -> Fractions | None:
        return _vector(self._document.get("slack"))

    @property
    def objective(self) -> Fraction | None:
        """The model's optimal value, which for a hard margin or a budget is ½‖β‖²."""
        return _scalar(self._document.get("objective"))

    @property
    def C(self) -> Fraction | None:
        """A penalty that has the same solution as this budget or ν."""
        return _scalar(self._document.get("C"))

    @property
    def enclosure(self) -> Fractions | None:
        """Bounds on the optimal value under an RBF kernel."""
        return _vector(self._document.get("enclosure"))

    @cached_property
    def witness(self) -> Overlap | None:
        witness = self._document.get("witness", {})
        weights = _vector(witness.get("weights"))
        if weights is None:
            return None
        return Overlap(weights, _fraction(witness["total"]), _vector(witness.get("point")))

    @property
    def least_budget(self) -> Fraction | None:
        """The witness's total, where the proof also has a hyperplane that attains it."""
        attained = self.witness and "intercept" in self._document["witness"]
        return _fraction(self._document["witness"]["total"]) if attained else None

    def to_dict(self) -> dict[str, Any]:
        """The stored proof, and `holds`. Every number is text, so that none is rounded."""
        return {"holds": self.holds, **deepcopy(self._document)}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the proof as JSON, with a line for each field."""
        if not self.holds:
            raise InputError(f"There is no proof to save. {self.failure}")
        lines = (f"{json.dumps(k)}: {json.dumps(v)}" for k, v in self._document.items())
        with atomic_output(path) as temporary:
            temporary.write_text("{\n" + ",\n".join(lines) + "\n}\n")

    def _summary(self) -> Table:
        claims, witness = self._document, self._document.get("witness", {})
        model = claims["problem"]["model"]
        objective = OBJECTIVES.get(model, "objective")
        lines = {"verdict": f"{self.verdict}, {'proved' if self.holds else 'NOT PROVED'}"}
        if "enclosure" in claims:
            lines[objective] = "optimal value in [{}, {}]".format(*claims["enclosure"])
            meaning = "Ball arithmetic bounds the optimal value. The solution itself is not exact."
        elif "weights" in witness:
            lines["weights"] = _by_row(witness["weights"])
            if "point" in witness:
                lines["in both hulls"] = _tuple(witness["point"])
            lines["least budget" if "intercept" in witness else "total"] = _both(witness["total"])
            if "point" in witness:
                lines["attained by"] = f"β = {_tuple(witness['coefficients'])}, "
                lines["attained by"] += f"β₀ = {_shown(witness['intercept'])}"
            meaning = (
                "The weights give both classes exactly the same mean, so no hyperplane has less "
                "slack than their total."
            )
        elif "objective" in claims:
            lines |= self._optimum(objective)
            meaning = "These fractions meet every KKT condition exactly."
        else:
            meaning = ""
        notes = [self.failure or meaning, *self.remarks]
        if any("≈" in text and "/" not in text for text in lines.values()):
            notes.append("A number after ≈ is shown rounded; the proof holds it in full.")
        columns = {"": list(lines), "value": list(lines.values())}
        return Table(columns, self._title, tuple(notes), header=False)

    def _optimum(self, objective: str) -> dict[str, str]:
        claims, lines = self._document, {}
        if "beta" in claims:
            lines["β"] = _tuple(claims["beta"])
        low, high = claims["intercept_interval"]
        lines["intercept"] = _both(claims["intercept"])
        if low != high:
            lines["intercept"] += f"  (optimal in [{_shown(low)}, {_shown(high)}])"
        lines[objective] = _both(claims["objective"])
        if "alpha" in claims:
            lines["‖β‖² = 1/M²"] = _both(claims["norm2"])
        if "C" in claims:
            lines["C"] = _both(claims["C"])
        names = {"alpha": "α", "u": "u", "slack": "slack"}
        return lines | {name: _by_row(claims[key]) for key, name in names.items() if key in claims}

    def __repr__(self) -> str:
        return self._summary().text()

    def _repr_html_(self) -> str:
        return self._summary().html()


class _Long(Fraction):
    """A fraction that prints, though it may be past Python's limit on an integer's digits."""

    def __str__(self) -> str:
        return f"{Decimal(self.numerator)}/{Decimal(self.denominator)}"

    def __repr__(self) -> str:
        return f"Fraction({str(self).replace('/', ', ')})"


def _fraction(text: str) -> Fraction:
    return (_Long if len(text) > sys.int_info.default_max_str_digits else Fraction)(*ratio(text))


def _scalar(text: str | None) -> Fraction | None:
    return None if text is None else _fraction(text)


def _vector(texts: Iterable[str] | None) -> Fractions | None:
    return None if texts is None else tuple(map(_fraction, texts))


def _rounded(text: str) -> str:
    return f"≈{Context(prec=9).divide(*ratio(text)):g}"


def _shown(text: str) -> str:
    return (text if len(text) <= LONGEST_SHOWN else _rounded(text)).replace("-", "−")


def _both(text: str) -> str:
    short_fraction = "/" in text and len(text) <= LONGEST_SHOWN
    return _shown(text) + (f" {_rounded(text)}".replace("-", "−") if short_fraction else "")


def _tuple(texts: list[str]) -> str:
    return f"({listing(map(_shown, texts), MOST_SHOWN)})"


def _by_row(texts: list[str]) -> str:
    """A short vector in full, or a long one's first entries that are not zero."""
    if len(texts) <= MOST_SHOWN // 2:
        return _tuple(texts)
    rows = [i for i, text in enumerate(texts) if text != "0"]
    shown = listing((f"row {i}: {_shown(texts[i])}" for i in rows), 6)
    return f"{len(rows):,} of {len(texts):,} not zero" + (f"; {shown}" if rows else "")
