"""`pairwise` takes what scikit-learn's `pairwise_distances` takes, and more."""

import numpy
import pairgrid
import pandas
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from pairgrid import InputError, pairwise
from sklearn.metrics import pairwise_distances

random = numpy.random.default_rng(1)
X, Y = random.normal(size=(30, 5)), random.normal(size=(7, 5))


def test_arrays_lists_and_sparse_matrices():
    strided = numpy.asfortranarray(X.astype(">f8"))[::2]
    assert_allclose(pairwise(strided, Y.tolist(), "l1", dtype="float64", n_jobs=1), pairwise_distances(X[::2], Y, "l1"))
    sparse = scipy.sparse.coo_array(X * (X > -0.5))
    assert_allclose(pairwise(sparse, metric="cosine"), pairwise_distances(sparse, metric="cosine"), atol=1e-6)


def test_metrics_that_are_no_built_ins():
    many = random.normal(size=(700, 3)) * numpy.linspace(1, 9, 700)[:, None]
    assert_allclose(pairwise(many, metric="seuclidean"), pairwise_distances(many, metric="seuclidean"))
    assert_allclose(pairwise(X, Y, "minkowski", p=3), pairwise_distances(X, Y, "minkowski", p=3))


@pytest.mark.filterwarnings("ignore:Data was converted to boolean")
@pytest.mark.parametrize("metric", ["hamming", "dice", "yule"])
def test_a_name_means_what_it_does_in_scikit_learn(metric):
    counts = numpy.random.default_rng(2).integers(0, 3, (12, 20))
    assert_allclose(pairwise(counts, metric=metric), pairwise_distances(counts, metric=metric))


def test_a_name_that_would_give_other_numbers_is_refused():
    bits, hollow = X > 0, X * (numpy.arange(30) != 4)[:, None]
    assert_allclose(pairwise(bits, metric="pairgrid:hamming"), 5 * pairwise_distances(bits, metric="hamming"))
    for items, metric, way in [
        (scipy.sparse.csr_matrix(bits), "dice", "pairgrid:dice"),
        ("library.fps", "hamming", "pairgrid:hamming"),
        (bits, "russellrao", "give X twice"),
        (hollow, "cosine", "item 4 of X.*sklearn:cosine"),
        (scipy.sparse.coo_array(hollow), "cosine", "item 4 of X.*pairgrid:cosine"),
        (numpy.where(hollow == 0, numpy.nan, X), "chebyshev", "item 4 of X.*ensure_all_finite"),
    ]:
        with pytest.raises(InputError, match=f"(?s){way}"):
            pairwise(items, metric=metric)


def test_frames_are_matched_by_column_and_keep_their_index():
    a = pandas.DataFrame(X, columns=list("vwxyz"), index=pandas.date_range("2020-01-01", periods=30))
    b = pandas.DataFrame(Y, columns=list("vwxyz"), index=[3, 3, 1, 0, 9, 8, 7])[list("zyxwv")]
    matrix = pairwise(a, b, dtype="float64")
    expected = pandas.DataFrame(pairwise_distances(X, Y), index=a.index, columns=b.index)
    pandas.testing.assert_frame_equal(matrix.to_pandas(), expected)
    assert matrix.neighbours(a.index[4], top_k=1)[0]["id"] == expected.iloc[4].idxmin()
    assert matrix.neighbours(9, top_k=1)[0]["id"] == expected[9].idxmin()
    assert pairgrid.open(matrix.name).columns == ["3~0", "3~1", "1", "0", "9", "8", "7"]
    with pytest.raises(InputError, match="2 items with the id 3"):
        matrix.neighbours(3)
    with pytest.raises(InputError, match="different columns"):
        pairwise(a, b.rename(columns={"z": "q"}))
    with pytest.raises(InputError, match="'kind' does not hold numbers"):
        pairwise(a.assign(kind="x"))


def test_a_column_of_lists_is_the_vector():
    frame = pandas.DataFrame({"title": [f"t{i}" for i in range(30)], "embedding": list(X)})
    assert_allclose(pairwise(frame), pairwise_distances(X), atol=1e-6)
    assert_allclose(pairwise(frame.assign(year=1), Y, columns=["embedding"]), pairwise_distances(X, Y), atol=1e-6)
    with pytest.raises(InputError, match=r"columns=\['embedding'\]"):
        pairwise(frame.assign(year=1))


def test_a_frame_takes_the_flags_of_a_table():
    square = pandas.DataFrame(X[:5], index=list("abcde"), columns=list("vwxyz"))
    expected = pandas.DataFrame(pairwise_distances(X[:5].T), index=square.columns, columns=square.columns)
    pandas.testing.assert_frame_equal(pairwise(square, transpose=True, dtype="float64").to_pandas(), expected)
    assert list(pairwise(square.T.reset_index(names="sample"), id="sample", dtype="float64").rows) == list("vwxyz")


def test_wanted_pairs():
    frame = pandas.DataFrame(X, index=[f"n{i}" for i in range(30)]).assign(site=["p", "q", "r"] * 10)
    same = numpy.equal.outer(numpy.arange(30) % 3, numpy.arange(30) % 3)
    assert_allclose(pairwise(frame, within="site"), numpy.where(same, pairwise_distances(X), numpy.nan), atol=1e-6)
    listed = pairwise(X, Y, ids=[range(100, 130), list("abcdefg")], pairs=[(102, "c"), (100, "g")]).to_numpy()
    assert numpy.argwhere(~numpy.isnan(listed)).tolist() == [[0, 6], [2, 2]]


def test_strings_arrive_unchanged():
    texts = ["", " a ", "a\nb\r\n", "007", "NaN", '"q",\t', "\0", "#é𝄞", "[1, 2]"]
    matrix = pairwise(texts, metric=lambda a, b, base: base * texts.index(a) + texts.index(b), base=9)
    assert_array_equal(matrix, numpy.arange(81).reshape(9, 9))
    named = pairwise({"x": "kitten", "y": "sitting"}, metric="levenshtein", name="words")
    assert named.to_pandas().loc["x", "y"] == 3
    assert pairgrid.open("words").rows == ["x", "y"]


def test_large_whole_numbers_are_not_rounded():
    hashes = numpy.array([[2**63], [2**63 + 1]], numpy.uint64)
    assert_array_equal(pairwise(hashes, metric=lambda a, b: int(a[0] ^ b[0])), [[0, 1], [1, 0]])


def test_series_of_unequal_length():
    assert pairwise([[0, 1, 2], [0, 1, 1, 5]], metric="dtw")[0, 1] == 3


def test_paths(tmp_path):
    paths = [tmp_path / "a b.txt", tmp_path / "c.txt"]
    for size in (1, 5):
        paths[0].write_text("x" * size)
        paths[1].write_text("yy")
        matrix = pairwise(paths, metric=lambda a, b: len(a.read_text()) - len(b.read_text()))
        assert matrix.to_pandas().loc[paths[0], paths[1]] == size - 2
    (tmp_path / "t.csv").write_text("id,x,y\np,0,0\nq,3,4\n")
    assert pairwise(tmp_path / "t.csv").to_pandas().loc["p", "q"] == 5


def test_a_block_function_with_several_values():
    matrix = pairwise(X, Y, lambda a, b: (a @ b.T, -a @ b.T), block=True, values=["dot", "minus"])
    assert_allclose(matrix.to_numpy(value="minus"), -X @ Y.T)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([[]], {}, "X holds no items"),
        ([{"a", "b"}], {}, "no ordered list"),
        ([[[1], [1, 2]]], {}, "unequal length"),
        ([X, Y[:, :2]], {}, "5.*2"),
        ([[[1.0, numpy.nan]]], {}, "NaN"),
        ([X], {"metric": "cosin"}, '(?s)no function "cosin".*The built-ins are'),
        ([X], {"topk": 3}, "topk"),
        ([X], {"top_k": 0}, "above 0"),
        ([X], {"ids": ["a"]}, "one entry for each item"),
        ([X], {"pool": "nowhere"}, "nowhere"),
        ([X, Y], {"metric": "mahalanobis"}, "needs VI"),
    ],
)
def test_bad_input_is_refused(arguments, options, message):
    with pytest.raises(InputError, match=message):
        pairwise(*arguments, **options)


def test_a_misspelt_option_is_not_taken_for_the_functions():
    with pytest.raises(TypeError, match="topk"):
        pairwise(X, metric=lambda a, b: 0, topk=3)
