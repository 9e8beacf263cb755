"""What the classifiers with a smooth loss share: ½‖β‖² + C·Σ w·loss(y·f)."""

from collections.abc import Callable
from dataclasses import dataclass

from ..data.dataset import Array
from ..data.rational import Number
from .conditions import Condition, gap, stationary_hyperplane
from .form import Reading
from .margins import STATIONARITY
from .model import Model


@dataclass(frozen=True)
class SmoothMargin(Model):
    C: Number = 1.0
    level_scales_box = False


def equations(bound: str, slope: str) -> dict[str, tuple[str, str]]:
    """The labels of the conditions, given α's range and its value."""
    return {
        "beta": (STATIONARITY[0], ""),
        "intercept": (STATIONARITY[1], ""),
        "rows": ("mᵢ = yᵢf(xᵢ)", ""),
        "box": (bound, ""),
        "capped": (slope, "ESL Table 12.1"),
        "gap": ("primal = dual", ""),
    }


@dataclass(frozen=True)
class MarginLoss:
    """A loss of the margin m = y·f, and minus its slope. They determine the KKT conditions."""

    value: Callable[[Array], Array]
    descent: Callable[[Array], Array]

    def conditions(
        self, X: Array, y: Array, w: Array, C: float, beta: Array, intercept: float
    ) -> list[Condition]:
        m = y * (X @ beta + intercept)
        alpha, loss = C * w * self.descent(m), C * w @ self.value(m)
        expansion = (alpha * y) @ X
        return [
            *stationary_hyperplane(X, alpha * y, beta, STATIONARITY),
            gap(beta @ beta / 2 + loss, loss + alpha @ m - expansion @ expansion / 2),
        ]

    def read(
        self, X: Array, y: Array, w: Array, C: float, beta: Array, intercept: float
    ) -> Reading:
        return Reading(beta, intercept, C * w * y * self.descent(y * (X @ beta + intercept)))
