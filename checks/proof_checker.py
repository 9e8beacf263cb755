"""Check a marginlab proof:  python proof_checker.py proof.json

This file stands alone and needs only the standard library. Every model is convex,

    minimise  ½λ‖β‖² + Σ wᵢ·loss(sᵢ),   loss(s) = max over least ≤ a ≤ most of a·s − ½μa² − ε|a|,

in the shortfall s = 1 − y·f of a classifier or s = y − f of a regression, where f = h(x)·β + β₀.
A row's multiplier is wa; u is that times y for a classifier. A point is optimal if it meets the
KKT conditions:  λβ = Σ uᵢh(xᵢ),  Σ uᵢ = 0,  and each row's a attains the maximum in its loss.
"""

import json
import re
import sys
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction
from math import inf, lcm
from operator import mul
from typing import Any

FORMAT, VERSION = "marginlab proof", 1
CLASSIFIERS = {"hard-margin": [], "budget": ["budget"], "penalised": ["C"], "nu": ["nu"]}
CLASSIFIERS |= {"squared-hinge": ["C"], "huberised-hinge": ["C"]}
MODELS = CLASSIFIERS | {"huber": ["delta", "ridge"], "least-squares": ["ridge"]}
MODELS |= {"lad": [], "svr": ["C", "epsilon"]}
KERNELS = {"linear": [], "poly": ["gamma", "coef0", "degree"], "rbf": ["gamma"]}
OVERLAP = {"hard-margin": "not-separable", "budget": "budget-too-small", "nu": "no-hyperplane"}
NUMBER = re.compile(r"-?[0-9]+(/[1-9][0-9]*|(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?)")
# An RBF value is correctly rounded to 38 digits twice, and then cut to 35 places.
RBF_ERROR, DIGITS = Fraction(2, 10**35), Context(prec=38, Emin=-9999, Emax=9999, traps=[])

Q = Any  # an int or a Fraction, or for a bound ±inf
Ratio = tuple[int, int]


class NotAProof(Exception):
    """The file is malformed, or of a version that this checker does not know."""


class Refuted(Exception):
    """The proof does not establish what it claims."""


def require(holds: bool, condition: str) -> None:
    if not holds:
        raise Refuted(condition)


def loss_of(model: str, given: dict[str, Q], one: int = 1) -> tuple[Q, Q, Q, Q]:
    """The model's least, most, μ and ε, with s and a counted in units of 1/one."""
    C, delta, epsilon = (given.get(name, 0) * one for name in ("C", "delta", "epsilon"))
    if model in ("squared-hinge", "huberised-hinge"):
        return 0, inf if model == "squared-hinge" else 4 * C, 1 / (2 * given["C"]), 0
    if model in CLASSIFIERS:
        return 0, inf if model == "hard-margin" else C, 0, 0
    most = {"huber": delta, "least-squares": inf, "lad": one, "svr": C}[model]
    return -most, most, int(model in ("huber", "least-squares")), epsilon


class Problem:
    """The data and the model. X is held as whole numbers over one denominator, `unit`."""

    def __init__(self, numbers: str, problem: Any) -> None:
        read = {"decimal": ratio, "binary": lambda text: float(text).as_integer_ratio()}[numbers]
        self.model, self.kernel = problem["model"], problem["kernel"]
        names = MODELS[self.model] + KERNELS[self.kernel]
        require(set(problem["parameters"]) == set(names), f"the parameters are {names}")
        self.given = {name: number(problem["parameters"][name]) for name in names}
        for name, value in self.given.items():
            may_be_zero = name in ("budget", "ridge", "epsilon", "coef0")
            require(value > 0 or (value == 0 and may_be_zero), f"{name} is in its range")
        require(self.given.get("degree", 1) in range(1, 31), "the degree is one of 1 to 30")
        self.ridge = self.given.get("ridge", Fraction(self.model != "lad"))
        require(self.ridge > 0 or self.kernel == "linear", "a kernel has a penalty")

        self.n, self.p = n, p = len(problem["X"]), len(problem["X"][0])
        self.X, self.unit = whole_rows([ratios(row, p, read) for row in problem["X"]])
        self.y, self.w = (fractions(problem[name], n, read) for name in "yw")
        self.deviations = fractions(problem.get("deviations", ["1"] * p), p, read)
        require(self.kernel == "linear" or "deviations" not in problem, "a kernel takes X as it is")
        require(min(self.w) >= 0 and max(self.w) > 0, "w ≥ 0, and some row has weight")
        self.classifies = self.model in CLASSIFIERS
        require(not self.classifies or set(self.y) == {-1, 1}, "the classes are −1 and +1")
        self.side = [int(y) if self.classifies else 1 for y in self.y]
        self.multipliers = "alpha" if self.classifies else "u"

    def pull(self, u: list[int]) -> list[Q]:
        """Σ uᵢxᵢ."""
        return [Fraction(dot(column, u), self.unit) for column in zip(*self.X, strict=True)]

    def values(self, c: list[int]) -> list[Q]:
        """h(x)·β at each row, where c is β or, under a kernel, β = Σ cⱼh(xⱼ)."""
        if self.kernel == "linear":
            return [Fraction(dot(x, c), self.unit) for x in self.X]
        terms = self.given["gamma"] / self.unit**2, self.given.get("coef0", 0)
        [[gamma, coef0]], one = whole_rows([[term.as_integer_ratio() for term in terms]])
        X, degree = self.X, int(self.given.get("degree", 0))
        squares, used = [dot(x, x) for x in X], [j for j in range(self.n) if c[j]]

        def K(i: int, j: int) -> Q:  # times `scale`
            if self.kernel == "poly":
                return (gamma * dot(X[i], X[j]) + coef0) ** degree
            exponent = -gamma * (squares[i] + squares[j] - 2 * dot(X[i], X[j]))
            return int(DIGITS.scaleb(DIGITS.exp(DIGITS.divide(exponent, one)), 35))

        scale = one**degree if self.kernel == "poly" else 10**35
        return [Fraction(sum(c[j] * K(i, j) for j in used), scale) for i in range(self.n)]

    def shortfalls(self, values: list[Q], intercept: Q, one: int) -> list[Q]:
        rows = zip(self.side, self.y, values, strict=True)
        return [side * (y * one - intercept - value) for side, y, value in rows]

    def total_slack(self, s: list[Q]) -> Q:
        return dot(self.w, [max(value, 0) for value in s])

    def slopes(self, multipliers: list[int], least: Q, most: Q) -> list[Q]:
        """Each row's a, once the multipliers are seen to be feasible for the dual."""
        require(dot(self.side, multipliers) == 0, "Σ αy = 0" if self.classifies else "Σ u = 0")
        slopes = [m / w if w else 0 for m, w in zip(multipliers, self.w, strict=True)]
        for i, a in enumerate(slopes):
            inside = least <= a <= most if self.w[i] else multipliers[i] == 0
            require(inside, f"row {i}'s multiplier is within its bounds")
        return slopes

    def dual(self, claims: Any, multipliers: list[int], one: int) -> tuple[list[Q], Q]:
        """Each row's a, and the dual objective but for −½λ‖β‖². It notes a budget's or ν's C."""
        if self.model in ("budget", "nu"):
            self.given["C"] = C = number(claims["C"])
            if self.model == "nu":
                total = self.given["nu"] * C * sum(self.w) * one
                require(sum(multipliers) == total > 0, "Σ α = νC·Σw > 0")
        least, most, mu, epsilon = loss_of(self.model, self.given, one)
        a, u = self.slopes(multipliers, least, most), list(map(mul, self.side, multipliers))
        cost = epsilon * sum(map(abs, u)) + (mu * dot(multipliers, a) / 2 if mu else 0)
        return a, (dot(u, self.y) * one - cost) / one**2

    def objective(self, value: Q) -> Q:
        """The model's objective or Lagrangian, from the penalised form's at the same C."""
        if self.model == "nu":  # its own variables are these times ρ = 1/(C·Σw)
            rho = 1 / (self.given["C"] * sum(self.w))
            return value * rho**2 - self.given["nu"] * rho
        return value - self.given.get("C", 0) * self.given.get("budget", 0)


def check_optimum(problem: Problem, claims: Any) -> str:
    """The KKT conditions. Numbers are `one` times their value, which spares reducing fractions."""
    n, given, linear = problem.n, problem.given, problem.kernel == "linear"
    require(problem.kernel != "rbf", "an exact optimum has a rational kernel")
    lists = [ratios(claims[problem.multipliers], n), ratios(claims["intercept_interval"], 2)]
    lists += [ratios(claims["beta"], problem.p) if linear else [], [ratio(claims["intercept"])]]
    (multipliers, [low, high], beta, [intercept]), one = whole_rows(lists)
    slopes, gain = problem.dual(claims, multipliers, one)
    u = list(map(mul, problem.side, multipliers))
    if linear:  # β is in X's own units, so standardising weights its penalty
        weighted = [b * d**2 for b, d in zip(beta, problem.deviations, strict=True)]
        require([problem.ridge * b for b in weighted] == problem.pull(u), "λβ = Σ uᵢxᵢ")
        values, norm2 = problem.values(beta), dot(weighted, beta) / one**2
    else:  # that same condition defines β
        values = [value / problem.ridge for value in problem.values(u)]
        norm2 = dot(u, values) / problem.ridge / one**2

    least, most, mu, epsilon = loss_of(problem.model, given, one)
    require(low <= intercept <= high, "the intercept is in its interval")
    for b in [*{low, high} - {intercept}, intercept]:
        s = problem.shortfalls(values, b, one)
        for i, a in enumerate(slopes):
            excess = s[i] - mu * a if mu else s[i]
            no_higher = a == most or excess <= (-epsilon if a < 0 else epsilon)
            no_lower = a == least or excess >= (epsilon if a > 0 else -epsilon)
            require(not problem.w[i] or (no_higher and no_lower), f"complementarity in row {i}")
        if problem.model == "budget":
            unspent = given["budget"] * one - problem.total_slack(s)
            require(unspent >= 0 and given["C"] * unspent == 0, "Σ wξ ≤ B, and C·(B − Σ wξ) = 0")
    if problem.classifies or problem.model == "svr":
        for i, (top, bottom) in enumerate(ratios(claims["slack"], n)):
            slack = max(s[i] if problem.classifies else abs(s[i]) - epsilon, 0)
            same = top * one * slack.denominator == slack.numerator * bottom
            require(same, f"row {i}'s slack is as stated")
    objective = problem.objective(gain - problem.ridge * norm2 / 2)  # at a KKT point, primal = dual
    require(number(claims["objective"]) == objective, "the objective is as stated")
    require(number(claims["norm2"]) == norm2, "‖β‖² is as stated")
    flat = norm2 == 0 and problem.model in ("penalised", "budget", "nu")
    return "no-hyperplane" if flat else "optimal"


def check_overlap(problem: Problem, witness: Any) -> str:
    """If 0 ≤ a ≤ w, Σay = 0 and Σay·h(x) = 0, every hyperplane has Σwξ ≥ Σa(1 − y·f) = Σa."""
    require(problem.model in OVERLAP, "only a hard margin, a budget or ν has a witness")
    [a], one = whole_rows([ratios(witness["weights"], problem.n)])
    problem.slopes(a, 0, one)
    u, total = list(map(mul, problem.side, a)), Fraction(sum(a), one)
    require(number(witness["total"]) == total, "the total is as stated")
    require(total >= problem.given.get("nu", 0) * sum(problem.w), "Σ a ≥ ν·Σw")
    require(total > problem.given.get("budget", 0), "Σ a exceeds the slack that is allowed")
    if problem.kernel == "rbf":  # distinct points have independent features
        net = dict.fromkeys(map(tuple, problem.X), 0)
        for x, value in zip(problem.X, u, strict=True):
            net[tuple(x)] += value
        require(not any(net.values()), "Σ ay = 0 over the copies of each point")
        return OVERLAP[problem.model]
    linear = problem.kernel == "linear"
    require(not any(problem.pull(u) if linear else problem.values(u)), "Σ ay·h(x) = 0")
    if linear:
        mean = [value / sum(a) for value in problem.pull(a)]
        require(fractions(witness["point"], problem.p) == mean, "the common point is as stated")
    c = ratios(witness["coefficients"], problem.p if linear else problem.n)
    (coefficients, [intercept]), one = whole_rows([c, [ratio(witness["intercept"])]])
    s = problem.shortfalls(problem.values(coefficients), intercept, one)
    require(problem.total_slack(s) == total * one, "the hyperplane has the least total slack")
    return OVERLAP[problem.model]


def check_enclosure(problem: Problem, claims: Any) -> str:
    """Weak duality: a feasible dual point is below the optimum, and a primal one above it."""
    require(problem.kernel == "rbf", "an enclosure is of an RBF problem")
    witness, (low, high) = claims["witness"], fractions(claims["enclosure"], 2)
    lists = [ratios(witness[name], problem.n) for name in (problem.multipliers, "coefficients")]
    (multipliers, c, [intercept]), one = whole_rows([*lists, [ratio(witness["intercept"])]])
    gain, u = problem.dual(witness, multipliers, one)[1], list(map(mul, problem.side, multipliers))
    norm2 = (dot(u, problem.values(u)) + RBF_ERROR * sum(map(abs, u)) ** 2) / one**2  # at most
    require(low <= problem.objective(gain - norm2 / problem.ridge / 2), "the lower bound")

    values, error = problem.values(c), RBF_ERROR * sum(map(abs, c))
    upper = problem.ridge * (dot(c, values) + error * sum(map(abs, c))) / 2
    s = problem.shortfalls(values, intercept, one)
    least, most, mu, epsilon = loss_of(problem.model, problem.given, one)

    def loss(s: Q) -> Q:
        best = [min(max(s / mu, least), most)] if mu else [least, 0, most]
        return max(a * s - Fraction(mu, 2) * a**2 - epsilon * abs(a) for a in best)

    if problem.model in ("hard-margin", "budget"):
        slack = problem.total_slack([value + error for value in s])
        require(slack <= problem.given.get("budget", 0) * one, "the primal point is feasible")
        require(upper / one**2 <= high, "the upper bound")
    else:  # a convex loss is greatest at one end of an interval
        upper += dot(problem.w, [max(loss(value - error), loss(value + error)) for value in s])
        require(problem.objective(upper / one**2) <= high, "the upper bound")
    return "enclosed"


def ratio(text: str) -> Ratio:
    """The two parts of "-5/13" or "1.5e-3"."""
    if not (isinstance(text, str) and NUMBER.fullmatch(text)):
        raise NotAProof(f'{text!r:.40} is not a number in quotes, such as "-5/13" or "0.25"')
    top, _, bottom = text.partition("/")
    if not bottom:
        return Decimal(top).as_integer_ratio()
    if max(len(top), len(bottom)) <= sys.get_int_max_str_digits():
        return int(top), int(bottom)
    return int(Decimal(top)), int(Decimal(bottom))  # slower, but it reads any number of digits


def number(text: str) -> Fraction:
    return Fraction(*ratio(text))


def ratios(texts: Any, size: int, read: Callable[[str], Ratio] = ratio) -> list[Ratio]:
    if not isinstance(texts, list) or len(texts) != size:
        raise NotAProof(f"{texts!r:.40} should be a list of {size} numbers")
    return list(map(read, texts))


def fractions(texts: Any, size: int, read: Callable[[str], Ratio] = ratio) -> list[Q]:
    return [Fraction(*pair) for pair in ratios(texts, size, read)]


def whole_rows(rows: list[list[Ratio]]) -> tuple[list[list[int]], int]:
    """The numerators over a common denominator, and that denominator."""
    bottoms = {bottom for row in rows for _, bottom in row}
    one = lcm(*bottoms)
    factors = {bottom: one // bottom for bottom in bottoms}
    return [[top * factors[bottom] for top, bottom in row] for row in rows], one


def dot(left: Any, right: Any) -> Q:
    return sum(map(mul, left, right))


def check(proof: Any) -> str:
    """What the proof establishes, in a sentence. Raises NotAProof or Refuted."""
    if not isinstance(proof, dict) or proof.get("format") != FORMAT:
        raise NotAProof("it is not a marginlab proof")
    if repr(proof.get("version")) != repr(VERSION):
        raise NotAProof(f"this checker knows version {VERSION}, not {proof.get('version')!r:.40}")
    try:
        problem = Problem(proof["numbers"], proof["problem"])
        if proof["verdict"] == "enclosed":
            verdict = check_enclosure(problem, proof)
        elif "witness" in proof:
            verdict = check_overlap(problem, proof["witness"])
        else:
            verdict = check_optimum(problem, proof)
        require(proof["verdict"] == verdict, f"the verdict, which should be {verdict}")
    except KeyError as error:
        raise NotAProof(f"{error!s:.40} is a missing field or an unknown name") from None
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise NotAProof(f"a field is malformed ({error!s:.80})") from None
    given = "".join(f", {name} = {text}" for name, text in proof["problem"]["parameters"].items())
    bounds = " in [{}, {}]".format(*proof["enclosure"]) if verdict == "enclosed" else ""
    data = f"{problem.n:,} × {problem.p:,} {proof['numbers']} numbers"
    return f"{problem.model} on {data}, {problem.kernel} kernel{given}: {verdict}{bounds}."


def check_file(path: str) -> tuple[int, str]:
    """An exit status and its reason: 0 if the proof holds, 1 if not, 2 if there is no proof."""
    try:
        with open(path, "rb") as file:
            return 0, f"Proved. {check(json.load(file))}"
    except Refuted as error:
        return 1, f"NOT PROVED. This fails: {error}."
    except (NotAProof, OSError, ValueError, RecursionError) as error:
        return 2, f"Cannot read {path} as a proof in JSON: {error}."


if __name__ == "__main__":
    status, reason = check_file(sys.argv[1]) if len(sys.argv) == 2 else (2, __doc__)
    (sys.stderr if status == 2 else sys.stdout).buffer.write(f"{reason}\n".encode())
    sys.exit(status)
