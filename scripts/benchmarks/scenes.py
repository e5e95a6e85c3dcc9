"""How well `lglrr cluster --window` segments spliced videos and real recordings, and at what cost.

The constants were chosen with labels, on the five recordings and on spliced videos that include
these. So the figures are optimistic.
"""

import tracemalloc
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import av
import numpy as np
import pandas as pd
from benchmarks.measuring import Table, in_two_processes, load
from click.testing import CliRunner
from threadpoolctl import threadpool_limits

from lglrr_cli import segment
from lglrr_cli.cli.main import main
from lglrr_cli.experiment.results import Results
from lglrr_cli.spectral.scores import accuracy

_VIDEOS, _SIDE = 8, 32
_TRAFFIC, _OTHERS = ("clip", "light", "medium", "heavy"), ("turn", "pan", "face", "digit")
# The scenes that each kind of video is sure to have. `_OTHERS` fill it up.
_KINDS = {
    "one of traffic": [_TRAFFIC],
    "light and heavy traffic": [("light",), ("heavy",)],
    "five traffic clips": [("clip",)] * 5,
    "one is two windows long": [_TRAFFIC],
    "one still and one frozen": [_TRAFFIC, ("still",), ("frozen",)],
    "one comes back": [_TRAFFIC],
}
_OPTIONS = ("-k 5", "-k auto")
_RECORDINGS = ("cmu-86-01", "cmu-86-02-4d", "cmu-86-03-4d", "ut-1", "weizmann-1")
_SPLICED = f"""\
Of {_VIDEOS} each. A video counts if it gets the right segments in the right clusters, with every
boundary within one window. Its five scenes are traffic (one clip, or several of one class in a
row), COIL-20 turns, pans over textures, and runs of one Yale B face or one MNIST digit. They have
up to 240 frames, windows have 5 to 20, and cuts fall anywhere. The videos are H.264."""
_REAL = """\
The percentage of frames that are right, with `--window 10` and the true k. The `cmu` recordings are
motion capture. The others are HOG features, spliced from clips of like length."""
_COST = """\
`segment` with its default method, on three scenes that are made ten times as long. The
time is CPU time, and the memory is the peak of its allocations."""


def measure(data_dir: Path | None) -> list[Table]:
    work = [(data_dir, kind, seed) for kind in _KINDS for seed in range(_VIDEOS)]
    rows = [row for rows in in_two_processes(_found, work) for row in rows]
    found = pd.DataFrame(rows, columns=["scenes", "options", "verdict", "right"])
    counts = found.groupby(["scenes", "options"], sort=False)["right"].sum().unstack(sort=False)
    verdicts = found.groupby(["options", "verdict"])["right"].agg(videos="size", right="sum")
    return [
        Table("Videos that are right", _SPLICED, counts.reset_index()),
        Table("Verdicts", "The same videos by their verdict.", verdicts.reset_index()),
        Table("Recordings", _REAL, pd.DataFrame(_scores(data_dir, name) for name in _RECORDINGS)),
        Table("Cost", _COST, pd.DataFrame(_costs("rows") + _costs("pictures"))),
    ]


def _scores(data_dir: Path | None, name: str) -> dict[str, object]:
    assert data_dir, "the recordings are in suite/temporal of the data folder"
    path = data_dir / "suite" / "temporal" / f"{name}.npz"
    truth = np.load(path)["y"]
    n, k = len(truth), len(np.unique(truth))
    with TemporaryDirectory() as folder:
        _cluster(path, 10, out := Path(folder, "labels.csv"), f"-k {k}")
        labels = pd.read_csv(out)["cluster"].to_numpy().repeat(10)
    found = {"lglrr": np.pad(labels, (0, n % 10), "edge"), "k equal parts": np.arange(n) * k // n}
    scores = {title: 100 * accuracy(truth, one) for title, one in found.items()}
    return {"recording": name, "frames": n, "k": k, **scores}


def _costs(kind: str) -> list[dict[str, object]]:
    rng, rows = np.random.default_rng(0), []
    shape = (20,) if kind == "rows" else (_SIDE, _SIDE)
    means = rng.uniform(60, 200, (3, *shape)).astype(np.float32)
    for n in (1_500, 15_000):
        frames = means.repeat(n // 3, axis=0) + 5 * rng.standard_normal((n, *shape), np.float32)
        with threadpool_limits(1):
            start = process_time()
            segment(frames, 3)
            seconds = process_time() - start
            tracemalloc.start()
            segment(frames, 3)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        rows.append({"kind": kind, "frames": n, "seconds": seconds, "megabytes": megabytes})
    return rows


def _cluster(path: Path, window: int, out: Path, options: str) -> None:
    arguments = ["cluster", path, "--window", window, "--out", out, *options.split()]
    result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output


def _found(work: tuple[Path | None, str, int]) -> list[tuple[str, str, str, bool]]:
    frames, truth, window = _video(*work)
    with TemporaryDirectory() as folder:
        video, out, found = Path(folder, "video.mp4"), Path(folder, "labels.csv"), []
        _write(frames, video)
        for options in _OPTIONS:
            _cluster(video, window, out, options)
            segments = pd.read_csv(out.with_suffix(".segments.csv"))
            verdict = Results.load(out.with_suffix(".results.h5")).table["structure_"].fillna("-")
            found.append((work[1], options, verdict[0], _is_right(segments, truth, window)))
    return found


def _is_right(segments: pd.DataFrame, truth: np.ndarray, window: int) -> bool:
    starts = np.flatnonzero(np.diff(truth, prepend=-1))
    return (
        segments["cluster"].tolist() == truth[starts].tolist()
        and (segments["start_frame"] - starts).abs().max() <= window
    )


def _video(data_dir: Path | None, kind: str, seed: int) -> tuple[np.ndarray, np.ndarray, int]:
    rng = np.random.default_rng([seed, list(_KINDS).index(kind)])
    window = int(rng.choice([5, 8, 10] if kind == "five traffic clips" else [5, 10, 16, 20]))
    choices = (_KINDS[kind] + [_OTHERS] * 5)[:5]
    names = rng.permutation([rng.choice(one) for one in choices])
    lengths = rng.integers(4 * window + 20, 240, 5)
    if kind == "one is two windows long":
        lengths[rng.integers(5)] = 2 * window
    subjects = rng.integers(240) + rng.permutation(10)[:5]  # No two scenes show the same.
    scenes = [_scene(data_dir, *one, rng) for one in zip(names, lengths, subjects, strict=True)]
    order = list(range(5))
    if kind == "one comes back":
        order.append(max(range(4), key=lambda i: len(scenes[i])))
        scenes[order[-1]], later = np.array_split(scenes[order[-1]], 2)
        scenes.append(later)
    return np.concatenate(scenes), np.repeat(order, [len(one) for one in scenes]), window


def _scene(
    data_dir: Path | None, name: str, length: int, subject: int, rng: np.random.Generator
) -> np.ndarray:
    if name in _TRAFFIC:
        traffic = _classes(data_dir, "traffic")
        if name == "clip":
            clips = [clip for own in traffic.values() for clip in own]
            return clips[subject * 37 % len(clips)][:length]
        return np.concatenate(traffic[name][rng.integers(len(traffic[name]) - 6) :][:6])[:length]
    source = {"turn": "coil-20", "face": "yale-b", "digit": "mnist"}.get(name, "usc-sipi")
    classes = list(_classes(data_dir, source).values())
    pictures = np.array(classes[subject % len(classes)])
    if name == "turn":
        return pictures.take(rng.integers(72) + np.arange(length), axis=0, mode="wrap")
    if source != "usc-sipi":
        return pictures[:length]
    radius = (len(pictures[0]) - _SIDE) // 2
    speed = rng.choice([0.5, 1, 2, 4]) if name == "pan" else 0
    angles = rng.uniform(0, 2 * np.pi) + np.arange(length) * speed / radius
    corners = np.rint(radius * (1 + np.c_[np.sin(angles), np.cos(angles)])).astype(int)
    frames = np.array([pictures[0, y : y + _SIDE, x : x + _SIDE] for y, x in corners])
    return (frames + rng.normal(0, 2 * (name == "still"), frames.shape)).clip(0, 255)


@cache
def _classes(data_dir: Path | None, name: str) -> dict[str, list[np.ndarray]]:
    settings = {"tile": 512, "size": 256} if name == "usc-sipi" else {"size": _SIDE}
    dataset = load(name, data_dir, **settings)
    samples, labels = dataset.samples.data, dataset.labels
    return {str(c): [samples[i] for i in np.flatnonzero(labels == c)] for c in np.unique(labels)}


def _write(frames: np.ndarray, path: Path) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("h264", rate=10, width=2 * _SIDE, height=2 * _SIDE)
        for frame in frames.astype(np.uint8).repeat(2, axis=1).repeat(2, axis=2):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="gray")))
        container.mux(stream.encode())
