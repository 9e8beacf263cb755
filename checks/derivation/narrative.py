"""Tell a derivation in the textbook's order. The prose is fixed; every formula is computed."""

from collections.abc import Iterable, Mapping, Sequence

import sympy as sp

from . import algebra as al
from .algebra import FEATURE, ROW, Expr
from .document import Line, Step, quoted
from .duality import Duality, isolated
from .huber import huber_step
from .printing import bracketed, formula, joined, sigma, weighted
from .program import LETTERS, OPTIMUM, Constraint, Program, arranged, square
from .rewriting import Rewrite


def tell(
    original: Program, names: Mapping[str, str], rewrites: Sequence[Rewrite], duality: Duality
) -> tuple[Step, ...]:
    steps = [
        _problem(original, names),
        *(Step(r.title, r.reason, (*r.working, *statement(r.program))) for r in rewrites),
        _lagrangian(duality),
        _stationarity(duality),
        _substitution(duality),
        _dual(duality),
        _conditions(duality),
        _fitted_function(duality),
        huber_step(duality),
    ]
    return tuple(step for step in steps if step and step.lines)


def statement(program: Program, objective: str = "") -> tuple[Line, ...]:
    sense = "minimise" if program.sense == 1 else "maximise"
    return (
        Line(sense, objective or formula(program.objective)),
        *_headed("subject to", chained(program.constraints)),
    )


def chained(constraints: Sequence[Constraint]) -> list[str]:
    """The constraints, with a lower and an upper bound on the same thing as one."""
    lows = {each.left: each for each in constraints if each.relation == "≥"}
    highs = {each.left: each for each in constraints if each.relation == "≤"}
    texts = {each: each.text for each in constraints}
    for shared in lows.keys() & highs.keys():
        low, high = lows[shared], highs[shared]
        del texts[low]
        texts[high] = f"{formula(low.right)} ≤ {high.text}"
    return list(texts.values())


def stationary_equations(duality: Duality) -> dict[Expr, Constraint]:
    """For each variable, the equation that a zero derivative gives."""
    spare = {each.multiplier for each in duality.primal.constraints if each.is_sign}
    equations = {}
    for variable, slope in duality.gradients.items():
        equations[variable] = arranged(slope, "=") if slope else Constraint(slope, "=", slope)
        is_balance = all(map(al.unknowns, al.terms(slope)))
        if variable in duality.solved:
            equations[variable] = Constraint(variable, "=", duality.solved[variable])
        elif is_balance or slope.free_symbols & spare:  # as in α = C − μ, but a + b = δ
            values = ((each, isolated(slope, each)) for each in duality.primal.multipliers)
            solved = (Constraint(each, "=", value) for each, value in values if value is not None)
            equations[variable] = next(solved, equations[variable])
    return equations


def dual_objective(duality: Duality) -> str:
    """L_D, in which a row's square of many terms stays a square."""
    shown = duality.dual.objective
    for weight, root, axis in duality.squares():
        if axis == (ROW,) and root.is_Add:
            unexpanded = square(root, axis)[0]
            shown += al.total(al.normal(weight * (unexpanded - al.times(root, root))), ROW)
    return formula(shown)


def _headed(lead: str, formulas: Iterable[str]) -> list[Line]:
    return [Line("" if place else lead, each) for place, each in enumerate(formulas)]


def _listed(items: Iterable[Expr | str]) -> str:
    texts = [each if isinstance(each, str) else formula(each) for each in items]
    *others, last = [f"${each}$" for each in texts] or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def _problem(program: Program, names: Mapping[str, str]) -> Step:
    prose = f"The unknowns are {_listed(program.variables)}, and $i$ runs over the $n$ rows."
    if program.classifies:
        prose += " Each label $yᵢ$ is $±1$."
    if any(atom.kind == "huber" for atom in program.atoms):
        prose += " $H$ is Huber's loss, with its threshold second."
    for name, letter in names.items():
        if letter not in (name, LETTERS.get(name)):
            prose += f" ${letter}$ is the variable {quoted(name)}."
    return Step("The problem", prose, statement(program))


def _lagrangian(duality: Duality) -> Step:
    primal, pieces = duality.primal, []
    for each in primal.constraints:
        minus = (each.relation == "=") != (primal.sense == 1)
        product = weighted(each.multiplier, each.room_text)
        pieces.append("−" * minus + sigma(al.indices(each.multiplier)) + product)
    signed = [each.multiplier for each in primal.inequalities]
    prose = "Each constraint joins the objective with a multiplier."
    if signed:
        prose += f" Those of inequalities are not negative: {_listed(signed)}."
    line = Line("", "L_P = " + joined([formula(primal.objective), *pieces]))
    return Step("The Lagrangian", prose, (line,))


def _stationarity(duality: Duality) -> Step:
    lines = []
    for variable, equation in stationary_equations(duality).items():
        slope = formula(duality.gradients[variable], ROW in al.indices(variable))
        lines.append(Line("", f"∂L_P/∂{formula(variable)} = {slope}  ⇒  {equation.text}"))
    return Step("Stationarity", "Set each derivative to zero.", tuple(lines))


def _substitution(duality: Duality) -> Step:
    linear = {v: s for v, s in duality.gradients.items() if v not in duality.solved and s}
    rest = duality.lagrangian - sum(al.inner(variable, slope) for variable, slope in linear.items())
    vanishing = [
        sigma(al.indices(variable)) + weighted(variable, bracketed(formula(slope)))
        for variable, slope in linear.items()
    ]
    prose = []
    if linear:
        prose.append(f"Gather the terms in {_listed(linear)}: stationarity makes them vanish.")
    if duality.solved:
        prose.append(f"Put in the stationary value of {_listed(duality.solved)}.")
    pieces = [formula(rest), *vanishing] if rest else vanishing
    gathered = Line("", "L_P = " + joined(pieces))
    unreduced = duality.substituted != duality.dual.objective
    result = formula(duality.substituted) if unreduced else dual_objective(duality)
    return Step("Substitution", " ".join(prose), (gathered, Line("", f"L_D = {result}")))


def _dual(duality: Duality) -> Step:
    reduced, prose = duality.reduced, []
    for name, value in reduced.differences.items():
        prose.append(f"Write ${formula(name)} = {formula(value)}$.")
    if reduced.gone:
        signed = {each.multiplier for each in duality.primal.inequalities}
        values = [
            f"{formula(each)} = {formula(value)}{' ≥ 0' * (each in signed)}"
            for each, value in reduced.gone.items()
        ]
        prose.append(f"Stationarity leaves {_listed(values)}.")
    prose.append("The multipliers' signs and the unused equations are the constraints.")
    optimum, root = duality.primal.first_optimum, sp.Dummy(positive=True)
    in_root = optimum.subs(OPTIMUM, root**2 / 2).subs(root, al.entry("√(2L_D)"))
    value = "L_D" if optimum == OPTIMUM else formula(in_root)
    prose.append(f"If the first problem has an optimum, it is the optimal ${value}$.")
    return Step("The dual", " ".join(prose), statement(duality.dual, dual_objective(duality)))


def _conditions(duality: Duality) -> Step:
    constraints, inequalities = duality.primal.constraints, duality.primal.inequalities
    groups = {
        "stationarity": [each.text for each in stationary_equations(duality).values()],
        "primal feasibility": chained(constraints),
        "dual feasibility": [f"{formula(each.multiplier)} ≥ 0" for each in inequalities],
        "complementarity": [f"{weighted(c.multiplier, c.room_text)} = 0" for c in inequalities],
    }
    return Step(
        "The KKT conditions",
        "The problem is convex and its constraints are affine, so a point is optimal exactly when "
        "these hold for some multipliers.",
        tuple(line for lead, texts in groups.items() for line in _headed(lead, texts)),
    )


def _fitted_function(duality: Duality) -> Step | None:
    found = duality.hyperplane()
    if not found:
        return None
    beta, intercept, expansion = found
    point = al.entry("x", FEATURE)
    direct, expanded = (al.inner(point, each) + intercept for each in (beta, expansion))
    return Step(
        "The fitted function",
        f"With ${formula(beta)} = {formula(expansion)}$, the data enter only through inner "
        "products, so a kernel $K$ can take their place.",
        (
            Line("linear", f"f(x) = {formula(direct)} = {formula(expanded)}"),
            Line("with a kernel", f"f(x) = {formula(expanded, kernel=True)}"),
        ),
    )
