"""Writing a file so that a crash or a full disk leaves the old one whole, and no private copy."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

_PREFIX, _LOCK, _DRAFTS = ".lglrr-", "lock", "unfinished"


@contextmanager
def locked(lock: Path) -> Iterator[None]:
    """Hold the file `lock`, unless the file system has no locks."""
    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):
            stack.enter_context(FileLock(lock))
        yield


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """A temporary folder within `parent` that only its owner can read."""
    parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=_PREFIX, dir=parent) as top, locked(Path(top, _LOCK)):
        # It exists only while the lock is held, so one with a free lock is a dead process's.
        (drafts := Path(top, _DRAFTS)).mkdir()
        try:
            yield drafts
        finally:
            shutil.rmtree(drafts, ignore_errors=True)


def remove_abandoned_drafts(parent: Path) -> None:
    """Delete each `draft_folder` whose process was killed. The system has freed its lock."""
    for top in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError, NotImplementedError):  # In use, or another user's.
            if not top.is_symlink() and {*top.iterdir()} == {top / _LOCK, top / _DRAFTS}:
                with FileLock(top / _LOCK, timeout=0):
                    shutil.rmtree(top / _DRAFTS)
                shutil.rmtree(top)


# A sweep writes thousands of files into one folder, which is too often to list it.
_remove_abandoned_once = cache(remove_abandoned_drafts)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A temporary path, which replaces `path` if the block ends without an error."""
    _remove_abandoned_once(path.parent.absolute())
    with draft_folder(path.parent) as drafts:
        yield (temporary := drafts / "partial")
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(path)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as temporary:
        # A file's name, which the text may quote, can hold bytes that are no letters.
        temporary.write_bytes(text.encode(errors="backslashreplace"))
