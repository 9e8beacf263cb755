"""A user's own form: a plain function of `X, y` and a parameter that returns a CVXPY problem."""

import inspect
import runpy
import sys
import traceback
from collections.abc import Callable, Collection, Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import cvxpy as cp

from marginlab.data.errors import InputError, unknown

PARAMETERS = ("C", "budget", "delta")
UserForm = Callable[..., cp.Problem]


def is_reference(text: str) -> bool:
    """Whether the text points into a file, rather than naming one of our forms."""
    return ":" in text or text.endswith(".py")


def split_reference(reference: str) -> tuple[Path, str]:
    """The file and the function's name in `file.py:function`."""
    file, _, name = reference.rpartition(":")
    if not file or not name.isidentifier():
        raise InputError(f"{reference!r} names no function. Write it as file.py:function.")
    return Path(file).expanduser(), name


def load_form(reference: str) -> UserForm:
    """Run the file of `file.py:function` as an import would, and return the function."""
    path, name = split_reference(reference)
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}. Write the form as file.py:function.")
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)  # the file may import its neighbours
    try:
        with redirect_stdout(sys.stderr):  # its prints must not end up in our JSON or LaTeX
            found = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} failed to load: {_describe(error, str(path))}") from error
    finally:
        sys.path.remove(folder)
    functions: dict[str, UserForm] = {
        key: value for key, value in found.items() if callable(value) and key[:2] != "__"
    }
    if name not in functions:
        raise unknown(f"function in {path.name} named", name, functions)
    return functions[name]


def location_of(function: UserForm) -> str | None:
    """The function as `file.py:function`, if it stands at the top level of a file."""
    name, scope = name_of(function), getattr(function, "__globals__", {})
    file = scope.get("__file__")
    if scope.get(name) is function and file and Path(file).is_file():
        return f"{file}:{name}"
    return None


def name_of(function: UserForm) -> str:
    """What to call the form in a message."""
    return str(getattr(function, "__name__", "the form"))


def parameters_of(function: UserForm, known: Collection[str] = PARAMETERS) -> tuple[str, ...]:
    """The known parameters that the form takes after `X, y`. Any other must have a default."""
    name, usage = name_of(function), f"X, y and at most one of {', '.join(PARAMETERS)}"
    try:
        signature = inspect.signature(function)
        data = signature.bind_partial("X", "y").arguments
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a function that takes {usage}.") from None
    rest = [each for key, each in signature.parameters.items() if key not in data]
    for each in rest:
        variadic = each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        if each.name not in known and each.default is each.empty and not variadic:
            raise InputError(
                f"{name} takes an argument {each.name!r}. A form takes {usage}: "
                "rename it, or give it a default."
            )
    return tuple(each.name for each in rest if each.name in known)


def call_form(function: UserForm, X: Any, y: Any, values: Mapping[str, Any]) -> cp.Problem:
    """The form's problem on copies of the data, with those of the values that it names."""
    named = {key: values[key] for key in parameters_of(function, values)}
    try:
        with redirect_stdout(sys.stderr):
            problem = function(X.copy(), y.copy(), **named)
    except (Exception, SystemExit) as error:
        file = getattr(getattr(function, "__code__", None), "co_filename", "")
        raise InputError(f"{name_of(function)} failed: {_describe(error, file)}") from error
    if not isinstance(problem, cp.Problem):
        raise InputError(
            f"{name_of(function)} returned {type(problem).__name__}. "
            "A form must return its cvxpy.Problem, unsolved."
        )
    return problem


def _describe(error: BaseException, file: str) -> str:
    """The error, with the last line of the user's file that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == file]
    return f"{type(error).__name__}: {error}" + (f" (line {lines[-1]})" if lines else "")
