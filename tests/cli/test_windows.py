"""How Windows behaves, simulated so that it is tested everywhere."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from lglrr_cli.__main__ import main
from lglrr_cli.experiment.results.privacy import without_folders, without_paths
from lglrr_cli.labelling.model_file import Model
from lglrr_cli.methods.base.clusterer import Clusterer


def test_a_pattern_reaches_the_command_as_typed_and_a_tilde_is_the_home(monkeypatch):
    clips = np.random.default_rng(0).random((4, 3, 5, 5))
    np.savez("clips.npz", **{f"clip{i}": clip for i, clip in enumerate(clips)})
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(Path("home").absolute()))
    monkeypatch.setattr("click.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    line = "lglrr cluster clips.npz --key clip* -k 2 --method kmeans --features mean --out ~/a.csv"
    monkeypatch.setattr(sys, "argv", line.split())
    with pytest.raises(SystemExit, match="0"):
        main()
    assert len(pd.read_csv("home/a.csv")) == 4


@pytest.mark.parametrize(
    ("message", "shared"),
    [
        (r"cannot read C:\Users\Jane O'Neil\data\x.npy (cut)", "cannot read …/x.npy (cut)"),
        (r"No such file: 'C:\\Users\\jane\\w.npy'", "No such file: '…/w.npy'"),
        (r"c:/Users/jane/a.csv and D:\jane\b.csv", "…/a.csv and …/b.csv"),
        (r"in \\server\homes\jane\x.mat", "in …/x.mat"),
        (r"see https://example.org/a/b, or a\b\c", r"see https://example.org/a/b, or a\b\c"),
    ],
)
def test_no_folder_stays_in_a_shared_message(message, shared):
    assert without_folders(message) == shared


def test_the_home_folder_itself_is_hidden_too(monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: Path(r"C:\Users\jane"))
    assert without_folders(r"C:\Users\jane or 'C:\\Users\\jane' is full") == "~ or '~' is full"


def test_no_folder_stays_in_a_shared_config():
    config, _ = without_paths({"path": r"Q:\people\jane\clips"}, pd.DataFrame())
    assert config == {"path": "…/clips"}


@pytest.fixture
def in_excel(monkeypatch):
    """The names of the files that are open, and so can be read but not renamed or replaced."""
    names, replace = set(), Path.replace

    def guarded(source, target):
        if names & {str(source), str(target)}:
            raise PermissionError(13, "being used by another process", str(source))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", guarded)
    return names


@pytest.fixture
def command(run):
    """One that has run once, with 2 clusters, and now asks for 3."""
    np.save("x.npy", np.random.default_rng(0).normal(size=(12, 3)))
    command = ("cluster", "x.npy", "--method", "kmeans", "--save-model", "model.h5", "-k")
    run(*command, 2)
    return *command, 3


def test_open_labels_are_refused_before_any_work(lglrr, command, in_excel):
    in_excel.add("labels.csv")
    result = lglrr(*command)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "labels.csv is open in another program; close it" in result.stderr


@pytest.mark.parametrize("action", ["opened", "edited"])
def test_labels_that_are_taken_during_the_fit_cost_nothing(
    run, command, in_excel, monkeypatch, action
):
    expected = {path: path.read_bytes() for path in Path().glob("labels.*")}
    fit = Clusterer.fit_stages

    def disturbed(*arguments):
        if action == "opened":
            in_excel.add("labels.csv")
        else:
            expected[Path("labels.csv")] += b"my note"
            Path("labels.csv").write_bytes(expected[Path("labels.csv")])
        return fit(*arguments)

    monkeypatch.setattr(Clusterer, "fit_stages", disturbed)
    Path("labels-2.html").write_text("mine")
    assert "the labels are in labels-3.csv" in run(*command)
    assert {path: path.read_bytes() for path in Path().glob("labels.*")} == expected
    assert pd.read_csv("labels-3.csv")["cluster"].nunique() == 3
    assert "labels-3.csv" in Path("labels-3.html").read_text("utf-8")
    assert Model.load(Path("model.h5")).predictor.labels.max() == 2
