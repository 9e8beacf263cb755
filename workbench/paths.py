"""The whole path in C or δ."""

from typing import Any

from marginlab.data.errors import InputError
from marginlab.formulations import find_form
from marginlab.formulations.margins import Penalised
from marginlab.formulations.regression import Huber
from marginlab.options import is_classification, make_model, make_setting, split
from marginlab.solvers.native import typical_level
from marginlab.solvers.path import Path, trace_path
from marginlab.solvers.progress import working


def path(X: Any, y: Any = None, *, form: str | None = None, **options: Any) -> Path:
    """The solution of `penalised` for every C, or of `huber` for every δ.

    The target decides which, unless `form` does. The other options are those of `solve`.
    """
    data, given, rest = split(X, y, options)
    for name in sorted(given.keys() - {"ridge"}):
        raise InputError(f"The path covers every value, so leave {name} out.")
    definition = find_form(form or ("penalised" if is_classification(data, given) else "huber"))
    if definition.model not in (Penalised, Huber):
        raise InputError(f"There is no path for {definition.name}; use penalised or huber.")
    name = "C" if definition.model is Penalised else "delta"
    with working("Following the path"):
        setting = make_setting(data, definition.model.classifies, **rest)
        start = typical_level(setting.problem(make_model(definition, given | {name: 1})))
        return trace_path(definition, setting, make_model(definition, given | {name: start}))
