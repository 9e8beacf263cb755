"""What cannot be proved, or not in reasonable time."""

import numpy as np

from marginlab.data.errors import InputError
from marginlab.data.space import Features
from marginlab.formulations.losses import Box
from marginlab.formulations.margins import Nu, flat_slack
from marginlab.formulations.model import Model, Problem
from marginlab.formulations.setting import Setting
from marginlab.proving.reading import MODELS
from marginlab.solvers.settling import Answer

MOST_ROWS = 100_000
MOST_CELLS = 1_000_000  # of X
MOST_KERNEL_VALUES = 1_000_000
MOST_KERNEL_TERMS = 50_000_000  # kernel values × features
MOST_UNKNOWNS = 200  # times the kernel's degree; the fractions' lengths grow with that product


def require_provable(form: str, setting: Setting, model: Model) -> None:
    """Refuse what can be refused before any solving."""
    if type(model) not in MODELS:
        raise InputError(
            f"The {form} form is neither linear nor quadratic, so its optimum is not rational and "
            "has no exact proof. Its floating-point certificate, from solve, still applies."
        )
    if not (setting.kernel.is_polynomial or setting.kernel.name == "rbf"):
        raise InputError(
            f"There is no proof for the {setting.kernel}: its matrix is known to be positive "
            "semidefinite only up to rounding. Proofs cover linear, rbf, and poly with coef0 ≥ 0."
        )
    _limit("rows", len(setting.data.y), MOST_ROWS)
    _limit("cells of X", setting.data.X.size, MOST_CELLS)


def require_small_solution(setting: Setting, start: Answer) -> None:
    problem, solution = start.problem, start.solution
    if setting.kernel.name != "linear":
        n, p = setting.data.X.shape
        whole_matrix = setting.kernel.is_polynomial and not isinstance(problem.rows, Features)
        columns = n if whole_matrix else int(np.count_nonzero(solution.u))
        shape = "rows × rows" if whole_matrix else "rows × support vectors"
        _limit(f"kernel values ({shape})", n * columns, MOST_KERNEL_VALUES)
        _limit(f"kernel terms ({shape} × features)", n * columns * p, MOST_KERNEL_TERMS)
    if setting.kernel.is_polynomial:
        box = problem.loss(solution.level)
        assert isinstance(box, Box)
        fixed = (box.has_lower & (solution.u <= box.lower)) | (
            box.has_upper & (solution.u >= box.upper)
        )
        free = int((~fixed).sum()) if problem.model.penalty else len(fixed)
        unknowns = min(free, problem.rows.width) if isinstance(problem.rows, Features) else free
        what = "unknowns (the fewer of features and free rows, times the kernel's degree)"
        _limit(what, unknowns * setting.kernel.degree, MOST_UNKNOWNS)


def _limit(what: str, size: int, most: int) -> None:
    if size > most:
        raise InputError(
            f"A proof is limited to {most:,} {what}, and this has {size:,}. "
            "Prove a smaller problem, or rely on the certificate from solve."
        )


def require_feasible_nu(problem: Problem, numbers: str) -> None:
    most = flat_slack(problem.y, problem.w) / problem.w.sum()
    if isinstance(problem.model, Nu) and problem.model.nu > most:
        raise InputError(
            f"Read as a {numbers} number, nu is just above its greatest value, which is about "
            f"{float(most):.6g}. Lower it slightly, or read the numbers the other way."
        )
