"""What a fit finds out and keeps: the number of clusters, skipped samples, reference samples."""

import pickle
from dataclasses import fields

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lglrr_cli import BDR, GLRRF, LGLRR, LSR, EnSC
from lglrr_cli.errors import InputError
from lglrr_cli.features import Features
from lglrr_cli.geometry.grassmann import distance
from lglrr_cli.methods import ESTIMATORS, estimator_class
from lglrr_cli.methods.base.room import require_room
from lglrr_cli.methods.base.sets import LowRankError
from lglrr_cli.methods.base.stages import StageCache
from lglrr_cli.samples import Samples, row_numbers

pytestmark = pytest.mark.filterwarnings("error")

TRUTH = np.arange(60) % 3


def make_sets():
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(60, 4, 4))
    weights[..., 0] += 3  # So that distances find the groups too.
    return weights @ rng.normal(size=(3, 4, 40))[TRUTH] + 0.01 * rng.normal(size=(60, 4, 40))


def data_for(method):
    return make_sets() if "sets" in method.accepts else make_sets()[:, 0]


@pytest.mark.parametrize("name", ESTIMATORS)
def test_auto_gives_the_labels_of_the_number_that_it_finds(name):
    method = estimator_class(name)
    model = method("auto").fit(data_for(method))
    assert (model.n_clusters, model.n_clusters_, model.structure_) == ("auto", 3, "clear")
    assert_array_equal(model.labels_, method(3).fit_predict(data_for(method)))


@pytest.mark.parametrize("model", [EnSC("auto"), LGLRR("auto"), GLRRF("auto", lam=1)], ids=str)
def test_auto_finds_clear_groups(model):
    assert_array_equal(model.fit_predict(data_for(model)), TRUTH)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_fit_sets_the_attributes_that_are_declared(name):
    method = estimator_class(name)
    model = pickle.loads(pickle.dumps(method(np.int64(3)).fit(data_for(method))))
    fitted = {key for key in vars(model) if key.endswith("_")} - {"n_features_in_"}
    assert fitted == {field.name for field in fields(method) if not field.init}
    assert any(stage.costly for stage in model.chain())


def test_a_refit_leaves_nothing_stale():
    model = EnSC("auto").fit(make_sets()[:, 0])
    assert model.structure_ and model.explanation_
    model.set_params(n_clusters=2).fit(make_sets()[:, 0])
    assert (model.structure_, model.explanation_) == (None, [])
    with pytest.raises(InputError, match="all coefficients are zero"):
        model.set_params(gamma=0.5).fit(make_sets()[:, 0])
    assert not hasattr(model, "labels_")


def test_unusable_samples_are_never_looked_at():
    sets = list(make_sets())
    expected = LGLRR(3).fit_predict(sets[3:])
    sets[:3] = [None, np.zeros((4, 40)), np.full((1, 1), np.nan)]
    names = [f"{i}.avi" for i in range(60)]
    cache = StageCache(Samples(sets, "sets", names, {0: "damaged", 2: "damaged"}))
    for _ in range(2):  # The second fit reuses every stage, and must still warn.
        with pytest.warns(UserWarning) as caught:
            model = LGLRR(3).fit_stages(cache)
        assert [str(warning.message) for warning in caught] == [
            "skipped, with the label -1: 0.avi, 2.avi (damaged), 1.avi (all zeros)"
        ]
    assert model.skipped_ == {0: "damaged", 1: "all zeros", 2: "damaged"}
    assert_array_equal(model.labels_, [-1, -1, -1, *expected])
    assert cache.source.unusable == {0: "damaged", 2: "damaged"}


def test_no_usable_sample_is_an_error():
    with pytest.raises(InputError, match=r"nothing to cluster: .*\(all zeros\)"):
        LSR(2).fit(np.zeros((4, 3)))


def test_what_is_kept_places_a_sample_among_the_reference_vectors():
    sets = np.concatenate([make_sets(), make_sets()[:5]])
    cache = StageCache(Samples(sets, "sets", row_numbers(65)))
    model = EnSC(3).fit_stages(cache, Features.parse([{"flatten": 1}, {"pca": 12}]))
    flatten, pca = model.features_
    vectors = pca.transform(flatten.transform(sets))
    cosines = vectors @ model.reference_.T / np.linalg.norm(vectors, axis=1, keepdims=True)
    assert model.reference_.shape == (60, 12)
    assert_allclose(cosines.max(axis=1), 1)
    assert_array_equal(model.reference_labels_[cosines.argmax(axis=1)], model.labels_)


def test_what_is_kept_places_a_set_among_the_reference_bases():
    sets = np.pad(make_sets(), ((0, 0), (0, 0), (2, 0)))
    model = LGLRR(3, p=4).fit(sets)
    assert model.pixel_mask_.tolist() == [False] * 2 + [True] * 40
    bases = np.linalg.qr(sets[..., model.pixel_mask_].mT).Q
    distances = distance(bases[:, None], model.reference_)
    assert distances.min(axis=1).max() < 1e-8
    assert_array_equal(model.reference_labels_[distances.argmin(axis=1)], model.labels_)


def test_the_names_of_sets_of_low_rank_survive_pickling():
    sets = list(make_sets())
    sets[7] = sets[7][:1]
    with pytest.raises(LowRankError) as caught:
        LGLRR(3).fit(sets)
    assert pickle.loads(pickle.dumps(caught.value)).names == ("7",)


@pytest.mark.parametrize(
    ("model", "advice"),
    [(BDR(3), "ensc, ssc-omp or dssc"), (LGLRR("auto"), "lglrr with solver auto")],
)
def test_a_fit_that_is_too_large_is_refused_with_a_leaner_method(model, advice):
    require_room(model, 100, 10, "mine", limit=10**9)
    with pytest.raises(InputError, match=f"^mine would take .* needed by {advice}$"):
        require_room(model, 10**6, 1000, "mine", limit=10**9)
