"""Compare, certify and draw the formulations of support vector machines and robust regression."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Each name loads its module on first use, so that `marginlab --help` need not wait for CVXPY.
_HOMES = {
    "Comparison": "comparison",
    "Fit": "solvers.fit",
    "InputError": "data.errors",
    "Verdict": "formulations.model",
    "audit": "auditing",
    "compare": "comparing",
    "derive": "deriving",
    "formulation": "solving",
    "kkt": "checks.any_problem",
    "load": "data.load",
    "path": "paths",
    "prove": "proving",
    "report": "reporting",
    "solve": "solving",
    "sweep": "sweeping",
    "verify": "verifying",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from marginlab.auditing import audit as audit
    from marginlab.checks.any_problem import kkt as kkt
    from marginlab.comparing import compare as compare
    from marginlab.comparison import Comparison as Comparison
    from marginlab.data.errors import InputError as InputError
    from marginlab.data.load import load as load
    from marginlab.deriving import derive as derive
    from marginlab.formulations.model import Verdict as Verdict
    from marginlab.paths import path as path
    from marginlab.proving import prove as prove
    from marginlab.reporting import report as report
    from marginlab.solvers.fit import Fit as Fit
    from marginlab.solving import formulation as formulation
    from marginlab.solving import solve as solve
    from marginlab.sweeping import sweep as sweep
    from marginlab.verifying import verify as verify


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("marginlab")
    if name not in _HOMES:
        raise AttributeError(f"module 'marginlab' has no attribute {name!r}")
    return getattr(import_module(f"marginlab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
