"""Figures drawn from certified fits.

Each takes results and an optional `ax`, and returns a `Drawing`: its artists by name, with
`.figure` and `.axes`.
"""

from .curved import kernel_trick, kernels, lift
from .drawing import Drawing, NotCertified, check_figure_path, render, save
from .evidence import budgets, equivalence, slackness
from .geometry import hulls, max_margin, soft_margin
from .paths import huber_path, path, two_cs
from .plane import boundary
from .robustness import huber_fit, huber_loss, losses
from .view import shared_limits

__all__ = [
    "Drawing", "NotCertified", "boundary", "budgets", "check_figure_path", "equivalence",
    "huber_fit", "huber_loss", "huber_path", "hulls", "kernel_trick", "kernels", "lift", "losses",
    "max_margin", "path", "render", "save", "shared_limits", "slackness", "soft_margin", "two_cs",
]  # fmt: skip
