"""Forms as people write them: wrong ones with the name of their mistake, and right ones."""

import cvxpy as cp
import numpy as np

WRONG, RIGHT = [], []


def wrong(against, mistake=None):
    return lambda function: WRONG.append((function, against, mistake)) or function


def right(against):
    return lambda function: RIGHT.append((function, against)) or function


def line(X):
    beta, intercept = cp.Variable(X.shape[1], name="beta"), cp.Variable(name="intercept")
    return beta, intercept, X @ beta + intercept


def hinge(y, f):
    return cp.pos(1 - cp.multiply(y, f))


def multipliers(X, y):
    alpha = cp.Variable(len(y), name="alpha")
    return alpha, cp.sum_squares(X.T @ cp.multiply(y, alpha))


def least(cost, *constraints):
    return cp.Problem(cp.Minimize(cost), list(constraints))


def most(gain, *constraints):
    return cp.Problem(cp.Maximize(gain), list(constraints))


@wrong("dual", "Σαy = 0 is missing")
def no_balance(X, y, C):
    alpha, square = multipliers(X, y)
    return most(cp.sum(alpha) - square / 2, alpha >= 0, alpha <= C)


@wrong("dual", "α ≤ C is missing")
def no_cap(X, y, C):
    alpha, square = multipliers(X, y)
    return most(cp.sum(alpha) - square / 2, alpha >= 0, y @ alpha == 0)


@wrong("dual", "α ≥ 0 is missing")
def no_sign(X, y, C):
    alpha, square = multipliers(X, y)
    return most(cp.sum(alpha) - square / 2, alpha <= C, y @ alpha == 0)


@wrong("dual", "lacks its ½")
def dual_without_half(X, y, C):
    alpha, square = multipliers(X, y)
    return most(cp.sum(alpha) - square, alpha >= 0, alpha <= C, y @ alpha == 0)


@wrong("dual", "half the reference's")
def hard_dual_without_half(X, y):
    alpha, square = multipliers(X, y)
    return most(cp.sum(alpha) - square, alpha >= 0, y @ alpha == 0)


@wrong("penalised", "at C/2")
def primal_without_half(X, y, C):
    beta, _, f = line(X)
    return least(cp.sum_squares(beta) + C * cp.sum(hinge(y, f)))


@wrong("penalised", "the loss is a mean")
def mean_loss(X, y, C):
    beta, _, f = line(X)
    return least(cp.sum_squares(beta) / 2 + C * cp.mean(hinge(y, f)))


@wrong("penalised", "the intercept is penalised")
def penalised_intercept(X, y, C):
    beta, intercept, f = line(X)
    return least((cp.sum_squares(beta) + intercept**2) / 2 + C * cp.sum(hinge(y, f)))


@wrong("penalised", "ξ ≥ 0 is missing")
def free_slack(X, y, C):
    (beta, _, f), slack = line(X), cp.Variable(len(y))
    return least(cp.sum_squares(beta) / 2 + C * cp.sum(slack), cp.multiply(y, f) >= 1 - slack)


@wrong("penalised", "squared-hinge")
def squared_slack(X, y, C):
    beta, _, f = line(X)
    return least(cp.sum_squares(beta) / 2 + C * cp.sum_squares(hinge(y, f)))


@wrong("min-norm", "the intercept is missing")
def no_intercept(X, y):
    beta = cp.Variable(X.shape[1], name="beta")
    return least(cp.norm(beta), cp.multiply(y, X @ beta) >= 1)


@wrong("max-margin", "‖β‖∞")
def box_for_ball(X, y):
    (beta, _, f), M = line(X), cp.Variable(name="M")
    return most(M, cp.multiply(y, f) >= M, cp.abs(beta) <= 1)


@wrong("budget-max-margin", "should bound Ση/M")
def absolute_budget(X, y, budget):
    (beta, _, f), M, eta = line(X), cp.Variable(name="M"), cp.Variable(len(y), nonneg=True)
    return most(M, cp.multiply(y, f) >= M - eta, cp.norm(beta) <= 1, cp.sum(eta) <= budget)


@wrong("budget-min-norm", "each ξ")
def budget_for_each_row(X, y, budget):
    beta, _, f = line(X)
    return least(cp.norm(beta), hinge(y, f) <= budget)


@wrong("budget-min-norm", "capped at 1")
def capped_slack(X, y, budget):
    beta, _, f = line(X)
    return least(cp.norm(beta), cp.sum(hinge(y, f)) <= budget, hinge(y, f) <= 1)


@wrong("huber", "delta = 1, whatever is given")
def default_threshold(X, y, delta):
    return least(cp.sum(cp.huber(y - line(X)[2])))


@wrong("huber-outliers", "at delta/2")
def shifts_without_half(X, y, delta):
    shift = cp.Variable(len(y))
    return least(cp.sum_squares(y - line(X)[2] - shift) + delta * cp.norm1(shift))


@wrong("huber-dual", "Σu = 0 is missing")
def huber_dual_without_balance(X, y, delta):
    u = cp.Variable(len(y), name="u")
    return most(y @ u - cp.sum_squares(u) / 2, cp.abs(u) <= delta, X.T @ u == 0)


@wrong("penalised")
def bounded_intercept(X, y, C):
    beta, intercept, f = line(X)
    return least(cp.sum_squares(beta) / 2 + C * cp.sum(hinge(y, f)), cp.abs(intercept) <= 100)


@wrong("dual")
def big_number_for_infinity(X, y):
    alpha, square = multipliers(X, y)
    return most(cp.sum(alpha) - square / 2, alpha >= 0, alpha <= 1000, y @ alpha == 0)


@right("dual")
def negated_gram_dual(X, y, C):
    alpha = cp.Variable(len(y), name="alpha", nonneg=True)
    cost = cp.quad_form(alpha, np.outer(y, y) * (X @ X.T)) / 2 - cp.sum(alpha)
    return least(7 * cost, alpha <= C, y @ alpha == 0)


@right("dual")
def hard_dual(X, y):
    alpha, square = multipliers(X, y)
    return most(
        2 * cp.sum(alpha) - square, alpha >= 0, cp.sum(alpha[y > 0]) == cp.sum(alpha[y < 0])
    )


@right("penalised")
def lambda_and_mean(X, y, C):
    beta, _, f = line(X)
    return least(cp.sum_squares(beta) / (2 * C * len(y)) + cp.mean(hinge(y, f)))


@right("penalised")
def columns(X, y, C):
    beta, intercept = cp.Variable((X.shape[1], 1), name="beta"), cp.Variable(1, name="intercept")
    slack = cp.Variable((len(y), 1), nonneg=True)
    margins = cp.multiply(y[:, None], X @ beta + intercept)
    return most(-cp.sum_squares(beta) - 2 * C * cp.sum(slack), margins + slack >= 1)


@right("min-norm")
def loop_over_labels(X, y):
    beta, _, f = line(X)
    return least(
        cp.sum_squares(beta), *(f[i] >= 1 if y[i] > 0 else f[i] <= -1 for i in range(len(y)))
    )


@right("max-margin")
def least_margin_as_objective(X, y):
    beta, _, f = line(X)
    return most(cp.min(cp.multiply(y, f)), cp.sum_squares(beta) <= 1)


@right("budget-max-margin")
def budget_without_slack_variables(X, y, budget):
    (beta, _, f), M = line(X), cp.Variable(name="M", nonneg=True)
    return least(-M, cp.sum(cp.pos(M - cp.multiply(y, f))) <= budget * M, cp.norm(beta) <= 1)


@right("budget-min-norm")
def squared_norm_with_budget(X, y, budget):
    beta, _, f = line(X)
    return least(cp.sum_squares(beta) / 2, cp.norm1(hinge(y, f)) <= budget)


@right("huber")
def mean_of_cvxpy_huber(X, y, delta):
    return least(cp.mean(cp.huber(line(X)[2] - y, delta)))


@right("huber-dual")
def huber_dual_in_unit_box(X, y, delta):
    share = cp.Variable(len(y), bounds=[-1, 1])
    ones = np.column_stack([X, np.ones(len(y))])
    return least(y @ share + delta * cp.sum_squares(share) / 2, ones.T @ share == 0)


@right("penalised")
def representer(X, y, C):
    alpha, intercept = cp.Variable(len(y), name="alpha"), cp.Variable(name="intercept")
    loss = cp.sum(hinge(y, X @ X.T @ alpha + intercept))
    return least(cp.sum_squares(X.T @ alpha) / 2 + C * loss)


@right("min-norm")
def shifted_objective(X, y):
    beta, _, f = line(X)
    return most(1 + 1e-6 * cp.min(cp.multiply(y, f)), cp.norm(beta) <= 1)


@right("dual")
def jittered_gram(X, y, C):
    alpha = cp.Variable(len(y), name="alpha", bounds=[0, C])
    gram = np.outer(y, y) * (X @ X.T) + 1e-8 * np.eye(len(y))
    return most(cp.sum(alpha) - cp.quad_form(alpha, gram) / 2, y @ alpha == 0)
