import json
import subprocess

import forms_to_derive as own
import pytest
from click.testing import CliRunner

import marginlab as ml
from marginlab.cli import commands
from marginlab.formulations import FORMS

SOURCE = """
import cvxpy as cp

def mine(X, y, C):
    w, b = cp.Variable(X.shape[1], name="my_$weights%"), cp.Variable()
    loss = cp.sum(cp.pos(1 - cp.multiply(y, X @ w + b)))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * loss))
"""


def run(*arguments):
    return CliRunner().invoke(commands, ["derive", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "forms.py"
    path.write_text(SOURCE)
    return path


def test_a_users_file_as_text_and_json(file):
    assert "αᵢ = C − μᵢ" in run(f"{file}:mine").stdout
    printed = json.loads(run(f"{file}:mine", "--json").stdout)
    assert printed["dual_constraints"] == ["0 ≤ αᵢ ≤ C", "Σᵢ αᵢyᵢ = 0"]


@pytest.mark.parametrize(
    ("arguments", "code", "text"),
    [
        (["penalised", "--claim", "alpha = C - mu"], 0, "identical"),
        (["penalised", "--claim", "alpha = C + mu"], 1, "differs"),
        (["penalised", "--claim", "alpha = C + mu", "--json"], 1, '"identical": false'),
        (["penalised", "--claim", "alpha +"], 2, "Cannot read"),
        (["penalised", "--claim", "alpha = C", "--format", "latex"], 2, "does not go with"),
        (["huber", "--ridge", "--format", "markdown"], 0, r"K(x, x_{i})"),
        (["logistic"], 2, "atom logistic"),
        (["penalsed"], 2, "Did you mean 'penalised'"),
        (["nowhere.py:form"], 2, "no file"),
    ],
)
def test_exit_codes(arguments, code, text):
    result = run(*arguments)
    assert result.exit_code == code
    assert text in result.output


def test_the_ending_chooses_the_format_and_the_input_is_kept(file):
    assert run(f"{file}:mine", "--out", file.with_suffix(".tex")).exit_code == 0
    assert file.with_suffix(".tex").read_text().startswith(r"\documentclass")
    assert run(f"{file}:mine", "--out", file).exit_code == 2
    assert file.read_text() == SOURCE


def test_a_notebook_gets_markdown_with_mathematics():
    shown = ml.derive("penalised")._repr_markdown_()
    assert shown.isascii()
    assert shown.count("$$") == 14
    assert r"\alpha_{i} = C - \mu_{i}" in shown


def test_a_fraction_takes_its_own_product_and_no_more():
    latex = ml.derive("huber-dual", ridge=True).latex
    assert r"\beta - \frac{d}{\lambda }\quad \Rightarrow" in latex
    assert r"\frac{\| \sum_{i} u_{i}x_{i}\|^{2}}{2\lambda }" in latex


@pytest.mark.ci
def test_the_latex_of_every_form_compiles_and_fits_the_page(file):
    names = [name for name in FORMS if name not in ("logistic", "huber-joint-scale")]
    derivations = [ml.derive(each) for each in [*names, *own.CLASSIFIERS, *own.REGRESSIONS]]
    others = "\n\n".join(each.latex for each in [*derivations, ml.derive("huber", ridge=True)])
    whole = ml.derive(f"{file}:mine").latex_document
    tex = file.with_suffix(".tex")
    tex.write_text(whole.replace(r"\end{document}", others + "\n" + r"\end{document}"), "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", tex.name]
    result = subprocess.run(command, cwd=tex.parent, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-2000:]
    assert "Overfull" not in result.stdout
