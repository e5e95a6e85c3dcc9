from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lglrr_cli.errors import InputError
from lglrr_cli.io.text import read_text


def saved(data):
    Path("text.txt").write_bytes(data)
    return Path("text.txt")


@given(st.text().filter(lambda text: not text.startswith("\ufeff")), st.booleans())
def test_valid_utf_8_is_never_misread(text, marked):
    assert read_text(saved(text.encode("utf-8-sig" if marked else "utf-8"))) == text


@pytest.mark.parametrize(
    "text", ['<?xml version="1.0" encoding="koi8-r"?>é', '<meta charset="latin-1">“é” &amp;']
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_markup_in_the_text_changes_nothing(text, encoding):
    assert read_text(saved(text.encode(encoding))) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_is_dropped(encoding):
    path = saved("\ufeff名前,x\r\n".encode(encoding))
    assert read_text(path) == read_text(path, encoding) == "名前,x\r\n"


def test_an_empty_file_is_no_failure(caplog):
    assert read_text(saved(b"")) == ""
    assert not caplog.records


@pytest.mark.parametrize("encoding", ["utf-8", "no such"])
def test_a_stated_encoding_must_fit(encoding):
    path = saved("名前、山田。".encode("shift_jis"))
    with pytest.raises(InputError, match="set encoding"):
        read_text(path, encoding)
    assert read_text(path, "shift_jis") == "名前、山田。"


def test_a_table_of_only_a_byte_order_mark_is_empty(read):
    with pytest.raises(InputError, match="is empty"):
        read(saved(b"\xef\xbb\xbf"))
