"""The forms as a user would type them in CVXPY and solve them with Clarabel, with no checks."""

import cvxpy as cp
import numpy as np


def solved(objective, constraints):
    try:
        cp.Problem(objective, constraints).solve(solver="CLARABEL")
    except cp.SolverError:
        return False
    return True


def hyperplane(X, y):
    beta, intercept = cp.Variable(X.shape[1]), cp.Variable()
    return beta, intercept, cp.multiply(y, X @ beta + intercept)


def max_margin(X, y):
    (beta, _, margins), M = hyperplane(X, y), cp.Variable()
    solved(cp.Maximize(M), [margins >= M, cp.norm(beta) <= 1])


def min_norm(X, y):
    beta, _, margins = hyperplane(X, y)
    solved(cp.Minimize(cp.norm(beta)), [margins >= 1])


def budget_max_margin(X, y, budget):
    (beta, _, margins), M, eta = hyperplane(X, y), cp.Variable(), cp.Variable(len(y))
    constraints = [margins >= M - eta, eta >= 0, cp.sum(eta) <= budget * M, cp.norm(beta) <= 1]
    solved(cp.Maximize(M), constraints)


def budget_min_norm(X, y, budget):
    (beta, _, margins), slack = hyperplane(X, y), cp.Variable(len(y))
    solved(cp.Minimize(cp.norm(beta)), [margins >= 1 - slack, slack >= 0, cp.sum(slack) <= budget])


def penalised(X, y, C):
    (beta, intercept, margins), slack = hyperplane(X, y), cp.Variable(len(y))
    cost = cp.sum_squares(beta) / 2 + C * cp.sum(slack)
    solved(cp.Minimize(cost), [margins >= 1 - slack, slack >= 0])
    return beta.value, intercept.value


def dual(X, y, C):
    alpha = cp.Variable(len(y))
    gain = cp.sum(alpha) - cp.sum_squares(X.T @ cp.multiply(y, alpha)) / 2
    solved(cp.Maximize(gain), [alpha >= 0, alpha <= C, y @ alpha == 0])


def six_forms(X, y, C, gamma=None):
    """Under an RBF kernel the features are the Cholesky factor of its matrix."""
    if gamma is not None:
        norms = (X**2).sum(axis=1)
        K = np.exp(-gamma * (norms[:, None] + norms - 2 * X @ X.T))
        X = np.linalg.cholesky(K + 1e-10 * np.eye(len(K)))
    beta, intercept = penalised(X, y, C)
    budget = np.maximum(1 - y * (X @ beta + intercept), 0).sum()
    dual(X, y, C)
    max_margin(X, y)
    min_norm(X, y)
    budget_max_margin(X, y, budget)
    budget_min_norm(X, y, budget)
    return beta, intercept
