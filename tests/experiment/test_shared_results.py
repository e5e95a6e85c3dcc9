"""What people pass on: users' text stays text, and their machine's paths stay at home."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

VECTORS = np.random.default_rng(0).normal(size=(6, 3))


def test_a_carriage_return_stays_within_its_cell(lglrr):
    names = ["a\r=1+1", "\r=2+2", "b\r\nc", 'd"e', "-1\n", "f"]
    np.savez("x.npz", X=VECTORS, names=names)
    assert lglrr("cluster", "x.npz", "-k", 2, "--method", "kmeans").exit_code == 0
    with Path("labels.csv").open(newline="") as file:
        written = [row[0].removeprefix("'").strip() for row in csv.reader(file)][1:]
        file.seek(0)
        assert not [row for row in csv.reader(file) if row[0].lstrip().startswith("=")]
    assert written == [name.strip() for name in names]


@pytest.mark.usefixtures("blank_figures")
def test_no_absolute_path_is_shared(lglrr, write_config, tmp_path, tmp_path_factory):
    far = tmp_path_factory.mktemp("far")
    paths = [tmp_path / "near" / "x.npy", far / "a" / "x.npy", far / "b" / "x.npy"]
    for number, path in enumerate(paths):
        path.parent.mkdir()
        np.save(path, VECTORS + number)
    (tmp_path / "classes.txt").write_text("a\nb\n" * 3)
    config = write_config(
        f"dataset: {{name: files, truth: classes.txt}}\n"
        f"sweep: {{dataset.path: [near/x.npy, {paths[1]}, {paths[2]}]}}\n"
        f"methods: [kmeans, {{name: 'guests:Lost', weights: {far}/Jane Doe/weights.npy}}]"
    )
    assert lglrr("run", config, "--out", "out").exit_code == 1
    lglrr("cluster", paths[1], "-k", 2, "--truth", tmp_path / "classes.txt", "--out", "out/a.csv")
    files = [path for path in Path("out").iterdir() if path.is_file()]
    assert {"report.html", "a.html", "results.h5"} < {path.name for path in files}
    assert not [path for path in files if far.parent.name.encode() in path.read_bytes()]
    assert "Jane" not in Path("out/results.csv").read_text("utf-8")
    shown = pd.read_csv("out/summary.csv")["dataset.path"].unique().tolist()
    assert shown == ["near/x.npy", "…/a/x.npy", "…/b/x.npy"]


@pytest.mark.usefixtures("blank_figures")
def test_a_report_hides_the_paths_that_the_first_release_stored(lglrr):
    shutil.copy(Path(__file__).with_name("stored") / "format-1.h5", "results.h5")
    with h5py.File("results.h5", "r+") as file:
        config = json.loads(file.attrs["config"])
        config["dataset"]["path"] = "/srv/private/clips"
        file.attrs["config"] = json.dumps(config)
    lglrr("report", ".")
    page = Path("report.html").read_text("utf-8")
    assert "private" not in page and "…/clips" in page


def test_names_that_the_terminal_cannot_show():
    np.save("数据.npy", VECTORS)
    arguments = ["cluster", "数据.npy", "-k2", "--method=kmeans", "--out=类.csv"]
    command = [sys.executable, "-m", "lglrr_cli", *arguments]
    legacy = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = subprocess.run(command, capture_output=True, env=legacy)
    assert (result.returncode, result.stderr) == (0, b"")
    assert rb"\u7c7b.csv" in result.stdout
