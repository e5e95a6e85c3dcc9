"""Where a data set's files are: in the user's data folder, in the cache, or on the web."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from lglrr_cli.datasets.archives import is_archive, unpacked
from lglrr_cli.datasets.cache import cache_dir
from lglrr_cli.datasets.download import DownloadError, download
from lglrr_cli.errors import InputError, MissingDataError


@dataclass(frozen=True)
class Source:
    """Files at any depth below `folder` whose names match `pattern`, in any letter case.

    They may lie in archives. `download` is the name of the file that `urls` serve, or, without
    `urls`, a description of what to get from `page`.
    """

    folder: str
    pattern: str
    download: str
    urls: tuple[str, ...] = ()
    checksum: str | None = None
    page: str = ""
    packed: bool = True

    def files(self, data_dir: Path | None) -> list[Path]:
        """The matching files, by name and without copies, fetched and unpacked if need be."""
        for home in self._homes(data_dir):
            if found := self._search(home):
                return found
        home = self._homes(None)[0]
        try:
            download(self.urls, self.checksum, home / self.download)
        except DownloadError as error:
            raise self._missing(data_dir, str(error)) from None
        try:
            if found := self._search(home):
                return found
            raise self._missing(data_dir, "the download does not hold the expected files")
        except InputError:
            # Such as an error page sent in place of the archive: the next run tries again.
            (home / self.download).unlink()
            raise

    def file(self, data_dir: Path | None) -> Path:
        return self.files(data_dir)[0]

    def present(self, data_dir: Path | None) -> bool:
        return any(self._matches(home) or self._archives(home) for home in self._homes(data_dir))

    def status(self, data_dir: Path | None) -> str:
        if self.present(data_dir):
            return "present"
        return "downloads" if self.urls else "get by hand"

    def _homes(self, data_dir: Path | None) -> list[Path]:
        return [root / self.folder for root in (data_dir, cache_dir() / "data") if root]

    def _search(self, home: Path) -> list[Path]:
        return self._matches(home) or self._matches(*map(unpacked, self._archives(home)))

    def _archives(self, home: Path) -> list[Path]:
        return sorted(filter(is_archive, home.glob("*"))) if self.packed else []

    def _matches(self, *folders: Path) -> list[Path]:
        wanted = re.compile(self.pattern, re.IGNORECASE)
        found: dict[str, Path] = {}
        for folder in folders:
            for parent, children, names in os.walk(folder, followlinks=True):
                children[:] = sorted(name for name in children if not name.startswith((".", "__")))
                for name in filter(wanted.fullmatch, names):
                    found.setdefault(name.lower(), Path(parent, name))
        return [found[name] for name in sorted(found)]

    def _missing(self, data_dir: Path | None, reason: str) -> MissingDataError:
        return MissingDataError(
            f"{self.folder}: no files found, and {reason}.\nGet {self.download} from "
            f"{self.page or self.urls[0]} and put it in {self._homes(data_dir)[0]}"
        )


def unexpected(path: Path, problem: str) -> InputError:
    """The error for a file that is not what the data set's makers published."""
    return InputError(f"{path} {problem}; replace it with the official file")
