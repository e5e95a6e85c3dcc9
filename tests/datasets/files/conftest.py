import pytest

from lglrr_cli.datasets.files import Files
from lglrr_cli.io.settings import Purpose
from lglrr_cli.parameters import build


@pytest.fixture
def read():
    def read(path, purpose=None, **settings):
        settings = {key.rstrip("_"): value for key, value in settings.items()}
        return build(Files, {"path": path, **settings}).read(purpose or Purpose()).dataset()

    return read
