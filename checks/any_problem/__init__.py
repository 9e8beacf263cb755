"""The KKT conditions of any solved convex CVXPY problem."""

from .judge import kkt
from .report import KKTReport

__all__ = ["KKTReport", "kkt"]
