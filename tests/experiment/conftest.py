import shutil
import time
from pathlib import Path

import pytest


@pytest.fixture
def write_config(tmp_path):
    """Writes a config beside the guests' plug-ins; LOG in it stands for their log."""
    shutil.copy(Path(__file__).with_name("guests.py"), tmp_path)

    def write(text):
        path = tmp_path / "trial.yaml"
        path.write_text(text.replace("LOG", str(tmp_path / "log")))
        return path

    return write


@pytest.fixture
def calls(tmp_path):
    """The mood, number and parent process of each call of the moody plug-in so far."""
    log = tmp_path / "log"
    return lambda: [line.split() for line in log.read_text().splitlines()] if log.exists() else []


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.02)

    return wait
