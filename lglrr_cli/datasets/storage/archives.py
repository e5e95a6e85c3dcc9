"""Unpacking ZIP and TAR archives into the cache."""

import tarfile
import zipfile
import zlib
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from lglrr_cli.errors import InputError, UnreadableError
from lglrr_cli.support.cache import fingerprint
from lglrr_cli.support.environment import cache_dir

SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES) and not path.name.startswith(".")


def unpacked(archive: Path) -> Path:
    """The folder with the content of `archive`, which is unpacked only once."""
    folder = cache_dir() / "unpacked" / fingerprint([archive])
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "content")
            draft.mkdir()
            _extract(archive, draft)
            draft.rename(folder)
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError) as error:
        raise UnreadableError(archive, error) from None
    except OSError as error:
        if not folder.is_dir():  # Otherwise another process unpacked it meanwhile.
            raise InputError(
                f"cannot unpack {archive} ({error}); unpack it yourself in the same place, "
                "or set LGLRR_CACHE to a writable folder"
            ) from None
    return folder


def _extract(archive: Path, folder: Path) -> None:
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            _require_inside(archive, zipped.namelist())
            zipped.extractall(folder)
        return
    with tarfile.open(archive) as tarred:
        _require_inside(archive, tarred.getnames())
        for member in tarred:
            # Plain files only, and without their modes: a link could point anywhere.
            if member.isfile() and (content := tarred.extractfile(member)):
                target = folder / member.name
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content.read())


def _require_inside(archive: Path, names: list[str]) -> None:
    for name in names:
        path = PureWindowsPath(name)  # Reads both kinds of slash, and drive letters.
        if path.anchor or ".." in path.parts:
            raise InputError(
                f"{archive} holds '{name}', a path that leaves its folder; "
                "delete it and get the official archive"
            )
