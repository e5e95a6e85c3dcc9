"""Text files, in the encodings that editors and spreadsheets save."""

import gzip
import zlib
from codecs import BOM_UTF8
from pathlib import Path

from lglrr_cli.errors import InputError, UnreadableError

MAX_BYTES = 250_000_000
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".data", ".arff", ".mtx")


def format_suffix(path: Path) -> str:
    """The suffix that tells the format, in lower case: `.csv` also for `table.csv.gz`."""
    suffix, inner = path.suffix.lower(), Path(path.stem).suffix.lower()
    return inner if suffix == ".gz" and inner in TEXT_SUFFIXES else suffix


def read_bytes(path: Path) -> bytes:
    """A text file's content, unpacked if it is gzipped, and refused once it passes the limit."""
    is_packed = path.suffix.lower() == ".gz"
    data = bytearray()
    try:
        with gzip.open(path) if is_packed else path.open("rb") as file:
            while len(data) <= MAX_BYTES and (block := file.read(2**20)):
                data += block
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UnreadableError(path, f"no gzip file, or cut short: {error}") from None
    if len(data) > MAX_BYTES:
        what = f"{path}, unpacked," if is_packed else path
        raise InputError(f"{what} is over the limit of 250 MB for text; save it as NPY or HDF5")
    return bytes(data)


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text in `encoding`, or else in UTF-16 if so marked, in UTF-8, or in Windows-1252."""
    data = read_bytes(path)
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError):
            raise InputError(f"{path} is not text in {encoding}; set encoding to its own") from None
    if data in (b"", BOM_UTF8):  # The library would log an empty text as a failure.
        return ""
    from bs4.dammit import UnicodeDammit

    # It tries these before a declaration in the text, and before any guess by statistics.
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    is_guess = not str(decoded.original_encoding).startswith(("utf", "cp1252"))
    if is_guess or decoded.contains_replacement_characters:
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252; set encoding to its own"
        )
    return str(decoded.unicode_markup)
