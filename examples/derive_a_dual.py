"""Derive the dual of your own form, check a hand derivation against it, and close the gap."""

import cvxpy as cp

import marginlab as ml


def squared_slack(X, y, C):
    """A soft margin that charges for the square of each slack."""
    beta = cp.Variable(X.shape[1], name="beta")
    intercept = cp.Variable(name="intercept")
    slack = cp.Variable(len(y), name="slack")
    cost = cp.sum_squares(beta) / 2 + C * cp.sum_squares(slack)
    return cp.Problem(cp.Minimize(cost), [cp.multiply(y, X @ beta + intercept) >= 1 - slack])


derivation = ml.derive(squared_slack)
print(derivation)

by_hand = "sum(alpha) - sum(alpha^2)/(2C) - 1/2 sum(alpha_i alpha_j y_i y_j K(x_i, x_j))"
print(f"\nA hand derivation, with a slip: {derivation.check(by_hand)}")

data = ml.load("overlapping")
primal = squared_slack(data.X, data.signs, C=1.0).solve(solver="CLARABEL")
dual = derivation.dual_problem(data, C=1.0).solve(solver="CLARABEL")
print(f"\nOn the overlapping example the primal gives {primal:.6f} and the dual {dual:.6f}.")
