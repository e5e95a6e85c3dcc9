import os
import time

import numpy as np
import pytest

from lglrr_cli.datasets.storage.cache import cache_dir, cached_arrays


@pytest.fixture
def read(tmp_path):
    """Reads a file through the cache. `read.calls` counts the real reads."""
    file = tmp_path / "numbers.txt"
    file.write_text("1 2")

    def compute():
        read.calls += 1
        return {"numbers": np.loadtxt(file)}

    def read(settings=None):
        return cached_arrays([file], settings, compute)["numbers"].tolist()

    read.calls, read.file = 0, file
    return read


def test_the_second_read_comes_from_disk(read):
    assert read({"a": 1, "b": 2}) == read({"b": 2, "a": 1}) == [1, 2]
    assert read.calls == 1


def test_other_settings_read_again(read):
    read("small"), read("large")
    assert read.calls == 2


def test_an_edit_of_the_same_length_and_date_is_seen(read):
    os.utime(read.file, (1, 1))
    read()
    time.sleep(0.05)  # A file system's clock ticks coarsely.
    read.file.write_text("3 4")
    os.utime(read.file, (1, 1))
    assert read() == [3, 4]


@pytest.mark.parametrize("kept", [0, 3, 100])
def test_a_damaged_entry_is_made_again(read, kept):
    read()
    (entry,) = (cache_dir() / "decoded").iterdir()
    entry.write_bytes(entry.read_bytes()[:kept])
    assert read() == read() == [1, 2]
    assert read.calls == 2


def test_an_unwritable_cache_only_costs_time(read, monkeypatch):
    monkeypatch.setenv("LGLRR_CACHE", str(read.file / "below a file"))
    assert read() == read() == [1, 2]
