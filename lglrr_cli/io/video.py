"""The frames of a video, one at a time."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.errors import UnreadableError


def video_frames(
    path: Path, frames: slice, luma: bool, at_least: int | None = None
) -> Iterator[Array]:
    """The upright frames in 8 or 16 bits: RGB, or with `luma` the brightness that is stored."""
    import av

    # The scaler is costly to set up, and each frame would otherwise make its own.
    scaler = av.video.reformatter.VideoReformatter()
    shallow, deep = ("gray", "gray16le") if luma else ("rgb24", "rgb48le")
    try:
        # An absolute path, as FFmpeg takes whatever stands before a colon for a protocol.
        with av.open(str(path.absolute()), "r") as container:
            for frame in islice(_decode(container, path), frames.start, frames.stop, frames.step):
                layout = deep if frame.format.components[0].bits > 8 else shallow
                pixels = scaler.reformat(
                    frame, format=layout, **_shrunk(frame, at_least)
                ).to_ndarray()
                # Phones store portrait video on its side, with the turn in a tag.
                yield np.rot90(pixels, round(frame.rotation / 90))
    except (av.FFmpegError, OSError) as error:
        raise UnreadableError(path, error) from None


def _shrunk(frame: Any, at_least: int | None) -> dict[str, Any]:
    """The scaler's options for a frame that is at least twice as large as needed."""
    if not at_least or (factor := min(frame.width, frame.height) / at_least) < 2:
        return {}
    width, height = round(frame.width / factor), round(frame.height / factor)
    return {"width": width, "height": height, "interpolation": "AREA"}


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
            if packet.size:
                packets += 1
            yield from packet.decode()
    rate = float(stream.average_rate or 1)
    promised = stream.frames / rate if stream.frames else (container.duration or 0) / 1e6
    # Both must fall short: a recorder may drop frames, and an edit list may hide some.
    if packets < (stream.frames or np.inf) and seconds < promised - max(2 / rate, 0.1):
        raise UnreadableError(source, f"cut short after {seconds:.1f} of {promised:.1f} s")
