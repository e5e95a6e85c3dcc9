"""Files that releases wrote. They are never written again, and must open in every later one."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from lglrr_cli.errors import InputError
from lglrr_cli.experiment.results import FORMAT_VERSION, Results
from lglrr_cli.labelling.model_file import MODEL_VERSION, Model

STORED = Path(__file__).with_name("stored")


def test_the_current_format_has_a_stored_file():
    assert (STORED / f"format-{FORMAT_VERSION}.h5").exists()


@pytest.mark.usefixtures("blank_figures")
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


def test_model_format_2_still_assigns(lglrr):
    """A mixture of two lines, along a and along b."""
    Path("new.csv").write_text("c,b,a\n0,0,9\n0,-7,0\n5,0,1\n")
    assert lglrr("assign", STORED / "model-2.h5", "new.csv").exit_code == 0
    labels = pd.read_csv("labels.csv")
    assert labels["cluster"].tolist()[:2] == [0, 1]
    assert labels["outlier"].tolist() == [False, False, True]


def flipped(path, position, bit=0):
    content = bytearray(Path(path).read_bytes())
    content[position] ^= 1 << bit
    Path("flipped.h5").write_bytes(content)
    return Path("flipped.h5")


def test_one_flipped_bit_in_a_new_model_or_results_is_refused(lglrr):
    rng = np.random.default_rng(0)
    np.save("data.npy", rng.random((12, 3)))
    lglrr("cluster", "data.npy", "-k2", "--method=kmeans", "--save-model=model.h5")
    for name, load in ("model.h5", Model.load), ("labels.results.h5", Results.load):
        load(Path(name))
        for position in rng.integers(512, Path(name).stat().st_size, 50):
            with pytest.raises(InputError, match="damaged"):
                load(flipped(name, position, position % 8))


def test_damage_to_the_files_of_the_first_release_is_refused():
    with h5py.File(STORED / "model-1.h5") as file:
        header = h5py.h5o.get_info(file["position"].id).addr
    with pytest.raises(InputError, match="damaged"):
        Model.load(flipped(STORED / "model-1.h5", header, 2))
    with h5py.File(shutil.copy(STORED / "model-1.h5", "swapped.h5"), "r+") as file:
        file["misfits"] = file.pop("misfits")[()].view(">f8")
    with pytest.raises(InputError, match="damaged"):
        Model.load(Path("swapped.h5"))

    key = Results.load(STORED / "format-1.h5").table["cell"][1]
    with h5py.File(STORED / "format-1.h5") as file:
        header = h5py.h5o.get_info(file[f"cells/{key}/labels"].id).addr
    with pytest.raises(InputError, match="damaged"):
        Results.load(flipped(STORED / "format-1.h5", header, 2)).cell(key)


def test_a_numbered_column_of_classes_does_not_turn_new_samples(lglrr):
    classes = np.arange(12) % 2
    rows = np.c_[classes, np.random.default_rng(0).random((12, 3)) + 9 * classes[:, None]]
    np.save("old.npy", rows)
    np.save("new.npy", rows[:3])  # As many samples as the model has features.
    lglrr("cluster", "old.npy", "-k2", "--truth=1", "--method=kmeans", "--save-model=model.h5")
    lglrr("assign", "model.h5", "new.npy", "--out=new.csv")
    pd.testing.assert_frame_equal(pd.read_csv("new.csv"), pd.read_csv("labels.csv")[:3])


def test_a_model_of_a_table_does_not_guess_the_direction_of_a_square_array(lglrr):
    savemat("new.mat", {"X": np.arange(9.0).reshape(3, 3)})
    assert "rows or columns" in lglrr("assign", STORED / "model-1.h5", "new.mat").stderr
