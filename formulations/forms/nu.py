"""The ν-SVM: the margin's level ρ is a variable, and ν sets the share of rows that hold it up."""

import cvxpy as cp

from ...data.dataset import Array
from ..conditions import Condition, gap, inequality, stationary, stationary_hyperplane
from ..form import ZERO, Form, Reading
from ..margins import Nu
from ..model import Verdict
from ..notation import Statement


def build(X: Array, y: Array, w: Array, nu: float) -> cp.Problem:
    beta = cp.Variable(X.shape[1], name="beta")
    intercept = cp.Variable(name="intercept")
    rho = cp.Variable(name="rho")
    slack = cp.Variable(len(y), name="slack")
    constraints = [
        (cp.multiply(y, X @ beta + intercept) >= rho - slack).set_label("margin"),
        (slack >= 0).set_label("slack_sign"),
    ]
    cost = cp.sum_squares(beta) / 2 - nu * rho + (w @ slack) / w.sum()
    return cp.Problem(cp.Minimize(cost), constraints)


def conditions(
    X: Array, y: Array, w: Array, nu: float,
    beta: Array, intercept: float, rho: float, slack: Array,
    a: Array, mu: Array,
) -> list[Condition]:  # fmt: skip
    room, share = y * (X @ beta + intercept) - rho + slack, w / w.sum()
    return [
        *stationary_hyperplane(X, a * y, beta, ("β = Σ aᵢyᵢxᵢ", "Σ aᵢyᵢ = 0")),
        stationary("Σ aᵢ = ν", a.sum(), nu),
        stationary("aᵢ + μᵢ = wᵢ/W", a + mu, share),
        *inequality("yᵢf(xᵢ) ≥ ρ − ξᵢ", room, rho, "aᵢ", a, nu),
        *inequality("ξᵢ ≥ 0", slack, rho, "μᵢ", mu, max(nu, share.max())),
        gap(beta @ beta / 2 + share @ slack, nu * rho - beta @ beta / 2),
    ]


def read(
    y: Array, w: Array, beta: Array, intercept: float, rho: float, a: Array
) -> Reading | Verdict:
    if beta @ beta < ZERO**2 or rho < ZERO**1.5:
        return Verdict.NO_HYPERPLANE
    return Reading(beta / rho, intercept / rho, a * y / rho, 1 / (w.sum() * rho))


FORM = Form(
    name="nu",
    title="the ν-SVM",
    source="Schölkopf, Smola, Williamson and Bartlett 2000",
    model=Nu,
    statement=Statement(
        "minimise",
        "½‖β‖² − νρ + Σᵢ wᵢξᵢ / W",
        ("yᵢ(xᵢᵀβ + β₀) ≥ ρ − ξᵢ", "ξᵢ ≥ 0"),
        ("W = Σᵢ wᵢ",),
    ),
    note="Divided by ρ, its solution is the penalised form's at C = 1/(Wρ). ν runs from the least "
    "total slack over W, where β = 0, to twice the smaller class's share. The usual ρ ≥ 0 is "
    "redundant.",
    build=build,
    multipliers={"margin": "a", "slack_sign": "mu"},
    conditions=conditions,
    read=read,
    objective=lambda norm, level, w: -((norm / (w.sum() * level)) ** 2) / 2,
    core=False,
)
