"""`derive`: the dual of one of our forms, or of a user's own, step by step."""

import inspect
from typing import TYPE_CHECKING, Any

from marginlab.data.errors import InputError
from marginlab.formulations import find_form
from marginlab.formulations.form import call
from marginlab.user_forms import (
    UserForm,
    call_form,
    is_reference,
    load_form,
    name_of,
    parameters_of,
)

if TYPE_CHECKING:
    from marginlab.checks.derivation.probes import Probe
    from marginlab.checks.derivation.result import Derivation

PARAMETERS = ("C", "budget", "nu", "delta", "epsilon")


def derive(form: str | UserForm, *, weighted: bool = False, ridge: bool = False) -> "Derivation":
    """Derive a form's dual and KKT conditions from its own CVXPY problem.

    `form` is a form's name, a function `f(X, y, C)` that returns a `cvxpy.Problem`, or
    `"file.py:function"`. With `weighted` the rows have weights wᵢ, and with `ridge` a regression
    has its penalty ½λ‖β‖².
    """
    from marginlab.checks.derivation.result import derive_from  # SymPy is slow to import

    wanted = (*PARAMETERS, "ridge") if ridge else PARAMETERS
    if isinstance(form, str) and not is_reference(form):
        known = find_form(form)
        name, about, multipliers = known.name, f" ({known.source})", known.multipliers
        takes = tuple(inspect.signature(known.build).parameters)

        def build(probe: "Probe") -> Any:
            return call(known.build, {"X": probe.X, "y": probe.y, "w": probe.w, **probe.parameters})

    else:
        function = load_form(form) if isinstance(form, str) else form
        name, about, multipliers = name_of(function), "", {}
        takes = parameters_of(function, (*wanted, "w"))
        if weighted and "w" not in takes:
            raise InputError(f"{name} takes no weights. Give it an argument w, or drop weighted.")

        def build(probe: "Probe") -> Any:
            return call_form(function, probe.X, probe.y, {"w": probe.w.copy(), **probe.parameters})

    if ridge and "ridge" not in takes:
        raise InputError(f"{name} has no optional ridge penalty. Derive it without ridge.")
    parameters = tuple(each for each in takes if each in wanted)
    return derive_from(build, name, about, parameters, weighted, multipliers)
