"""Figures drawn from certified fits. Each takes results and an optional `ax`, and returns a
`Drawing`: its artists by name, with `.figure` and `.axes`.
"""

from .drawing import Drawing, NotCertified, check_figure_path, render, save
from .plane import boundary
from .view import shared_limits

__all__ = [
    "Drawing",
    "NotCertified",
    "boundary",
    "check_figure_path",
    "render",
    "save",
    "shared_limits",
]
