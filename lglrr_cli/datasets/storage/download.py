"""Fetching one file from the first mirror that serves it intact."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

TIMEOUT_SECONDS = 30


class DownloadError(Exception):
    """No mirror gave the file. The message says why, in a few words for each."""


def offline() -> bool:
    return os.environ.get("LGLRR_OFFLINE", "").lower() not in ("", "0", "false", "no")


def download(urls: Sequence[str], checksum: str | None, target: Path) -> None:
    """Save the file as `target`, which exists afterwards only if it is whole."""
    if not urls:
        raise DownloadError("it has no direct address")
    if offline():
        raise DownloadError("LGLRR_OFFLINE forbids downloads")
    import pooch

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=TIMEOUT_SECONDS)
    failures = []
    for url in urls:
        print(f"downloading {url}", file=sys.stderr)
        try:
            pooch.retrieve(url, checksum, target.name, target.parent, downloader=downloader)
            return
        except (OSError, ValueError) as error:
            failures.append(f"{urlsplit(url).netloc}: {_reason(error)}")
    raise DownloadError("the download failed: " + "; ".join(failures))


def _reason(error: Exception) -> str:
    from requests import HTTPError, RequestException

    if isinstance(error, HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code}"
    if isinstance(error, RequestException):
        return "no connection, or it broke off"
    return str(error) if isinstance(error, OSError) else "wrong checksum"
