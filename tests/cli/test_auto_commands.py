"""`auto` through the commands: as the default, with its verdict, and from a saved model."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

TRUTH = np.arange(60) % 3


@pytest.fixture(autouse=True)
def files(isolated):
    rng = np.random.default_rng(0)
    groups = np.c_[rng.normal(np.eye(3)[TRUTH], 0.08), rng.normal(500, 90, 60)]
    np.savez("old.npz", X=groups[:45], y=TRUTH[:45])
    np.save("new.npy", groups[45:])
    np.save("noise.npy", rng.normal(size=(60, 6)))
    sets = rng.normal(size=(30, 4, 2)) @ rng.normal(size=(3, 2, 20))[TRUTH[:30]]
    np.savez("sets.npz", X=rng.normal(sets, 0.01).reshape(30, 4, 4, 5), y=TRUTH[:30])


def verdict_of_page():
    """The first heading, which must stand before the facts, the map and the clusters."""
    body = Path("labels.html").read_text("utf-8").partition("<body")[2]
    assert body.index('id="verdict"') < body.index("<dl")
    return re.search("<h2>(.*?)</h2>", body)[1]


def test_auto_is_the_default_and_its_model_serves_a_fresh_process(run):
    output = run("cluster", "old.npz", "-k", "auto", "--save-model", "model.h5")
    assert re.search(r"^verdict +clear structure\nwhy +The 3 clusters are well", output, re.M)
    assert "evidence" not in output
    assert "\nevidence in 3 clusters" in run("cluster", "old.npz", "-k", "auto", "--verbose")
    assert re.search("^method +auto ", output, re.MULTILINE)
    assert verdict_of_page() == "clear structure"
    old = pd.read_csv("labels.csv")

    Path("old.npz").unlink()
    arguments = ["assign", "model.h5", "new.npy", "--out", "new.csv"]
    subprocess.run([sys.executable, "-m", "lglrr_cli", *arguments], check=True)
    both = pd.concat([old, pd.read_csv("new.csv")])
    assert both["cluster"].tolist() == TRUTH.tolist()
    assert both["confidence"].between(0, 1).all()


@pytest.mark.parametrize(
    ("options", "count"), [("-k 4", 4), ("-k auto", 1), ("-k auto --method ensc", 1)]
)
def test_noise_gets_labels_and_a_warning_verdict(run, options, count):
    output = run("cluster", "noise.npy", *options.split())
    assert re.search("^verdict +no structure found", output, re.MULTILINE)
    assert verdict_of_page().startswith("no structure found")
    assert pd.read_csv("labels.csv")["cluster"].nunique() == count


def test_auto_takes_its_own_settings_and_no_other_methods(run, lglrr):
    refusal = lglrr("cluster", "sets.npz", "-k", 3, "--set", "C=5")
    assert (refusal.exit_code, refusal.stdout) == (2, "") and "--method" in refusal.stderr
    output = run("cluster", "sets.npz", "-k", 3, "--set", "p=2")
    assert "method   auto, p=2 " in output and "accuracy 100.0%" in output


@pytest.mark.parametrize("methods", ["", "methods: [auto]", "methods: [auto]\nn_clusters: auto"])
def test_auto_in_a_config(run, without_report, methods):
    Path("own.yaml").write_text(f"dataset: {{name: files, path: old.npz}}\n{methods}\n")
    run("run", "own.yaml", "--out", "out")
    table = pd.read_csv("out/results.csv")[["method", "accuracy", "n_clusters_", "structure_"]]
    assert table.to_numpy().tolist() == [["auto", 1, 3, "clear"]]
