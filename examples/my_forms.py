"""Forms as a student might write them. Two are wrong; `marginlab verify` finds out which.

marginlab verify examples/my_forms.py:my_dual --against dual
"""

import cvxpy as cp


def my_primal(X, y, C):
    beta, intercept = cp.Variable(X.shape[1], name="beta"), cp.Variable(name="intercept")
    hinge = cp.pos(1 - cp.multiply(y, X @ beta + intercept))
    return cp.Problem(cp.Minimize(cp.sum_squares(beta) / (2 * C) + cp.sum(hinge)))


def my_dual(X, y, C):
    alpha = cp.Variable(len(y), name="alpha")
    gain = cp.sum(alpha) - cp.sum_squares(X.T @ cp.multiply(y, alpha)) / 2
    return cp.Problem(cp.Maximize(gain), [alpha >= 0, alpha <= C])


def my_huber(X, y, delta):
    beta, intercept = cp.Variable(X.shape[1], name="beta"), cp.Variable(name="intercept")
    shift = cp.Variable(len(y))
    cost = cp.sum_squares(y - X @ beta - intercept - shift) + delta * cp.norm1(shift)
    return cp.Problem(cp.Minimize(cost))
