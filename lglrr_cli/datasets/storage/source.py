"""Where a data set's files are: in the user's data folder, in the cache, or on the web."""

import filecmp
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from urllib.parse import quote

from natsort import natsorted

from lglrr_cli.datasets.storage.archives import is_archive, unpacked
from lglrr_cli.datasets.storage.download import DownloadError, download
from lglrr_cli.errors import InputError, MissingDataError, UnreadableError
from lglrr_cli.support.environment import cache_dir
from lglrr_cli.support.words import listing


@dataclass(frozen=True)
class DataFiles:
    """Files at any depth below `folder` whose paths end in `pattern`, in any letter case.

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
        """The matching files in natural order, fetched and unpacked if need be."""
        for home in self._homes(data_dir):
            if found := self._search(home):
                return found
        home = self._homes(None)[0]
        try:
            download(self.urls, self.checksum, home / self.download)
        except DownloadError as error:
            raise self._missing(data_dir, str(error)) from None
        with suppress(UnreadableError):
            if found := self._search(home):
                return found
        # Such as an error page sent in place of the archive. The next run tries again.
        (home / self.download).unlink()
        raise self._missing(data_dir, "the download does not hold them")

    def file(self, data_dir: Path | None) -> Path:
        return self.files(data_dir)[0]

    def status(self, data_dir: Path | None) -> str:
        for home in self._homes(data_dir):
            if self._archives(home) or any(map(self._match, _files_below(home))):
                return "present"
        return "downloads" if self.urls else "get by hand"

    def _homes(self, data_dir: Path | None) -> list[Path]:
        return [root / self.folder for root in (data_dir, cache_dir() / "data") if root]

    def _search(self, home: Path) -> list[Path]:
        return self._matches(home) or self._matches(*map(unpacked, self._archives(home)))

    def _archives(self, home: Path) -> list[Path]:
        return sorted(filter(is_archive, home.glob("*"))) if self.packed else []

    def _match(self, file: Path) -> re.Match[str] | None:
        return re.search(f"/(?:{self.pattern})$", file.as_posix(), re.IGNORECASE)

    def _matches(self, *folders: Path) -> list[Path]:
        found: dict[str, Path] = {}
        for file in chain.from_iterable(map(_files_below, folders)):
            if match := self._match(file):
                first = found.setdefault(match[0].lower(), file)
                if first != file and not filecmp.cmp(first, file, shallow=False):
                    raise InputError(f"{first} and {file} differ; keep only the official one")
        return [found[name] for name in natsorted(found)]

    def _missing(self, data_dir: Path | None, reason: str) -> MissingDataError:
        homes = self._homes(data_dir)
        if packed := sorted(file for home in homes for file in home.rglob("*.7[zZ]")):
            return MissingDataError(
                f"{self.folder}: no files found, and .7z archives are not read.\nUnpack "
                f"{listing([file.name for file in packed], 3)} in {packed[0].parent}, with 7-Zip"
            )
        unpack = ", unpack it" if ".7z" in self.download else ""
        return MissingDataError(
            f"{self.folder}: no files found, and {reason}.\nGet {self.download} from "
            f"{self.page or self.urls[0]}{unpack} and put it in {homes[0]}"
        )


def github_file(folder: str, repository: str, commit: str, path: str, sha256: str) -> DataFiles:
    """One file that a third party prepared, at a fixed commit."""
    name = Path(path).name
    url = f"https://raw.githubusercontent.com/{repository}/{commit}/{quote(path)}"
    return DataFiles(folder, re.escape(name), name, (url,), f"sha256:{sha256}", packed=False)


def _files_below(folder: Path) -> Iterator[Path]:
    """All files but hidden ones and those of `__MACOSX`."""
    for parent, children, names in os.walk(folder, followlinks=True):
        children[:] = sorted(name for name in children if not name.startswith((".", "__")))
        yield from (Path(parent, name) for name in names if not name.startswith("."))
