"""Text files, in the encodings that editors and spreadsheets save."""

from codecs import BOM_UTF8
from pathlib import Path

from lglrr_cli.errors import InputError


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text in `encoding`, or else in UTF-16 if so marked, in UTF-8, or in Windows-1252."""
    data = path.read_bytes()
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
