"""Models that 0.2.0 saved read each file as they did then."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

STORED = Path(__file__).parent / "stored"
Y = np.arange(12) % 2
X = (1 + 9 * Y[:, None] + np.sin(np.arange(60).reshape(12, 5))).round(2)


def write_files():
    """The models are from `cluster -k 2 --method kmeans`, on all of these but the gaps."""
    margin = np.pad(X.reshape(3, 4, 5), [(1, 0), (0, 0), (0, 0)], constant_values=-9999)
    np.save("cube.npy", margin)
    rows = np.c_[X[:, :3], np.arange(12) * 5 % 12, 20240301 + Y]
    table = pd.DataFrame(rows, columns=["a", "a", "b", "PatientID", "date"], dtype=object)
    table[["PatientID", "date"]] = rows[:, 3:].astype(int)
    table.assign(e=X.tolist()).to_csv("columns.csv", index=False)
    io.mmwrite("matrix.mtx", sparse.coo_array(X))
    Path("barcodes.csv").write_text("".join(f"AC{i}-1,s\n" for i in range(5)))
    gaps = np.r_[X, [[np.nan, 1, 1, 1, 1]]]
    np.save("gaps.npy", gaps)
    pd.DataFrame(gaps, columns=list("abcde")).to_csv("gaps.csv", index=False)


@pytest.mark.parametrize(
    ("model", "path", "labels"),
    [
        ("cube", "cube.npy", [0] * 4 + [1] * 12),
        ("columns", "columns.csv", Y.tolist()),
        ("matrix", "matrix.mtx", Y.tolist()),
        ("matrix", "gaps.npy", [*Y, -1]),
        ("matrix", "gaps.csv", [*Y, -1]),
    ],
)
def test_it_gives_the_labels_that_it_gave(lglrr, model, path, labels):
    write_files()
    result = lglrr("assign", STORED / f"{model}-model.h5", path, "--skip-bad")
    assert result.exit_code == 0, result.output
    assert pd.read_csv("labels.csv")["cluster"].tolist() == labels
