"""Check a marginlab proof:  python proof_checker.py proof.json

This file stands alone and needs only the standard library. Every model is convex,

    minimise  ½λ‖β‖² + Σ wᵢ·loss(sᵢ),     f(x) = h(x)·β + β₀,

in the shortfall s = 1 − y·f of a classifier or s = y − f of a regression. So a point is optimal
if it meets the KKT conditions:  λβ = Σ uᵢh(xᵢ),  Σ uᵢ = 0,  and each row's a = α/w (where u = αy)
or a = u/w is a slope of the loss at its s.
"""

import json
import re
import sys
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from math import lcm
from operator import mul
from typing import Any, NamedTuple

FORMAT, VERSION = "marginlab proof", 1
PARAMETERS = {
    "hard-margin": [], "budget": ["budget"], "penalised": ["C"], "nu": ["nu"],
    "squared-hinge": ["C"], "huberised-hinge": ["C"],
    "huber": ["delta", "ridge"], "least-squares": ["ridge"], "lad": [], "svr": ["C", "epsilon"],
}  # fmt: skip
KERNELS = {"linear": [], "poly": ["gamma", "coef0", "degree"], "rbf": ["gamma"]}
OVERLAP = {"hard-margin": "not-separable", "budget": "budget-too-small", "nu": "no-hyperplane"}
NUMBER = re.compile(r"-?[0-9]+(/[0-9]+|(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?)")

Q = Any  # an int or a Fraction


class NotAProof(Exception):
    """The file is not a proof of a version that this checker knows."""


class Refuted(Exception):
    """The proof does not establish what it claims."""


def require(holds: bool, condition: str) -> None:
    if not holds:
        raise Refuted(condition)


class Loss(NamedTuple):
    value: Callable[[Q], Q]  # at a shortfall s
    bounds: tuple[Q, Q]  # the least and greatest slope a; None is no bound
    at: Callable[[Q], tuple[Q, Q]]  # the least and greatest s that have slope a
    cost: Callable[[Q], Q]  # the greatest a·s − loss(s), which the dual objective pays


def model_loss(model: str, given: dict[str, Q], one: int = 1) -> Loss:
    """Each model's loss and KKT conditions, with s and a counted in units of 1/one."""
    C = given.get("C", 0)
    cap, delta, epsilon = (given.get(name, 0) * one for name in ("C", "delta", "epsilon"))
    if model == "hard-margin":  # α ≥ 0;  α > 0 ⇒ y·f = 1;  y·f ≥ 1
        return Loss(lambda s: 0, (0, None), lambda a: (0 if a > 0 else None, 0), lambda a: 0)
    if model in ("penalised", "budget", "nu"):  # α > 0 ⇒ y·f ≤ 1;  α < Cw ⇒ y·f ≥ 1
        return Loss(
            lambda s: cap * max(s, 0),
            (0, cap),
            lambda a: (0 if a > 0 else None, 0 if a < cap else None),
            lambda a: 0,
        )
    if model == "squared-hinge":  # α = 2Cw·max(s, 0)
        return Loss(
            lambda s: C * max(s, 0) ** 2,
            (0, None),
            lambda a: (a / (2 * C) if a > 0 else None, a / (2 * C)),
            lambda a: a**2 / (4 * C),
        )
    if model == "huberised-hinge":  # α = 2Cw·clip(s, 0, 2)
        return Loss(
            lambda s: C * max(s, 0) ** 2 if s <= 2 * one else 4 * cap * (s - one),
            (0, 4 * cap),
            lambda a: (a / (2 * C) if a > 0 else None, a / (2 * C) if a < 4 * cap else None),
            lambda a: a**2 / (4 * C),
        )
    if model == "huber":  # u = w·clip(s, −δ, δ)
        return Loss(
            lambda s: s**2 / 2 if abs(s) <= delta else delta * (abs(s) - delta / 2),
            (-delta, delta),
            lambda a: (a if a > -delta else None, a if a < delta else None),
            lambda a: a**2 / 2,
        )
    if model == "least-squares":  # u = w·s
        return Loss(lambda s: s**2 / 2, (None, None), lambda a: (a, a), lambda a: a**2 / 2)
    cap = one if model == "lad" else cap  # lad is svr's loss with C = 1 and ε = 0
    return Loss(  # u = 0 inside the tube, ±Cw outside it, and between the two on its edges
        lambda s: cap * max(abs(s) - epsilon, 0),
        (-cap, cap),
        lambda a: (
            epsilon if a > 0 else -epsilon if a > -cap else None,
            -epsilon if a < 0 else epsilon if a < cap else None,
        ),
        lambda a: epsilon * abs(a),
    )


class Problem:
    """The data and the model. X is held as integers over one denominator."""

    def __init__(self, problem: Any, numbers: str) -> None:
        expect(problem, "model", "parameters", "kernel", "standardise", "X", "y", "w")
        read = {"decimal": ratio, "binary": binary_ratio}[numbers]
        self.model, self.kernel = problem["model"], problem["kernel"]["name"]
        expect(problem["parameters"], *PARAMETERS[self.model])
        expect(problem["kernel"], "name", *KERNELS[self.kernel])
        texts = problem["parameters"] | {k: problem["kernel"][k] for k in KERNELS[self.kernel]}
        self.given = {name: Fraction(*read(text)) for name, text in texts.items()}
        for name, value in self.given.items():
            may_be_zero = name in ("budget", "ridge", "epsilon", "coef0")
            require(value > 0 or (value == 0 and may_be_zero), f"{name} is in its range")
        require(self.given.get("degree", 1) in range(1, 31), "the degree is one of 1 to 30")
        self.ridge = self.given.get("ridge", Fraction(self.model != "lad"))
        require(self.ridge > 0 or self.kernel == "linear", "a kernel has a penalty")

        self.n, self.p = n, p = len(problem["X"]), len(problem["X"][0])
        cells = [read(text) for row in problem["X"] for text in sized(row, p)]
        self.X, self.unit = rows_of(cells, p)
        self.y, self.w = (fractions(problem[name], n, read) for name in "yw")
        require(min(self.w) >= 0 and max(self.w) > 0, "w ≥ 0, and some row has weight")
        moments = problem["standardise"] or {"mean": ["0"] * p, "deviation": ["1"] * p}
        self.mean, self.deviation = (fractions(moments[k], p, read) for k in ("mean", "deviation"))
        require(min(self.deviation) > 0, "each deviation is positive")

        self.classifies = self.model not in ("huber", "least-squares", "lad", "svr")
        self.multipliers = "alpha" if self.classifies else "u"
        self.side = [int(y) if self.classifies else 1 for y in self.y]  # u = side·multiplier
        if self.classifies:
            labels = {y for y, w in zip(self.y, self.w, strict=True) if w}
            require(labels == set(self.y) == {-1, 1}, "y is ±1, and both classes have weight")

    def shortfalls(self, values: Sequence[Q], intercept: Q, one: int = 1) -> list[Q]:
        rows = zip(self.side, self.y, values, strict=True)
        return [side * (y * one - (value + intercept)) for side, y, value in rows]

    def total_slack(self, s: Sequence[Q]) -> Q:
        return dot(self.w, [max(value, 0) for value in s])

    def linear(self, beta: Sequence[int]) -> list[Q]:
        """x·β at each row."""
        return [Fraction(dot(x, beta), self.unit) for x in self.X]

    def pull(self, u: Sequence[int]) -> list[Q]:
        """Σ uᵢxᵢ."""
        return [Fraction(dot(column, u), self.unit) for column in zip(*self.X, strict=True)]

    def expand(self, *vectors: Sequence[Q]) -> list[list[Q]]:
        """Σⱼ cⱼK(xᵢ, xⱼ) at each row, for each c. An RBF kernel's K is within RBF_ERROR."""
        points = [
            ((Fraction(value, self.unit) - mean) / deviation).as_integer_ratio()
            for x in self.X
            for value, mean, deviation in zip(x, self.mean, self.deviation, strict=True)
        ]
        Z, unit = rows_of(points, self.p)
        kernel, scale = (gaussian if self.kernel == "rbf" else polynomial)(self.given, unit)
        used = [j for j in range(self.n) if any(c[j] for c in vectors)]
        whole = [over_one([c[j].as_integer_ratio() for j in used]) for c in vectors]
        K = ([kernel(z, Z[j]) for j in used] for z in Z)
        sums = [[Fraction(dot(row, c), one * scale) for c, one in whole] for row in K]
        return [list(column) for column in zip(*sums, strict=True)]

    def slopes(self, multipliers: Sequence[Q], loss: Loss) -> list[Q]:
        """Each row's a, once the multipliers are seen to be feasible for the dual."""
        require(dot(self.side, multipliers) == 0, "Σ αy = 0" if self.classifies else "Σ u = 0")
        (least, most), slopes = loss.bounds, []
        for i, (multiplier, w) in enumerate(zip(multipliers, self.w, strict=True)):
            a = multiplier / w if w else Fraction(0)
            inside = (least is None or least <= a) and (most is None or a <= most)
            require(inside and (w > 0 or multiplier == 0), f"row {i}'s multiplier is in its range")
            slopes.append(a)
        return slopes

    def with_C(self, claims: Any, total: Q) -> dict[str, Q]:
        """The parameters, with the C that a budget or ν leads to. `total` is Σα."""
        if self.model not in ("budget", "nu"):
            return self.given
        C = number(claims["C"])
        require(C >= 0, "C ≥ 0")
        if self.model == "nu":
            require(C > 0 and total == self.given["nu"] * C * sum(self.w), "Σ α = νC·Σw > 0")
        return self.given | {"C": C}

    def objective(self, value: Q, C: Q) -> Q:
        """The model's objective or Lagrangian, from the penalised form's at the same C."""
        if self.model == "nu":  # its own variables are these times ρ = 1/(C·Σw)
            return (value - self.given["nu"] * C * sum(self.w)) / (C * sum(self.w)) ** 2
        return value - C * self.given["budget"] if self.model == "budget" else value


def check_optimum(problem: Problem, claims: Any) -> str:
    """The KKT conditions, and the values that are claimed of the optimum."""
    linear, sparse = problem.kernel == "linear", problem.classifies or problem.model == "svr"
    names = ["objective", "norm2", "intercept", "intercept_interval", problem.multipliers]
    finds_C = problem.model in ("budget", "nu")
    expect(claims, *names, *["beta"] * linear, *["slack"] * sparse, *["C"] * finds_C)
    # From here on every quantity is `one` times its value, which spares reducing long fractions.
    texts = [claims["intercept"], *sized(claims[problem.multipliers], problem.n)]
    texts += sized(claims["beta"], problem.p) if linear else []
    (intercept, *rest), one = over_one([ratio(text) for text in texts])
    multipliers, beta = rest[: problem.n], rest[problem.n :]
    given = problem.with_C(claims, Fraction(sum(multipliers), one))
    loss = model_loss(problem.model, given, one)
    slopes, u = problem.slopes(multipliers, loss), list(map(mul, problem.side, multipliers))

    if linear:  # β is in X's own units, so that standardising weights its penalty
        weighted = [b * d**2 for b, d in zip(beta, problem.deviation, strict=True)]
        require([problem.ridge * b for b in weighted] == problem.pull(u), "λβ = Σ uᵢxᵢ")
        values, norm2 = problem.linear(beta), dot(weighted, beta)
    else:  # that same condition defines β
        values = [value / problem.ridge for value in problem.expand(u)[0]]
        norm2 = dot(u, values) / problem.ridge
    s = problem.shortfalls(values, intercept, one)

    falls, rises = [], []  # how far each row lets the intercept move
    for i in (i for i, w in enumerate(problem.w) if w):
        least, most = loss.at(slopes[i])
        for end, sign in ((least, 1), (most, -1)):
            if end is not None:
                room = s[i] - end if sign > 0 else end - s[i]
                require(room >= 0, f"row {i}'s multiplier is a slope of its loss")
                (rises if sign == problem.side[i] else falls).append(room)
    if problem.model == "budget":
        unspent = given["budget"] * one - problem.total_slack(s)
        require(unspent >= 0 and given["C"] * unspent == 0, "Σ wξ ≤ B, with equality unless C = 0")
    if given.get("C") == 0:
        interval = flat_interval(problem)
    else:
        interval = [Fraction(intercept + shift, one) for shift in (-min(falls), min(rises))]

    if sparse:
        tube = given.get("epsilon", 0) * one
        for i, (top, bottom) in enumerate(map(ratio, sized(claims["slack"], problem.n))):
            slack = max(s[i] if problem.classifies else abs(s[i]) - tube, 0)
            same = top * one * slack.denominator == slack.numerator * bottom
            require(same, f"row {i}'s slack is as stated")
    value = (problem.ridge * norm2 / 2 + dot(problem.w, list(map(loss.value, s)))) / one**2
    objective = problem.objective(value, given.get("C"))
    require(number(claims["objective"]) == objective, "the objective is as stated")
    require(number(claims["norm2"]) * one**2 == norm2, "‖β‖² is as stated")
    require(fractions(claims["intercept_interval"], 2) == interval, "β₀'s interval is as stated")
    flat = norm2 == 0 and problem.model in ("penalised", "budget", "nu")
    return "no-hyperplane" if flat else "optimal"


def flat_interval(problem: Problem) -> list[Q]:
    """Where β = 0, the intercepts b with P(1 − b), N(1 + b) and their sum all within the budget."""
    B, P = problem.given["budget"], dot(problem.w, [y > 0 for y in problem.y])
    N = sum(problem.w) - P
    low, high = 1 - B / P, B / N - 1
    both = (B - P - N) / (N - P) if N != P else None
    return [max(low, both) if P > N else low, min(high, both) if N > P else high]


def check_overlap(problem: Problem, witness: Any) -> str:
    """If 0 ≤ a ≤ w, Σay = 0 and Σay·h(x) = 0, every hyperplane has Σwξ ≥ Σa(1 − y·f) = Σa."""
    rest = {"linear": ["point", "beta", "intercept"], "poly": ["coefficients", "intercept"]}
    expect(witness, "weights", "total", *rest.get(problem.kernel, []))
    a, one = over_one([ratio(text) for text in sized(witness["weights"], problem.n)])
    problem.slopes(a, model_loss("penalised", {"C": 1}, one))
    u, total = list(map(mul, problem.side, a)), Fraction(sum(a), one)
    require(number(witness["total"]) == total, "the total is as stated")
    if problem.model == "nu":
        require(total >= problem.given["nu"] * sum(problem.w), "Σ a ≥ ν·Σw")
    else:
        require(total > problem.given.get("budget", 0), "Σ a exceeds the slack that is allowed")

    if problem.kernel == "rbf":
        net = dict.fromkeys(map(tuple, problem.X), 0)
        for x, value in zip(problem.X, u, strict=True):
            net[tuple(x)] += value
        require(not any(net.values()), "Σ ay = 0 over the copies of each point")
        return OVERLAP[problem.model]
    texts = witness.get("beta") or witness["coefficients"]
    size = problem.p if problem.kernel == "linear" else problem.n
    (intercept, *coef), one = over_one(list(map(ratio, [witness["intercept"], *sized(texts, size)])))
    if problem.kernel == "linear":
        apart, values = problem.pull(u), problem.linear(coef)
        mean = [value / sum(a) for value in problem.pull(a)]
        require(fractions(witness["point"], size) == mean, "the common point is as stated")
    else:
        apart, values = problem.expand(u, coef)
    require(not any(apart), "Σ ay·h(x) = 0")
    attained = problem.total_slack(problem.shortfalls(values, intercept, one))
    require(attained == total * one, "the stated hyperplane has a total slack of Σ a")
    return OVERLAP[problem.model]


def check_enclosure(problem: Problem, claims: Any) -> str:
    """Weak duality: a feasible dual point is below the optimum, and a primal one above it."""
    expect(claims, "enclosure", "witness")
    require(problem.kernel == "rbf", "an enclosure is of an RBF problem")
    witness, finds_C = claims["witness"], problem.model in ("budget", "nu")
    expect(witness, problem.multipliers, "coefficients", "intercept", *["C"] * finds_C)
    multipliers, c = (fractions(witness[k], problem.n) for k in (problem.multipliers, "coefficients"))
    given = problem.with_C(witness, sum(multipliers))
    loss, u = model_loss(problem.model, given), list(map(mul, problem.side, multipliers))
    costs = list(map(loss.cost, problem.slopes(multipliers, loss)))
    Ku, Kc = problem.expand(u, c)

    def most_norm2(c: list[Q], Kc: list[Q]) -> Q:
        return dot(c, Kc) + RBF_ERROR * sum(map(abs, c)) ** 2

    dual = dot(u, problem.y) - dot(problem.w, costs) - most_norm2(u, Ku) / (2 * problem.ridge)
    s, error = problem.shortfalls(Kc, number(witness["intercept"])), RBF_ERROR * sum(map(abs, c))
    upper = problem.ridge * most_norm2(c, Kc) / 2
    if problem.model in ("hard-margin", "budget"):
        slack = problem.total_slack([value + error for value in s])
        require(slack <= given.get("budget", 0), "the primal point is feasible")
    else:  # a convex loss is greatest at one end of an interval
        losses = [max(loss.value(value - error), loss.value(value + error)) for value in s]
        upper = problem.objective(upper + dot(problem.w, losses), given.get("C"))
    low, high = fractions(claims["enclosure"], 2)
    require(low <= problem.objective(dual, given.get("C")), "the dual point gives the lower bound")
    require(upper <= high, "the primal point gives the upper bound")
    return "enclosed"


# A kernel on points that are `unit` times their value, and the scale of its whole-number results.
Kernel = tuple[Callable[[list[int], list[int]], int], int]
RBF_ERROR = Fraction(2, 10**35)


def polynomial(given: dict[str, Q], unit: int) -> Kernel:
    terms = given["gamma"] / unit**2, given["coef0"]
    (gamma, coef0), one = over_one([term.as_integer_ratio() for term in terms])
    degree = int(given["degree"])
    return lambda x, z: (gamma * dot(x, z) + coef0) ** degree, one**degree


def gaussian(given: dict[str, Q], unit: int) -> Kernel:
    """Decimal rounds t and exp(−t) correctly to 38 digits, which moves K by under 1e-37.
    Cutting it to 35 places moves it by under 1e-35."""
    top, bottom = (given["gamma"] / unit**2).as_integer_ratio()
    digits = Context(prec=38, traps=[])

    def kernel(x: list[int], z: list[int]) -> int:
        distance = sum((a - b) ** 2 for a, b in zip(x, z, strict=True))
        return int(digits.scaleb(digits.exp(digits.divide(-top * distance, bottom)), 35))

    return kernel, 10**35


def ratio(text: str) -> tuple[int, int]:
    """The numerator and denominator of a number such as "-5/13" or "1.5e-3"."""
    if not NUMBER.fullmatch(text):
        raise ValueError(f"{text[:40]!r} is not a number")
    top, slash, bottom = text.partition("/")
    if not slash:
        return Decimal(text).as_integer_ratio()
    require(bool(bottom.strip("0")), "no denominator is zero")
    return -integer(top[1:]) if top[0] == "-" else integer(top), integer(bottom)


def binary_ratio(text: str) -> tuple[int, int]:
    return float(text).as_integer_ratio()


def integer(digits: str) -> int:
    """int(), in pieces that are within Python's limit on the digits of a conversion."""
    value = int(digits[: len(digits) % 600] or 0)
    for start in range(len(digits) % 600, len(digits), 600):
        value = value * PIECE + int(digits[start : start + 600])
    return value


PIECE = 10**600


def number(text: str) -> Fraction:
    return Fraction(*ratio(text))


def fractions(texts: Any, size: int, read: Callable[[str], tuple[int, int]] = ratio) -> list[Q]:
    return [Fraction(*read(text)) for text in sized(texts, size)]


def over_one(ratios: list[tuple[int, int]]) -> tuple[list[int], int]:
    """The numerators over a common denominator, and that denominator."""
    bottoms = {bottom for _, bottom in ratios}
    one = lcm(*bottoms)
    factors = {bottom: one // bottom for bottom in bottoms}
    return [top * factors[bottom] for top, bottom in ratios], one


def rows_of(ratios: list[tuple[int, int]], p: int) -> tuple[list[list[int]], int]:
    cells, one = over_one(ratios)
    return [cells[start : start + p] for start in range(0, len(cells), p)], one


def dot(left: Sequence[Q], right: Sequence[Q]) -> Q:
    return sum(map(mul, left, right))


def sized(items: Any, size: int) -> list[Any]:
    require(isinstance(items, list) and len(items) == size, f"a list has its {size} entries")
    return list(items)


def expect(section: Any, *names: str) -> None:
    """Nothing is missing, and nothing is claimed that would go unchecked."""
    require(section.keys() == set(names), f"a section's fields are: {', '.join(names) or 'none'}")


def check(document: Any) -> str:
    """What the proof establishes, in a sentence. Raises NotAProof or Refuted."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise NotAProof("it is not a marginlab proof")
    if repr(document.get("version")) != repr(VERSION):
        raise NotAProof(f"this checker knows version {VERSION}, not {document.get('version')!r}")
    head = ("format", "version", "about", "holds", "numbers", "problem", "verdict")
    claims = {name: value for name, value in document.items() if name not in head}
    try:
        problem = Problem(document["problem"], document["numbers"])
        if "enclosure" in claims:
            verdict = check_enclosure(problem, claims)
        elif "witness" in claims:
            expect(claims, "witness")
            verdict = check_overlap(problem, claims["witness"])
        else:
            require(problem.kernel != "rbf", "an exact optimum has a rational kernel")
            verdict = check_optimum(problem, claims)
        require(document["verdict"] == verdict, "the verdict is as stated")
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise Refuted(f"the proof is complete and well formed ({error!r})") from None
    if verdict == "enclosed":
        verdict = "its optimal value is in [{}, {}]".format(*claims["enclosure"])
    return (
        f"The {problem.model} problem on {problem.n:,} × {problem.p:,} {document['numbers']} "
        f"numbers, with the {problem.kernel} kernel: {verdict}."
    )


def check_file(path: str) -> str:
    try:
        with open(path, "rb") as file:
            document = json.load(file)
    except (OSError, ValueError, RecursionError) as error:
        raise NotAProof(f"it cannot be read as JSON ({error})") from None
    return check(document)


def main(arguments: list[str]) -> int:
    """Exit 0 if the proof holds, 1 if it fails, and 2 if there is no proof to check."""
    try:
        if len(arguments) != 1:
            raise NotAProof("give one file, as in: python proof_checker.py proof.json")
        print(f"Proved. {check_file(arguments[0])}")
    except Refuted as error:
        print(f"NOT PROVED. This does not hold: {error}.")
        return 1
    except NotAProof as error:
        print(f"Nothing was checked: {error}.", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    sys.exit(main(sys.argv[1:]))
