from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from lglrr_cli.datasets.files.loader import Files
from lglrr_cli.datasets.files.settings import Purpose
from lglrr_cli.parameters import build


@pytest.fixture
def read():
    def read(path, purpose=None, **settings):
        settings = {key.rstrip("_"): value for key, value in settings.items()}
        return build(Files, {"path": path, **settings}).read(purpose or Purpose()).dataset()

    return read


@pytest.fixture
def write_image():
    def write(name, grey=100, shape=(8, 8)):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.full(shape, grey, np.uint8)).save(name)
        return Path(name)

    return write


@pytest.fixture
def write_video():
    """Frame i is a noisy grey of 10 + 5 i."""

    def write(name, count=12, codec="ffv1", pixels="gray", options=None):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        noise = np.random.default_rng(0).integers(-9, 10, (count, 48, 64))
        with av.open(str(Path(name).absolute()), "w", options=options) as container:
            stream = container.add_stream(codec, rate=10, width=64, height=48, pix_fmt=pixels)
            for i in range(count):
                frame = (10 + 5 * i + noise[i]).astype(np.uint8)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="gray")))
            container.mux(stream.encode())
        return Path(name)

    return write
