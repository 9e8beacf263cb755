"""Show what is going on, on a terminal, once work has lasted two seconds."""

import multiprocessing
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

DELAY = 2.0  # seconds

_steps: Counter[str] = Counter()
_showing = threading.Lock()


def report(kind: str, count: int = 1) -> None:
    """Count finished steps of this kind, such as "pivots"."""
    _steps[kind] += count


@contextmanager
def working(title: str) -> Iterator[None]:
    """Show a line of progress while the block runs. Only the outermost block does."""
    watched = sys.stderr and sys.stderr.isatty() and not multiprocessing.parent_process()
    if not (watched and _showing.acquire(blocking=False)):
        yield
        return
    _steps.clear()
    done = threading.Event()
    watcher = threading.Thread(target=_watch, args=(title, done), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        _showing.release()


def _watch(title: str, done: threading.Event) -> None:
    start = time.monotonic()
    if done.wait(DELAY):
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(title)) as status:
        while not done.wait(0.1):
            counts = "".join(f", {kind}: {count:,}" for kind, count in dict(_steps).items())
            status.update(Text(f"{title}: {time.monotonic() - start:.0f} s{counts}"))
