"""Prove a fit: solve its problem exactly, and give the result to the independent checker."""

from dataclasses import replace

from marginlab.checks import proof_checker
from marginlab.data.errors import InputError
from marginlab.data.tabulation import plain
from marginlab.formulations.margins import Hinge
from marginlab.formulations.model import Problem, Verdict
from marginlab.proving import claims
from marginlab.proving.agreement import disagreement, is_sound
from marginlab.proving.exact import polish_exactly, solve_exactly
from marginlab.proving.limits import require_feasible_nu, require_provable, require_small_solution
from marginlab.proving.proof import Proof
from marginlab.proving.reading import Reading, read
from marginlab.solvers.fit import Fit
from marginlab.solvers.native import native
from marginlab.solvers.progress import working
from marginlab.solvers.route import solve_natively
from marginlab.solvers.settling import Answer

WIDEST_ENCLOSURE = 1e-6  # relative; a wider one does not show that the fit is optimal
ROUNDED_KERNEL = (
    "The fit was computed from a rounded kernel matrix, which may be too near to singular. "
    "Standardising the features, a larger gamma or a softer margin may help."
)

# What is claimed, what is wrong with the fit if anything is, and remarks.
Finding = tuple[claims.Claims, str | None, list[str]]


def prove(fit: Fit, numbers: str | None = None) -> Proof:
    """Prove a fit's verdict in exact arithmetic, or for an RBF kernel enclose its optimal value.

    `numbers` is "decimal" (0.1 is 1/10) or "binary" (0.1 is the nearest double). By default a
    file's numbers are the decimals that were typed, and an array's are binary.
    """
    if not isinstance(fit, Fit):
        raise InputError(
            f"prove takes a fit from solve, not a {type(fit).__name__}. "
            "A comparison has its own in .fits."
        )
    require_provable(fit.form, fit.setting, fit.model)
    with working(f"Proving {fit.form}"):
        sound = is_sound(fit)
        start = fit.answer if sound else solve_natively(fit.setting, fit.model)
        require_small_solution(fit.setting, start)
        reading = read(fit, numbers)
        problem = reading.problem()
        require_feasible_nu(problem, reading.numbers)
        find = _exactly if fit.setting.kernel.is_polynomial else _by_enclosure
        found, failure, remarks = find(reading, problem, start, sound)
        about = {"form": fit.form, **plain(fit.data.to_dict(fit.model.classifies))}
        document = {
            "format": proof_checker.FORMAT,
            "version": proof_checker.VERSION,
            "about": about | {"remarks": [*reading.remarks(), *remarks]},
            "numbers": reading.numbers,
            **found,
            "problem": reading.statement(),
        }
        try:
            if found["verdict"] != Verdict.UNSOLVED:
                proof_checker.check(document)
        except (proof_checker.Refuted, proof_checker.NotAProof) as error:
            failure = f"The checker finds that this fails: {error}."
    return Proof(document, _title(reading), failure)


def _exactly(reading: Reading, problem: Problem, start: Answer, sound: bool) -> Finding:
    fit, guess = reading.fit, start.solution.rounded()
    if not guess.level:  # a budget that does not bind in floats may do so exactly
        guess = native(fit.setting.problem(fit.model))
    answer = (sound and polish_exactly(problem, start)) or solve_exactly(problem, guess)
    if answer.verdict == Verdict.UNSOLVED:
        return {"verdict": "unsolved"}, "Exact pivoting reached its limit of work.", []
    found = (claims.optimum if answer.overlap is None else claims.overlap)(reading, answer)
    wrong = disagreement(fit, answer, sound)
    if wrong and (reading.numbers == "decimal" or reading.typed or reading.moments):
        as_floats = solve_exactly(fit.setting.exact_problem(fit.model), guess)
        if as_floats.verdict != Verdict.UNSOLVED and not disagreement(fit, as_floats, sound):
            remark = (
                f"The fit differs from this in its {wrong}. It is right for the binary floats "
                "that it was given: rounding the inputs to those changes the answer."
            )
            return found, None, [remark]
    near_dependence = wrong and answer.full_rank and not fit.answer.full_rank
    remark = "The fit left out columns that depend on the others up to rounding, but not exactly."
    return found, _blame(wrong), [remark] if near_dependence else []


def _by_enclosure(reading: Reading, problem: Problem, start: Answer, sound: bool) -> Finding:
    weights = claims.conflicts(reading, problem)
    if weights is not None:
        assert isinstance(problem.model, Hinge)
        assert problem.model.if_overlapping
        answer = replace(start, overlap=weights, verdict=problem.model.if_overlapping)
        return claims.overlap(reading, answer), _blame(disagreement(reading.fit, answer, sound)), []
    found = claims.enclosure(reading, problem, start.solution.rounded())
    if found is None:
        failure = "No point near the fit could be shown to meet the constraints exactly."
        return {"verdict": "unsolved"}, failure, [ROUNDED_KERNEL]
    low, high = map(float, found["enclosure"])
    # An optimal value of zero has no size of its own.
    if high - low > WIDEST_ENCLOSURE * max(abs(low), abs(high)) + 1e-20:
        failure = "The bounds are true, but too far apart to show that the fit is optimal."
        return found, failure, [ROUNDED_KERNEL]
    # A sound fit's own point gave the bounds.
    return found, None if sound else _blame(disagreement(reading.fit, start, sound)), []


def _blame(wrong: str | None) -> str | None:
    return wrong and f"This is proved of the problem, but the fit differs from it in its {wrong}."


def _title(reading: Reading) -> str:
    setting, terms = reading.fit.setting, [reading.fit.form]
    if setting.kernel.name != "linear":
        terms.append(f"{setting.kernel.name} kernel")
    terms += [f"{k} = {v}" for k, v in reading.parameters.items() if (k, v) != ("ridge", "0")]
    return f"{setting.describe()}\n{', '.join(terms)}"
