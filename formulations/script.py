"""A form as a standalone script, made from the source of its own CVXPY problem."""

import inspect
import textwrap

from .form import Form
from .margins import HardMargin

EXAMPLE_VALUES = {"C": 1.0, "budget": 25.0, "nu": 0.6, "delta": 1.35, "epsilon": 0.1}

SCRIPT = '''\
"""{statement}
"""

{imports}


{build}

if __name__ == "__main__":
    random = np.random.default_rng(0)  # replace X and y with your own
    {data}
    {weights}problem = build({arguments})
    problem.solve(solver="CLARABEL")
    print(f"{{problem.status}}: objective {{problem.value:.8g}}")
    for variable in problem.variables():
        print(variable.name(), "=", np.round(variable.value, 4))
'''
CLASSES = "y = np.repeat([-1.0, 1.0], 30)\n    X = random.normal(size=(60, 2)) + {} * y[:, None]"
RESPONSE = "X = random.normal(size=(60, 2))\n    y = X @ [2, -1] + 1 + random.standard_t(2, 60)"


def script(form: Form) -> str:
    """Python that needs only CVXPY and NumPy, and solves the form on example data."""
    build = inspect.getsource(form.build).replace("Array", "np.ndarray")
    names = inspect.signature(form.build).parameters
    arguments = [name for name in names if name in ("X", "y", "w")]
    arguments += [f"{name}={EXAMPLE_VALUES[name]}" for name in names if name in EXAMPLE_VALUES]
    apart = 3.0 if form.model is HardMargin else 0.8
    return SCRIPT.format(
        statement="\n".join(textwrap.fill(line, 96) for line in form.text.splitlines()),
        imports="import math\n\n" * ("math." in build) + "import cvxpy as cp\nimport numpy as np",
        build=build,
        data=CLASSES.format(apart) if form.model.classifies else RESPONSE,
        weights="w = np.ones(len(y))  # each row's weight\n    " * ("w" in names),
        arguments=", ".join(arguments),
    )
