import re
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "lglrr_cli"
LAYERS = [
    "cli",
    "report",
    "experiment",
    "datasets",
    "features",
    "methods",
    "spectral",
    "solvers",
    "geometry",
]


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_imports_point_down(layer):
    source = "".join(path.read_text("utf-8") for path in (PACKAGE / layer).rglob("*.py"))
    imported = set(re.findall(r"(?:from|import) lglrr_cli\.(\w+)", source))
    assert imported
    assert not imported & set(LAYERS[: LAYERS.index(layer)])


def test_the_command_starts_without_heavy_imports():
    code = "import sys, lglrr_cli.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "click" in loaded
    assert not {"numpy", "pydantic", "yaml"} & set(loaded)
