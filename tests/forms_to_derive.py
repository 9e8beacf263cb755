"""Forms as users write them, each in another manner than ours."""

import cvxpy as cp
import numpy as np


def unnamed(X, y, C):
    w, b, xi = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(y), nonneg=True)
    cost = 0.5 * cp.norm(w, 2) ** 2 + C * cp.sum(xi)
    return cp.Problem(cp.Minimize(cost), [np.diag(y) @ (X @ w + b) + xi - 1 >= 0])


def loop_of_constraints(X, y, C):
    n, p = X.shape
    w, b, xi = cp.Variable(p, name="w"), cp.Variable(name="b"), cp.Variable(n, name="xi")
    constraints = []
    for i in range(n):
        constraints += [y[i] * (X[i] @ w + b) >= 1 - xi[i], xi[i] >= 0]
    cost = sum(w[k] ** 2 for k in range(p)) / 2 + C * sum(xi[i] for i in range(n))
    return cp.Problem(cp.Minimize(cost), constraints)


def loop_of_losses(X, y, C):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    loss = sum(cp.pos(1 - label * (row @ w + b)) for row, label in zip(X, y, strict=True))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * loss))


def columns(X, y, C):
    w, b = cp.Variable((X.shape[1], 1)), cp.Variable((1, 1))
    loss = cp.sum(cp.maximum(0, 1 - cp.multiply(y[:, None], X @ w + b)))
    return cp.Problem(cp.Minimize(cp.square(cp.norm(w)) / 2 + C * loss))


def negated(X, y, C):
    w, b = cp.Variable(X.shape[1]), cp.Variable(1)
    gain = -C * cp.sum(cp.neg((y[:, None] * X) @ w + y * b[0] - 1))
    return cp.Problem(cp.Maximize(gain - cp.quad_form(w, np.eye(X.shape[1])) / 2))


def gram_dual(X, y, C):
    alpha = cp.Variable(len(y), name="alpha", bounds=[0, C])
    Q = cp.psd_wrap(np.outer(y, y) * (X @ X.T))
    return cp.Problem(cp.Maximize(cp.sum(alpha) - cp.quad_form(alpha, Q) / 2), [alpha @ y == 0])


def libsvm_dual(X, y, C):
    a = cp.Variable(len(y), nonneg=True)
    K = X @ X.T + 1e-6 * np.eye(len(y))
    cost = 0.5 * cp.quad_form(cp.multiply(y, a), K) - np.ones(len(y)) @ a
    return cp.Problem(cp.Minimize(cost), [a <= C, cp.sum(cp.multiply(a, y)) == 0])


def mean_hinge_with_l1(X, y, C):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    loss = cp.mean(cp.pos(1 - cp.multiply(y, X @ w - b)))
    return cp.Problem(cp.Minimize(C * loss + cp.norm(w, 1)))


def penalised_intercept(X, y, C):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    loss = sum(cp.square(cp.pos(1 - y[i] * (X[i] @ w + b))) for i in range(len(y)))
    return cp.Problem(cp.Minimize((cp.sum_squares(w) + b**2) / 2 + C * loss))


def class_costs(X, y, C):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    loss = np.where(y > 0, 3 * C, C) @ cp.pos(1 - cp.multiply(y, X @ w + b))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + loss))


def equality_margins(X, y, C):
    w, b, e = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(y), name="e")
    cost = cp.sum_squares(w) / 2 + C / 2 * cp.sum_squares(e)
    return cp.Problem(cp.Minimize(cost), [cp.multiply(y, X @ w + b) == 1 - e])


def least_margin(X, y):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    return cp.Problem(cp.Maximize(cp.min(cp.multiply(y, X @ w + b))), [cp.sum_squares(w) <= 1])


def widest_margin(X, y):
    w, b, M = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(nonneg=True)
    return cp.Problem(cp.Maximize(M), [cp.norm(w) <= 1, cp.multiply(y, X @ w + b) >= M])


def doubled_huber(X, y, delta):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    return cp.Problem(cp.Minimize(cp.sum(cp.huber(X @ w + b - y, delta))))


def huber_by_rows(X, y, delta):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    losses = [cp.huber(y[i] - X[i] @ w - b, delta) / 2 for i in range(len(y))]
    return cp.Problem(cp.Minimize(sum(losses)))


def tube(X, y, C, epsilon):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    loss = cp.sum(cp.pos(cp.abs(y - X @ w - b) - epsilon))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * loss))


def quantile(X, y):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    r = y - X @ w - b
    return cp.Problem(cp.Minimize(cp.sum(cp.maximum(0.9 * r, -0.1 * r))))


def elastic_net(X, y, C):
    w = cp.Variable(X.shape[1])
    fit = cp.sum_squares(X @ w - y) / (2 * len(y))
    return cp.Problem(cp.Minimize(C * fit + 0.3 * cp.norm1(w) + cp.sum_squares(w)))


def minimax(X, y):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    return cp.Problem(cp.Minimize(cp.max(cp.abs(y - X @ w - b))))


SOFT_MARGINS = [unnamed, loop_of_constraints, loop_of_losses, columns]
CLASSIFIERS = [
    *SOFT_MARGINS, negated, gram_dual, libsvm_dual, mean_hinge_with_l1, penalised_intercept,
    class_costs, equality_margins, least_margin, widest_margin,
]  # fmt: skip
REGRESSIONS = [doubled_huber, huber_by_rows, tube, quantile, elastic_net, minimax]
