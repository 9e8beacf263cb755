import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import BrokenExecutor
from decimal import Decimal
from pathlib import Path

import joblib
import matplotlib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import marginlab as ml
from marginlab.cli import commands
from marginlab.figures import render
from marginlab.solvers import progress
from marginlab.sweeping.cells import Cell
from marginlab.validation import cross_validate
from support import blobs, line, plant

X, y = blobs(0, 24)
FIXTURE = Path(__file__).parent / "fixtures" / "sweep_format_1.jsonl"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def solved(monkeypatch):
    """The options of each cell that is solved from now on."""
    seen, run = [], Cell.run
    monkeypatch.setattr(Cell, "run", lambda cell: seen.append(cell.options) or run(cell))
    return seen


def rows(result, *names):
    return list(zip(*(result.table[name] for name in names), strict=True))


def command(text):
    return CliRunner().invoke(commands, ["sweep", *text.split()], catch_exceptions=False)


def test_each_cell_is_the_fit_of_solve():
    sets = {"near": blobs(1, 24), "far": blobs(2, 24, apart=3)}
    result = ml.sweep(sets, forms="dual,logistic", solver=["clarabel", "native"], C=[0.1, 2])
    assert result.holds
    assert len(set(rows(result, "data", "form", "solver", "C"))) == len(result.table) == 16
    for row in result.to_pandas().itertuples():
        points, labels = sets[row.data]
        fit = ml.solve(row.form, points, labels, C=row.C, solver=row.solver)
        assert row.objective == pytest.approx(fit.objective)
        assert row.train_error == pytest.approx(np.mean(fit.predict(points) != labels))
        assert row.route == str(fit.route)
        own = fit.route.kkt or fit.kkt
        assert row.solver_kkt == max(own.residual, own.gap)


def test_forms_and_kernels_get_only_what_they_take():
    forms = ["min-norm", "dual", "nu"]
    result = ml.sweep(X, y, forms=forms, C=[1, 2, 2.0], nu=0.4, kernel=["linear", "rbf"], gamma=3)
    assert result.holds
    assert rows(result, "form", "C", "nu", "kernel", "gamma") == [
        (*parameters, *kernel)
        for parameters in [
            ("min-norm", None, None),
            ("dual", 1, None),
            ("dual", 2, None),
            ("nu", None, 0.4),
        ]
        for kernel in [("linear", None), ("rbf", 3)]
    ]


def test_the_parameters_or_the_target_pick_the_forms():
    assert ml.sweep([(X, y), "stackloss"]).table["form"] == ["penalised", "huber"]
    assert ml.sweep(X, y, C=1, nu=0.5).table["form"] == ["penalised", "nu"]
    assert ml.sweep([(X, y), (X, -y)]).table["data"] == ["arrays", "arrays (2)"]


def test_cross_validation():
    data = ml.load("stackloss")
    result = ml.sweep(data, delta=np.array([1, 4]), folds=3)
    expected = [cross_validate("huber", data, {"delta": delta}, 3) for delta in (1, 4)]
    assert result.table["cv_error"] == expected
    lonely = ml.sweep([[0], [1], [2], [3]], [0, 0, 0, 1], folds=2)
    assert lonely.table["cv_error"] == [None]
    assert "no cv_error" in repr(lonely)


def test_a_failed_cell_is_recorded_and_the_rest_go_on():
    def broken(left, right):
        raise RuntimeError("no kernel today")

    result = ml.sweep([(X, y), "iris"], forms="dual", kernel=[broken, "linear"])
    assert result.table["verdict"] == ["failed", "optimal", "failed", "failed"]
    assert not result.holds
    for words in ("RuntimeError: no kernel today", "3 classes", "1 certified, 3 FAILED"):
        assert words in repr(result)


def test_a_cell_that_kills_its_worker_fails_alone(monkeypatch):
    run = Cell.run

    def deadly(cell):
        if cell.options["C"] == 2:
            raise BrokenExecutor
        return run(cell)

    monkeypatch.setattr(Cell, "run", deadly)
    assert ml.sweep(X, y, C=[1, 2, 3]).table["verdict"] == ["optimal", "failed", "optimal"]


def test_a_wrong_form_is_not_certified_nor_drawn(monkeypatch):
    plant(monkeypatch, "penalised", "C *", "2 * C *")
    result = ml.sweep(X, y, forms=["penalised", "dual"])
    assert result.table["certified"] == [False, True]
    assert "1 NOT CERTIFIED" in repr(result)
    assert [name for name in result.plot() if "/" in name] == ["arrays/solver_kkt/dual/auto"]
    assert command("overlapping").exit_code == 1


def test_progress_counts_cells():
    before = progress._steps["cells done"]
    ml.sweep(X, y, C=[1, 2, 3], solver="native")
    assert progress._steps["cells done"] == before + 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"forms": "duel"}, "Did you mean 'dual'"),
        ({"solver": "none"}, "no installed solver"),
        ({"c": 1}, "no option"),
        ({"C": []}, "no values"),
        ({"C": [1, -1]}, "must be positive"),
        ({"forms": "nu", "C": 1}, "takes C"),
        ({"gamma": 1}, "takes gamma"),
        ({"kernel": "rfb"}, "no kernel"),
        ({"forms": "budget-min-norm"}, "needs a budget"),
        ({"folds": 1}, "2 or more"),
        ({"jobs": 0}, "number of processes"),
        ({"C": range(1, 999), "kernel": "rbf", "gamma": range(1, 999)}, "limit"),
        ({"kernel": np.inner, "checkpoint": "cells"}, "callable kernel"),
        ({"checkpoint": "nowhere/cells"}, "does not exist"),
    ],
)
def test_bad_input_is_refused_before_any_work(options, cause, solved):
    with pytest.raises(ml.InputError, match=cause):
        ml.sweep(X, y, **options)
    assert not solved


def test_a_killed_sweep_resumes(solved):
    script = """
import os, signal, marginlab as ml
from marginlab.sweeping.cells import Cell
run = Cell.run
Cell.run = lambda cell: run(cell) if cell.options["C"] < 3 else os.kill(os.getpid(), signal.SIGKILL)
ml.sweep("overlapping", C=[1, 2, 3, 4], checkpoint="cells")
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    result = ml.sweep("overlapping", C=[1, 2, 3, 4], checkpoint="cells")
    assert result.holds
    assert (result.reused, solved) == (2, [{"C": 3}, {"C": 4}])


@pytest.mark.parametrize("lost", [1, 60, 300])
def test_a_half_written_line_costs_only_its_cell(lost, solved):
    ml.sweep(X, y, C=[1, 2], checkpoint="cells")
    os.truncate("cells", os.path.getsize("cells") - lost)
    second, third = (ml.sweep(X, y, C=[1, 2], checkpoint="cells") for _ in range(2))
    assert solved == [{"C": 1}, {"C": 2}, {"C": 2}]
    assert second.table.to_dict() == third.table.to_dict()


@pytest.mark.parametrize(
    "change",
    [
        {"X": np.nextafter(X, 9)},
        {"y": -y},
        {"sample_weight": np.full(24, 2)},
        {"positive": -1},
        {"forms": "dual"},
        {"solver": "native"},
        {"C": 1 + 1e-15},
        {"kernel": "rbf"},
        {"class_weight": {1: 2}},
        {"standardise": True},
        {"screen": False},
        {"folds": 2},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_changed_cell_is_never_reused(change):
    call = {"X": X, "y": y, "C": 1, "checkpoint": "cells"}
    ml.sweep(**call)
    assert ml.sweep(**call | change).reused == 0
    assert ml.sweep(**call | change).reused == 1
    assert ml.sweep(**call | {"C": [Decimal("1.0"), 5]}).reused == 1


def test_a_failed_cell_is_tried_again(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("marginlab.sweeping.cells.solve", lambda *args, **options: 1 / 0)
        assert not ml.sweep(X, y, checkpoint="cells").holds
    assert ml.sweep(X, y, checkpoint="cells").holds


def test_format_1_is_still_read(solved):
    shutil.copy(FIXTURE, "cells")
    points, labels = [[0], [1], [3], [4]], ["a", "a", "b", "b"]
    result = ml.sweep(points, labels, forms="min-norm,dual", C=4, folds=2, checkpoint="cells")
    assert not solved
    assert result.table["margin"] == pytest.approx([1, 1])
    assert result.table["objective"] == pytest.approx([1, 0.5])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"x,y\n1,2\n", "not a sweep's"),
        (b"\xff\xfe1", "not a sweep's"),
        (b'{"marginlab": "sweep", "format": 2}', "format 2"),
    ],
)
def test_another_file_is_left_alone(content, cause):
    Path("other").write_bytes(content)
    with pytest.raises(ml.InputError, match=cause):
        ml.sweep(X, y, checkpoint="other")
    assert Path("other").read_bytes() == content


def test_the_plot_shows_the_tables_numbers():
    name, settings = "$_{<b>", dict(matplotlib.rcParams)
    result = ml.sweep({name: line(0)}, delta=[0.5, 2], folds=2)
    drawing = result.plot()
    dots = drawing[f"{name}/cv_error/huber/auto"].get_offsets()
    assert list(map(tuple, dots)) == rows(result, "seconds", "cv_error")
    assert render(drawing, "png").startswith(b"\x89PNG")
    assert dict(matplotlib.rcParams) == settings
    assert "<b>" not in result._repr_html_()


def test_the_command_writes_and_resumes():
    text = "overlapping separable --forms dual,nu --C 0.1,1 --out cells.csv"
    first = command(f"{text} --plot cells.svg")
    assert first.exit_code == 0
    assert "target y (+1: 1" in first.stdout
    assert "<svg" in Path("cells.svg").read_text()
    again = json.loads(command(f"{text} --json").stdout)
    assert again["reused"] == 6
    assert again["data"]["separable"]["positive"] == 1
    assert list(pd.read_csv("cells.csv")["objective"]) == pytest.approx(again["table"]["objective"])


@pytest.mark.parametrize(
    "text",
    [
        "--out mine.csv",
        "--checkpoint mine.csv",
        "--out a.xyz",
        "--plot a.xyz",
        "--C 1,x",
        "--out a.csv --checkpoint a.csv",
    ],
)
def test_the_command_refuses_before_any_work(text, solved):
    Path("mine.csv").write_text("x,y\n0,a\n1,b\n")
    assert command(f"mine.csv {text}").exit_code == 2
    assert not solved
    assert os.listdir() == ["mine.csv"]


@pytest.mark.parametrize("given", [str, ml.load])
def test_the_table_is_never_saved_over_its_data(given):
    Path("mine.csv").write_text("x,y\n0,a\n1,b\n")
    with pytest.raises(ml.InputError, match="overwrite"):
        ml.sweep(given("mine.csv")).save("mine.csv")


@pytest.mark.ci
def test_the_same_call_runs_on_dask_and_in_processes(solved):
    from distributed import Client, LocalCluster

    call = {"forms": "dual,min-norm", "solver": "CLARABEL,PIQP", "C": [0.1, 1, 10], "folds": 2}
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client, joblib.parallel_config(backend="dask"):
        remote = ml.sweep(X, y, checkpoint="cells", **call)
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(done) == 2
    assert min(done.values()) > 0
    processes = ml.sweep(X, y, jobs=2, **call)
    assert not solved
    here = ml.sweep(X, y, **call)
    for result in (remote, processes):
        assert rows(result, "verdict", "cv_error") == rows(here, "verdict", "cv_error")
        assert result.table["objective"] == pytest.approx(here.table["objective"])
    assert ml.sweep(X, y, checkpoint="cells", **call).reused == 7  # PIQP cannot take min-norm


@pytest.mark.ci
def test_a_process_that_really_dies():
    result = ml.sweep(X, y, kernel=["linear", lambda a, b: os._exit(1), "poly"], jobs=2)
    assert result.table["verdict"] == ["optimal", "failed", "optimal"]
    assert "process died" in result.table["remark"][1]
