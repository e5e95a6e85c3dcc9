"""What is particular to BDR, its relatives, SSC, SSC-OMP and LRR as estimators."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lglrr_cli import BDR, LRR, SSC, SSCOMP, AffinityBDR, SparseAffinityBDR
from lglrr_cli.datasets.benchmarks.hopkins import Hopkins155
from lglrr_cli.datasets.benchmarks.synthetic import Lines, Subspaces
from lglrr_cli.datasets.benchmarks.yale import YaleB
from lglrr_cli.methods import bdr
from lglrr_cli.methods.base.stages import StageCache
from lglrr_cli.solvers import row_space
from lglrr_cli.spectral.scores import accuracy


def draw(loader, seed=0, data_dir=None):
    return loader.open(data_dir)[0](seed)


def score(estimator, dataset):
    return accuracy(dataset.labels, estimator.fit_stages(StageCache(dataset.samples)).labels_)


def test_three_lines_need_a_block_diagonal_affinity():
    draws = [draw(Lines(), seed) for seed in range(20)]
    assert np.mean([score(AffinityBDR(3), lines) for lines in draws]) >= 0.99
    assert np.mean([score(BDR(3), lines) for lines in draws]) < 0.7


def test_bdr_splits_each_line_at_the_origin():
    lines = draw(Lines(classes=1))
    side = lines.samples.data[:, 0] > 0
    linked = BDR(2).fit(lines.samples.data).coef_ > 0
    assert np.array_equal(linked | np.eye(100, dtype=bool), side[:, None] == side)


def test_negating_samples_leaves_the_sparse_affinity_as_it_was():
    X = draw(Subspaces(classes=3, per_class=20, noise=0.1)).samples.data
    signs = np.resize([1, -1], len(X))
    plain, negated = SparseAffinityBDR(3).fit(X), SparseAffinityBDR(3).fit(X * signs[:, None])
    assert plain.coef_.min() < 0
    assert_allclose(negated.coef_, plain.coef_ * signs * signs[:, None], atol=1e-5)


def test_the_default_l1_weight_allows_for_crowded_subspaces():
    lines = draw(Lines(classes=2, per_class=600, ambient=10))
    with pytest.raises(ValueError, match=r"all coefficients are zero.*alpha"):
        score(SparseAffinityBDR(2, alpha=0.05), lines)
    assert score(SparseAffinityBDR(2), lines) == 1


@pytest.mark.parametrize(
    ("method", "sizes", "n_draws", "least"),
    [(BDR(3), (300, 30, 10), 4, 0.97), (SSCOMP(3), (80, 15, 6), 10, 0.85)],
)
def test_a_large_cluster_stays_whole_beside_small_ones(method, sizes, n_draws, least):
    subspaces = Subspaces(classes=3, per_class=sizes[0], dimension=3, ambient=30, noise=0.1)
    scores = []
    for seed in range(n_draws):
        data = draw(subspaces, seed)
        kept = np.concatenate([np.flatnonzero(data.labels == c)[:n] for c, n in enumerate(sizes)])
        scores.append(accuracy(data.labels[kept], method.fit_predict(data.samples.data[kept])))
    assert np.mean(scores) >= least


@pytest.mark.parametrize(
    "methods",
    [[BDR(10, lam=50, gamma=1, variant=variant) for variant in "BZ"], [SSCOMP(10)]],
    ids=["bdr", "ssc-omp"],
)
def test_the_default_affinity_tells_faces_apart(data_dir, methods):
    faces = draw(YaleB(size=32, classes=10), data_dir=data_dir)
    cache = StageCache(faces.samples)
    for method in methods:
        assert accuracy(faces.labels, method.fit_stages(cache).labels_) >= 0.9


def test_a_stated_weight_is_in_the_units_of_the_data():
    X = draw(Subspaces(classes=3, per_class=15, noise=0.1)).samples.data
    plain, scaled = (LRR(3, lam=2 / s, normalize=False).fit(s * X).coef_ for s in (1, 100))
    assert_allclose(plain, scaled, atol=1e-6)


def test_rescaling_leaves_affinity_bdr_the_same_to_the_last_bit():
    X = draw(Subspaces(classes=3, per_class=20, noise=0.4)).samples.data
    assert np.array_equal(AffinityBDR(3).fit(X).coef_, AffinityBDR(3).fit(X * 1e-4).coef_)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_sweep_decomposes_once_and_both_variants_share_a_solve(monkeypatch):
    calls = []
    for module, name in (row_space, "svd"), (bdr, "solve_bdr"):
        stage = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, f=stage, **k: calls.append(f) or f(*a, **k))
    cache = StageCache(draw(Subspaces(classes=3, per_class=15)).samples)
    B, Z = (BDR(3, variant=variant).fit_stages(cache).coef_ for variant in "BZ")
    BDR(3, lam=5).fit_stages(cache)
    LRR(3).fit_stages(cache)
    assert [call.__name__ for call in calls] == ["svd", "solve_bdr", "solve_bdr"]
    assert B.trace() == 0 < Z.trace()


def test_affine_ssc_parts_parallel_lines_that_span_one_plane():
    X = np.column_stack([np.tile(np.linspace(-1, 1, 20), 2), np.repeat([1.0, 2.0], 20)])
    X[:, 0] += np.random.default_rng(0).uniform(-0.02, 0.02, 40)
    model = SSC(2, affine=True, normalize=False, alpha=800).fit(X)
    assert_allclose(model.coef_.sum(axis=1), 1, atol=0.01)
    assert accuracy(np.repeat([0, 1], 20), model.labels_) >= 0.9


@pytest.mark.parametrize("overlap", [1e-9, 1e-4])
def test_an_all_but_orthogonal_outlier_leaves_ssc_as_it_was(overlap):
    X = draw(Subspaces(classes=3, per_class=15, noise=0.05)).samples.data
    model = SSC(3).fit(np.block([[X, np.zeros((45, 1))], [overlap * X[:1], 1]]))
    assert model.converged_
    assert_allclose(model.coef_[:45, :45], SSC(3).fit(X).coef_, atol=1e-3)


@pytest.mark.parametrize("method", [BDR(2, variant="Z"), LRR(2)])
def test_orthogonal_samples_are_refused_though_each_represents_itself(method):
    with pytest.raises(ValueError, match="mutually orthogonal"):
        method.fit(np.linalg.qr(np.random.default_rng(0).normal(size=(30, 8))).Q.T)


def test_negated_faces_defeat_bdr_but_not_sparse_affinity_bdr(data_dir):
    faces = draw(YaleB(classes=10, negate=0.5), data_dir=data_dir)
    assert score(SparseAffinityBDR(10), faces) >= 0.93
    assert score(BDR(10), faces) < 0.6


@pytest.mark.parametrize(
    ("estimator", "ones"),
    [
        (BDR(lam=0.07, gamma=0.007, keep_mass=0.7), 1),
        (LRR(lam=4, ncut="degree"), 1),
        (SSC(alpha=800, affine=True, early_stop=True, max_iter=200, keep_mass=0.7), 0),
    ],
)
def test_the_published_settings_segment_motions(data_dir, estimator, ones):
    """Published mean errors are 1% to 2%; a twentieth of the sequences can only show a breakage."""
    scores = []
    for sequence in Hopkins155().open(data_dir)[::20]:
        tracks = sequence(0)
        X = np.pad(tracks.samples.data, [(0, 0), (0, ones)], constant_values=1)
        estimator.set_params(n_clusters=len(set(tracks.labels)), normalize=False)
        scores.append(accuracy(tracks.labels, estimator.fit_predict(X)))
    assert np.mean(scores) > 0.95
