"""Whether a video breaks off, for the containers whose header gives no length to hold it to."""

import re
import struct
from collections.abc import Callable
from pathlib import Path

_SPAN = 2**17  # Twice the longest Ogg page or MPEG packet.
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MPEG_PACK = b"\0\0\1\xba"


def breaks_off(path: Path, container: str) -> bool | None:
    """None for a container, by FFmpeg's name, that has no rule here."""
    if container not in _RULES:
        return None
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(_SPAN)
        file.seek(max(0, size - _SPAN))
        return _RULES[container](head, file.read(), size)


def _asf(head: bytes, tail: bytes, size: int) -> bool:
    """The header states the file's size, unless it was written as a live stream."""
    fields = head.partition(_ASF_PROPERTIES)[2]
    if len(fields) < 76:
        return False
    stated, flags = struct.unpack_from("<24xQ40xI", fields)
    return not flags & 1 and size < stated


def _ogg(head: bytes, tail: bytes, size: int) -> bool:
    """The last page is whole, and marked as the end of its stream."""
    start = tail.rfind(b"OggS\0")
    if start < 0:
        return False
    page = tail[start:]
    if len(page) < 27:
        return True
    return not page[5] & 4 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])


def _program_stream(head: bytes, tail: bytes, size: int) -> bool:
    """Each packet states its length, and the last must have it."""
    position = tail.rfind(_MPEG_PACK)
    while position >= 0 and re.match(rb"\0\0\x01[\xba-\xff]", header := tail[position:][:14]):
        if not header.startswith(_MPEG_PACK):
            position += 6 + int.from_bytes(header[4:6])
        elif len(header) > 4 and header[4] >> 6 == 1:  # MPEG-2, which may add stuffing.
            position += 14 + (header[-1] & 7)
        else:
            position += 12
    return position > len(tail)


def _transport_stream(head: bytes, tail: bytes, size: int) -> bool:
    """Packets of 188 bytes start with a G, and may stand 4 or 16 bytes apart. The last is whole."""

    def is_in_step(last: int, step: int) -> bool:
        return tail[last::-step][:8] == b"G" * 8

    steps = (188, 192, 204)
    if any(is_in_step(-length, step) for step in steps for length in (188, step)):
        return False
    return any(is_in_step(-length, step) for step in steps for length in range(1, step))


_RULES: dict[str, Callable[[bytes, bytes, int], bool]] = {
    "asf": _asf,
    "mpeg": _program_stream,
    "mpegts": _transport_stream,
    "ogg": _ogg,
}
