import io
import json
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from marginlab.cli import commands
from marginlab.formulations import FORMS
from marginlab.solvers import progress


def run(line):
    return CliRunner().invoke(commands, line.split(), catch_exceptions=False)


def test_the_main_job():
    result = run("compare breast-cancer --C 1")
    assert result.exit_code == 0
    assert "Agree: 4 forms" in result.stdout
    assert "+1: malignant" in result.stdout


def test_a_file_with_json_and_points(tmp_path):
    file = tmp_path / "pets.csv"
    file.write_text("kind,size\ncat,1\ncat,2\ndog,4\ndog,6\n")
    printed = json.loads(run(f"compare {file} --target kind --C 5 --json --points").stdout)
    assert printed["agree"] is True
    assert printed["fits"]["dual"]["beta"] == [1]
    assert printed["fits"]["min-norm"]["C_interval"] == [0.5, None]
    assert printed["points"]["alpha"] == [0, 0.5, 0.5, 0]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("solve max-margin overlapping --points", "not-separable, certified"),
        ("solve dual separable --C inf --kkt", "ESL 4.53"),
        ("solve huber stackloss --points", "outlier"),
        (
            "solve nu iris --positive virginica --nu 0.3 --class-weight balanced --standardise",
            "+1: virginica",
        ),
        ("compare rings --kernel poly --degree 2 --whole", "Agree"),
        ("path stackloss", "breakpoints"),
        ("path separable --json", '"certified": true'),
        ("show", "huber-outliers"),
        ("show budget-max-margin", "‖β‖ = 1"),
        ("show dual --latex", r"\alpha_{i}"),
    ],
)
def test_commands(line, words):
    result = run(line)
    assert result.exit_code == 0
    assert words in result.stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("compare iris", "--positive"),
        ("compare missing.csv", "missing.csv"),
        ("compare separable --C 0", "C must be positive"),
        ("compare separable --C 1,5", "not a number"),
        ("solve dual separable --class-weight 1=much", "must be a number"),
        ("show primal", "no form 'primal'"),
    ],
)
def test_bad_input_exits_2(line, cause):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_ctrl_c_is_no_traceback(monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr("marginlab.comparing.compare", interrupt)
    result = run("compare separable")
    assert (result.exit_code, result.stderr.strip()) == (130, "Interrupted.")


def test_help_loads_no_numerical_library():
    code = "import sys, marginlab.cli; assert not {'numpy', 'cvxpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert set(FORMS) <= set(run("show").stdout.split())


def test_progress_shows_only_on_a_terminal(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setenv("TERM", "xterm")
    for stream in (Terminal(), io.StringIO()):
        monkeypatch.setattr(sys, "stderr", stream)
        with progress.working("Solving"):
            progress.report("pivots", 7)
            for _ in range(600 if stream.isatty() else 3):
                if "pivots: 7" in stream.getvalue():
                    break
                time.sleep(0.05)
        assert ("pivots: 7" in stream.getvalue()) == stream.isatty()
