"""Files that releases wrote. They are never written again, and must open in every later one."""

import shutil
from pathlib import Path

import pandas as pd

from lglrr_cli.experiment.results import FORMAT_VERSION, Results
from lglrr_cli.labelling.model_file import MODEL_VERSION

STORED = Path(__file__).with_name("stored")


def test_the_current_format_has_a_stored_file():
    assert (STORED / f"format-{FORMAT_VERSION}.h5").exists()


def test_format_1_opens_whole(lglrr):
    results = Results.load(STORED / "format-1.h5")
    table = results.table
    assert table["method"].tolist() == ["ensc", "ensc", "né"]
    assert table["status"].tolist() == ["failed", "ok", "ok"]
    assert table["accuracy"].tolist()[1:] == [0.9375, 1]
    assert results.swept("ensc") == ["gamma"]
    assert results.provenance["lglrr"] == "0.1.0"
    cell, data = results.cell(table["cell"][1]), results.data(table["data"][1])
    assert "".join(map(str, cell["labels"])) == "0000000011011111"
    assert (cell["coef"].nnz, list(cell["history"])) == (91, ["gap"])
    assert (len(data["names"]), len(data["truth"]), data["points"].shape) == (16, 16, (16, 3))

    shutil.copy(results.path, "results.h5")
    assert lglrr("report", ".").exit_code == 0
    assert "93.8" in Path("report.html").read_text("utf-8")


def test_model_format_1_still_assigns(lglrr):
    assert (STORED / f"model-{MODEL_VERSION}.h5").exists()
    Path("new.csv").write_text("c,b,a\n1,0.2,9\n1,7,0.3\n-9,1,1\n")
    assert lglrr("assign", STORED / "model-1.h5", "new.csv").exit_code == 0
    labels = pd.read_csv("labels.csv")
    assert labels["cluster"].tolist()[:2] == [0, 1]
    assert labels["outlier"].tolist() == [False, False, True]
