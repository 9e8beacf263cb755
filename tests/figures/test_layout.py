"""Every recipe, on its example and on awkward data: nothing is clipped, and no texts collide."""

from dataclasses import replace
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import marginlab as ml
from marginlab import figures
from marginlab.data.dataset import as_dataset
from marginlab.gallery import RECIPES, draw


def texts(ax):
    found = [ax.title, ax._left_title, *ax.texts]
    for axis in (ax.xaxis, ax.yaxis, *([ax.zaxis] if ax.name == "3d" else [])):
        low, high = sorted(axis.get_view_interval())
        found += [axis.label, axis.get_offset_text()]
        found += [t.label1 for t in axis.get_major_ticks() if low <= t.get_loc() <= high]
    return [text for text in found if text.get_visible() and text.get_text()]


def faults(drawing):
    figure = drawing.figure
    figure.draw_without_rendering()
    boxes = [(t.get_text(), t.get_window_extent()) for ax in drawing.axes for t in texts(ax)]
    legend = drawing["legend"].get_window_extent()
    boxes.append(("legend", legend))
    page = figure.bbox.padded(1)
    found = [f"{text} is clipped" for text, box in boxes if page.count_contains(box.corners()) < 4]
    found += [
        f"{first} hits {second}"
        for (first, a), (second, b) in combinations(boxes, 2)
        if a.padded(-1).overlaps(b.padded(-1))
    ]
    return found + ["the legend hides data" for ax in drawing.axes if legend.overlaps(ax.bbox)]


def awkward(columns, scales=1.0):
    random = np.random.default_rng(columns)
    y = np.repeat([-1, 1], 10)
    X = (random.normal(size=(20, columns)) + 0.8 * y[:, None]) * scales
    names = tuple(f"_cost in $ of part_{j} in $^\\x" for j in range(columns))
    data = as_dataset(X, np.where(y > 0, "$5_a^$", "_under $ \\bad{ $"))
    return replace(data, features=names, target="$_$")


@pytest.mark.parametrize("name", RECIPES)
def test_each_example_is_laid_out_cleanly(name):
    before = dict(matplotlib.rcParams.copy())
    assert faults(draw(name)[0]) == []
    assert dict(matplotlib.rcParams.copy()) == before


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("soft-margin", awkward(1)),
        ("hulls", awkward(1)),
        ("kernel-trick", awkward(1)),
        ("max-margin", awkward(30)),
        ("path", awkward(30)),
        ("boundary", awkward(2, [1e-3, 1e4])),
    ],
)
def test_awkward_data_is_laid_out_cleanly(name, data):
    assert faults(draw(name, data)[0]) == []


def test_the_check_sees_a_clipped_label():
    drawing = figures.losses()
    drawing.axes[0].set_title("wide " * 60)
    assert any("clipped" in fault for fault in faults(drawing))


def test_names_stay_text_on_the_users_own_axes():
    data, figure = awkward(2), Figure(layout="constrained")
    ax = figure.subplots()
    drawing = figures.boundary(ml.solve("penalised", data), ax)
    figure.draw_without_rendering()  # mathtext would raise on these names
    assert drawing.figure is figure
    assert (ax.get_xlabel(), ax.get_ylabel()) == data.features
    assert "_under $ \\bad{ $ (+1)" in [text.get_text() for text in ax.get_legend().get_texts()]
