"""What old versions of the libraries misread. These tests hold the lower bounds to account."""

import av
import numpy as np
import pytest
from PIL import Image

from lglrr_cli.datasets.files.reading import Files

GREYS = [4, 128, 250]


def test_avif(tmp_path):
    for grey in GREYS:
        Image.fromarray(np.full((16, 16), grey, np.uint8)).save(tmp_path / f"{grey}.avif")
    images = Files(path=tmp_path).open(None)[0](0).samples.data
    np.testing.assert_allclose(images.mean(axis=(1, 2)), GREYS, atol=2)


@pytest.mark.parametrize(("colour_range", "black", "white"), [(1, 16, 235), (2, 0, 255)])
def test_video_of_limited_and_of_full_range(tmp_path, colour_range, black, white):
    with av.open(str(tmp_path / "clip.mkv"), "w") as container:
        stream = container.add_stream("ffv1", rate=10, width=16, height=16, pix_fmt="yuv420p")
        stream.codec_context.color_range = colour_range
        for grey in GREYS:
            planes = np.full((24, 16), 128, np.uint8)
            planes[:16] = round(black + grey * (white - black) / 255)
            frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
            frame.color_range = colour_range
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    [frames] = Files(path=tmp_path / "clip.mkv").open(None)[0](0).samples.data
    np.testing.assert_allclose(frames.mean(axis=(1, 2)), GREYS, atol=2)
