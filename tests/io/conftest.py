import pytest

from lglrr_cli.datasets.files.reading import Files
from lglrr_cli.datasets.loader import ANY_PURPOSE
from lglrr_cli.parameters import build


@pytest.fixture
def read():
    def read(path, purpose=ANY_PURPOSE, **settings):
        settings = {key.rstrip("_"): value for key, value in settings.items()}
        (draw,) = build(Files, {"path": path, **settings}).open(None, purpose)
        return draw(0)

    return read
