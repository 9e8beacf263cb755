"""Refuse beforehand what would not fit in memory."""

from .errors import InputError

ALWAYS_FITS = 2**28  # bytes; not worth asking the system about


def require_memory(cells: float, job: str, alternative: str) -> None:
    """Raise an InputError unless this many floats fit in the memory that is free."""
    if 8 * cells <= ALWAYS_FITS:
        return
    import psutil

    free = psutil.virtual_memory().available
    if 8 * cells > free:
        raise InputError(
            f"{job} needs about {8 * cells / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is "
            f"free. {alternative}"
        )
