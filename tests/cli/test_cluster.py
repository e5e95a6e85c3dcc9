import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

from lglrr_cli.cli.cluster import cluster
from lglrr_cli.errors import InputError
from lglrr_cli.experiment.results import Results

CLASSES = np.repeat([0, 1, 2], 10)


def run(*arguments):
    result = CliRunner().invoke(cluster, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def written():
    return pd.read_csv("labels.csv")["cluster"].tolist()


@pytest.fixture
def sets():
    rng = np.random.default_rng(0)
    sets = rng.random((30, 6, 3)) @ rng.standard_normal((3, 3, 36))[CLASSES]
    sets = (sets + 0.01 * rng.standard_normal(sets.shape)).reshape(30, 6, 6, 6)
    np.savez("sets.npz", X=sets, y=CLASSES)
    return sets


@pytest.fixture
def table(sets):
    frame = pd.DataFrame(sets[:, 0].reshape(30, -1)).add_prefix("x").assign(kind=CLASSES)
    frame.insert(0, "name", ["=1+1", "<b>", *(f"s{i}" for i in range(28))])
    frame.to_csv("data.csv", index=False)
    return Path("data.csv")


def test_a_table_gets_labels_scores_and_an_account_of_its_columns(table):
    output = run(table, "-k", 3, "--truth", "kind")
    assert "columns used: x0 to x35 (36)" in output
    assert "accuracy 100.0%" in output
    lines = r"sample,cluster,confidence,outlier\n'=1\+1,0,(0\.\d+|1\.0),False\n<b>,0,"
    assert re.match(lines, Path("labels.csv").read_text())
    assert written() == CLASSES.tolist()


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ([], "method   auto, p=3"),
        (["--method", "LGLRR", "--set", "p=3", "--set", "C=5", "--set", "tol=1e-4"], "p=3, C=5"),
        (["--method", "lsr", "--features", "mean, pca:9"], "lsr"),
        (["--crop", "0,6,0,5", "--size", "6x5", "--frames", ":5"], "5 frames, each of 6 x 5"),
        (["--set", "dataset.size=[6, 5]", "--set", "frames=1:"], "5 frames, each of 6 x 5"),
        (["--set", "size=5", "--set", "seed=3", "--set", "skip_bad=true"], "each of 5 x 5"),
        (["--set", "features=[mean, {pca: 9}]"], "method   auto"),
        (["--method", "lglrr", "--set", "LGLRR.p=3", "--set", "lglrr.C=5"], "p=3, C=5"),
    ],
)
def test_sets(sets, options, method):
    assert method in run("sets.npz", "-k", 3, *options)
    assert written() == CLASSES.tolist()


@pytest.mark.parametrize("key", ["zzz", "dataset.zzz"])
def test_only_keys_that_set_takes_are_offered(sets, lglrr, key):
    offered = re.findall(r"\w+", lglrr("cluster", "sets.npz", "-k", 3, "--set", f"{key}=1").output)
    assert "window" in offered and not {"path", "n_clusters"} & set(offered)


def test_a_config_takes_the_spellings_of_the_command(sets, lglrr, without_report):
    dataset = "{name: files, path: sets.npz, size: 6x5, crop: '0,6,0,5', seed: 1}"
    Path("own.yaml").write_text(f"dataset: {dataset}\nmethods: [lglrr]\n")
    result = lglrr("run", "own.yaml", "--set", "dataset.frames=1:")
    assert "5 frames, each of 6 x 5" in result.output
    assert ",lglrr,0,1," in Path("results/runs/own/results.csv").read_text()
    assert result.exit_code == 0


@pytest.mark.parametrize("k", [3, "auto"])
def test_a_config_without_a_method_is_the_same_experiment(sets, lglrr, without_report, k):
    sets[4] = sets[4, 0]
    np.savez("sets.npz", X=sets, y=CLASSES)
    settings = ["--set", "skip-bad=true", "--set", "p=3", "--set", "size=5", "--set", "seed=2"]
    run("sets.npz", "-k", k, *settings)
    Path("own.yaml").write_text(f"dataset: {{name: files, path: sets.npz}}\nn_clusters: {k}\n")
    assert lglrr("run", "own.yaml", "--out", "out", *settings).exit_code == 0
    ran, clustered = Results.load("out"), Results.load("labels.results.h5")
    tables = (one.table.drop(columns=["seconds", "cell"]) for one in (ran, clustered))
    pd.testing.assert_frame_equal(*tables, check_like=True)
    assert ran.table[["method", "n_clusters_", "seed"]].to_numpy().tolist() == [["auto", 3, 2]]
    assert ran.cell(ran.table["cell"][0])["labels"].tolist() == written()
    assert written()[4] == -1
    assert clustered.provenance.keys() == ran.provenance.keys()


def test_the_stored_config_makes_the_same_fit(sets, lglrr, without_report):
    options = ("--method", "lsr", "--set", "lambda=0.5", "--features", "mean, pca: 9", "--size", 5)
    run("sets.npz", "-k", 4, "--seed", 7, *options)
    clustered = Results.load("labels.results.h5")
    Path("own.yaml").write_text(json.dumps(clustered.config))
    assert lglrr("run", "own.yaml", "--out", "out").exit_code == 0
    ran = Results.load("out")
    assert ran.cell(ran.table["cell"][0])["labels"].tolist() == written()
    settings = ["lambda", "features", "seed", "n_clusters", "data"]
    assert ran.table[settings].equals(clustered.table[settings])


@pytest.mark.parametrize("spelling", [["--ignore", "kind, 2"], ["--set", "ignore=kind,2"]])
def test_columns_are_left_out_by_a_list_in_text(table, spelling):
    assert "columns used: x1 to x35 (35)" in run(table, "-k", 3, *spelling)


@pytest.mark.parametrize("options", ["--method lglrr", "--method bdr --features mean"])
def test_a_named_method_prints_the_evidence_for_k_auto(sets, options):
    output = run("sets.npz", "-k", "auto", "--verbose", *options.split())
    assert "verdict  clear structure\n" in output and "evidence in 3 clusters, " in output
    assert written() == CLASSES.tolist()


def test_a_frozen_set_is_refused_or_skipped_with_its_cause(sets):
    sets[4] = sets[4, 0]
    np.save("sets.npy", sets)
    with pytest.raises(InputError, match=r"4 \(rank 1\).*--skip-bad"):
        run("sets.npy", "-k", 3)
    assert len(re.findall("sample 4 .*rank below p", run("sets.npy", "-k", 3, "--skip-bad"))) == 1
    assert written() == np.where(np.arange(30) == 4, -1, CLASSES).tolist()


def test_no_input_is_overwritten(table, sets):
    Path("photos").mkdir()
    for i in range(3):
        Image.fromarray(np.eye(4, k=i, dtype=np.uint8)).save(f"photos/{i}.png")
    Path("labels.csv").write_text("0,a\n1,a\n2,b\n")
    Path("photos/classes.csv").write_text("0,a\n1,a\n2,b\n")
    Path("link.csv").hardlink_to("photos/1.png")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    for arguments in (
        [table, "--out", "photos/../data.csv"],
        ["photos", "--truth", "labels.csv", "--out", "labels.csv"],
        ["photos", "--out", "link.csv"],
        ["photos", "--out", "photos/0.png"],
        ["photos", "--out", "photos/classes.csv"],
        ["photos"],
    ):
        with pytest.raises(InputError, match=r"--out|should end in \.csv"):
            run(*arguments, "-k", 2)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_an_earlier_result_is_replaced(sets):
    run("sets.npz", "-k", 2)
    run("sets.npz", "-k", 3)
    assert max(written()) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("set.npz -k 3", r"did you mean sets\.npz"),
        ("sets.npz -k 31", "n_clusters=31 is more than .*n_samples=30"),
        ("sets.npz -k 3 --method ssc", "--features mean or flatten"),
        ("sets.npz -k 3 --set C=5", r"setting 'C'.*\nThe method is auto; --method"),
        ("sets.npz -k 3 --method lglrr --set lamda=1", "did you mean 'lambda'"),
        ("sets.npz -k 3 --set path=other.npz", "decided by PATH"),
        ("sets.npz -k 3 --set corrupt.noise=0.1", "needs a config"),
        ("sets.npz -k 3 --seed -1", "seed is -1"),
        ("sets.npz -k 3 --set n_clusters=4", "decided by -k"),
        ("sets.npz -k 3 --truth gnd", r"nor among those in sets\.npz: y"),
        ("sets.npz -k 3 --set dataset.sise=4", "did you mean 'size'"),
        ("sets.npz -k 3 --set ssc.alpha=4", "the method is auto; give --method ssc"),
        ("sets.npz -k 3 --set repeats=2", "makes one fit"),
        ("sets.npz -k 3 --out folder/", "should end in .csv"),
        ("sets.npz -k 3 --size 3x4x5", "a height and a width such as 24x32"),
        ("sets.npz -k 3 --crop 1,2", "top, bottom, left, right"),
        ("sets.npz -k 3 --frames 5", "start:stop:step"),
    ],
)
def test_a_wrong_call_names_its_cure(sets, arguments, message):
    with pytest.raises(InputError, match=message):
        run(*arguments.split())


def test_weizmann_bases_with_defaults(data_dir):
    path = data_dir / "weizmann-subspaces/Weizmann-10_Data.npy"
    output = run(path, "-k", 10, "--truth", "Weizmann-10_Target.npy")
    assert float(re.search(r"accuracy ([\d.]+)%", output)[1]) >= 92


def test_yale_faces_are_found_in_columns(data_dir):
    path = data_dir / "extended-yale-b/YaleB.mat"
    output = run(path, "-k", 2, "--method", "kmeans", "--set", "n_init=1")
    assert "2,414 vectors of 1024 numbers" in output
