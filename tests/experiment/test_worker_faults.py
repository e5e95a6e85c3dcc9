"""Whatever befalls a child process, the run goes on, or ends with a message."""

import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest

from lglrr_cli.experiment.config.document import load_config
from lglrr_cli.experiment.execution.processes import SharedData, run_in_child
from lglrr_cli.experiment.plan import read_and_plan
from lglrr_cli.experiment.results import Results

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("without_report")]
LINES = "dataset: {name: lines, per_class: 5}\nmethods: [METHOD]"


@pytest.fixture
def cell(write_config):
    def planned(method):
        [only] = read_and_plan(
            load_config(str(write_config(LINES.replace("METHOD", method))))
        ).cells
        return only

    return planned


def in_child(job, data):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(run_in_child, "slot", job, data).result().facts


def test_a_child_that_has_grown_keeps_its_data(lglrr, write_config):
    method = "{name: 'guests:Hoarder', sweep: {megabytes: [400, 5]}}"
    result = lglrr("run", write_config(LINES.replace("METHOD", method)), "--out", "out")
    assert result.exit_code == 0
    assert Results.load(Path("out")).table["status"].tolist() == ["ok", "ok"]


class TooLarge:
    def __reduce__(self):
        return bytearray, (2**60,)


def test_data_too_large_to_receive_fails_its_cell_only(cell):
    kmeans = cell("kmeans")
    facts = in_child(kmeans.job, SharedData(pickle.dumps(TooLarge())))
    assert facts["error"].startswith("out of memory") and not facts["traceback"]
    assert in_child(kmeans.job, SharedData.of(kmeans.draw.load()))["status"] == "ok"


def test_data_that_cannot_be_sent_is_refused(lglrr, write_config):
    result = lglrr("run", write_config("dataset: 'guests:unsendable'\nmethods: kmeans"))
    assert result.exit_code == 2
    assert "the data cannot be sent to a worker" in result.stderr


@pytest.mark.skipif(not find_spec("torch"), reason="needs the extra vision")
@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")
def test_torch_keeps_to_the_share_of_threads(cell, calls, monkeypatch):
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        monkeypatch.setenv(name, "2")
    counter = cell("{name: 'guests:TorchThreads', log: LOG}")
    for threads in (2, 1):
        in_child(replace(counter.job, threads=threads), SharedData.of(counter.draw.load()))
    assert calls() == [["2"], ["1"]]
