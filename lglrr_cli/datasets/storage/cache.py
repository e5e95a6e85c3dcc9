"""The user's cache folder, and decoded data kept in it."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path

from lglrr_cli import __version__
from lglrr_cli.arrays import Array
from lglrr_cli.atomic import atomic_path


def cache_dir() -> Path:
    """Where downloads and decoded data go. It may not exist yet."""
    return Path(os.environ.get("LGLRR_CACHE") or user_cache_path("lglrr")).expanduser()


def fingerprint(files: Iterable[Path], settings: object = None) -> str:
    """A key that changes when a file is edited, replaced, added or removed, without reading any."""
    stats = {str(file.absolute()): file.stat() for file in files}
    # Copying and unpacking may keep the time of the last edit, but never that of the last change.
    states = [(path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in stats.items()]
    text = json.dumps([__version__, states, settings], sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def cached_arrays(
    source_files: Iterable[Path], settings: object, compute: Callable[[], Mapping[str, Array]]
) -> dict[str, Array]:
    """What `compute` gives, kept on disk for as long as the files and settings stay the same.

    `settings` is JSON-like and names everything else that the result depends on. An entry that
    cannot be read or written only costs time.
    """
    entry = cache_dir() / "decoded" / f"{fingerprint(source_files, settings)}.npz"
    with suppress(OSError, ValueError, EOFError, BadZipFile), entry.open("rb") as stored:
        return dict(np.load(stored))
    arrays = dict(compute())
    with suppress(OSError), atomic_path(entry) as temporary, temporary.open("wb") as draft:
        np.savez(draft, **arrays)  # type: ignore[arg-type]
    return arrays
