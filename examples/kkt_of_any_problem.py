"""Check the KKT conditions of a non-negative lasso, at the solver's answer and near it."""

import cvxpy as cp
import numpy as np

import marginlab as ml

random = np.random.default_rng(0)
X = random.normal(size=(50, 5))
y = X @ [3, 1, 0, 0, -1] + random.normal(size=50)

beta = cp.Variable(5, name="beta", nonneg=True)
limit = (cp.norm(beta) <= 2.5).set_label("length")
problem = cp.Problem(cp.Minimize(cp.sum_squares(y - X @ beta) + 10 * cp.norm1(beta)), [limit])
problem.solve(solver=cp.CLARABEL)
print(ml.kkt(problem))

beta.value = np.round(beta.value, 1)
print("\nRounded to one decimal place:\n")
print(ml.kkt(problem))
