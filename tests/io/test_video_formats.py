from pathlib import Path

import av
import numpy as np
import pytest

from lglrr_cli.errors import InputError
from lglrr_cli.io.pictures.reading import picture_size, read_pictures
from lglrr_cli.io.pictures.video import frame_times

BLOCKS = np.array([[20, 60, 100], [140, 180, 220]], np.uint8).repeat(16, 0).repeat(16, 1)
STREAMS = {
    "a.mts": ("mpegts", "libx264", "ac3"),
    "a.m2ts": ("mpegts", "mpeg2video", "mp2"),
    "a.mpg": ("mpeg", "mpeg1video", "mp2"),
    "a.vob": ("vob", "mpeg2video", "mp2"),
    "a.ogv": ("ogg", "libvpx", "flac"),
    "a.wmv": ("asf", "wmv2", "wmav2"),
}


def frames(path):
    return np.concatenate(list(read_pictures(Path(path), luma=True)))


def write_with_sound(name):
    """30 frames, with sound that goes on after them."""
    container, video_codec, audio_codec = STREAMS[name]
    with av.open(name, "w", container) as file:
        video = file.add_stream(video_codec, rate=25, width=64, height=48, pix_fmt="yuv420p")
        audio = file.add_stream(audio_codec, rate=48000, layout="mono", bit_rate=64000)
        for pixels in np.random.default_rng(0).integers(0, 256, (30, 48, 64), np.uint8):
            file.mux(video.encode(av.VideoFrame.from_ndarray(pixels, format="gray")))
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 96000), np.int16), layout="mono")
        sound.rate, sound.pts = 48000, 0
        file.mux([*audio.encode(sound), *video.encode(), *audio.encode()])
    return Path(name).read_bytes()


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_that_breaks_off_is_refused_and_a_whole_one_is_not(name):
    whole = write_with_sound(name)
    for padding in 0, 100, 5000:
        Path(name).write_bytes(whole + bytes(padding))
        assert len(frames(name)) == 30
    for share in 0.3, 0.6, 0.9, 0.999:
        Path(name).write_bytes(whole[: int(share * len(whole)) | 1])
        with pytest.raises(InputError, match="cannot read"):
            frames(name)


@pytest.mark.parametrize(("name", "step"), [("a.mts", 188), ("a.m2ts", 192), ("a.mpg", 2048)])
def test_an_mpeg_stream_that_breaks_off_between_packets_but_within_a_frame_is_refused(name, step):
    whole = write_with_sound(name)
    with av.open(name) as file:
        start = [packet.pos for packet in file.demux(video=0) if packet.pos][10]
    Path(name).write_bytes(whole[: (start // step + 1 + (step < 2048)) * step])
    with pytest.raises(InputError, match="cannot read"):
        frames(name)


def write_clip(name, first_frame=0, seed=0, **options):
    """40 frames, which last 1.6 s."""
    container, codec, _ = STREAMS[name]
    with av.open(name, "w", container, container_options=options) as file:
        video = file.add_stream(codec, rate=25, width=64, height=48, pix_fmt="yuv420p")
        for i, pixels in enumerate(np.random.default_rng(seed).integers(0, 256, (40, 48, 64))):
            frame = av.VideoFrame.from_ndarray(pixels.astype(np.uint8), format="gray")
            frame.pts = first_frame + i
            file.mux(video.encode(frame))
        file.mux(video.encode())
    return Path(name).read_bytes(), frames(name)


@pytest.mark.parametrize("name", ["a.mts", "a.m2ts", "a.mpg", "a.vob"])
@pytest.mark.parametrize("starts", [(0, 0, 0), (5000, 100, 9000)])
def test_mpeg_clips_that_are_joined_follow_each_other(name, starts):
    clips, pixels = zip(*map(write_clip, [name] * 3, starts, range(3)), strict=True)
    Path(name).write_bytes(b"".join(clips))
    assert np.array_equal(frames(name), np.concatenate(pixels))
    # A program stream stamps only some frames, and FFmpeg's guess for the others can be one off.
    slack = 0.041 if name in ("a.mpg", "a.vob") else 1e-6
    assert frame_times(Path(name)) == pytest.approx(np.arange(121) / 25, abs=slack)


@pytest.mark.parametrize("name", ["a.mts", "a.mpg"])
def test_joined_clips_whose_streams_differ_are_not_read_in_part(name):
    one, _ = write_clip(name)
    other = one.replace(b"\0\0\1\xe0", b"\0\0\1\xe1")
    if name == "a.mts":
        other, _ = write_clip(name, mpegts_start_pid="300")
    # FFmpeg does not notice the last of these when it opens the file.
    for joined in one + other, other + one, 5 * one + other + 5 * one:
        Path(name).write_bytes(joined)
        with pytest.raises(InputError, match="video streams differ"):
            frames(name)


def test_of_two_programmes_side_by_side_one_is_read():
    with av.open("a.mts", "w", "mpegts") as file:
        videos = [file.add_stream("mpeg2video", rate=25, width=48, height=32) for _ in range(2)]
        for frame in [*(av.VideoFrame.from_ndarray(BLOCKS, "gray") for _ in range(40)), None]:
            file.mux([packet for video in videos for packet in video.encode(frame)])
    assert len(frames("a.mts")) == 40


@pytest.mark.parametrize("name", ["a.mts", "a.m2ts"])
def test_a_join_does_not_excuse_lost_packets(name):
    clip, _ = write_clip(name)
    step = 188 if clip.startswith(b"G") else 192
    holed = clip[: 60 * step] + clip[62 * step :]
    for damaged in holed, holed + clip, clip + holed, clip[: 60 * step] + clip:
        Path(name).write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            frames(name)


def test_an_ogg_that_breaks_off_between_pages_is_refused():
    whole = write_with_sound("a.ogv")
    Path("a.ogv").write_bytes(whole[: whole.rfind(b"OggS", 0, len(whole) // 2)])
    with pytest.raises(InputError, match="cannot read"):
        frames("a.ogv")


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_every_display_matrix(turns, is_mirrored):
    with av.open("a.mov", "w") as file:
        stream = file.add_stream("png", rate=10, width=48, height=32, pix_fmt="gray")
        stream.set_display_rotation(90 * turns, hflip=is_mirrored)
        for _ in range(2):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(BLOCKS, format="gray")))
        file.mux(stream.encode())
    shown = np.rot90(BLOCKS, turns)[:, :: -1 if is_mirrored else 1]
    assert np.array_equal(frames("a.mov"), [shown] * 2)
    assert picture_size(Path("a.mov")) == shown.shape


@pytest.mark.parametrize("name", ["a.avi", "a.mkv"])
def test_titles_need_not_be_utf_8(name):
    with av.open(name, "w", metadata_encoding="latin-1") as file:
        stream = file.add_stream("ffv1", rate=10, width=48, height=32, pix_fmt="gray")
        file.metadata["title"] = stream.metadata["title"] = "café"
        file.mux([*stream.encode(av.VideoFrame.from_ndarray(BLOCKS, "gray")), *stream.encode()])
    assert np.array_equal(frames(name), [BLOCKS])
