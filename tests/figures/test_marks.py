"""Read each figure's geometry back from its artists, and hold it against the fit."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.path import Path
from numpy.testing import assert_allclose

import marginlab as ml
from marginlab import figures
from marginlab.data.examples import mixture_densities
from marginlab.gallery import draw
from marginlab.solvers.evidence import Evidence

SEPARABLE, OVERLAPPING = ml.load("separable"), ml.load("overlapping")


def vertices(contours, level=0):
    places = contours.get_paths()[level].vertices
    assert len(places) > 1
    return places


def places(dots):
    return np.asarray(dots.get_offsets())


def pixels(drawing, moves):
    drawing.figure.draw_without_rendering()
    return moves @ drawing.axes[0].transData.get_matrix()[:2, :2].T


@pytest.mark.parametrize(("kernel", "tolerance"), [("linear", 1e-9), ("rbf", 5e-3)])
def test_the_lines_are_level_sets_and_the_rings_are_support_vectors(kernel, tolerance):
    fit = ml.solve("dual", OVERLAPPING, C=1, kernel=kernel)
    drawing = figures.boundary(fit)
    for name, index, level in [("boundary", 0, 0), ("margins", 0, -1), ("margins", 1, 1)]:
        f = fit.decision_function(vertices(drawing[name], index))
        assert_allclose(f, level, atol=tolerance)
    assert_allclose(places(drawing["support"]), OVERLAPPING.X[fit.alpha > 0])
    assert_allclose(places(drawing["positive"]), OVERLAPPING.X[OVERLAPPING.y > 0])
    shapes = [len(drawing[name].get_paths()[0].vertices) for name in ("negative", "positive")]
    assert shapes[0] != shapes[1]


@pytest.mark.parametrize("X", [[[-1, 0], [-1, 1], [3, 0], [3, 1]], [[-2], [-1], [3], [5]]])
def test_a_vertical_boundary(X):
    drawing = figures.max_margin(ml.solve("min-norm", X, [0, 0, 1, 1]))
    assert_allclose(vertices(drawing["boundary"])[:, 0], 1)
    assert_allclose(vertices(drawing["margins"], 1)[:, 0], 3)


def test_many_features_are_projected_along_beta_and_across_it():
    fit = ml.solve("penalised", ml.load("iris", positive="virginica"), C=1)
    drawing, positive = figures.boundary(fit), fit.data.signs > 0
    X, normal = fit.data.X - fit.data.X.mean(axis=0), fit.beta * fit.margin
    across = X - np.outer(X @ normal, normal)
    leading = np.linalg.eigh(across.T @ across)[1][:, -1]
    f, height = places(drawing["positive"]).T
    assert_allclose(f, fit.fitted[positive])
    assert_allclose(abs(height), abs(X @ leading)[positive], atol=1e-9)
    assert "projection of 4 features" in drawing["legend"].get_title().get_text()


def test_shared_limits_hold_every_fit():
    data = ml.load("iris", positive="virginica")
    fits = [ml.solve("penalised", data, C=C) for C in (0.01, 10)]
    limits = figures.shared_limits(fits)
    for fit in fits:
        assert figures.boundary(fit, limits=limits).axes[0].get_xlim() == limits[0]
        assert limits[0][0] < fit.fitted.min() < fit.fitted.max() < limits[0][1]


@pytest.mark.parametrize("standardise", [False, True])
def test_perpendiculars_are_square_on_the_page(standardise):
    data = replace(SEPARABLE, X=SEPARABLE.X * [1, 1000 if standardise else 2])
    fit = ml.solve("max-margin", data, standardise=standardise)
    drawing = figures.max_margin(fit)
    starts, feet = np.array(drawing["perpendiculars"].get_segments()).transpose(1, 0, 2)
    assert_allclose(starts, data.X[fit.support])
    assert_allclose(fit.decision_function(feet), 0, atol=1e-9)
    unit = data.X.std(axis=0) if standardise else 1
    assert_allclose(np.linalg.norm((feet - starts) / unit, axis=1), fit.margin)
    along = pixels(drawing, np.diff(vertices(drawing["boundary"])[[0, -1]], axis=0))
    assert_allclose(pixels(drawing, feet - starts) @ along.T, 0, atol=1e-6)


def test_the_other_lines_separate_with_a_smaller_margin():
    fit = ml.solve("max-margin", SEPARABLE)
    drawing = figures.max_margin(fit)
    for index in range(1, 5):
        start, end = vertices(drawing[f"rival {index}"])[[0, -1]]
        normal = (end - start)[::-1] * [1, -1] / np.linalg.norm(end - start)
        distance = SEPARABLE.signs * ((SEPARABLE.X - start) @ normal)
        assert 0 < (distance * np.sign(distance[0])).min() < fit.margin


def test_slack_arrows_run_from_the_margin_to_the_point():
    fit = ml.solve("penalised", OVERLAPPING, C=0.3)
    drawing, m = figures.soft_margin(fit), OVERLAPPING.signs * fit.fitted
    arrows = drawing["slacks"]
    moves = np.column_stack([arrows.U, arrows.V])
    assert_allclose(abs(fit.decision_function(places(arrows))), 1)
    assert_allclose(np.sort(np.hypot(*moves.T)), np.sort(fit.slack[m < 1 - 1e-9]) * fit.margin)
    assert_allclose((places(arrows) + moves)[-(m < 0).sum() :], OVERLAPPING.X[m < 0])
    assert_allclose(places(drawing["misclassified"]), OVERLAPPING.X[m < 0])


def test_equivalence_shows_each_forms_line_and_distance():
    fits = ml.compare(SEPARABLE, C=0.05).fits  # the hard margins are another line here
    drawing = figures.equivalence(fits)
    for (name, fit), mark in zip(fits.items(), drawing["deviations"], strict=True):
        assert_allclose(fit.decision_function(vertices(drawing[name])), 0, atol=1e-9)
        if fit.route.distance > 1e-17:
            assert places(mark)[0, 0] == fit.route.distance
    assert drawing.axes[0].get_title("left") == "4 forms, one boundary; 2 with another"


def test_each_budget_stands_above_the_penalty_with_the_same_margins():
    drawing = draw("budgets")[0]
    for top in (1, 2, 3):
        above, below = (vertices(drawing[f"{panel}: margins"]) for panel in (top, top + 3))
        assert_allclose(above, below, atol=1e-7)


def test_the_flats_are_the_intervals_of_C():
    data = OVERLAPPING.take(np.arange(0, 60, 4))
    drawing = figures.two_cs(ml.path(data))
    flats = drawing["budget flats"].get_segments()
    assert len(flats) > 1
    for (low, budget), (high, _) in flats:
        fit = ml.solve("penalised", data, C=np.sqrt(low * high))
        assert fit.budget == pytest.approx(budget)
        assert np.minimum(fit.C_interval, flats[-1][1, 0]) == pytest.approx([low, high])
    band = drawing["valid range"]
    assert (band.get_y(), band.get_y() + band.get_height()) == pytest.approx(fit.budget_range)


def test_the_path_passes_through_separately_solved_fits():
    path = ml.path(SEPARABLE)
    drawing = figures.path(path)
    C = drawing["beta"][0].get_xdata()
    assert set(path.breakpoints) <= set(C)
    fit = ml.solve("penalised", SEPARABLE, C=C[150])
    assert_allclose([line.get_ydata()[150] for line in drawing["beta"]], fit.beta)
    alpha = [line.get_ydata()[150] for line in drawing["positive alpha"]]
    assert_allclose(sorted(alpha), np.sort(fit.alpha[SEPARABLE.y > 0]), atol=1e-9)


def test_the_bayes_boundary_and_the_errors():
    data = ml.load("mixture")
    fit = ml.solve("dual", data, C=1)
    drawing = figures.kernels([fit], densities=mixture_densities)
    assert_allclose(*mixture_densities(vertices(drawing["bayes"])), rtol=0.02)
    training = np.mean(fit.predict(data.X) != data.y)
    assert f"{training:.3f} training" in drawing.axes[0].get_title("left")


def test_the_lifted_plane_is_the_curved_boundary():
    fit = ml.solve("dual", figures.lift(ml.load("rings")), C=10)
    drawing = figures.kernel_trick(fit)
    x = vertices(drawing["boundary"])
    assert_allclose(fit.decision_function(np.c_[x, (x**2).sum(axis=1)]), 0, atol=1e-3)
    corners = drawing["plane"]._faces[0]  # matplotlib has no public way to read them
    assert_allclose(fit.decision_function(corners), 0, atol=1e-9)


def test_the_hulls_closest_points_and_common_point():
    apart, meeting = (ml.solve("min-norm", data) for data in (SEPARABLE, OVERLAPPING))
    drawing = figures.hulls([apart, meeting])
    ends = drawing["1: closest points"].get_xydata()
    assert_allclose(ends[1] - ends[0], 2 * apart.margin**2 * apart.beta)
    assert_allclose(places(drawing["2: witness"])[0], meeting.witness.point)
    for name in ("negative", "positive"):
        assert Path(drawing[f"2: {name} hull"].get_xy()).contains_point(meeting.witness.point)


def test_slackness_divides_alpha_by_the_weights():
    fit = ml.solve("dual", OVERLAPPING, C=2, sample_weight=np.arange(60) % 3)
    m, alpha = places(figures.slackness(fit)["negative"]).T
    assert len(m) == 20
    assert set(alpha[m < 1 - 1e-9]) == {2}
    assert set(alpha[m > 1 + 1e-9]) == {0}


def test_the_losses():
    huber, margins = figures.huber_loss(), figures.losses()
    for drawing, name, at, expected in [
        (huber, "huber loss", [-3, 0.5], [2.5, 0.125]),
        (huber, "quadratic loss", [-3, 0.5], [4.5, 0.125]),
        (huber, "huber influence", [-3, 0.5], [-1, 0.5]),
        (margins, "0-1", [-2, 0.5], [1, 0]),
        (margins, "hinge", [-2, 0.5], [3, 0.5]),
        (margins, "squared hinge", [-2, 0.5], [9, 0.25]),
        (margins, "huberised hinge", [-2, 0.5], [8, 0.25]),
        (margins, "logistic", [0], [np.log(2)]),
    ]:
        assert_allclose(np.interp(at, *drawing[name].get_data()), expected)


def test_hubers_band_weights_and_leverage():
    data = ml.load("leverage")
    huber, plain = ml.solve("huber", data, delta=2), ml.solve("least-squares", data)
    drawing = figures.huber_fit(huber, plain)
    x, y = drawing["band"].get_paths()[0].vertices.T
    assert_allclose(abs(y - huber.predict(x[:, None])), 2)
    x, y = drawing["least squares"].get_data()
    assert_allclose(y, np.polyval(np.polyfit(data.X[:, 0], data.y, 1), x))
    assert_allclose(drawing["points"].get_array(), np.minimum(1, 2 / abs(data.y - huber.fitted)))
    assert_allclose(places(drawing["leverage"])[:, 0], data.X[-5:, 0])


def test_hubers_path_joins_its_two_limits():
    drawing = draw("huber-path")[0]
    beta = np.array([line.get_ydata() for line in drawing["beta"]])
    assert_allclose(beta[:, 0], places(drawing["lad"])[:, 1], atol=1e-3)
    assert_allclose(beta[:, -1], places(drawing["least-squares"])[:, 1])


def test_a_crowd_is_rasterised_and_its_rings_are_thinned():
    random = np.random.default_rng(0)
    y = random.choice([-1, 1], 5000)
    fit = ml.solve("penalised", random.normal(size=(5000, 2)) + y[:, None] / 2, y)
    drawing = figures.boundary(fit)
    assert drawing["negative"].get_rasterized()
    ringed = places(drawing["support"])[:, 0]
    assert len(ringed) == 300
    assert set(ringed) < set(fit.data.X[fit.support, 0])


@pytest.mark.parametrize("name", ["boundary", "max_margin", "soft_margin", "hulls", "slackness"])
def test_an_uncertified_fit_is_refused(name):
    fit = ml.solve("min-norm", SEPARABLE)
    wrong = replace(fit, route=replace(fit.route, evidence=Evidence.WRONG))
    with pytest.raises(figures.NotCertified):
        getattr(figures, name)(wrong)


def test_the_wrong_kind_of_fit_or_axes_is_refused():
    fit = ml.solve("penalised", SEPARABLE)
    with pytest.raises(ml.InputError, match="hard margin"):
        figures.max_margin(fit)
    with pytest.raises(ml.InputError, match="needs 2 matplotlib axes"):
        figures.slackness(fit, Figure().subplots())
