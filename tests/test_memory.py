import os
import resource
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from lglrr_cli.support import memory

GB = 10**9


@pytest.fixture
def forgetful():
    memory.machine_memory.cache_clear()
    yield
    memory.machine_memory.cache_clear()


@pytest.mark.parametrize(
    ("membership", "limits"),
    [
        ("0::/", {"memory.max": GB}),
        ("0::/slurm/job/step", {"slurm/job/step/memory.max": "max", "slurm/job/memory.max": GB}),
        ("5:cpu,cpuacct:/job\n4:memory:/job", {"memory/job/memory.limit_in_bytes": GB}),
        ("4:memory:/docker/unseen", {"memory/memory.limit_in_bytes": GB}),
    ],
)
def test_the_limit_of_a_container_or_a_batch_job(membership, limits):
    for name, limit in limits.items():
        Path("groups", name).parent.mkdir(parents=True, exist_ok=True)
        Path("groups", name).write_text(f"{limit}\n")
    assert memory.control_group_limits(membership, Path("groups")) == [GB]


def test_a_fit_past_the_limit_on_address_space_is_refused():
    Path("big.yaml").write_text("dataset: {name: lines, per_class: 3000}\nmethods: [bdr]")
    result = subprocess.run(
        [sys.executable, "-m", "lglrr_cli", "run", "big.yaml"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4 * GB, 4 * GB)),
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 2
    assert "bdr would take about 7.1 GB" in result.stderr


def test_fewer_cells_run_at_once_when_they_do_not_fit(
    lglrr, monkeypatch, forgetful, without_report
):
    Path("napper.py").write_text(
        "import os, time\n"
        "class Napper:\n"
        "    def __init__(self, log, number): self.log = log\n"
        "    def fit_predict(self, X):\n"
        "        print(os.getpid(), file=open(self.log, 'a'), flush=True)\n"
        "        time.sleep(0.1)\n"
        "        return [0] * len(X)\n"
    )
    method = f"name: 'napper:Napper', log: {Path.cwd()}/log, sweep: {{number: [1, 2, 3]}}"
    Path("naps.yaml").write_text(f"dataset: lines\nmethods: [{{{method}}}]")
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=GB // 2))
    result = lglrr("run", "naps.yaml", "--jobs", 3)
    assert "running 1 cell at a time" in result.stderr
    assert len(set(Path("log").read_text().split())) == 1
