import csv
import subprocess

import pytest

import marginlab as ml
from marginlab.data.tabulation import Table

TEXTS = ["=1+1", "@x", "-1", "a|b", "$5_% & #{~^\\", "[β]", "<b>", "two\nlines", "é ≥ ∞"]
TABLE = Table({"$name_": TEXTS, "value": [1 / 3] * 8 + [None]}, "a\n\\title", ("a note",))


def test_csv_keeps_every_digit_and_starts_no_formula():
    head, *rows = csv.reader(TABLE.csv().splitlines(keepends=True))
    assert head == ["$name_", "value"]
    assert [row[0] for row in rows] == ["'=1+1", "'@x", *TEXTS[2:]]
    assert (float(rows[0][1]), rows[-1][1]) == (1 / 3, "")


def test_markdown_keeps_text_in_its_cell():
    lines = [line for line in TABLE.markdown().splitlines() if line.startswith("|")]
    assert len(lines) == len(TEXTS) + 2
    assert {line.replace("\\|", "").count("|") for line in lines} == {3}
    assert "\\<b\\>" in TABLE.markdown()


def test_saving_goes_by_suffix_and_spares_the_input(tmp_path):
    TABLE.save(tmp_path / "t.TEX")
    assert (tmp_path / "t.TEX").read_text(encoding="utf-8") == TABLE.latex()
    with pytest.raises(ml.InputError, match="must end in"):
        TABLE.save(tmp_path / "t.doc")
    with pytest.raises(ml.InputError, match="overwrite the input"):
        TABLE.save(tmp_path / "t.TEX", [tmp_path / "t.TEX"])


@pytest.mark.ci
def test_tables_and_statements_compile(tmp_path):
    from marginlab.formulations import FORMS

    comparison = ml.compare(ml.load("separable"), forms="all,logistic")
    tables = [TABLE, *comparison.tables, comparison.points, ml.path(ml.load("separable")).table]
    body = [table.latex() for table in tables] + [f"\\[{form.latex}\\]" for form in FORMS.values()]
    head = "\\documentclass{article}\\usepackage{amsmath}\\begin{document}"
    (tmp_path / "t.tex").write_text("\n\n".join([head, *body, "\\end{document}"]), encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
