"""What a killed process was writing stays private, and the next one deletes it."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from lglrr_cli.experiment.results.outputs import OutputFolder
from lglrr_cli.support.atomic import atomic_path, write_text

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL and file modes")
KILLED = """
import os, pathlib
from lglrr_cli.support.atomic import atomic_path
with atomic_path(pathlib.Path("out/model.h5")) as draft:
    draft.write_text("private")
    os.kill(os.getpid(), 9)
"""


def holding(text):
    return [file for file in Path("out").rglob("*") if file.is_file() and file.read_text() == text]


def replace_a_file():
    with OutputFolder(Path("out")).replacing() as staging:
        (staging / "new.txt").write_text("new")


@pytest.mark.parametrize("write", [replace_a_file, lambda: write_text(Path("out/new.txt"), "new")])
def test_the_next_write_deletes_what_a_killed_one_left(write):
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -signal.SIGKILL
    [left] = holding("private")
    assert Path(*left.parts[:2]).stat().st_mode & 0o077 == 0
    write()
    assert {entry.name for entry in Path("out").iterdir()} - {".lglrr"} == {"new.txt"}


def test_a_live_write_and_the_users_hidden_files_stay():
    for name in (".lglrr-myphotos/a.jpg", ".lglrr-old/lock", ".lglrr-notes", ".a.partial"):
        Path("out", name).parent.mkdir(parents=True, exist_ok=True)
        Path("out", name).write_text("mine")
    with OutputFolder(Path("out")).replacing() as staging, atomic_path(Path("out/b")) as draft:
        (staging / "a").write_text("live")
        draft.write_text("live")
        replace_a_file()
    assert sorted(file.name for file in holding("live")) == ["a", "b"]
    assert len(holding("mine")) == 4
