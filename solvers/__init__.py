"""Ways to reach a solution: CVXPY, pivoting, screening, the native solvers and the path."""
