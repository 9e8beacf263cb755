"""Output files that appear whole or not at all, and never in place of an input."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from shutil import copymode

from .errors import InputError, listing

PathLike = str | os.PathLike[str]


def check_output(
    path: PathLike, inputs: Iterable[PathLike] = (), suffixes: Collection[str] = ()
) -> None:
    """Refuse a path that cannot be written, or must not be. Call it before long work."""
    real = _real(path)
    try:
        exists = real.exists()
    except OSError as error:
        raise _cannot_write(path, error.strerror) from None
    if real.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise _cannot_write(path, "it is a folder, not a file")
    if not real.parent.is_dir():
        raise _cannot_write(path, f"the folder {real.parent} does not exist")
    if exists and not real.is_file():
        raise _cannot_write(path, "it is not an ordinary file")
    for source in map(_real, inputs) if exists else ():
        if os.path.exists(source) and real.samefile(source):
            raise _cannot_write(path, f"that would overwrite the input {source.name}")
    if suffixes and Path(path).suffix.lower() not in suffixes:
        raise _cannot_write(path, f"its name must end in one of {listing(suffixes)}")
    if not os.access(real.parent, os.W_OK | os.X_OK):
        raise _cannot_write(path, f"the folder {real.parent} is not writable")
    if exists and not os.access(real, os.W_OK):
        raise _cannot_write(path, "the file is read-only")


@contextmanager
def atomic_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yield a temporary file with the same suffix, which replaces `path` if all goes well."""
    check_output(path, inputs)
    real = _real(path)
    temporary = real.with_name(f".marginlab-{token_hex(8)}{Path(path).suffix}")
    try:
        temporary.touch(exist_ok=False)  # tempfile would make it private to its owner
        if real.exists():
            copymode(real, temporary)
        yield temporary
        temporary.replace(real)
    except OSError as error:
        raise _cannot_write(path, error.strerror or error) from error
    finally:
        temporary.unlink(missing_ok=True)


def _real(path: PathLike) -> Path:
    """The file behind any links, so that writing to a link keeps the link."""
    return Path(os.path.realpath(os.path.expanduser(path)))


def _cannot_write(path: PathLike, cause: object) -> InputError:
    return InputError(f"Cannot write {os.fspath(path)}: {cause}. Choose another path.")
