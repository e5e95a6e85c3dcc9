import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from lglrr_cli.cli.main import main

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

REAL_DATA = os.environ.get("LGLRR_DATA") and Path(os.environ["LGLRR_DATA"]).resolve()


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """No test sees the user's data or cache, or writes into the checkout, unless it asks."""
    monkeypatch.delenv("LGLRR_DATA", raising=False)
    monkeypatch.setenv("LGLRR_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("LGLRR_OFFLINE", "1")
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))


@pytest.fixture
def data_dir():
    if not REAL_DATA:
        pytest.skip("needs the benchmark data: set LGLRR_DATA")
    return REAL_DATA


@pytest.fixture
def lglrr():
    """Calls the command in this process; an uncaught exception fails the test."""
    return lambda *arguments: CliRunner().invoke(
        main, [*map(str, arguments)], catch_exceptions=False
    )


@pytest.fixture
def without_report(monkeypatch):
    """Spares the tests that read only tables the seconds that figures take."""
    for module in ("running", "reproducing"):
        monkeypatch.setattr(
            f"lglrr_cli.cli.{module}.write_report",
            lambda results, folder: (folder / "report.html").touch(),
        )
