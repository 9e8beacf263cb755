"""A table of results, and its renderings. Whatever text it holds stays text in each."""

import html
import math
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .exports import WRITERS, as_csv, as_latex, as_markdown
from .output import PathLike, atomic_output, check_output

SHOWN_ROWS = 60  # in a repr


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Named columns of equal length."""

    columns: Mapping[str, Any]
    title: str = ""
    notes: tuple[str, ...] = ()
    formats: Mapping[str, str] = field(default_factory=dict)  # by column, for its floats
    header: bool = True

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, name: str) -> Any:
        return self.columns[name]

    def rows(self, most: int | None = None) -> Iterator[list[str]]:
        """Each row's cells, as they are shown."""
        specs = [self.formats.get(name, ".6g") for name in self.columns]
        for row in zip(*(values[:most] for values in self.columns.values()), strict=True):
            yield [cell(value, spec) for value, spec in zip(row, specs, strict=True)]

    def is_numeric(self, name: str) -> bool:
        return not any(isinstance(value, str) for value in self.columns[name][:SHOWN_ROWS])

    def text(self, most: int | None = None) -> str:
        """Aligned columns. Only prose wraps; no cell is ever cut."""
        width = max(shutil.get_terminal_size((100, 24)).columns, 60)
        rows = [list(self.columns)] * self.header + list(self.rows(most))
        sizes = [max(map(len, column)) for column in zip(*rows, strict=True)]
        pads = [str.rjust if self.is_numeric(name) else str.ljust for name in self.columns]
        lines = [
            "  ".join(
                pad(text, size) for pad, text, size in zip(pads, row, sizes, strict=True)
            ).rstrip()
            for row in rows
        ]
        if self.header:
            lines.insert(1, "  ".join("─" * size for size in sizes))
        else:
            lines = [
                textwrap.fill(line, width, subsequent_indent=" " * (sizes[0] + 2)) for line in lines
            ]

        def prose(paragraphs: list[str]) -> str:
            return "\n".join(
                textwrap.fill(text, width, subsequent_indent="  ") for text in paragraphs
            )

        parts = [prose(self.title.splitlines()), "\n".join(lines), prose(self._notes(most))]
        return "\n\n".join(filter(None, parts))

    def html(self, most: int | None = None) -> str:
        sides = ["right" if self.is_numeric(name) else "left" for name in self.columns]

        def line(tag: str, row: list[str]) -> str:
            cells = (
                f'<{tag} style="text-align:{side}">{html.escape(text)}</{tag}>'
                for side, text in zip(sides, row, strict=True)
            )
            return f"<tr>{''.join(cells)}</tr>"

        def prose(paragraphs: list[str]) -> str:
            return f"<p>{'<br>'.join(map(html.escape, paragraphs))}</p>" if paragraphs else ""

        head = f"<thead>{line('th', list(self.columns))}</thead>" if self.header else ""
        body = "".join(line("td", row) for row in self.rows(most))
        parts = (
            prose(self.title.splitlines()),
            f"<table>{head}<tbody>{body}</tbody></table>",
            prose(self._notes(most)),
        )
        # These classes stop Jupyter from reading a $ in a name as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    csv, markdown, latex = as_csv, as_markdown, as_latex

    def save(self, path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
        """Write CSV, Markdown or LaTeX, as the suffix says, but never over one of `inputs`."""
        check_output(path, inputs, WRITERS)
        with atomic_output(path) as file:
            file.write_text(WRITERS[Path(path).suffix.lower()](self), encoding="utf-8", newline="")

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(self.columns))

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(dict(self.columns))

    def _notes(self, most: int | None) -> list[str]:
        hidden = len(self) - (most or len(self))
        return [f"… and {hidden:,} more rows"] * (hidden > 0) + list(self.notes)

    def __repr__(self) -> str:
        return self.text(SHOWN_ROWS)

    def _repr_html_(self) -> str:
        return self.html(SHOWN_ROWS)


def stacked(tables: Sequence[Table]) -> Table:
    """One table with the rows of all, and a gap wherever one of them lacks a column."""
    names = dict.fromkeys(name for table in tables for name in table.columns)
    return Table(
        {name: [v for t in tables for v in t.columns.get(name, [None] * len(t))] for name in names},
        "\n".join(table.title for table in tables),
        tuple(note for table in tables for note in table.notes),
        {name: spec for table in tables for name, spec in table.formats.items()},
    )


def cell(value: Any, spec: str = ".6g") -> str:
    """One value, for a reader."""
    if value is None:
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return f"[{', '.join(cell(end, spec) for end in value)}]"
    if isinstance(value, float):
        return {math.inf: "∞", 0: "0"}.get(value) or format(value, spec)
    return str(value)


def plain(value: Any) -> Any:
    """The value in types that strict JSON has. Infinity becomes None."""
    if hasattr(value, "to_dict"):
        value = value.to_dict()
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and np.isfinite(value).all():
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else str(value)
