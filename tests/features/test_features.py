import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import decomposition, preprocessing
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from lglrr_cli import LGLRR, EnSC
from lglrr_cli.errors import InputError
from lglrr_cli.features import LBP, PCA, Features, Flatten, Mean, Ones, Standardize, Unit, ZScore
from lglrr_cli.methods.base.stages import StageCache
from lglrr_cli.samples import Samples, dimension, row_numbers


def normal(*shape):
    return np.random.default_rng(0).normal(3, 1, shape)


def pixels(*shape):
    images = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    images.flags.writeable = False
    return images


def test_zscore_learns_its_columns_and_zeroes_the_constant_ones():
    X = np.c_[normal(30, 3) * [1e-200, 1, 1e200], np.full(30, 0.1)]
    fitted = ZScore().fit(X)
    assert fitted.transform(X)[:, :3] == pytest.approx(preprocessing.scale(normal(30, 3)))
    assert fitted.transform(X[:2] + np.eye(4)[3]) == pytest.approx(fitted.transform(X)[:2])
    assert not fitted.transform(X)[:, 3].any()


def apply(specs, data, kind):
    return (
        Features.parse(specs).fit(Samples(data, kind, [f"s{i}" for i in range(len(data))])).samples
    )


@pytest.mark.parametrize("shape", [(40, 7), (7, 40)], ids=["tall", "wide"])
def test_pca_agrees_with_an_svd(shape):
    X = normal(*shape)
    reference = decomposition.PCA(4, svd_solver="full").fit(X)
    assert PCA(4, "centred").fit_transform(X) == pytest.approx(reference.transform(X))
    halved = (
        reference.transform(X) * (reference.singular_values_[0] / reference.singular_values_) ** 0.5
    )
    assert PCA(4, "centred", whiten=0.5).fit_transform(X) == pytest.approx(halved)
    assert PCA(4, "mixture").fit_transform(X) == pytest.approx(X @ reference.components_.T)
    axes = np.linalg.svd(X)[2][:4]
    assert np.abs(PCA(4).fit_transform(X)) == pytest.approx(np.abs(X @ axes.T))


@pytest.mark.parametrize("shape", [(40, 7), (7, 40)], ids=["tall", "wide"])
def test_pca_past_the_rank_keeps_inner_products_and_adds_zeros(shape):
    X = normal(shape[0], 2) @ normal(2, shape[1])
    reduced = PCA(5).fit_transform(X)
    assert reduced @ reduced.T == pytest.approx(X @ X.T)
    assert not reduced[:, 2:].any()


def test_pca_of_sets_shares_one_set_of_axes():
    frames = normal(12, 3, 3)
    reduced = apply([{"pca": 2}], [frames[:5], frames[5:]], "sets").data
    assert np.concatenate(reduced) == pytest.approx(PCA(2).fit_transform(frames))


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_unit_and_standardize_agree_with_scikit_learn_at_any_scale(scale):
    X = normal(5, 9)
    assert Unit().transform(X * scale) == pytest.approx(preprocessing.normalize(X))
    assert Standardize().transform(X * scale) == pytest.approx(preprocessing.scale(X, axis=1))


def test_constant_and_zero_frames_give_zeros():
    assert not Standardize().transform(np.full((2, 7, 7), 0.1)).any()
    assert not Unit().transform(np.zeros((2, 3))).any()


def test_standardize_treats_each_frame_of_a_set_by_itself():
    for frames in apply(["standardize"], pixels(2, 3, 4, 5), "sets").data:
        assert frames.mean(axis=(1, 2)) == pytest.approx(np.zeros(3))
        assert frames.var(axis=(1, 2)) == pytest.approx(np.ones(3))


def test_flatten_mean_and_ones():
    sets = [np.uint8([[1, 2], [3, 4], [255, 252]]), np.uint8([[5, 6], [7, 8]])]
    assert apply(["flatten"], sets, "sets").data.tolist() == [[1, 2, 3, 4], [5, 6, 7, 8]]
    assert apply([{"flatten": 1}, "ones"], sets, "sets").data.tolist() == [[1, 2, 1], [5, 6, 1]]
    assert apply(["mean"], sets, "sets").data == pytest.approx(np.array([[259 / 3, 86], [6, 7]]))
    with pytest.raises(InputError, match="s1 have fewer; ask for at most 2"):
        apply([{"flatten": 3}], sets, "sets")


def test_lbp_ignores_turns_and_tells_textures_apart():
    grain = normal(32, 32)
    stripes = np.sin(np.arange(32) / 2) + grain / 100
    plain, turned, other = LBP().transform([grain, np.rot90(grain), stripes])
    assert turned == pytest.approx(plain)
    assert np.abs(other - plain).sum() > 1


@pytest.mark.parametrize(("radius", "points"), [(1, 8), (2, 16), (3, 24), (2, 7), (5, 64)])
def test_lbp_is_scikit_images_also_where_pixels_tie(radius, points):
    oracle = pytest.importorskip("skimage.feature").local_binary_pattern
    rng, inside = np.random.default_rng(0), np.s_[radius:-radius]
    images = [rng.integers(levels, size=(30, 41), dtype=np.uint8) for levels in (2, 4, 256)]
    images += [np.full((20, 20), 77, np.uint8)]
    for image, shares in zip(images, LBP(radius, points).transform(images), strict=True):
        codes = oracle(image, points, radius, "uniform")[inside, inside].astype(int).ravel()
        assert shares == pytest.approx(np.bincount(codes, minlength=points + 2) / codes.size)


def test_lbp_counts_the_brighter_neighbours_of_inner_pixels():
    image = np.uint8([[0, 9, 0], [0, 5, 9], [0, 0, 0]])
    assert LBP(radius=1, points=4).transform([image]).tolist() == [[0, 0, 1, 0, 0, 0]]


@pytest.mark.parametrize("as_list", [False, True])
@pytest.mark.parametrize(
    ("specs", "shape", "kind"),
    [
        (["unit", "standardize", "ones"], (6, 9), "vectors"),
        (["standardize", "lbp"], (6, 7, 8), "images"),
        (["flatten", {"pca": 3}], (6, 7, 8), "images"),
        (["lbp", "ones", "unit"], (6, 4, 7, 8), "sets"),
        ([{"pca": 5}, "mean"], (6, 4, 7, 8), "sets"),
        (["standardize", {"flatten": 3}], (6, 4, 9), "sets"),
    ],
)
def test_kind_and_size_are_foretold_and_the_input_is_untouched(specs, shape, kind, as_list):
    data = pixels(*shape).astype(float)
    result = apply(specs, list(data) if as_list else data, kind)
    features = Features.parse(specs)
    assert result.kind == features.kind_after(kind)
    assert dimension(result.data[0].shape, result.kind) == features.dimension_after(shape[1:], kind)
    assert np.array_equal(data, pixels(*shape))
    assert np.allclose(apply(specs, pixels(*shape), kind).data, result.data)


def test_spellings_of_one_chain_are_equal_and_others_are_not():
    features = Features.parse(["Flatten", {"pca": 200}])
    assert features == Features.parse(json.loads(json.dumps(features.specs)))
    assert features == pickle.loads(pickle.dumps(features))
    assert str(features) == "flatten, pca(200)"
    centred = Features.parse(["flatten", {"PCA": {"centre": "centred", "components": 200}}])
    assert str(centred) == "flatten, pca(200, centred)"
    assert repr(centred) != repr(features)
    assert Features.parse("flatten") + Features.parse({"pca": 200}) == features
    assert Features.parse(features) is features
    assert features and not Features.parse([])


def test_features_work_in_a_scikit_learn_pipeline():
    pipeline = clone(make_pipeline(Flatten(), PCA(2), Unit())).set_params(pca__components=3)
    sets = pixels(6, 4, 5)
    expected = apply(["flatten", {"pca": 3}, "unit"], sets, "sets").data
    assert pipeline.fit(sets).transform(sets) == pytest.approx(expected)


def pipeline_of(specs):
    return make_pipeline(*[step.transformer() for step in Features.parse(specs).steps])


@pytest.mark.parametrize(
    ("specs", "data", "kind"),
    [
        (["unit", "ones", {"pca": 2}], pixels(6, 9), "vectors"),
        (["standardize", {"pca": 3}], pixels(6, 7, 8), "images"),
        (["standardize", "flatten"], pixels(6, 4, 7, 8), "sets"),
        ([{"pca": 5}, "unit", "ones"], pixels(6, 4, 7, 8), "sets"),
        (["lbp", "standardize", "mean"], pixels(6, 4, 7, 8), "sets"),
        (["unit", {"pca": 2}, "flatten"], [pixels(n, 9) for n in (3, 5, 4)], "sets"),
        ([{"flatten": 2}], pixels(6, 4, 9), "sets"),
        (["mean"], pixels(6, 4, 9), "sets"),
    ],
)
def test_a_pipeline_gives_what_the_runner_does(specs, data, kind):
    fitted = pickle.loads(pickle.dumps(clone(pipeline_of(specs)).fit(data)))
    for found, expected in zip(fitted.transform(data), apply(specs, data, kind).data, strict=True):
        assert np.array_equal(found, expected)


@pytest.mark.parametrize(
    ("specs", "method"), [([{"pca": 5}], LGLRR(3)), (["standardize", "flatten"], EnSC(3))]
)
def test_a_pipeline_clusters_sets_as_the_runner_does(specs, method):
    sets = normal(30, 4, 5, 5)
    labels = make_pipeline(pipeline_of(specs), clone(method)).fit_predict(sets)
    cache = StageCache(Samples(sets, "sets", row_numbers(30)))
    runner = clone(method).fit_stages(cache, Features.parse(specs))
    assert np.array_equal(labels, runner.labels_)


def test_three_axes_are_images_unless_input_says_sets():
    data = normal(6, 4, 9)
    assert PCA(2).fit_transform(data).shape == PCA(2).fit_transform(list(data)).shape == (6, 2)
    assert np.shape(PCA(2, input="sets").fit_transform(data)) == (6, 4, 2)
    assert LBP().transform([normal(9, 9), normal(12, 10)]).shape == (2, 18)


def test_transform_uses_what_fit_learnt():
    sets = [normal(n, 2) for n in (3, 5)]
    flatten = Flatten().fit(sets)
    assert flatten.transform([normal(7, 2)]).shape == (1, 6)
    with pytest.raises(InputError, match="asks for 3 frames, but 0 have fewer"):
        flatten.transform([normal(2, 2)])
    with pytest.raises(InputError, match=r"fitted to sets with the shape \(2,\)"):
        flatten.transform([normal(3, 4)])
    images = normal(8, 3, 3)
    assert PCA(2).fit(images).transform(images[:1]) == pytest.approx(
        PCA(2).fit_transform(images)[:1]
    )
    with pytest.raises(NotFittedError):
        PCA(2).transform(images)


def test_a_wrong_setting_is_refused_by_fit():
    with pytest.raises(InputError, match="components is 0"):
        PCA(0).fit(normal(5, 3))


def test_tables_come_out_with_their_names():
    table = pd.DataFrame(normal(5, 2), columns=["a", "b"], index=list("vwxyz"))
    result = make_pipeline(Unit(), Ones()).set_output(transform="pandas").fit_transform(table)
    assert list(result.columns) == ["a", "b", "ones0"]
    assert result.index.equals(table.index)


@pytest.mark.parametrize("fit_first", [False, True])
def test_sets_pass_through_a_pipeline_that_gives_a_table(fit_first):
    sets, pipeline = normal(6, 4, 3, 3), make_pipeline(Standardize(), Mean(), PCA(2))
    if fit_first:
        pipeline.fit(sets)
    result = pipeline.set_output(transform="pandas").fit_transform(sets)
    assert list(result.columns) == ["pca0", "pca1"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "feature", [Unit(), Standardize(), Ones(), PCA(2), Flatten(), ZScore()], ids=str
)
def test_scikit_learn_checks(feature):
    results = check_estimator(feature, on_fail=None)
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


@pytest.mark.parametrize(
    ("specs", "kind", "message"),
    [
        (["flaten"], "sets", "did you mean 'flatten'"),
        (["pca"], "sets", "'components' is required"),
        ([{"pca": 0}], "sets", "greater than or equal to 1"),
        ([{"pca": True}], "sets", "should be a number"),
        ([{"pca": {"components": 2, "center": "centred"}}], "sets", "did you mean 'centre'"),
        ([{"pca": 2, "centre": "centred"}], "sets", "is not a feature"),
        ([{"pca": {"components": 2, "input": "sets"}}], "sets", "unknown setting 'input'"),
        ([{"unit": 2}], "sets", "has no settings"),
        ([{"pca": 7}], "images", "at most 6"),
        (["mean"], "images", "takes sets, but gets images"),
        ([{"flatten": 2}], "images", "leave out frames"),
        (["lbp"], "sets", "lbp needs images"),
        (["mean"], "bases", "columns are arbitrary"),
    ],
)
def test_refusals(specs, kind, message):
    with pytest.raises(InputError, match=message):
        apply(specs, normal(6, 8, 8), kind)
