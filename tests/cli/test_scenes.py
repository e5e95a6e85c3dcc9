from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from scipy.ndimage import gaussian_filter

from lglrr_cli import GLRRF, segment
from lglrr_cli.experiment.results import Results


def pan(seed, length, speed=1):
    """A view that slides over a texture of its own grain and brightness."""
    noise = np.random.default_rng(seed).normal(size=(32, 400))
    texture = gaussian_filter(noise, 1 + seed % 3)
    texture = (70 + 25 * seed + 25 * texture / texture.std()).clip(0, 255).astype(np.uint8)
    return np.stack([texture[:, speed * t : speed * t + 32] for t in range(length)])


def write_video(name, *scenes, ticks=None):
    """At 10 frames a second, or with each frame at its tick of 0.1 s."""
    frames = np.concatenate(scenes)
    Path(name).parent.mkdir(exist_ok=True)
    with av.open(name, "w") as container:
        stream = container.add_stream("ffv1", rate=10, width=32, height=32, pix_fmt="gray")
        for tick, pixels in zip(ticks or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(pixels, format="gray")
            frame.pts, frame.time_base = tick, Fraction(1, 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return name


def segments(*columns, out="labels"):
    return pd.read_csv(f"{out}.segments.csv")[list(columns)].to_numpy().tolist()


@pytest.fixture
def film():
    """A long scene, a dark one of two windows, a frozen one, two more, and the first again."""
    first, short = pan(0, 200), pan(1, 20) // 4
    scenes = first[:152], short, pan(2, 56, speed=0), pan(3, 71, 2), pan(4, 41), first[152:]
    return write_video("film.mkv", *scenes)


@pytest.mark.parametrize("k", ["auto", 5])
def test_a_video_comes_out_as_its_scenes(run, film, k):
    output = run("cluster", film, "--window", 10, "-k", k)
    expected = [[0, 0, 15], [1, 15, 17], [2, 17, 23], [3, 23, 30], [4, 30, 34], [0, 34, 38]]
    assert segments("cluster", "start", "end") == expected
    assert "0:17.0 to 0:23.0: cluster 2" in output
    assert "verdict  clear structure" in output
    labels = pd.read_csv("labels.csv")
    assert list(labels) == ["sample", "cluster", "confidence", "outlier", "start", "end"]
    assert labels.loc[17, ["sample", "cluster", "start", "end"]].tolist() == [
        "film.mkv#170:180", 2, 17, 18,
    ]  # fmt: skip
    assert not labels["outlier"][17:23].all()
    results = Results.load("labels.results.h5")
    stored = results.cell(results.table["cell"][0])["segments"]
    assert stored["windows"].tolist() == [15, 2, 6, 7, 4, 4]


def test_a_split_scene_is_weak(run, film):
    output = run("cluster", film, "--window", 10, "-k", 7)
    assert "verdict  weak structure" in output
    assert "found from the frames" in output


def test_run_and_python_give_the_labels_of_cluster_for_each_method(run, without_report):
    slow = pan(0, 30).repeat(5, axis=0)
    frames = np.r_[slow, pan(4, 20, speed=0), slow[:30]][:, :2].reshape(200, -1)
    np.save("a.npy", frames)
    Path("c.yaml").write_text(
        "dataset: {name: files, path: a.npy, window: 10, n_clusters: 2}\nmethods: [auto, glrr-f]"
    )
    run("run", "c.yaml", "--out", "out")
    results, found = Results.load("out/results.h5"), {}
    cells = results.table.set_index("method")["cell"]
    for name, method in {"auto": None, "glrr-f": GLRRF()}.items():
        run("cluster", "a.npy", "--window", 10, "-k", 2, "--method", name)
        found[name] = pd.read_csv("labels.csv")["cluster"].tolist()
        assert results.cell(cells[name])["labels"].tolist() == found[name]
        assert segment(frames, 2, method=method).labels.tolist() == found[name]
    assert found["glrr-f"] != found["auto"] == np.repeat([0, 1, 0], [15, 2, 3]).tolist()


def test_a_named_feature_decides_the_scenes_and_no_segment_leaves_time_out(run):
    # The speed changes at 100 and the mean, by less, at 200. One window is out of line.
    times = np.arange(300)
    rows = np.sin(times * np.where(times < 100, 0.2, 0.4) * np.pi)[:, None] * [1, -1, 2]
    rows += np.where((times >= 200) | (times // 10 == 4), 1.1, 1)[:, None] * [1, 2, 3]
    np.save("a.npy", rows + np.random.default_rng(0).normal(0, 0.01, rows.shape))
    command = ("cluster", "a.npy", "--window", 10, "-k", 2)
    run(*command)
    assert segments("end") == [[100], [300]]
    run(*command, "--features", "mean")
    assert segments("end") == [[200], [300]]
    run(*command, "--features", "mean", "--no-segment")
    assert segments("end") == [[40], [50], [200], [300]]


@pytest.mark.parametrize("columns", ["x", "xyz"])
def test_one_column_or_an_empty_cell_is_segmented_saved_and_assigned(run, columns):
    def write(name, levels):
        times = np.arange(60 * len(levels))
        values = np.repeat(levels, 60) + np.sin(times / 3 + len(levels))
        table = pd.DataFrame({"time": times / 50, **dict.fromkeys(columns, values)})
        table.loc[25, list(columns[2:])] = np.nan
        table.to_csv(name, index=False)
        return name

    run("cluster", write("a.csv", [0, 4, 0]), "--window", 10, "-k", 2, "--save-model", "m.h5")
    clusters, ends = np.transpose(segments("cluster", "end"))
    assert clusters.tolist() == [0, 1, 0]
    assert ends == pytest.approx([60, 120, 180], abs=10)  # A boundary may be a window off.
    run("assign", "m.h5", write("b.csv", [4, 0]), "--out", "new.csv")
    assert segments("cluster", "end", out="new") == [[1, 60], [0, 120]]


def test_assign_gives_segments_and_the_page_a_timeline(run, film):
    run("cluster", film, "--window", 10, "-k", 5, "--save-model", "m.h5")
    write_video("new #1.mkv", pan(3, 75, 2)[5:45], pan(2, 30, speed=0), pan(0, 83)[33:])
    run("assign", "m.h5", "new #1.mkv", "--out", "out/new.csv")
    assert segments("cluster", "end", out="out/new") == [[3, 4], [2, 7], [0, 12]]
    timeline = BeautifulSoup(Path("out/new.html").read_bytes(), "html.parser").find(id="timeline")
    assert [bar.text for bar in timeline.select(".track a")] == ["3", "2", "0"]
    assert timeline.select(".track a")[1]["style"].startswith("left:33.333%;width:25.000%")
    assert timeline.select("figure a")[1]["href"] == "../new%20%231.mkv#t=4.0,7.0"


def test_times_follow_the_chosen_frames_and_a_variable_rate(run):
    ticks = [*range(60), *range(60, 240, 3)]
    write_video("a.mkv", pan(0, 60), pan(4, 60), ticks=ticks)
    run("cluster", "a.mkv", "--window", 5, "--frames=-100:110:2", "-k", 2, "--method", "glrr-f")
    assert segments("start", "end", "start_frame", "end_frame") == [
        [2, 6, 20, 60],
        [6, 21, 60, 110],
    ]


def test_segments_never_span_files_or_black_windows(run):
    first, second = pan(0, 100), pan(4, 100)
    write_video("v/a.mkv", first[:50], second[:40])
    write_video("v/b.mkv", second[40:], 0 * first[:10], first[50:])
    write_video("v/c.mkv", first[:4])
    Path("v/d.mkv").write_bytes(b"")
    run("cluster", "v", "--window", 10, "-k", 2, "--skip-bad")
    assert segments("video", "cluster", "start", "end") == [
        ["a.mkv", 0, 0, 5],
        ["a.mkv", 1, 5, 9],
        ["b.mkv", 1, 0, 6],
        ["b.mkv", -1, 6, 7],
        ["b.mkv", 0, 7, 12],
        ["c.mkv", -1, 0, 0.4],
        ["d.mkv", -1, 0, 0],
    ]


def test_a_folder_of_frames_counts_in_frames(run):
    Path("f").mkdir()
    for i, frame in enumerate([*pan(0, 24), *pan(4, 16)]):
        Image.fromarray(frame).save(f"f/{i}.png")
    output = run("cluster", "f", "--window", 4, "-k", 2, "--method", "glrr-f")
    assert segments("video", "start", "end") == [["f", 0, 24], ["f", 24, 40]]
    assert "frames 24 to 40: cluster 1" in output


@pytest.mark.parametrize("order", [np.repeat([0, 1, 0, 2], [10, 8, 3, 9]), np.arange(30) % 3])
def test_rows_in_any_order_keep_their_subspaces(run, order):
    rng = np.random.default_rng(0)
    bases = rng.normal(size=(3, 3, 20))
    rows = np.concatenate([rng.normal(size=(8, 3)) @ bases[i] for i in order])
    np.save("rows.npy", rows + rng.normal(0, 0.05, rows.shape))
    run("cluster", "rows.npy", "--window", 8, "-k", 3, "--method", "glrr-f")
    assert pd.read_csv("labels.csv")["cluster"].tolist() == order.tolist()


def test_the_segments_file_is_replaced_only_if_it_is_ours(lglrr, run):
    write_video("a.mkv", pan(0, 30), pan(4, 30))
    command = ("cluster", "a.mkv", "--window", 5, "-k", 2, "--method", "glrr-f")
    (path := Path("labels.segments.csv")).write_text("mine")
    assert "no earlier result" in lglrr(*command).output
    assert path.read_text() == "mine"
    path.unlink()
    run(*command)
    run(*command)
    written = path.read_bytes()
    path.write_bytes(written + b"my note")
    assert "has been changed" in lglrr(*command).output
    path.write_bytes(written)
    np.save("rows.npy", np.random.default_rng(0).normal(size=(9, 4)))
    run("cluster", "rows.npy", "-k", 2, "--method", "kmeans")
    assert not path.exists()
