import os
import time
from importlib.util import module_from_spec

import numpy as np
import pytest

from lglrr_cli.datasets.files.reading import Files
from lglrr_cli.support import cache, fingerprints
from lglrr_cli.support.cache import cached_array
from lglrr_cli.support.environment import cache_dir


def entries():
    return list((cache_dir() / "decoded").iterdir())


@pytest.fixture
def read(tmp_path):
    """Reads a file through the cache. `read.calls` counts the real reads."""
    file = tmp_path / "numbers.txt"
    file.write_text("1 2")

    def compute():
        read.calls += 1
        return np.loadtxt(file)

    def read(settings=None, through=cached_array):
        return through([file], settings, compute).tolist()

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
    (entry,) = entries()
    entry.write_bytes(entry.read_bytes()[:kept])
    assert read() == read() == [1, 2]
    assert read.calls == 2


def test_an_unwritable_cache_only_costs_time(read, monkeypatch):
    monkeypatch.setenv("LGLRR_CACHE", str(read.file / "below a file"))
    assert read() == read() == [1, 2]


def test_no_changed_byte_of_an_entry_gives_an_error_or_other_numbers(read):
    read()
    (entry,) = entries()
    sound = entry.read_bytes()
    for i, byte in enumerate(sound):
        entry.write_bytes(sound[:i] + bytes([byte ^ 1]) + sound[i + 1 :])
        assert read() == [1, 2]


@pytest.mark.parametrize("digest", ["source_digest", "library_digest"])
def test_other_code_reads_again(read, monkeypatch, digest):
    read()
    monkeypatch.setattr(fingerprints, digest, lambda: "edited")
    fresh = module_from_spec(cache.__spec__)  # As the next process would import it.
    cache.__spec__.loader.exec_module(fresh)
    read(through=fresh.cached_array)
    assert read.calls == 2


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_decoded_video_is_private_even_in_an_older_cache(write_video):
    folder = cache_dir() / "decoded"
    folder.mkdir()
    folder.chmod(0o755)
    (older := folder / f"{'0' * 32}.npz").touch()
    older.chmod(0o644)
    Files(path=write_video("a.avi")).open(None)
    assert [path.stat().st_mode & 0o777 for path in (folder, *entries())] == [0o700, 0o600, 0o600]


def test_decoding_videos_keeps_the_cache_within_its_limit(write_video, monkeypatch):
    monkeypatch.setattr(cache, "MAX_FOLDER_BYTES", 30_000)
    for i in range(5):
        path = write_video(f"clips/{i}.avi")
    Files(path=path.parent).open(None)
    assert 0 < sum(entry.stat().st_size for entry in entries()) <= 30_000


def test_the_least_recently_used_entry_goes_first_and_no_foreign_file(read, monkeypatch):
    read("a")
    (entry,) = entries()
    monkeypatch.setattr(cache, "MAX_FOLDER_BYTES", 2 * entry.stat().st_size)
    (foreign := entry.with_name("mine.npz")).write_bytes(bytes(5000))
    for name in "baca":
        time.sleep(0.05)
        read(name)
    assert read.calls == 3
    read("b")
    assert read.calls == 4
    assert foreign.exists()
