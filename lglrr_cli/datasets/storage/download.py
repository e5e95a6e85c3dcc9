"""Fetching one file from the first mirror that serves it intact."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from lglrr_cli.support.environment import is_offline

TIMEOUT_SECONDS = 30
# The wait before each round of the mirrors.
PAUSE_SECONDS = (0, 1, 4)


class DownloadError(Exception):
    """No mirror gave the file. The message says why, in a few words for each."""


def download(urls: Sequence[str], checksum: str | None, target: Path) -> None:
    """Save the file as `target`, which exists afterwards only if it is whole."""
    if not urls:
        raise DownloadError("it has no direct address")
    if is_offline():
        raise DownloadError("LGLRR_OFFLINE forbids downloads")
    import pooch

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=TIMEOUT_SECONDS)
    failures, worth_trying = {}, list(urls)
    for pause in PAUSE_SECONDS:
        time.sleep(pause if worth_trying else 0)
        for url in worth_trying.copy():
            print(f"downloading {url}", file=sys.stderr)
            try:
                pooch.retrieve(url, checksum, target.name, target.parent, downloader=downloader)
                return
            except (OSError, ValueError) as error:
                reason, is_transient = _diagnose(error)
                failures[url] = f"{urlsplit(url).netloc}: {reason}"
                if not is_transient:
                    worth_trying.remove(url)
    raise DownloadError("the download failed: " + "; ".join(failures.values()))


def _diagnose(error: Exception) -> tuple[str, bool]:
    """What went wrong, and whether another try may go better."""
    from requests import HTTPError, RequestException

    if isinstance(error, HTTPError) and error.response is not None:
        status = error.response.status_code
        return f"HTTP {status}", status >= 500 or status in (408, 429)
    if isinstance(error, RequestException):
        return "no connection, or it broke off", True
    return str(error) if isinstance(error, OSError) else "wrong checksum", False
