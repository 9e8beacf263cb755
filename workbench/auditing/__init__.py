"""Judge someone else's answer against the certified optimum of the problem that it solves."""

from typing import Any

from marginlab.auditing.claims import read_coefficients
from marginlab.auditing.judging import judge
from marginlab.auditing.libraries import read_model
from marginlab.auditing.result import Audit
from marginlab.checks.any_problem.judge import TOLERANCE, checked_tolerance
from marginlab.data.errors import InputError, listing

__all__ = ["Audit", "audit"]


def audit(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    tolerance: float = TOLERANCE,
    **options: Any,
) -> Audit:
    """Say which problem a fitted model solves, and how far it is from that problem's optimum.

    `model` is a fitted scikit-learn estimator, the results of statsmodels' RLM, or a pair
    (beta, intercept). A pair takes `form` and the options of `solve`. X, y and `sample_weight`
    must be those of the fit. `tolerance` bounds the relative residual of each condition.
    """
    tolerance = checked_tolerance(tolerance)
    if isinstance(model, tuple | list):
        claim = read_coefficients(model, X, y, sample_weight=sample_weight, **options)
        return judge(claim, tolerance)
    claim = read_model(model, X, y, sample_weight)
    if options:
        raise InputError(
            f"A fitted model states its own problem, so leave out {listing(options)}. "
            "To judge its coefficients on another problem, pass (beta, intercept)."
        )
    return judge(claim, tolerance)
