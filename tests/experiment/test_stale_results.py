"""A stored cell is used only if it is whole, and the code that made it is unchanged."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import h5py
import pytest

import lglrr_cli
from lglrr_cli.experiment.results import Results

pytestmark = pytest.mark.usefixtures("without_report")
PLUGIN = """\
class Cutter:
    def fit_predict(self, X):
        {importing}
        return helper.cut(X)
"""


@pytest.mark.parametrize(
    "importing", ["import {} as helper", "import importlib; helper = importlib.import_module('{}')"]
)
def test_an_edit_to_what_a_plug_in_imports(lglrr, write_config, tmp_path, importing):
    plugin, helper, deepest = (f"m{uuid4().hex}" for _ in range(3))
    (tmp_path / f"{plugin}.py").write_text(PLUGIN.format(importing=importing.format(helper)))
    (tmp_path / f"{helper}.py").write_text(f"from {deepest} import cut")
    path = write_config(f"dataset: {{name: lines, per_class: 5}}\nmethods: ['{plugin}:Cutter']")

    def clusters(labels):
        (tmp_path / f"{deepest}.py").write_text(f"cut = lambda X: {labels}")
        os.utime(tmp_path / f"{deepest}.py", (0, 0))  # Nor does its size show the edit.
        output = lglrr("run", path, "--out", "out").output
        results = Results.load(Path("out"))
        return len(set(results.cell(results.table["cell"][0])["labels"])), "1 reused" in output

    assert clusters("[0] * len(X)       ") == (1, False)
    assert clusters("list(range(len(X)))") == (15, False)
    assert clusters("list(range(len(X)))") == (15, True)


def test_code_that_cannot_be_found_is_never_taken_as_unchanged(lglrr, write_config, tmp_path):
    Path("far_away.py").write_text("cut = lambda X: [0] * len(X)")
    importing = f"import sys; sys.path.append('{Path.cwd()}'); import far_away as helper"
    (tmp_path / "roaming.py").write_text(PLUGIN.format(importing=importing))
    path = write_config("dataset: {name: lines, per_class: 5}\nmethods: ['roaming:Cutter']")
    for _ in range(2):
        result = lglrr("run", path)
        assert result.exit_code == 0 and "1 cell computed" in result.output


def test_an_edit_to_a_feature_of_ours(write_config):
    shutil.copytree(Path(lglrr_cli.__file__).parent, "lglrr_cli")
    path = write_config("dataset: lines\nmethods: [{name: kmeans, features: [unit]}]")
    code = f"""
from lglrr_cli.experiment.config.document import load_config
from lglrr_cli.experiment.plan import read_and_plan
key = lambda: read_and_plan(load_config({str(path)!r})).cells[0].job.key
before = key()
assert key() == before
with open("lglrr_cli/features/frames.py", "a") as file:
    file.write("EDITED = True")
assert key() != before
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def cut_tail(path):
    path.write_bytes(path.read_bytes()[:-600] + bytes(600))


def spoil_facts(path):
    path.write_bytes(path.read_bytes().replace(b'{"status"', b'["status"'))


def alter_labels(path):
    with h5py.File(path, "r+") as file:
        file["labels"][0] = 2


def swap(path):
    shutil.copy(next(other for other in path.parent.iterdir() if other != path), path)


@pytest.mark.parametrize("damage", [cut_tail, spoil_facts, alter_labels, swap])
def test_a_damaged_cell_is_computed_again(lglrr, write_config, damage):
    path = write_config("dataset: {name: lines, per_class: 9}\nmethods: [lsr, kmeans]")
    lglrr("run", path, "--out", "out")
    key = Results.load(Path("out")).table["cell"][0]
    labels = Results.load(Path("out")).cell(key)["labels"].tolist()
    damage(Path("out/cells", f"{key}.h5"))
    assert "1 cell computed, 1 reused" in lglrr("run", path, "--out", "out").output
    assert Results.load(Path("out")).cell(key)["labels"].tolist() == labels


def test_a_plug_in_gets_its_null_arguments(lglrr, write_config):
    method = "'sklearn.cluster:AgglomerativeClustering', n_clusters: null, distance_threshold: 0"
    methods = f"[{{name: {method}}}, {{name: 'guests:Nullable', sweep: {{limit: [null, 2]}}}}]"
    path = write_config(f"dataset: {{name: lines, per_class: 5}}\nmethods: {methods}")
    assert lglrr("run", path, "--out", "out").exit_code == 0
    results = Results.load(Path("out"))
    assert [results.cell(key)["labels"].max() + 1 for key in results.table["cell"]] == [15, 15, 2]
