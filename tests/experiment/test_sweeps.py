import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.impute import SimpleImputer

from lglrr_cli import LSR
from lglrr_cli.errors import InputError
from lglrr_cli.experiment.config.document import load_config
from lglrr_cli.experiment.config.entries import MethodEntry
from lglrr_cli.experiment.plan import read_and_plan
from lglrr_cli.features import Features
from lglrr_cli.methods import METHODS
from lglrr_cli.methods.base.stages import StageCache
from lglrr_cli.methods.plugins import as_estimator


@pytest.fixture
def columns(write_config):
    """Some columns of a config's cells. Its stored form must give the same cells."""

    def of(text, *keys):
        config = load_config(str(write_config(text)))
        again = load_config(str(write_config(json.dumps(config.as_document()))))
        first, second = ([cell.row for cell in read_and_plan(one).cells] for one in (config, again))
        assert first == second
        assert config.cell_count == len(first)
        return [tuple(row.get(key) for key in keys) for row in first]

    return of


def test_paired_keys_advance_together_and_cross_the_others(columns):
    text = """\
dataset: lines
methods:
  - name: ensc
    sweep: {gamma: [5, 5, 9], ncut: [unit, degree], tau: [0.1, 0.2, 0.3]}
    paired: [gamma, tau]
"""
    pairs = [(5, 0.1), (5, 0.2), (9, 0.3)]
    expected = [(*pair, ncut) for pair in pairs for ncut in ("unit", "degree")]
    assert columns(text, "gamma", "tau", "ncut") == expected


def test_a_methods_key_pairs_with_the_datas(columns):
    text = """\
dataset: subspaces
methods: [scc, kmeans]
sweep: {dataset.dimension: [2, 4], d: [1, 3]}
paired: [dimension, scc.d]
"""
    assert columns(text, "dataset.dimension", "d") == [(2, 1), (2, None), (4, 3), (4, None)]


def test_grids_hold_the_main_parameters_that_are_not_stated(write_config, tmp_path):
    methods = "[lglrr, dssc, {name: ensc, tau: 0.6}, {name: lsr, sweep: {variant: [1]}}, auto]"
    config = load_config(str(write_config(f"dataset: lines\nsweep: grid\nmethods: {methods}")))
    swept = [set(method.sweep) for method in config.methods]
    assert swept == [{"C", "lambda"}, {"eta", "lambda"}, {"gamma"}, {"variant"}, set()]
    sizes = [MethodEntry.named(name, None, tmp_path).with_grid().point_count for name in METHODS]
    assert max(sizes) <= 36


def test_a_grid_stops_at_the_size_of_the_data(write_config):
    text = 'dataset: {name: "guests:sets", as: sets}\nmethods: grassmann-knn\nsweep: grid'
    stored = json.dumps(load_config(str(write_config(text))).as_document())
    for one in (text, stored):
        cells = read_and_plan(load_config(str(write_config(one)))).cells
        assert [cell.row["C"] for cell in cells] == [10, 20]
    with pytest.raises(InputError, match="C=999 must be below"):
        read_and_plan(load_config(str(write_config(text.replace("grid", "{C: [10, 999]}")))))


def test_a_plug_ins_grid_is_swept_whole(write_config, tmp_path):
    (tmp_path / "schatten.py").write_text(
        "class Schatten:\n"
        "    grid = {'lam': [1, 2], 'p': [0.5, 1], 'mu': [3, 4], 'rho': [5, 6]}\n"
        "    def __init__(self, lam=1, p=1, mu=3, rho=5): pass\n"
        "    def coefficients(self, X): return X @ X.T\n"
    )
    text = 'dataset: lines\nmethods: [{name: "schatten:Schatten", mu: 7}]\nsweep: grid'
    [method] = load_config(str(write_config(text))).methods
    assert method.sweep == {"lam": [1, 2], "p": [0.5, 1], "rho": [5, 6]}


def test_corruption_is_for_all_or_for_one_and_level_0_is_the_clean_cell(columns):
    text = """\
datasets: [lines, {name: subspaces, corrupt: {noise: 0.5}}]
methods: kmeans
corrupt: {noise: [0, 0.1]}
sweep: {subspaces.corrupt.missing: [0, 0.2]}
"""
    levels = columns(text, "dataset.corrupt.noise", "dataset.corrupt.missing")
    assert levels == [(0, None), (0.1, None), (0.5, 0), (0.5, 0.2)]
    cells = columns(text, "cell")
    assert len(set(cells)) == 4
    assert cells[:1] == columns("dataset: lines\nmethods: kmeans", "cell")


def test_missing_entries_reach_only_methods_that_allow_them(write_config):
    seen = []

    class Plain:
        def fit_predict(self, X):
            seen.append(X[np.argsort(np.nanmax(X, axis=1))])
            return np.arange(len(X)) % 2

    class Tolerant(Plain):
        accepts_nan = True

    text = "dataset: subspaces\nmethods: lsr\ncorrupt: {missing: 0.2}"
    [cell] = read_and_plan(load_config(str(write_config(text)))).cells
    cache = StageCache(cell.draw.load().samples)
    data = cache.source.data
    filled = SimpleImputer().fit_transform(data)
    for plugin in (Tolerant, Plain):
        as_estimator(plugin)().fit_stages(cache)
    assert_array_equal(seen[0], data[np.argsort(np.nanmax(data, axis=1))])
    assert seen[1] == pytest.approx(filled[np.argsort(filled.max(axis=1))])
    assert_array_equal(LSR(5).fit_stages(cache).labels_, LSR(5).fit_predict(filled))
    assert LSR(5).fit_stages(cache, Features.parse({"pca": 20})).confidence_.min() > 0
    zeroing = Features.parse({"sklearn.impute:SimpleImputer": {"strategy": "constant"}}, Path())
    as_estimator(Plain)().fit_stages(cache, zeroing)
    assert (seen[2] == 0).sum() == np.isnan(data).sum()
    assert len(as_estimator(Tolerant)().fit_predict(data)) == len(data)
    with pytest.raises(InputError, match="holds NaN"):
        LSR(5).fit(data)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sweep: {gamma: [5], tau: [0.1, 0.2]}\npaired: [gamma, tau]", "gamma has 1, .*tau has 2"),
        ("sweep: {gamma: [5]}\npaired: [gamma, tau]", "tau is paired, but not swept"),
        ("paired: true", "paired should list swept keys"),
        ("corrupt: 0.1", "should be such as {noise: 0.1}"),
        ("corrupt: {pixel: 0.1}", "did you mean 'corrupt.pixels'"),
        ("corrupt: {pixels: 30}", "pixels is 30, but should be less than 1"),
        ("sweep: {corrupt: [0.1]}", "corrupt is swept by kind"),
    ],
)
def test_refusals(write_config, text, message):
    with pytest.raises(InputError, match=message):
        load_config(str(write_config(f"dataset: lines\nmethods: ensc\n{text}")))
