"""What the user's environment variables say about downloads and the cache."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def is_offline() -> bool:
    return os.environ.get("LGLRR_OFFLINE", "").lower() not in ("", "0", "false", "no")


def cache_dir() -> Path:
    """Where downloads, decoded videos and costly features go. It may not exist yet."""
    return Path(os.environ.get("LGLRR_CACHE") or user_cache_path("lglrr")).expanduser()


def make_private_cache(name: str) -> Path:
    """A folder in the cache that only its owner can read, as it tells of the user's pictures."""
    cache_dir().mkdir(0o700, parents=True, exist_ok=True)
    folder = cache_dir() / name
    folder.mkdir(0o700, exist_ok=True)
    folder.chmod(0o700)
    return folder
