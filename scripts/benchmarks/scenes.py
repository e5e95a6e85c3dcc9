"""How often `lglrr cluster --window` finds the five scenes of a video that is spliced from them.

A video counts if it gets the right segments in the right clusters, with every boundary within one
window. Scenes are traffic (one clip, or several of one class in a row), COIL-20 turns, pans over
textures, and runs of one Yale B face or one MNIST digit. They have up to 240 frames, windows have 5
to 20, and cuts fall anywhere. The videos are H.264. The constants of the grouping were chosen on
other videos of these kinds.
"""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
import pandas as pd
from benchmarks.measuring import Table, in_two_processes, load
from click.testing import CliRunner

from lglrr_cli.cli.main import main
from lglrr_cli.experiment.results import Results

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
_OPTIONS = ("-k 5", "-k 5 --method lglrr", "-k auto")


def measure(data_dir: Path | None) -> list[Table]:
    work = [(data_dir, kind, seed) for kind in _KINDS for seed in range(_VIDEOS)]
    rows = [row for rows in in_two_processes(_found, work) for row in rows]
    found = pd.DataFrame(rows, columns=["scenes", "options", "verdict", "right"])
    counts = found.groupby(["scenes", "options"], sort=False)["right"].sum().unstack(sort=False)
    verdicts = found.groupby(["options", "verdict"])["right"].agg(videos="size", right="sum")
    return [
        Table("Videos that are right", f"Of {_VIDEOS} each.", counts.reset_index()),
        Table("Verdicts", "The same videos by their verdict.", verdicts.reset_index()),
    ]


def _found(work: tuple[Path | None, str, int]) -> list[tuple[str, str, str, bool]]:
    frames, truth, window = _video(*work)
    with TemporaryDirectory() as folder:
        video, out, found = Path(folder, "video.mp4"), Path(folder, "labels.csv"), []
        _write(frames, video)
        for options in _OPTIONS:
            arguments = ["cluster", video, "--window", window, "--out", out, *options.split()]
            result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
            assert result.exit_code == 0, result.output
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
