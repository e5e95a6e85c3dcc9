"""A real scheduler and two workers on loopback, each worker in a folder of its own."""

import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

import pytest
from distributed import Client

from lglrr_cli.experiment.results import Results

pytestmark = pytest.mark.slow

SWEEP = """\
dataset: {name: "guests:sets", as: sets}
methods:
  - {name: lglrr, p: 2, sweep: {C: [4, 8], lambda: [0.1, 1]}}
  - {name: bdr, features: [flatten]}
  - {name: ensc, features: [flatten]}
repeats: 2
"""
MOODY = """\
dataset: {name: lines, per_class: 5}
methods:
  - {name: "guests:Moody", log: LOG, nap: 0.1, sweep: {number: "1:12:1"}}
  - {name: "guests:Moody", log: LOG, mood: hang, label: hanging}
timeout: 2
"""


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@contextmanager
def nodes(address, worker_count, *worker_options):
    scheduler = ["scheduler", "--port", address.rpartition(":")[2]]
    worker = ["worker", address, "--nthreads", "1", *worker_options]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    processes, options = [], {"stderr": subprocess.DEVNULL, "start_new_session": True}
    for arguments in (scheduler, *[worker] * worker_count):
        command = [sys.executable, "-m", "dask", *arguments, *local]
        processes.append(subprocess.Popen(command, cwd=mkdtemp(dir="."), **options))
    try:
        yield processes
    finally:
        for process in processes:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture
def cluster():
    address = free_address()
    with (
        nodes(address, 2, "--no-nanny"),
        Client(address, timeout=90, set_as_default=False) as client,
    ):
        client.wait_for_workers(2, timeout=90)
        yield client


def labels(folder):
    results = Results.load(Path(folder))
    return [results.cell(key)["labels"].tolist() for key in results.table["cell"]]


# One test, because a cluster takes seconds to start.
def test_on_a_cluster(cluster, lglrr, write_config, calls, wait_until, without_report, monkeypatch):
    on_dask = ["--scheduler", cluster.scheduler.address]
    path = write_config(SWEEP)
    for out, options in {"one": [], "two": ["--jobs", 2], "dask": on_dask}.items():
        assert lglrr("run", path, "--out", out, *options).exit_code == 0
    assert labels("one") == labels("two") == labels("dask")

    # A lone fit sends its tiles to both workers.
    path = write_config(SWEEP[: SWEEP.index("  - ")] + "  - {name: lglrr, p: 2, solver: blocks}")
    large = ["--set", "dataset.n=600", "--set", "C=10", "--set", "block_size=50"]
    large += ["--set", "search=approximate"]
    cluster.get_task_stream()
    assert lglrr("run", path, "--out", "spread", *large, *on_dask).exit_code == 0
    assert len({task["worker"] for task in cluster.get_task_stream() if "tile" in task["key"]}) == 2
    lglrr("run", path, "--out", "local", *large)
    assert labels("spread") == labels("local")

    # A worker is killed, and a cell hangs.
    def kill_a_worker():
        wait_until(lambda: sum(call[0] == "fine" for call in calls()) >= 3)
        os.kill(int(next(call[2] for call in calls() if call[0] == "fine")), signal.SIGKILL)

    with ThreadPoolExecutor() as threads:
        killing = threads.submit(kill_a_worker)
        assert lglrr("run", write_config(MOODY), "--out", "killed", *on_dask).exit_code == 1
        killing.result()
    table = Results.load(Path("killed")).table
    assert table["error"].fillna("").tolist() == [""] * 12 + ["timed out after 2 s"]
    assert sum(call[0] == "fine" for call in calls()) <= 12 + 1

    # The scheduler is killed.
    def kill_the_scheduler(pid):
        wait_until(lambda: len(list(Path("lost/cells").glob("*.h5"))) >= 2)
        os.kill(pid, signal.SIGKILL)

    monkeypatch.setattr("lglrr_cli.experiment.execution.dask_workers.SECONDS_TO_CONNECT", 2)
    with ThreadPoolExecutor() as threads:
        killing = threads.submit(kill_the_scheduler, cluster.run_on_scheduler(os.getpid))
        cluster.close()
        result = lglrr("run", write_config(MOODY), "--out", "lost", *on_dask)
        killing.result()
    assert result.exit_code == 1
    assert "lost the Dask scheduler" in result.stderr
    assert (Results.load(Path("lost")).table["status"] == "ok").sum() >= 2


def test_a_run_says_when_its_last_worker_has_gone(write_config, calls, wait_until):
    address = free_address()
    with nodes(address, 1) as (_, worker), Client(address, timeout=90, set_as_default=False) as c:
        c.wait_for_workers(1, timeout=90)
        command = [sys.executable, "-m", "lglrr_cli", "run", write_config(MOODY)]
        with Path("errors").open("w") as errors:
            run = subprocess.Popen([*command, "--scheduler", address], stderr=errors)
        try:
            wait_until(calls)
            os.killpg(worker.pid, signal.SIGKILL)
            wait_until(lambda: "no Dask worker is running" in Path("errors").read_text())
            assert run.poll() is None
        finally:
            run.kill()
            run.wait()


def test_an_absent_scheduler(lglrr, monkeypatch):
    monkeypatch.setattr("lglrr_cli.experiment.execution.dask_workers.SECONDS_TO_CONNECT", 0.2)
    result = lglrr("run", "lines", "--scheduler", free_address())
    assert result.exit_code == 2
    assert "cannot reach a Dask scheduler" in result.stderr
