from dataclasses import replace
from pathlib import Path

import matplotlib
import pytest
from click.testing import CliRunner

import marginlab as ml
from marginlab import figures, gallery
from marginlab.cli import commands
from marginlab.solvers.evidence import Evidence

ROOT = Path(__file__).parents[2]


def run(line):
    return CliRunner().invoke(commands, line.split(), catch_exceptions=False)


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_the_bytes_depend_on_neither_the_date_nor_the_users_settings(kind, start, monkeypatch):
    fit = ml.solve("penalised", ml.load("separable"))
    first = figures.render(figures.boundary(fit), kind)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    with matplotlib.rc_context({"font.size": 30, "axes.grid": True}):
        assert figures.render(figures.boundary(fit), kind) == first
    assert first.startswith(start)


def test_a_figure_from_a_file(tmp_path):
    file, out = tmp_path / "pets.csv", tmp_path / "pets.svg"
    file.write_text("kind,cost_$\ncat,1\ncat,2\ndog,4\ndog,6\n")
    result = run(f"figure max-margin {file} --target kind --out {out}")
    assert result.exit_code == 0
    assert "+1: dog" in result.stdout
    assert "cost_$" in out.read_text()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("hull --out a.png", "Did you mean 'hulls'"),
        ("hulls --out a.jpg", ".png, .svg, .pdf"),
        ("hulls --out nowhere/a.png", "does not exist"),
        ("hulls --kernel rbf --out a.png", "linear kernel"),
        ("hulls --target y --out a.png", "needs DATA"),
        ("hulls data.svg --out data.svg", "overwrite the input"),
        ("losses separable --out a.png", "no data"),
        ("budgets --C 1 --out a.png", "leave out C"),
    ],
)
def test_bad_input_writes_nothing(line, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data.svg").write_text("x,y\n0,0\n1,1\n")
    result = run(f"figure {line}")
    assert (result.exit_code, words in result.stderr) == (2, True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["x,y\n0,0\n1,1\n"]


def test_an_uncertified_fit_is_a_failed_check(tmp_path, monkeypatch):
    fit = ml.solve("min-norm", ml.load("separable"))
    wrong = replace(fit, route=replace(fit.route, evidence=Evidence.WRONG))
    monkeypatch.setattr(gallery, "solve", lambda *_, **__: wrong)
    assert run(f"figure max-margin --out {tmp_path}/a.png").exit_code == 1
    assert not list(tmp_path.iterdir())


def test_the_gallery_writes_a_file_for_each_recipe(tmp_path, monkeypatch):
    few = {name: gallery.RECIPES[name] for name in ("losses", "boundary")}
    monkeypatch.setattr(gallery, "RECIPES", few)
    assert run(f"gallery --out {tmp_path}/new").exit_code == 0
    assert {file.name for file in (tmp_path / "new").iterdir()} == {"losses.png", "boundary.png"}


def test_every_figure_is_committed_documented_and_in_the_help():
    page, usage = (ROOT / "docs/figures.md").read_text("utf-8"), run("figure --help").stdout
    for name in gallery.RECIPES:
        assert (ROOT / f"figures/gallery/{name}.png").exists()
        assert f"gallery/{name}.png" in page
        assert name in usage
