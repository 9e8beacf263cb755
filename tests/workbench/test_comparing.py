import math

import pytest

import marginlab as ml
from support import BUDGET, HARD, HUBER, PENALTY, blobs, line

OVERLAPPING, SEPARABLE = blobs(0), blobs(0, apart=9)


@pytest.mark.parametrize("parameter", [{}, {"C": 0.05}, {"C": 30}, {"budget": 20}, {"nu": 0.6}])
def test_any_parameter_is_converted_for_the_others(parameter):
    comparison = ml.compare(*OVERLAPPING, forms="all", **parameter)
    assert comparison.agree is True
    assert comparison.independent == [*BUDGET, *PENALTY, "hinge-loss", "nu", "closest-points"]
    for name in comparison.independent:
        assert comparison.fits[name].beta == pytest.approx(comparison.reference.beta)
    assert {comparison.fits[name].verdict for name in HARD} == {"not-separable"}


def test_the_hard_margin_is_listed_with_the_penalty_from_which_it_coincides():
    hard = ml.compare(*SEPARABLE, C=1e-3).fits["min-norm"]
    least = hard.C_interval[0]
    assert hard.C_interval[1] == math.inf
    assert ml.solve("penalised", *SEPARABLE, C=least * 1.001).beta == pytest.approx(hard.beta)
    assert ml.solve("penalised", *SEPARABLE, C=least * 0.99).margin > hard.margin
    for parameter in ({"C": 2 * least}, {"C": math.inf}, {"budget": 0}):
        comparison = ml.compare(*SEPARABLE, **parameter)
        assert comparison.agree is True
        assert [fit.margin for fit in comparison.fits.values()] == pytest.approx([hard.margin] * 6)


@pytest.mark.parametrize(
    ("parameter", "verdict"),
    [
        ({"budget": 1}, "budget-too-small"),
        ({"budget": 99}, "no-hyperplane"),
        ({"C": math.inf}, "not-separable"),
    ],
)
def test_forms_can_agree_that_there_is_no_hyperplane(parameter, verdict):
    comparison = ml.compare(*OVERLAPPING, **parameter)
    assert (comparison.agree, comparison.reference.verdict) == (True, verdict)
    assert "A budget gives a hyperplane from" in repr(comparison)


def test_the_target_picks_the_task_and_the_value_is_printed():
    assert "C = 1" in repr(ml.compare(*OVERLAPPING))
    comparison = ml.compare(*line(0))
    assert list(comparison.fits) == HUBER
    assert "1.345 robust scales" in repr(comparison)
    with pytest.raises(ml.InputError, match="3 classes"):
        ml.compare(OVERLAPPING[0][:39], [0, 1, 2] * 13)


def test_equally_optimal_is_not_wrong():
    comparison = ml.compare([0, 0, 0, 0, 1, 1], [0, 1, 30, 90, 2, 12], delta=1)
    assert comparison.agree is True
    assert "equally-optimal" in {fit.route.evidence for fit in comparison.fits.values()}
    assert "equally optimal" in repr(comparison).replace("\n ", "")


def test_several_solvers():
    comparison = ml.compare(*OVERLAPPING, C=1, solver=["clarabel", "OSQP", "SCS"])
    assert comparison.agree is True
    assert comparison.fits["dual (OSQP)"].route.solver == "OSQP"
    assert {"dual", "dual (OSQP)", "budget-min-norm (SCS)"} < set(comparison.independent)
    assert "budget-min-norm (OSQP)" not in comparison.independent  # it takes no cones


def test_one_form_or_the_native_solver_is_no_agreement():
    for options in ({"forms": "dual"}, {"solver": "native"}):
        comparison = ml.compare(*OVERLAPPING, **options)
        assert (comparison.holds, comparison.agree) == (True, None)


def test_different_models_are_set_apart():
    comparison = ml.compare(*OVERLAPPING, C=1, forms="penalised,dual,logistic,squared-hinge")
    assert comparison.independent == PENALTY
    table, a, b = (
        comparison.different,
        comparison.fits["dual"].beta,
        comparison.fits["logistic"].beta,
    )
    assert table["form"] == ["penalised", "squared-hinge", "logistic"]
    assert math.cos(math.radians(table["angle °"][2])) == pytest.approx(
        a @ b / math.sqrt(a @ a * (b @ b))
    )
    assert all(0 < error < 0.4 for error in table["CV error"])
    assert "NOT equivalent" in repr(comparison)
    assert ml.compare(*line(0), forms=["lad", "svr"], C=2).fits["svr"].C == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"C": 1, "budget": 2}, "only one of"),
        ({"C": 1, "delta": 2}, "not both"),
        ({"forms": ["dual", "lad"]}, "classifiers with classifiers"),
        ({"epsilon": 1}, "takes epsilon"),
    ],
)
def test_conflicting_requests(options, cause):
    with pytest.raises(ml.InputError, match=cause):
        ml.compare(*OVERLAPPING, **options)


@pytest.mark.parametrize("parameter", [{"budget": 1}, {"budget": 1000}, {"nu": 0.01}])
@pytest.mark.parametrize("forms", [None, "penalised,dual", "penalised,logistic"])
def test_a_parameter_with_no_counterpart_is_still_answered(parameter, forms):
    comparison = ml.compare(*OVERLAPPING, forms=forms, **parameter)
    assert comparison.reference.model.parameters == parameter
    assert comparison.reference.verdict != "optimal"
    assert comparison.holds
    assert "left out, as no parameter" in repr(comparison)


def test_forms_that_take_no_parameter_are_the_hard_margin():
    comparison = ml.compare("separable", forms="closest-points,min-norm")
    assert comparison.independent == ["min-norm", "closest-points"]
