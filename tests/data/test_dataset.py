import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from marginlab.data.dataset import as_dataset
from marginlab.data.errors import InputError
from marginlab.data.load import load

X = [[0.0, 1.0], [2.0, 3.0], [4.0, 5.0]]
Y = ["b", "a", "b"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([[0, 1], [2, np.nan], [4, 5]], Y), "missing value .* row 1, column 1"),
        (([[0, 1], [2, 3], [np.inf, 5]], Y), "infinite value at row 2, column 0"),
        (([[0, 1], [2], [4, 5]], Y), "table of real numbers"),
        ((np.array(X) * 1j, Y), "complex"),
        ((np.empty((0, 2)), []), "must have rows and columns"),
        ((pd.DataFrame({"when": pd.date_range("2024", periods=3)}), Y), "Column 'when'"),
        ((sparse.coo_array((10**6, 10**6)), Y), "Sparse input is made dense, up to"),
        ((X,), "y is missing"),
        ((X, Y[:2]), "3 rows but y has 2"),
        ((X, X), "one value for each row"),
        ((X, [1, np.nan, 0]), "row 1"),
        ((X, ["a", "b", None]), "row 2"),
        ((X, "label"), "no such column"),
        ((X, Y, [1, 1]), "sample_weight has shape"),
        ((X, Y, [1, -1, 1]), "not negative"),
        ((X, Y, [0, 0, 0]), "not all zero"),
    ],
)
def test_bad_arrays_are_refused_with_their_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        as_dataset(*arguments)


@pytest.mark.parametrize(
    ("y", "positive", "cause"),
    [([1, 1, 1], None, "only one class"), ([1, 2, 3], None, "--positive"), (Y, "c", "not one of")],
)
def test_a_classifier_needs_two_classes(y, positive, cause):
    with pytest.raises(InputError, match=cause):
        _ = as_dataset(X, y, positive=positive).signs


@pytest.mark.parametrize(
    ("y", "positive", "signs"),
    [(Y, None, [1, -1, 1]), (Y, " A", [-1, 1, -1]), ([1, 2, 3], "2.0", [-1, 1, -1])],
)
def test_signs_follow_the_positive_class(y, positive, signs):
    assert as_dataset(X, y, positive=positive).signs.tolist() == signs


def test_regression_needs_numbers():
    with pytest.raises(InputError, match="numeric target"):
        _ = as_dataset(X, Y).response


def test_frames_keep_their_names_and_sparse_input_is_made_dense():
    data = as_dataset(pd.DataFrame(X, columns=["u", "v"]).assign(kind=Y), "kind")
    assert (data.features, data.target, data.y.tolist()) == (("u", "v"), "kind", Y)
    assert data.X.tolist() == as_dataset(sparse.csr_array(X), Y).X.tolist() == X


def test_a_data_set_is_a_read_only_copy():
    mine = np.array(X)
    data = as_dataset(mine, Y)
    mine[0, 0] = 9
    assert data.X.tolist() == X
    for each in (data, load("iris")):
        assert not any(array.flags.writeable for array in (each.X, each.y, each.weight))


def test_taking_rows_keeps_the_typed_text_in_step():
    part = load("stackloss").take(np.array([20, 0]))
    assert part.typed.astype(float).tolist() == np.column_stack([part.X, part.y]).tolist()
    assert part.y.tolist() == [15, 42]
