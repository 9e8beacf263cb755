"""A table as CSV, Markdown or LaTeX. Whatever text it holds stays text in each."""

from __future__ import annotations

import csv
import io
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .tabulation import Table

FORMULA = re.compile(r"\s*[=+\-@](?![\d.]+$)|[\t\r]")  # what a spreadsheet would evaluate
MARKDOWN_SYNTAX = re.compile(r"([\\`*_\[\]<>|$&~#])")


def as_csv(table: Table) -> str:
    """The header and the rows, with every digit of each number."""

    def inert(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    text = io.StringIO()
    rows = [table.columns, *zip(*table.columns.values(), strict=True)]
    csv.writer(text, lineterminator="\n").writerows(map(inert, row) for row in rows)
    return text.getvalue()


def as_markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return MARKDOWN_SYNTAX.sub(r"\\\1", " ".join(text.split()))

    head, *body = ([escaped(text) for text in row] for row in (table.columns, *table.rows()))
    rule = ["--:" if table.is_numeric(name) else ":--" for name in table.columns]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))
    parts = [*map(escaped, table.title.splitlines()), grid, *map(escaped, table.notes)]
    return "\n\n".join(parts) + "\n"


def as_latex(table: Table) -> str:
    """A tabular that needs no package. The title and the notes are comments."""
    from pylatexenc.latexencode import unicode_to_latex

    def line(row: Any) -> str:
        texts = (" ".join(text.split()) for text in row)
        cells = " & ".join(unicode_to_latex(text, unknown_char_warning=False) for text in texts)
        return "{}" * cells.startswith(("[", "*")) + cells + r" \\"  # \\ would read on into these

    sides = "".join("r" if table.is_numeric(name) else "l" for name in table.columns)
    comments = [f"% {text}" for text in "\n".join([table.title, *table.notes]).splitlines() if text]
    head = [rf"\begin{{tabular}}{{{sides}}}", r"\hline", line(table.columns), r"\hline"]
    return "\n".join([*comments, *head, *map(line, table.rows()), r"\hline", r"\end{tabular}", ""])


WRITERS = {".csv": as_csv, ".md": as_markdown, ".tex": as_latex}
