"""Solve a form's own CVXPY problem, and judge that raw answer by the form's own conditions."""

import inspect
import warnings
from dataclasses import dataclass, replace
from functools import cache, partial
from multiprocessing.pool import ThreadPool
from typing import Any

import cvxpy as cp
import numpy as np

from ..checks.certificate import OWN_TOLERANCE, Certificate
from ..data.dataset import Array
from ..data.errors import unknown
from ..data.memory import require_memory
from ..data.space import Features
from ..formulations.form import Form, call
from ..formulations.model import Problem, Solution, Verdict
from .conditioning import condition
from .screening import screen

UNSUPPORTED = "cannot take this kind of problem"
# Each solver's defaults are too loose to tell a slightly wrong form from a right one.
OPTIONS: dict[str, dict[str, Any]] = {
    "CLARABEL": {
        "tol_gap_abs": 1e-12,
        "tol_gap_rel": 1e-11,
        "tol_feas": 1e-10,
        "tol_ktratio": 1e-8,
        "max_threads": 1,  # its threads slow it down on matrices of our sizes
    },
    "PIQP": {
        "eps_abs": 1e-10,
        "eps_rel": 1e-11,
        "eps_duality_gap_abs": 1e-12,
        "eps_duality_gap_rel": 1e-11,
    },
    "OSQP": {"eps_abs": 1e-9, "eps_rel": 1e-9, "max_iter": 50_000, "time_limit": 30},
    "SCS": {"eps_abs": 1e-9, "eps_rel": 1e-9, "max_iters": 50_000, "time_limit_secs": 30},
    "HIGHS": {"time_limit": 30},
}
IN_A_THREAD_ABOVE = 100_000  # cells
COPIES = 30  # CVXPY and a solver hold about this many copies of the data


@dataclass(frozen=True, eq=False)
class OwnAnswer:
    solver: str
    status: str
    rows: int
    verdict: Verdict = Verdict.UNSOLVED
    solution: Solution | None = None
    kkt: Certificate | None = None


def find_solver(name: str) -> str:
    """The name of an installed CVXPY solver, or "native"."""
    if str(name).lower() == "native":
        return "native"
    if str(name).upper() not in _installed():
        raise unknown("installed solver", name, [*_installed(), "native"])
    return str(name).upper()


def solve_whole(
    form: Form, problem: Problem, solver: str, K: Array | None = None, known: Solution | None = None
) -> OwnAnswer:
    """`K` is the kernel's own matrix. `known`, the optimum, only sets the units."""
    n = len(problem.y)
    cells = n * min(n, problem.rows.width)
    job = f"CVXPY on all {n:,} rows"
    require_memory(COPIES * cells, job, "Leave screening on, or use the native solver.")
    units = condition(problem, known)
    values = units.arguments
    if solver == "PIQP" and values.get("C", values.get("delta", 0)) > 1e20:
        return OwnAnswer(solver, "failed", n)  # it would take such a bound for infinity, and say so
    linear = isinstance(problem.rows, Features) and problem.rows.monomials is None
    if takes_gram(form) and not linear:
        everything = np.arange(n)
        values["K"] = units.gram(problem.rows.block(everything, everything) if K is None else K)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            typed = call(form.build, values)
            _solve_interruptibly(typed, solver, cells > IN_A_THREAD_ABOVE)
        except cp.SolverError as error:
            return OwnAnswer(solver, "failed" if "failed" in str(error) else UNSUPPORTED, n)
        except (cp.DCPError, ValueError, ArithmeticError):
            return OwnAnswer(solver, "failed", n)
        answer = OwnAnswer(solver, typed.status, n)
        if any(variable.value is None for variable in typed.variables()):
            status = typed.status.removesuffix("_inaccurate")
            return replace(answer, verdict=form.statuses.get(status, Verdict.UNSOLVED))
        absent = dict.fromkeys(form.multipliers.values(), np.zeros(()))
        values = absent | values | _solved_values(form, typed)
        reading = call(form.read, values)
        if isinstance(reading, Verdict):
            return replace(answer, verdict=reading)
        kkt = Certificate(tuple(call(form.conditions, values)), OWN_TOLERANCE)
        return replace(answer, verdict=Verdict.OPTIMAL, solution=units.restore(reading), kkt=kkt)


def solve_screened(
    form: Form, problem: Problem, solver: str, pilot: Solution, known: Solution | None = None
) -> OwnAnswer:
    """The form's problem on the rows near the pilot's margin, and on more if its answer needs."""
    attempts: list[OwnAnswer] = []
    pilot = replace(pilot, level=pilot.level or 1.0)

    def solve(small: Problem, small_pilot: Solution) -> Solution | None:
        attempts.append(last := solve_whole(form, small, solver, known=known and small_pilot))
        # More rows cannot help an answer that fails on the rows it was given.
        return last.solution if last.kkt and last.kkt.holds else None

    on_margin = int((pilot.fitted == problem.loss(pilot.level).target).sum())
    size = 3 * problem.rows.width + 10 if isinstance(problem.rows, Features) else len(problem.y)
    size = min(size, on_margin + min(3 * on_margin, 60) + 10)
    solution = screen(problem, pilot, size, solve, OWN_TOLERANCE)
    return replace(attempts[-1], solution=solution)


def _solve_interruptibly(typed: cp.Problem, solver: str, in_a_thread: bool) -> None:
    """`typed.solve`, but Ctrl-C works: Clarabel ignores it, and OSQP and SCS swallow it."""
    options = dict(OPTIONS.get(solver, {}))
    data, chain, inverse = typed.get_problem_data(solver, solver_opts=options)
    work = partial(chain.solve_via_data, typed, data, solver_opts=options)
    if in_a_thread:
        with ThreadPool(1) as pool:  # its threads are daemons, so leaving need not wait
            raw = pool.apply(work)
    else:
        raw = work()
    if "interrupted" in str(raw["info"] if solver == "SCS" else getattr(raw, "info", "")):
        raise KeyboardInterrupt
    typed.unpack_results(raw, chain, inverse)


def takes_gram(form: Form) -> bool:
    return "K" in inspect.signature(form.build).parameters


def _solved_values(form: Form, typed: cp.Problem) -> dict[str, Any]:
    values = {variable.name(): variable.value for variable in typed.variables()}
    for constraint in typed.constraints:
        if constraint.label in form.multipliers and constraint.dual_value is not None:
            values[form.multipliers[constraint.label]] = constraint.dual_value
    return {name: np.asarray(value, dtype=float)[()] for name, value in values.items()}


@cache
def _installed() -> tuple[str, ...]:
    return tuple(cp.installed_solvers())
