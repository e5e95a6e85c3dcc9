import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from lglrr_cli.auto.criterion import Criterion
from lglrr_cli.datasets.files.reading import Files
from lglrr_cli.errors import InputError, MissingDataError
from lglrr_cli.experiment.config.document import load_config
from lglrr_cli.experiment.plan import read_and_plan
from lglrr_cli.experiment.results import Results
from lglrr_cli.samples import UNLABELLED, Dataset, Samples, row_numbers

pytestmark = pytest.mark.usefixtures("without_report")

THREE = """\
datasets:
  - {name: lines, per_class: 8, sweep: {noise: [0, 0.1]}}
  - {name: subspaces, label: flat.v2, per_class: 8, features: [{pca: 9}], n_clusters: 4}
  - {name: files, path: own/blobs.npz, truth: y}
methods: [kmeans]
"""
BLOBS = """\
dataset: {name: files, path: own/blobs.npz, key: X, truth: y}
methods: [kmeans, {name: knn, normalize: false, sweep: {n_neighbors: [5, 40]}}]
"""
CLASSES = np.arange(45) % 3


@pytest.fixture(autouse=True)
def write_blobs(tmp_path):
    points = np.random.default_rng(0).normal(size=(45, 4)) + 4 * np.eye(4)[CLASSES]
    (tmp_path / "own").mkdir()

    def write(**truth):
        np.savez(tmp_path / "own" / "blobs.npz", X=points, **truth)

    write(y=CLASSES)
    return write


def test_each_data_set_has_its_own_settings_and_only_new_cells_run(lglrr, write_config, tmp_path):
    def run(text):
        return lglrr("run", write_config(text), "--out", "out").output

    assert "3 cells computed" in run(THREE.replace("  - {name: files", "#"))
    assert "1 cell computed, 3 reused" in run(THREE)
    assert "4 cells computed, 4 reused" in run(THREE.replace("[kmeans]", "[lsr, kmeans]"))
    assert "0 cells computed" in run(THREE + "tune: other-datasets")

    results = Results.load("out")
    assert results.table["dataset"].tolist() == ["lines", "lines", "flat.v2", "blobs"]
    assert results.table["n_clusters_"].tolist() == [3, 3, 4, 3]
    assert results.table["dataset.features"].notna().tolist() == [False, False, True, False]
    assert results.swept("kmeans") == ["dataset.noise"]
    assert results.config["tune"] == "other-datasets"
    assert results.config["datasets"][2]["path"] == "own/blobs.npz"
    assert str(tmp_path) not in json.dumps(results.config) + Path("out/results.csv").read_text()
    again = read_and_plan(load_config(str(write_config(json.dumps(results.config)))))
    assert [cell.job.key for cell in again.cells] == results.table["cell"].tolist()


def test_a_key_reaches_one_data_set_or_all_that_have_it(write_config):
    config = load_config(str(write_config(THREE)))

    def values(key, *assignments):
        return [entry.settings.get(key) for entry in config.with_assignments(assignments).datasets]

    assert values("per_class", "flat.v2.per_class=5") == [8, 5, None]
    assert values("ambient", "dataset.ambient=12") == [12, 12, None]
    assert values("ambient", "ambient=12", "Lines.ambient=4") == [4, 12, None]
    assert values("truth", "datasets=blobs,lines") == [None, "y"]
    swept = config.with_sweep("flat.v2.noise", "1,2").datasets
    assert [entry.sweep for entry in swept] == [{"noise": [0, 0.1]}, {"noise": [1, 2]}, {}]


def test_the_number_of_clusters_is_the_methods_then_the_datas_then_the_top_levels(write_config):
    text = THREE.replace("[kmeans]", "[kmeans, {name: lsr, n_clusters: 5}]\nn_clusters: 2")
    cells = read_and_plan(load_config(str(write_config(text)))).cells
    assert [cell.estimator.n_clusters for cell in cells] == [2, 5, 2, 5, 4, 5, 2, 5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("datasets: [lines, lines]", "the label 'lines' is taken"),
        ("datasets: [{name: lines, label: LSR}]\nmethods: lsr", "the label 'LSR' is taken"),
        ("dataset: {name: lines, label: mean_rank}", "the label 'mean_rank' is taken"),
        ("datasets: [{name: lines, label: tuned}]", "the label 'tuned' is taken"),
        ("datasets: [own/blobs.npz]", "write {name: files, path: own/blobs.npz}"),
        ("datasets: [{path: a.mat}]", "write {name: files, path: a.mat}"),
        ("datasets: [{name: Yale, path: a.mat}]", "write {name: files, path: a.mat, label: Yale}"),
        ("datasets: [{name: files, path: a.mat, per_class: 0}]", " a: per_class is 0"),
        ('dataset: lines\nmethods: "./mine.py:Mine"', "write mine:Mine, and put"),
        ("dataset: [lines, subspaces]", "for a list, write datasets"),
        ("dataset: lines\ndatasets: [subspaces]", "both dataset and datasets"),
        ("datasets: [{name: lines, seed: 1}, subspaces]", "one seed serves the whole run"),
        ("dataset: lines\ntune: best", "should be 'labels', 'other-datasets' or 'no-labels'"),
        ("dataset: mnist\ntune: other-datasets", "needs two data sets with labels"),
        (
            'datasets: [lines, "guests:unlabelled"]\nn_clusters: 2\ntune: other-datasets',
            "needs two data sets with labels",
        ),
        ('dataset: "guests:unlabelled"\nn_clusters: 2\ntune: labels', "needs true labels"),
        (
            'datasets: [lines, {name: "guests:sets", as: sets, label: clips}]\nmethods: lsr',
            "clips: lsr: it clusters vectors, and the data are sets",
        ),
    ],
)
def test_refusals(write_config, text, message):
    with pytest.raises(InputError, match=message):
        read_and_plan(load_config(str(write_config(text))))


def test_tuning_on_another_version_of_the_same_files_is_pointed_out(write_config):
    again = "  - {name: files, label: few, path: own/blobs.npz, truth: y, per_class: 5}\nmethods"
    for text, count in ((THREE, 0), (THREE.replace("methods", again), 1)):
        notes = []
        config = load_config(str(write_config(f"{text}tune: other-datasets")))
        read_and_plan(config, None, notes.append)
        assert sum("blobs, few come from the same files" in note for note in notes) == count


def test_each_repeat_draws_anew_from_the_users_files(write_config, write_image, tmp_path):
    for i in range(18):
        write_image(tmp_path / "photos" / "abc"[i % 3] / f"{i}.png", grey=10 + i)
    text = "dataset: {name: files, path: photos, as: images, classes: [a, c], per_class: 3}"
    plan = read_and_plan(load_config(str(write_config(f"{text}\nmethods: kmeans\nrepeats: 3"))))
    assert len({cell.draw.digest for cell in plan.cells}) == 3
    for drawn in (cell.draw.load() for cell in plan.cells):
        assert drawn.labels.tolist() == list("aaaccc")
        files = [file for own in drawn.files for file in own.values()]
        assert [file.parent.name for file in files] == list("aaaccc")
        assert [10 + int(file.stem) for file in files] == drawn.samples.data[:, 0, 0].tolist()


def test_the_first_classes_go_by_number_and_leave_out_samples_without_one():
    labels = np.array([UNLABELLED] * 5 + ["10", "1", "1", "2", "2"])
    pool = Dataset(Samples(np.eye(10), "vectors", row_numbers(10), {6: "unreadable"}), labels)
    drawn = Files(path=Path(), classes=2, per_class=1, choose="first").draw(pool, 0)
    assert drawn.samples.names == ["7", "8"]


def test_missing_data_stops_the_run_and_names_the_way_round(write_config):
    with pytest.raises(MissingDataError, match=r"(?s)^traffic: .*--set datasets=lines,subspaces"):
        read_and_plan(load_config(str(write_config("datasets: [lines, traffic, subspaces]"))))


def test_the_criterion_needs_no_new_cells_and_ignores_truth_and_other_cells(
    lglrr, write_config, write_blobs, monkeypatch
):
    def run(text, *options):
        output = lglrr("run", write_config(text), "--out", "out", *options).output
        return output, pd.read_csv("out/results.csv")

    assert "criterion" not in run(BLOBS)[1]
    output, table = run(BLOBS, "--set", "tune=no-labels")
    assert "0 cells computed" in output
    assert table["criterion"].notna().all()
    write_blobs(y=np.sort(CLASSES))
    _, other = run(BLOBS.replace("kmeans, ", ""), "--set", "tune=no-labels")
    assert other["accuracy"].max() < 0.5 < table["accuracy"].min()
    assert other["criterion"].tolist() == table["criterion"][1:].tolist()
    monkeypatch.delattr("lglrr_cli.auto.criterion.Criterion.of")  # It is kept.
    assert run(BLOBS.replace("kmeans, ", ""), "--set", "tune=no-labels")[1].equals(other)


def test_a_matrix_is_judged_by_its_own_links(lglrr, write_config, tmp_path):
    line = np.arange(45.0) + 3 * (np.arange(45) // 15)
    distances = np.abs(np.subtract.outer(line, line))
    np.savez(tmp_path / "d.npz", D=distances, y=np.arange(45) // 15)
    text = """\
dataset: {name: files, path: d.npz, key: D, truth: y, as: distances}
methods: [{name: precomputed, sweep: {n_neighbors: [40, 3]}}]
tune: no-labels
"""
    assert lglrr("run", write_config(text), "--out", "out").exit_code == 0
    results = Results.load("out")
    criterion = Criterion.of_matrix(Samples(distances, "distances", row_numbers(45)), 3)
    expected = [criterion(results.cell(key)["labels"]) for key in results.table["cell"]]
    assert results.table["criterion"].tolist() == pytest.approx(expected)
    assert results.comparison().table["files"].tolist() == [1]


def test_without_labels_methods_are_compared_with_each_other(lglrr, write_config, write_blobs):
    write_blobs()
    text = BLOBS.replace("truth: y", "n_clusters: 5")
    assert lglrr("run", write_config(text), "--out", "out").exit_code == 0
    results = Results.load("out")
    table = results.table
    labels = [results.cell(key)["labels"] for key in table["cell"]]
    pairs = [(0, table["criterion"][1:].idxmax()), (1, 0), (2, 0)]
    expected = [adjusted_rand_score(labels[i], labels[j]) for i, j in pairs]
    assert table["agreement"].tolist() == pytest.approx(expected)
    assert results.summary["criterion_mean"].tolist() == table["criterion"].tolist()
    assert results.config["tune"] == "no-labels"
