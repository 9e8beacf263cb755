import dataclasses
import json

import cvxpy as cp
import numpy as np
import pytest

from marginlab.checks.any_problem import kkt
from marginlab.data.errors import InputError


def classes(rng, n=40, p=3, apart=1.0, share=0.4):
    y = np.where(np.arange(n) < share * n, 1.0, -1.0)
    return rng.normal(size=(n, p)) + apart / 2 * y[:, None], y


def line(rng, n=40, p=3):
    X = rng.normal(size=(n, p))
    return X, X @ np.arange(1, p + 1) + rng.standard_t(2, size=n)


def affine(X):
    beta = cp.Variable(X.shape[1], name="beta")
    return beta, X @ beta + cp.Variable(name="intercept")


def minimise(objective, *constraints):
    return cp.Problem(cp.Minimize(objective), list(constraints))


def maximise(objective, *constraints):
    return cp.Problem(cp.Maximize(objective), list(constraints))


def solved(problem):
    problem.solve(solver=cp.CLARABEL)
    return problem


def groups(problem):
    return {failure.group for failure in kkt(problem).failures}


def penalised(X, y, C=1.0):
    beta, f = affine(X)
    slack = cp.Variable(len(y), nonneg=True, name="slack")
    return minimise(cp.sum_squares(beta) / 2 + C * cp.sum(slack), cp.multiply(y, f) >= 1 - slack)


def hinge(X, y, C=1.0):
    beta, f = affine(X)
    return minimise(cp.sum_squares(beta) / 2 + C * cp.sum(cp.pos(1 - cp.multiply(y, f))))


def dual(X, y, C=1.0):
    alpha, Z = cp.Variable(len(y)), X * y[:, None]
    gain = cp.sum(alpha) - cp.quad_form(alpha, cp.psd_wrap(Z @ Z.T)) / 2
    return maximise(gain, alpha >= 0, alpha <= C, y @ alpha == 0)


def factored_dual(X, y, C=1.0):
    alpha = cp.Variable(len(y), bounds=[0, C])
    gain = cp.sum(alpha) - cp.sum_squares(X.T @ cp.multiply(y, alpha)) / 2
    return maximise(gain, y @ alpha == 0)


def min_norm(X, y):
    beta, f = affine(X)
    return minimise(cp.norm(beta), cp.multiply(y, f) >= 1)


def max_margin(X, y):
    (beta, f), M = affine(X), cp.Variable()
    return maximise(M, cp.multiply(y, f) >= M, cp.norm(beta) <= 1)


def budget_max_margin(X, y):
    (beta, f), M, eta = affine(X), cp.Variable(), cp.Variable(len(y), nonneg=True)
    budget = cp.sum(eta) <= 0.6 * len(y) * M
    return maximise(M, cp.multiply(y, f) >= M - eta, cp.norm(beta) <= 1, budget)


def logistic(X, y):
    return minimise(cp.sum(cp.logistic(-cp.multiply(y, affine(X)[1]))))


def huber(X, y):
    return minimise(cp.sum(cp.huber(y - affine(X)[1], 1.0)) / 2)


def huber_qp(X, y):
    r, u, v = y - affine(X)[1], cp.Variable(len(y)), cp.Variable(len(y))
    return minimise(cp.sum_squares(u) / 2 + cp.sum(v), r - u <= v, -v <= r - u)


def huber_outliers(X, y):
    shift = cp.Variable(len(y))
    return minimise(cp.sum_squares(y - affine(X)[1] - shift) / 2 + cp.norm1(shift))


def huber_dual(X, y):
    u = cp.Variable(len(y))
    return maximise(y @ u - cp.sum_squares(u) / 2, cp.abs(u) <= 1, X.T @ u == 0, cp.sum(u) == 0)


def lasso(X, y, weight=60.0):
    beta, f = affine(X)
    return minimise(cp.sum_squares(y - f) + cp.Parameter(nonneg=True, value=weight) * cp.norm1(beta))


def fit_by(loss):
    return lambda X, y: minimise(loss(y - affine(X)[1]))


def linear_program(rng):
    A, x = rng.normal(size=(4, 9)), cp.Variable(9)
    return minimise(rng.uniform(1, 2, 9) @ x, A @ x == A @ rng.uniform(size=9), x >= 0)


def entropy(rng):
    A, x = rng.normal(size=(3, 12)), cp.Variable(12)
    return maximise(cp.sum(cp.entr(x)), cp.sum(x) == 1, A @ x <= A @ rng.dirichlet([0.3] * 12))


def on_matrix(build, **attributes):
    def problem(rng):
        A = rng.normal(size=(4, 4))
        return build(cp.Variable((4, 4), **attributes), A + A.T)

    return problem


def on_vector(build, **attributes):
    return lambda rng: build(cp.Variable(4, **attributes), rng.normal(size=4) + np.r_[3, -3, 0, 0])


def nearest(constrain, **attributes):
    return on_vector(lambda x, a: minimise(cp.sum_squares(x - a), *constrain(x)), **attributes)


def shrunk(penalty, **attributes):
    return on_matrix(lambda X, A: minimise(cp.sum_squares(X - A) + penalty(X)), **attributes)


def on(data, form, **options):
    return lambda rng: form(*data(rng, **options))


SVMS = [penalised, hinge, dual, factored_dual]
HUBERS = [huber, huber_qp, huber_outliers]
KINDS = {
    **{form.__name__: on(classes, form) for form in [*SVMS, logistic]},
    **{form.__name__: on(classes, form, apart=5) for form in [min_norm, max_margin]},
    **{form.__name__: on(line, form) for form in [*HUBERS, huber_dual, lasso]},
    "budget_max_margin": on(classes, budget_max_margin, apart=1.5),
    "absolute": on(line, fit_by(cp.norm1)),
    "norm_inf": on(line, fit_by(cp.norm_inf)),
    "range": on(line, fit_by(lambda r: cp.max(r) - cp.min(r) + cp.abs(r[0]))),
    "sum_largest": on(line, fit_by(lambda r: cp.sum_largest(cp.abs(r), 5))),
    "nested": on(line, fit_by(lambda r: cp.norm(cp.pos(cp.square(r) - 1)))),
    "linear_program": linear_program,
    "entropy": entropy,
    "sdp": on_matrix(
        lambda X, A: minimise(cp.trace(A @ X), X >> 0, cp.diag(X) == 1), symmetric=True
    ),
    "psd": on_matrix(lambda X, A: maximise(cp.trace(A @ X), cp.trace(X) == 1), PSD=True),
    "log_det": on_matrix(
        lambda X, A: maximise(cp.log_det(X) - cp.trace((A @ A + np.eye(4)) @ X)), symmetric=True
    ),
    "nuclear": shrunk(lambda X: 3 * cp.normNuc(X)),
    "lambda_max": shrunk(lambda X: 9 * cp.lambda_max(X), symmetric=True),
    "groups": shrunk(lambda X: 4 * cp.sum(cp.norm(X, axis=0))),
    "diag": shrunk(cp.trace, diag=True),
    "nonpos": nearest(lambda x: [], nonpos=True),
    "ball": nearest(lambda x: [cp.sum_squares(x) <= 1]),
    "l1_ball": nearest(lambda x: [cp.norm1(x) <= 1]),
    "concave": nearest(lambda x: [cp.minimum(x, x[0], 2) >= 1]),
    "domain": on_vector(lambda x, a: minimise(cp.sum(x**1.5) + a @ x)),
    "soc": nearest(lambda x: [cp.SOC(x[2], x[:2])]),
    "exp_cone": nearest(lambda x: [cp.ExpCone(x[0], x[1], x[2])]),
    "pow_cone": nearest(lambda x: [cp.PowCone3D(x[0], x[1], x[2], 0.3)]),
    "bare_cones": nearest(lambda x: [cp.NonNeg(x[1]), cp.Zero(x[0] - 1)]),
}

DEGENERATE = {
    "zero on a bound": on_vector(lambda x, a: minimise(cp.sum_squares(x), x >= 0)),
    "zero on an attribute": on_vector(lambda x, a: minimise(cp.sum_squares(x)), nonneg=True),
    "zero inside": on_vector(lambda x, a: minimise(cp.sum_squares(x), x <= 1, x >= -2)),
    "norm at zero": on_vector(lambda x, a: minimise(cp.norm(x) + a @ x / 20)),
    "zero vertex": on_vector(lambda x, a: minimise(cp.sum(x), x >= 0)),
    "feasibility": on_vector(lambda x, a: minimise(0, x >= a, cp.sum(x) <= 20)),
    "exact fit": on_vector(lambda x, a: minimise(cp.norm1(x - a), x <= 50)),
    "exact norm": on_vector(lambda x, a: minimise(cp.norm(x - a))),
    "exact squares": on_vector(lambda x, a: minimise(cp.sum_squares(x - a), x <= 50)),
    "exact divergence": on_vector(lambda x, a: minimise(cp.sum(cp.kl_div(x, 1 + abs(a))))),
    "idle variable": on_vector(lambda x, a: minimise(x[0], x >= a, x <= 9)),
    "tie": on_vector(lambda x, a: minimise(cp.sum(x), cp.sum(x) >= 1, cp.sum(x) >= 1, x >= 0)),
    "empty lasso": lambda rng: lasso(*line(rng), weight=1e4),
    "exact huber": lambda rng: huber(X := rng.normal(size=(9, 2)), X @ [1.0, 0.0]),
    **{
        f"xor {form.__name__}": lambda rng, form=form: form(
            np.array([[1.0, 1], [-1, -1], [1, -1], [-1, 1]]), np.array([1.0, 1, -1, -1])
        )
        for form in SVMS
    },
    **{f"no slack {form.__name__}": on(classes, form, apart=6) for form in SVMS},
}
