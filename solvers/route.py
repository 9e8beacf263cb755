"""The way to a certified answer for one form, and the record of that way."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from ..checks.certificate import Certificate
from ..data.dataset import Array
from ..data.memory import require_memory
from ..data.space import Features
from ..data.tiles import one_blas_thread
from ..formulations.conditions import stationary
from ..formulations.form import Form
from ..formulations.losses import Box
from ..formulations.model import Model, Problem
from ..formulations.setting import Setting
from .columns import independent_columns, narrowed, widened
from .evidence import Evidence, is_perfect, is_wrong, weigh
from .own import UNSUPPORTED, OwnAnswer, solve_screened, solve_whole, takes_gram
from .scales import fit_scale, mad
from .settling import Answer, judge, settle

DEFAULT_SOLVERS = ("CLARABEL", "PIQP")  # the second is tried only if the first fails
MOST_DENSE_ROWS = 2000  # CVXPY takes minutes on more


@dataclass(frozen=True)
class Route:
    """How a fit was reached, and what the form's own CVXPY problem contributed."""

    steps: tuple[str, ...]
    evidence: Evidence = Evidence.NONE
    solver: str = "native"
    status: str | None = None  # what the CVXPY solver said, which is never trusted by itself
    rows: int | None = None  # how many rows the CVXPY problem had
    distance: float | None = None  # from its raw solution to the certified one, relative, in f
    kkt: Certificate | None = None  # the form's own conditions at its raw solution

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "kkt": self.kkt and self.kkt.to_dict()}

    def __str__(self) -> str:
        return " → ".join(self.steps)


def is_small(problem: Problem) -> bool:
    """Whether CVXPY solves all its rows in about the time that screening would take."""
    n = len(problem.y)
    if not isinstance(problem.rows, Features):
        return n <= 300
    return n * (min(n, problem.rows.width) + 10) <= 25_000


def solve_natively(setting: Setting, model: Model) -> Answer:
    problem = setting.problem(model)
    with threads_for(problem):
        return settle(problem, None, partial(setting.exact_problem, model))


def robust_answer(setting: Setting, model: Model) -> Answer:
    """Huber's answer at a δ that is the model's own δ times the MAD scale of its residuals."""
    problem, scales = setting.problem(model), model.level
    with threads_for(problem):
        columns = independent_columns(problem)
        guess = fit_scale(narrowed(problem, columns), lambda r, w: scales * mad(r, w))
        model = replace(model, delta=guess.level)  # type: ignore[call-arg]
        guess, exact = widened(problem, columns, guess), partial(setting.exact_problem, model)
        answer = settle(setting.problem(model), guess, exact)
    found = mad(problem.y - answer.solution.rounded().fitted, problem.w)
    fixed_point = stationary("σ = median|r| / 0.6745", guess.level / scales, found)
    certificate = Certificate((*answer.certificate.conditions, fixed_point))
    return replace(answer, certificate=certificate, steps=("native", *answer.steps))


def solve_by_form(
    form: Form,
    setting: Setting,
    model: Model,
    solver: str | None = None,
    screen: bool = True,
    known: Answer | None = None,
) -> tuple[Answer, Route]:
    """Solve the form's own problem. `known` is the model's answer, if another form has found it."""
    problem, solvers = setting.problem(model), (solver,) if solver else DEFAULT_SOLVERS
    box = problem.loss(1.0)
    screened = screen and not is_small(problem) and isinstance(box, Box) and not box.smooth
    if screened:
        answer = known or solve_natively(setting, model)
        if not answer.certificate.holds:
            return answer, Route(answer.steps)  # without a pilot there are no rows to choose
        on_margin = int(np.sum(answer.solution.fitted == answer.problem.y))
        if solver is None and min(on_margin, problem.rows.width) > MOST_DENSE_ROWS:
            status = f"would need {on_margin:,} dense rows and was not run (name it to insist)"
            return answer, Route(answer.steps, solver=solvers[0], status=status)
        attempt = partial(solve_screened, form, problem, pilot=answer.solution.rounded())
        own = attempt(solvers[0])
    else:
        attempt = partial(solve_whole, form, problem, K=_own_gram(form, setting))
        own = attempt(solvers[0])
        answer = known or settle(problem, own.solution, partial(setting.exact_problem, model))

    evidence, distance = weigh(own, answer)
    if not answer.certificate.holds or own.status == UNSUPPORTED:
        evidence = Evidence.NONE
    elif evidence is None and is_wrong(form, model):
        # Nothing may paper over this: the fit is the form's own, and fails.
        route = _route((own.solver,), Evidence.WRONG, own, distance)
        if own.solution:
            return judge(problem, own.solution, ()), route
        return replace(answer, verdict=own.verdict, certificate=Certificate(())), route
    if evidence is None:  # try again, in the units of the optimum and with any other solver
        for name, units in list(product(solvers, (None, answer.solution.rounded())))[1:]:
            again = attempt(name, known=units)
            if (outcome := weigh(again, answer))[0]:
                own, (evidence, distance) = again, outcome
                break
    own = replace(own, kkt=None) if is_perfect(answer) else own
    steps = (*answer.steps, own.solver) if screened else (own.solver, *answer.steps)
    return answer, _route(steps, evidence or Evidence.RESCUED, own, distance)


def _route(
    steps: tuple[str, ...], evidence: Evidence, own: OwnAnswer, distance: float | None
) -> Route:
    return Route(steps, evidence, own.solver, own.status, own.rows, distance, own.kkt)


def _own_gram(form: Form, setting: Setting) -> Array | None:
    """K from the polynomial kernel's formula rather than its features, which tests the trick."""
    if not (takes_gram(form) and setting.kernel.name == "poly"):
        return None
    points = setting.select(setting.X)
    require_memory(3 * len(points) ** 2, "The kernel matrix", "Leave screening on.")
    return setting.kernel(points, points)


def threads_for(problem: Problem) -> AbstractContextManager[Any]:
    """On tall, thin matrices BLAS's threads cost more than they give."""
    thin = isinstance(problem.rows, Features) and min(len(problem.y), problem.rows.width) < 200
    return one_blas_thread() if thin and not is_small(problem) else nullcontext()
