"""`derive`: the dual of one of our forms, or of a user's own, step by step."""

from typing import Any

import numpy as np

from marginlab.checks.derivation.result import Derivation, derive_from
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

PARAMETERS = ("C", "budget", "nu", "delta", "epsilon", "ridge")


def derive(form: str | UserForm, *, ridge: bool = False) -> Derivation:
    """Derive a form's dual and KKT conditions from its own CVXPY problem.

    `form` is a form's name, a function `f(X, y, C)` that returns a `cvxpy.Problem`, or
    `"file.py:function"`. With `ridge`, one of our regressions has its penalty ½λ‖β‖².
    """
    if isinstance(form, str) and not is_reference(form):
        known = find_form(form)
        name, source = known.name, known.source
        takes = parameters_of(known.build, (*PARAMETERS, "w"))
        parameters = [each for each in takes if each != "w" and (ridge or each != "ridge")]

        def build(X: Any, y: Any, values: Any) -> Any:
            return call(known.build, {"X": X, "y": y, "w": np.ones(len(y)), **values})

    else:
        function = load_form(form) if isinstance(form, str) else form
        name, source = name_of(function), ""
        parameters = list(parameters_of(function, PARAMETERS))

        def build(X: Any, y: Any, values: Any) -> Any:
            return call_form(function, X, y, values)

    if ridge and "ridge" not in parameters:
        raise InputError(f"{name} has no optional ridge penalty. Derive it without ridge.")
    return derive_from(build, tuple(parameters), name, source)
