"""Check a textbook exercise on the maximal margin, in exact fractions."""

from fractions import Fraction

import marginlab as ml

X = [[1, 1], [0, 3], [-1, 0], [6, -1], [7, 2], [8, -2]]
y = [-1, -1, -1, 1, 1, 1]

proof = ml.prove(ml.solve("max-margin", X, y))
print(proof)

# The proof's numbers are Fractions, so any condition can be tried by hand.
print("\ny·f at each point:")
for point, label, alpha in zip(X, y, proof.alpha, strict=True):
    f = sum(x * b for x, b in zip(point, proof.beta, strict=True)) + proof.intercept
    print(f"  {point!s:8} {label * f!s:6} α = {alpha}")

# A negative point among the positive ones leaves no margin. How much slack does it need?
X, y = [*X, [7, 0]], [*y, -1]
overlap = ml.prove(ml.solve("max-margin", X, y))
print(f"\n{overlap}")

for budget in (overlap.least_budget, overlap.least_budget - Fraction(1, 10**30)):
    verdict = ml.prove(ml.solve("budget-max-margin", X, y, budget=budget)).verdict
    print(f"\nbudget = {budget}: {verdict}")
