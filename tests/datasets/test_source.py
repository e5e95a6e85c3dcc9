import errno
import hashlib
import io
import tarfile
import threading
import time
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lglrr_cli.datasets.storage import download
from lglrr_cli.datasets.storage.source import DataFiles
from lglrr_cli.errors import InputError, MissingDataError
from lglrr_cli.support.environment import cache_dir

MEMBERS = {"toy/10.txt": b"ten" * 500, "toy/2.TXT": b"two", "toy/notes.md": b""}
TOY = DataFiles("toy", r"\d+\.txt", "toy.zip", page="the makers' page")


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def contents(files):
    return [file.read_bytes()[:3] for file in files]


def cached_files():
    return [path for path in cache_dir().rglob("*") if path.is_file()]


ARCHIVE = zipped(MEMBERS)
PACKERS = [("toy.zip", zipped), ("toy.tar.gz", tarred)]


class Mirror(BaseHTTPRequestHandler):
    """Fails as its path says; below /once, only the first time."""

    def do_GET(self):
        is_mended = self.path.startswith("/once") and self.path in self.server.asked
        fault = "" if is_mended else self.path.rpartition("/")[2]
        self.server.asked.append(self.path)
        if fault in ("silent", "closed"):
            time.sleep(1 if fault == "silent" else 0)
            return
        body = b"<html>moved</html>" if fault == "other" else ARCHIVE
        self.send_response({"forbidden": 403, "gone": 404, "busy": 503}.get(fault, 200))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:50] if fault == "broken" else body)

    def log_message(self, *args):
        pass


@pytest.fixture
def served(monkeypatch):
    """Makes sources whose mirrors are paths on a server of this test."""
    monkeypatch.setenv("LGLRR_OFFLINE", "0")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PAUSE_SECONDS", (0, 0, 0))
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.8)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()

    def source(*paths):
        urls = tuple(f"http://127.0.0.1:{server.server_port}/{path}" for path in paths)
        return replace(TOY, urls=urls, checksum="sha256:" + hashlib.sha256(ARCHIVE).hexdigest())

    source.asked = server.asked = []
    yield source
    server.shutdown()
    server.server_close()


def test_unpacked_files_are_found_at_any_depth_without_strays(tmp_path):
    put(tmp_path / "toy/a/b", {**MEMBERS, "__MACOSX/3.txt": b"x", "copy/2.txt": b"two"})
    assert contents(TOY.files(tmp_path)) == [b"two", b"ten"]


def test_two_different_files_of_one_name_are_refused(tmp_path):
    put(tmp_path / "toy", {"a/2.txt": b"two", "b/2.txt": b"TWO"})
    with pytest.raises(InputError, match="differ"):
        TOY.files(tmp_path)


@pytest.mark.parametrize(("name", "pack"), PACKERS)
def test_an_archive_is_unpacked_outside_the_data_folder(tmp_path, name, pack):
    put(tmp_path / "toy", {name: pack(MEMBERS)})
    assert TOY.status(tmp_path) == "present"
    assert contents(TOY.files(tmp_path)) == [b"two", b"ten"]
    assert [path.name for path in (tmp_path / "toy").iterdir()] == [name]


@pytest.mark.parametrize(("name", "pack"), PACKERS)
def test_a_truncated_archive_is_refused_and_leaves_nothing(tmp_path, name, pack):
    put(tmp_path / "toy", {name: pack(MEMBERS)[:-60]})
    with pytest.raises(InputError, match=f"cannot read .*{name}"):
        TOY.files(tmp_path)
    assert not cached_files()


@pytest.mark.parametrize(("name", "pack"), PACKERS)
def test_an_archive_whose_paths_leave_its_folder_is_refused(tmp_path, name, pack):
    put(tmp_path / "toy", {name: pack({**MEMBERS, "../../3.txt": b"out"})})
    with pytest.raises(InputError, match="leaves its folder"):
        TOY.files(tmp_path)
    assert not cached_files()


def test_missing_files_are_explained(tmp_path):
    assert TOY.status(tmp_path) == "get by hand"
    with pytest.raises(MissingDataError, match=r"Get toy\.zip from the makers' page") as caught:
        TOY.files(tmp_path)
    assert str(tmp_path / "toy") in str(caught.value)


def test_bad_mirrors_are_passed_over_and_the_download_is_kept(served):
    source = served("forbidden", "broken", "other", "good")
    assert source.status(None) == "downloads"
    assert contents(source.files(None)) == contents(source.files(None)) == [b"two", b"ten"]
    assert served.asked == ["/forbidden", "/broken", "/other", "/good"]
    assert source.status(None) == "present"


@pytest.mark.parametrize(
    ("path", "reason"), [("forbidden", "HTTP 403"), ("broken", "broke off"), ("other", "checksum")]
)
def test_a_failed_download_leaves_nothing(served, path, reason):
    with pytest.raises(MissingDataError, match=reason):
        served(path).files(None)
    assert not cached_files()


@pytest.mark.parametrize("path", ["other", "broken"])
def test_without_a_checksum_a_bad_download_is_not_kept_either(served, path):
    with pytest.raises(MissingDataError, match=r"Get toy\.zip"):
        replace(served(path), checksum=None).files(None)
    assert not cached_files()


def test_offline_asks_no_server(served, monkeypatch):
    monkeypatch.setenv("LGLRR_OFFLINE", "1")
    with pytest.raises(MissingDataError, match="LGLRR_OFFLINE"):
        served("good").files(None)
    assert not served.asked


@pytest.mark.parametrize("fault", ["busy", "broken", "closed", "silent"])
def test_a_transient_failure_is_tried_again(served, fault):
    assert contents(served(f"once/{fault}").files(None)) == [b"two", b"ten"]
    assert len(served.asked) == 2


def test_only_transient_failures_are_tried_again_and_not_for_ever(served):
    with pytest.raises(MissingDataError, match=r"HTTP 404; .*HTTP 503; .*wrong checksum"):
        served("gone", "busy", "other").files(None)
    assert served.asked == ["/gone", "/busy", "/other", "/busy", "/busy"]


def test_a_download_needs_no_locks(served, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOLCK, "No locks available")

    for name in "flock", "lockf":
        monkeypatch.setattr(pytest.importorskip("fcntl"), name, refuse)
    assert contents(served("good").files(None)) == [b"two", b"ten"]
