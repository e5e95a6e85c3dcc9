"""Videos as stacks of reduced grey frames."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.io.pictures import Crop, Size, reduce_image, to_grey
from lglrr_cli.memory import require_memory
from lglrr_cli.errors import UnreadableError
from lglrr_cli.errors import InputError

EVERY_FRAME = slice(None)


def read_video(
    path: Path, size: Size | None, crop: Crop | None = None, frames: slice = EVERY_FRAME
) -> Array:
    """`(frames, height, width)` as from `read_image`, with one full frame in memory at a time."""
    import av

    # A slice that counts from the end has to wait until the length is known.
    from_end = any(bound is not None and bound < 0 for bound in (frames.start, frames.stop))
    early, late = (EVERY_FRAME, frames) if from_end else (frames, EVERY_FRAME)
    # The scaler is costly to set up, and each frame would otherwise make its own.
    scaler = av.video.reformatter.VideoReformatter()
    reduced: list[Array] = []
    try:
        # An absolute path, as FFmpeg takes whatever stands before a colon for a protocol.
        with av.open(str(path.absolute()), "r") as container:
            chosen = islice(_decode(container, path), early.start, early.stop, early.step)
            for frame in chosen:
                reduced.append(reduce_image(_grey(frame, scaler), size, crop, path))
                if len(reduced) % 50 == 0:
                    require_room(
                        f"the frames of {path}", len(reduced), item_bytes=reduced[0].nbytes
                    )
    except (av.FFmpegError, OSError) as error:
        raise UnreadableError(path, error) from None
    if not reduced[late]:
        raise UnreadableError(path, "it has none of the frames asked for")
    if len({frame.shape for frame in reduced}) > 1:
        raise InputError(f"the frames of {path} differ in size; set size")
    return np.stack(reduced[late])


def _decode(container: Any, source: object) -> Iterator[Any]:
    """Every frame. FFmpeg stops quietly where a file breaks off, so the header is held to it."""
    if not container.streams.video:
        raise UnreadableError(source, "it has no picture")
    stream = container.streams.best("video")
    packets, seconds = 0, 0.0
    for packet in container.demux():
        if packet.size and (start := packet.dts if packet.pts is None else packet.pts) is not None:
            seconds = max(seconds, float((start + (packet.duration or 0)) * packet.time_base))
        if packet.stream is stream:
            if packet.is_corrupt:
                raise UnreadableError(source, f"damaged or cut short at frame {packets}")
            packets += packet.size > 0
            yield from packet.decode()
    rate = float(stream.average_rate or 1)
    promised = stream.frames / rate if stream.frames else (container.duration or 0) / 1e6
    # Both must fall short: a recorder may drop frames, and an edit list may hide some.
    if packets < (stream.frames or np.inf) and seconds < promised - max(2 / rate, 0.1):
        raise UnreadableError(source, f"cut short after {seconds:.1f} of {promised:.1f} s")


def _grey(frame: Any, scaler: Any) -> Any:
    from PIL import Image

    deep = frame.format.components[0].bits > 8
    pixels = scaler.reformat(frame, format="gray16le" if deep else "gray").to_ndarray()
    # Phones store portrait video on its side, with the turn in a tag.
    image = Image.fromarray(np.rot90(pixels, round(frame.rotation / 90)))
    return to_grey(image) if deep else image
