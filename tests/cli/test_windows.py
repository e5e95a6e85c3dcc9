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
