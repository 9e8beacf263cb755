"""How far an answer's objective is above the certified optimum, from its own coefficients."""

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

import marginlab as ml


def huber(r, delta):
    return np.where(np.abs(r) <= delta, r**2 / 2, delta * (np.abs(r) - delta / 2))


def hinge(y, f):
    return np.maximum(1 - y * f, 0)


LOSSES = {
    "penalised": lambda y, f, fit: fit.C * hinge(y, f),
    "dual": lambda y, f, fit: fit.C * hinge(y, f),
    "squared-hinge": lambda y, f, fit: fit.C * hinge(y, f) ** 2,
    "huberised-hinge": lambda y, f, fit: fit.C * 2 * huber(hinge(y, f), 2),
    "logistic": lambda y, f, fit: fit.C * np.logaddexp(0, -y * f),
    "svr": lambda y, f, fit: fit.C * np.maximum(np.abs(y - f) - 0.1, 0),
    "huber": lambda y, f, fit: huber(y - f, fit.delta),
    "huber-joint-scale": lambda y, f, fit: huber(y - f, fit.delta),
    "lad": lambda y, f, fit: np.abs(y - f),
    "least-squares": lambda y, f, fit: (y - f) ** 2 / 2,
}


def suboptimality(job, answer, X, y):
    """None where the answer is not a point of an unconstrained problem."""
    if job.form not in LOSSES or answer is None or (job.ours and "kernel" in job.options):
        return None
    best = ml.solve(job.form, X, y, **job.options)
    if hasattr(answer, "scale_"):  # HuberRegressor is judged on its own problem, not on a fixed δ
        best = ml.solve("huber-joint-scale", X, y)
    assert best.certified

    def objective(found):
        f, norm2 = function(found, X, job.options.get("gamma"))
        return LOSSES[job.form](y, f, best).sum() + (norm2 / 2 if best.C else 0)

    return objective(answer) / objective(best) - 1


def function(answer, X, gamma):
    """f at the rows, and ‖β‖²."""
    ours = isinstance(answer, ml.Fit)
    if isinstance(answer, tuple):
        beta, intercept = answer
    else:
        intercept = answer.intercept if ours else answer.intercept_
        beta = None if gamma else np.ravel(answer.beta if ours else answer.coef_)
    if beta is not None:
        return X @ beta + intercept, beta @ beta
    rows = answer.support if ours else answer.support_
    u = answer.pull[rows] if ours else answer.dual_coef_[0]
    values = np.concatenate(
        [rbf_kernel(part, X[rows], gamma) @ u for part in np.array_split(X, 40)]
    )
    return values + intercept, u @ values[rows]
