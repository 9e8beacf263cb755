"""A sweep's finished cells on disk: a header, then one line of JSON for each cell.

Lines are only ever appended, so an interruption can spoil nothing but the last.
"""

import json
import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from marginlab.data.errors import InputError
from marginlab.data.output import PathLike, atomic_output, check_output
from marginlab.sweeping.cells import Outcome

FORMAT = 1
HEADER = {"marginlab": "sweep", "format": FORMAT}


class Checkpoint:
    def __init__(self, path: PathLike) -> None:
        check_output(path)
        self.path = Path(path).expanduser()
        if not (self.path.exists() and self.path.stat().st_size):
            with atomic_output(path) as temporary:
                temporary.write_text(json.dumps(HEADER))

    def read(self) -> dict[str, Outcome]:
        """The outcomes by key. A damaged line is passed over, so its cell is solved again."""
        outcomes = {}
        with self.path.open("rb") as file:
            self._check_header(file.readline(1000))
            for line in file:
                with suppress(ValueError, TypeError, KeyError):
                    record = json.loads(line)
                    outcomes[record["key"]] = Outcome(**record["outcome"])
        return outcomes

    def add(self, key: str, outcome: Outcome) -> None:
        # The line break comes first, to end whatever an interruption left.
        line = "\n" + json.dumps({"key": key, "outcome": asdict(outcome)})
        with self.path.open("ab") as file:
            file.write(line.encode())
            file.flush()
            os.fsync(file.fileno())

    def _check_header(self, line: bytes) -> None:
        try:
            header = json.loads(line)
        except ValueError:
            header = None
        if not isinstance(header, dict) or header.get("marginlab") != "sweep":
            raise InputError(f"{self.path} is not a sweep's checkpoint. Choose another path.")
        if header.get("format") != FORMAT:
            raise InputError(
                f"The checkpoint {self.path} has format {header.get('format')}, and this version "
                f"of marginlab reads format {FORMAT}. Upgrade marginlab, or choose another path."
            )
