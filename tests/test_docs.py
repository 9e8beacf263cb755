"""Run what the docs and the examples tell a reader to run."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from marginlab.cli import commands

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(text(p))], ids=lambda p: p.name)
def test_a_pages_examples_run(page):
    namespace = {"__name__": "__main__"}
    for language, code in BLOCK.findall(text(page)):
        if language == "python":
            if saved := re.match(r"# (\w+\.py)\n", code):
                Path(saved[1]).write_text(code, encoding="utf-8")
            exec(compile(code, page.name, "exec"), namespace)
            continue
        for line in re.findall(r"^marginlab (.*)", code.replace("\\\n", ""), re.MULTILINE):
            words = shlex.split(line.split(" > ")[0], comments=True)
            result = CliRunner().invoke(commands, words, catch_exceptions=False)
            assert result.exit_code == line.endswith("# exits 1"), f"{line}\n{result.output}"


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda p: p.name)
def test_an_example_runs(script, capsys, monkeypatch):
    monkeypatch.syspath_prepend(script.parent)
    found = runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out or any(map(callable, found.values()))


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_a_pages_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", re.sub(r"`[^`]*`", "", text(page)))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_lists_every_command_and_option():
    reference = text(ROOT / "docs" / "reference.md")
    for name, command in commands.commands.items():
        assert f"marginlab {name}" in reference
        for option in command.params:
            assert not option.opts[0].startswith("--") or option.opts[0] in reference


@pytest.mark.ci
def test_the_tutorial_runs_and_its_results_render():
    import nbclient
    import nbformat

    notebook = nbformat.read(ROOT / "examples" / "tutorial.ipynb", as_version=4)
    nbclient.execute(notebook)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    kinds = {kind for output in outputs for kind in output.get("data", {})}
    assert kinds >= {"text/html", "text/markdown", "text/latex", "image/png"}
