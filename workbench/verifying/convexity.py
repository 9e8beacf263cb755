"""Why CVXPY will not take a problem as convex, and the usual way to rewrite it."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.binary_operators import DivExpression, MulExpression
from cvxpy.atoms.affine.wraps import psd_wrap
from cvxpy.atoms.quad_form import QuadForm
from cvxpy.constraints import Equality
from scipy.sparse import issparse

ROUNDING = 1e-12  # an eigenvalue this small beside the largest is zero, whatever its sign

NOISE = (
    (r"\[\[?[-+\d\s.e\[\]]+\]", "[…]"),
    (r"Promote\(([^(),]+), \([\d, ]+\)\)", r"\1"),
    (r"quad_over_lin\((.+?), 1\.0, None, False\)", r"sum_squares(\1)"),
    (r", None, False", ""),
    (r"Pnorm\w*", "norm"),
    (r"\bvar\d+", "var"),
    (r"\+ -", "- "),
)

UNIT_LENGTH = (
    "Only affine expressions can be held equal. Relax ‖β‖ = 1 to ‖β‖ ≤ 1: a positive margin "
    "stretches β to unit length by itself."
)
MARGIN_TIMES_SLACK = (
    "It multiplies two variables. For M(1 − ξ), let η = Mξ be the variable: "
    "y·f ≥ M − η, η ≥ 0 and Ση ≤ budget·M."
)
PRODUCT = (
    "It multiplies two variables. Write βᵀβ as cp.sum_squares(beta), and ΣΣ αα′yy′xᵀx′ as "
    "cp.sum_squares(X.T @ cp.multiply(y, alpha))."
)
QUOTIENT = (
    "It divides by a variable. To maximise 1/‖β‖, minimise ‖β‖; for y·f/‖β‖ ≥ M, write y·f ≥ M "
    "and ‖β‖ ≤ 1; for r²/σ, use cp.quad_over_lin."
)
INDEFINITE = (
    "Its matrix has eigenvalues of both signs, so it is no Gram matrix. The dual's is "
    "np.outer(y, y) * (X @ X.T); or write cp.sum_squares(X.T @ cp.multiply(y, alpha))."
)
COMPOSITION = (
    "CVXPY's rules cannot tell its curvature. Use one atom for the whole: cp.norm(beta) for "
    "√Σβ², cp.pos(1 − m) for the hinge, cp.huber(r, delta) / 2 for Huber's loss."
)
DIRECTION = (
    "Minimise what is convex and maximise what is concave. Check each term's sign: the primal "
    "minimises ½‖β‖² + CΣξ, and the dual maximises Σα − ½‖Σαyx‖²."
)
SIDES = "An inequality must read convex ≤ concave, as ‖β‖ ≤ 1 does. Check which way it points."


def trust_gram_matrices(problem: cp.Problem) -> cp.Problem:
    """The problem, with psd_wrap on each matrix that CVXPY refuses only for its rounding."""
    if not any(_is_refused(node) for node in _nodes(problem)):
        return problem

    def rewritten(node: Any) -> Any:
        if _is_refused(node):
            sign = _definiteness(node)
            return sign * cp.quad_form(node.args[0], psd_wrap(sign * node.args[1]))
        return node.copy([rewritten(each) for each in node.args]) if node.args else node

    return cp.Problem(rewritten(problem.objective), [rewritten(c) for c in problem.constraints])


def objections(problem: cp.Problem) -> list[str]:
    """Each kind of offence against the DCP rules, with its first expression and the remedy."""
    indefinite = [n for n in _nodes(problem) if _is_quadratic(n) and not _definiteness(n)]
    found = {INDEFINITE: indefinite[0]} if indefinite else {}
    for part in () if found else (problem.objective, *problem.constraints):
        if not part.is_dcp():
            culprit = next(node for node in _nodes(part) if not node.is_dcp())
            found.setdefault(_remedy(culprit), culprit)
    return [f"{_readable(node)}: {remedy}" for remedy, node in found.items()]


def _readable(node: Any) -> str:
    """CVXPY's own text, without its arrays of numbers and its bookkeeping."""
    text = str(node)
    for noise, kept in NOISE:
        text = re.sub(noise, kept, text)
    return textwrap.shorten(text, 160, placeholder=" …")


def _remedy(node: Any) -> str:
    if isinstance(node, cp.Constraint):
        return UNIT_LENGTH if isinstance(node, Equality) else SIDES
    if isinstance(node, cp.Minimize | cp.Maximize):
        return DIRECTION
    names = {variable.name() for variable in node.variables()}
    if isinstance(node, DivExpression):
        return QUOTIENT
    if isinstance(node, MulExpression) and not any(each.is_constant() for each in node.args):
        return MARGIN_TIMES_SLACK if "M" in names else PRODUCT
    return DIRECTION if node.is_atom_convex() and node.is_atom_concave() else COMPOSITION


def _nodes(node: Any) -> Iterator[Any]:
    """Every part of a problem or an expression, innermost first."""
    whole = isinstance(node, cp.Problem)
    for child in (node.objective, *node.constraints) if whole else node.args:
        yield from _nodes(child)
    yield node


def _is_quadratic(node: Any) -> bool:
    return isinstance(node, QuadForm) and node.args[1].value is not None


def _definiteness(node: Any) -> int:
    """+1 or −1 for a semidefinite quadratic form, and 0 for an indefinite one."""
    matrix = node.args[1].value
    matrix = np.atleast_2d(matrix.toarray() if issparse(matrix) else matrix)
    low, high = np.linalg.eigvalsh(matrix + matrix.T)[[0, -1]]
    if low >= -ROUNDING * high:
        return 1
    return -1 if high <= -ROUNDING * low else 0


def _is_refused(node: Any) -> bool:
    if not (_is_quadratic(node) and _definiteness(node)):
        return False
    try:
        return not (node.is_atom_convex() or node.is_atom_concave())
    except RuntimeError:  # CVXPY's own search for the least eigenvalue did not converge
        return True
