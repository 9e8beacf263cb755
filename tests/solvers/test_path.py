import math
from itertools import pairwise

import cvxpy as cp
import numpy as np
import pytest

import marginlab as ml
from marginlab.solvers import path as path_module
from support import blobs, line


def lattice(seed, n):
    X, y = blobs(seed, n)
    return np.round(X), y


def test_a_path_worked_by_hand():
    path = ml.path([-4, -1, 1, 4], [0, 0, 1, 1])
    assert path.breakpoints.tolist() == [1 / 40, 1 / 8, 1 / 2]
    assert path.events[0] == ((0, "inside", "on margin"), (3, "inside", "on margin"))
    assert path.table["budget"] == pytest.approx([1.5, 1.5, 0])
    assert path.table["margin"] == pytest.approx([4, 4, 1])
    assert path.table["support"] == [4, 2, 2]


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (blobs(0, 80), {}),
        (blobs(1, 50, 4, 7), {"sample_weight": np.arange(50) % 3}),
        (lattice(2, 30), {}),
        (lattice(3, 150), {}),
        (blobs(4, 40), {"kernel": "poly", "degree": 2}),
        (lattice(5, 40), {"kernel": "rbf", "gamma": 1}),
        (line(6), {}),
        (line(7), {"kernel": "rbf", "ridge": 0.5}),
        ((np.round(line(8)[0]).repeat(2, axis=1), np.round(line(8)[1])), {}),
    ],
)
def test_the_path_is_the_solution_everywhere(data, options, monkeypatch):
    path = ml.path(*data, **options)
    assert path.certified
    assert path.covers == (0, math.inf)
    levels = np.geomspace(path.breakpoints[0] / 3, path.breakpoints[-1] * 3, 9)
    form = "dual" if path.parameter == "C" else "huber"
    solved = [ml.solve(form, *data, **options, **{path.parameter: level}) for level in levels]
    monkeypatch.setattr(cp.Problem, "solve", None)
    monkeypatch.setattr(path_module, "settle", None)
    for level, fit in zip(levels, solved, strict=True):
        read = path.at(level)
        assert read.certified
        assert read.objective == pytest.approx(fit.objective, rel=1e-9)
        assert (read.margin or 0) == pytest.approx(fit.margin or 0, rel=1e-8)


@pytest.mark.parametrize("data", [blobs(0, 60), lattice(1, 40), lattice(2, 120)])
def test_beta_is_linear_between_breakpoints_and_bends_at_each(data):
    path = ml.path(*data)
    ends = [path.breakpoints[0] / 2, *path.breakpoints, 2 * path.breakpoints[-1]]
    betas = np.array([path.at(C).beta for C in ends])
    for (low, high), (first, last) in zip(pairwise(ends), pairwise(betas), strict=True):
        assert path.at(0.3 * low + 0.7 * high).beta == pytest.approx(
            0.3 * first + 0.7 * last, abs=1e-9
        )
    slopes = np.diff(betas, axis=0) / np.diff(ends)[:, None]
    assert np.abs(np.diff(slopes, axis=0)).max(axis=1).min() > 1e-6
    assert all(path.events)


def test_a_path_with_no_bend():
    path = ml.path([[0, 0], [1, 1], [0, 1], [1, 0]], [1, 1, 0, 0])
    assert len(path.breakpoints) == 0
    assert path.at(5).verdict == "no-hyperplane"
    assert "0 breakpoints" in repr(path)


def test_refusals():
    with pytest.raises(ml.InputError, match="leave C out"):
        ml.path(*blobs(0), C=1)
    with pytest.raises(ml.InputError, match="limited to 10,000 rows"):
        ml.path(*blobs(0, 10_001))
    with pytest.raises(ml.InputError, match="C must be positive"):
        ml.path(*blobs(0)).at(0)
