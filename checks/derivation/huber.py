"""The loss that a form of Huber regression really charges, against Huber's definition."""

import sympy as sp

from . import algebra as al
from .algebra import ROW, Expr
from .document import Line, Step
from .duality import Duality
from .printing import formula
from .program import Program

RESIDUAL, DELTA = al.entry("r"), al.constant("δ")
INNER, OUTER = RESIDUAL**2 / 2, DELTA * RESIDUAL - DELTA**2 / 2  # Huber's definition, for r ≥ 0


def huber_step(duality: Duality) -> Step | None:
    """Each form has a side, itself or its dual, that maximises Σ (yᵢuᵢ − quᵢ²) over a box."""
    maximum = duality.dual if duality.primal.sense == 1 else duality.primal
    box = _box(maximum) if "δ" in duality.primal.letters else None
    if not box:
        return None
    u, gain, cap = box
    (peak,) = sp.solve(sp.diff(gain, u), u)
    (knot,) = sp.solve(peak - cap, RESIDUAL)
    inner, outer = (al.normal(gain.subs(u, place)) for place in (peak, cap))
    excess = [al.normal(inner - INNER), al.normal(outer - OUTER)]

    def at_knot(*pieces: Expr) -> str:
        one, other = (al.normal(piece.subs(RESIDUAL, knot)) for piece in pieces)
        return f"{formula(one)} − {formula(other)} = {formula(one - other)}"

    def for_size(piece: Expr) -> str:
        return formula(piece.subs(RESIDUAL, al.entry("|r|")))

    edge, name = formula(knot), formula(u)
    verdict = "it is NOT Huber's loss" if any(excess) else "it is Huber's loss"
    return Step(
        "The loss of one row",
        f"A row with residual $r$ costs the largest value of ${formula(gain)}$ over "
        f"$|{name}| ≤ {formula(cap)}$. Its two pieces are compared at $r = {edge}$, and then each "
        f"with Huber's ${formula(INNER)}$ and ${for_size(OUTER)}$: {verdict}.",
        (
            Line("loss", f"{formula(inner)}  if |r| ≤ {edge}"),
            Line("", f"{for_size(outer)}  if |r| ≥ {edge}"),
            Line("jump in value", at_knot(inner, outer)),
            Line("jump in slope", at_knot(sp.diff(inner, RESIDUAL), sp.diff(outer, RESIDUAL))),
            Line("less Huber's", f"{formula(excess[0])}  and  {for_size(excess[1])}"),
        ),
    )


def _box(program: Program) -> tuple[Expr, Expr, Expr] | None:
    """The row's variable u, its gain ru − qu², and the cap on |u|."""
    rows = [each for each in program.variables if al.indices(each) == (ROW,)]
    if len(rows) != 1:
        return None
    u, y = rows[0], al.target(ROW, labels=False)
    own = [term for term in al.terms(program.objective) if "x" not in al.letters(term)]
    slope = al.gradient(sp.Add(*own), u)  # the terms in x come from a ridge penalty, not the loss
    rooms = [each.room for each in program.inequalities]
    ends = [end for room in rooms for end in sp.solve(room, u)]
    curvature = sp.diff(slope, u)
    if slope - curvature * u not in (y, -y) or not curvature.is_negative or len(ends) != 2:
        return None
    caps = [end for end in ends if end.is_positive and -end in ends]
    if not caps or {sp.sign(room.subs(u, 0)) for room in rooms} != {1}:
        return None
    return u, RESIDUAL * u + curvature * u**2 / 2, caps[0]
