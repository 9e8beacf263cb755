"""Which solver is quickest on the primal and on the dual, and how near does each come?

Writes a table and a plot into the current folder. Run it again to resume after an interruption.
"""

import marginlab as ml
from marginlab.figures import save

result = ml.sweep(
    ["overlapping", "mixture"],
    forms=["penalised", "dual"],
    solver=["CLARABEL", "PIQP", "OSQP", "SCS", "native"],
    C=[0.01, 1, 100],
    folds=5,
    checkpoint="sweep_solvers.jsonl",
)
print(result)
result.save("sweep_solvers.csv")
save(result.plot(), "sweep_solvers.png")
