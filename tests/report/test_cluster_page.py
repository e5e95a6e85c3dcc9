import io
import re
from base64 import b64decode
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageSequence

from lglrr_cli.auto.verdict import Evidence
from lglrr_cli.experiment.results import Results
from lglrr_cli.labelling.gallery import relative_link


def sections(path="labels.html"):
    page = Path(path).read_text("utf-8")
    return dict(re.findall(r'id="cluster-(-?\d+)">(.*?)</section>', page, re.DOTALL))


@pytest.fixture
def vectors():
    """Two tight groups, of 50 and of 10."""
    rows = np.repeat([[1, 0, 0], [0, 1, 0]], [50, 10], axis=0)
    np.save("vectors.npy", rows + np.random.default_rng(0).normal(0, 0.01, rows.shape))
    return "vectors.npy", "-k", 2, "--method", "kmeans"


def test_each_cluster_shows_its_own_pictures(lglrr):
    for side, half in (("left", np.s_[:, :16]), ("top", np.s_[:16])):
        Path("in", side).mkdir(parents=True)
        for i in range(3):
            pixels = np.zeros((32, 32), np.uint8)
            pixels[half], pixels[31, 31] = 200, i
            Image.fromarray(pixels).save(f"in/{side}/&lt=1+{i}'.png")
    Path("in/top/broken.png").write_text("no picture")
    result = lglrr("cluster", "in", "-k", 2, "--method", "kmeans", "--skip-bad")
    assert "wrote    labels.html" in result.output
    page, shown = Path("labels.html").read_text("utf-8"), sections()
    assert "7 images of 32 x 32 pixels" in page and "accuracy 85.7%" in page
    assert 'id="map"' in page and 'id="verdict"' not in page
    assert "top/broken.png" in shown.pop("-1")
    labels = pd.read_csv("labels.csv", index_col="sample")["cluster"]
    for side, corner in (("left", (31, 0)), ("top", (0, 31))):
        section = shown[str(labels[f"{side}/&lt=1+0'.png"])]
        assert f"3 samples · true classes: {side} (3)" in section
        assert f'alt="{side}/&amp;lt=1+2&#39;.png"' in section
        pictures = [io.BytesIO(b64decode(text)) for text in re.findall('base64,(.*?)"', section)]
        assert [np.array(Image.open(picture))[corner][0] for picture in pictures] == [200] * 3


def test_photos_keep_their_colour_and_shape_and_link_to_their_files(lglrr):
    Path("my photos").mkdir()
    names = ["a#1?.png", "b%20 é.png", 'c:"<d>.png', "e.png"]
    for i, name in enumerate(names):
        Image.new("RGB", (600, 300) if i < 2 else (200, 400), (200, 30 * i, 9)).save(
            f"my photos/{name}"
        )
    lglrr(
        "cluster", Path("my photos").absolute(), "-k", 2, "--method", "kmeans", "--out", "o/l.csv"
    )
    page = Path("o/l.html").read_text("utf-8")
    assert Path.cwd().name not in page
    found = re.findall(r'<a href="([^"]*)"><img src="data:image/jpeg;base64,(.*?)"', page)
    files = [Path("o", unquote(urlsplit(link).path)) for link, _ in found]
    assert sorted(file.name for file in files) == names
    for file, (_, text) in zip(files, found, strict=True):
        shown, real = Image.open(io.BytesIO(b64decode(text))), Image.open(file)
        assert max(shown.size) == 256 and shown.width / shown.height == real.width / real.height
        assert shown.getpixel((9, 9)) == pytest.approx(real.getpixel((9, 9)), abs=4)


@pytest.mark.parametrize(
    ("folder", "link"),
    [("/home/ann/out", "../photos/a.jpg"), ("/home/bob", ""), ("/home", ""), ("/tmp", "")],
)
def test_no_link_spells_out_the_absolute_path_or_the_users_name(folder, link, monkeypatch):
    monkeypatch.setenv("HOME", "/home/ann")
    assert relative_link(Path("/home/ann/photos/a.jpg"), Path(folder)) == link
    assert relative_link(Path("/data/a.jpg"), Path(folder)) == ""


def test_a_result_without_originals_shows_the_clustered_pixels(lglrr):
    np.save("images.npy", np.random.default_rng(0).random((6, 8, 12)))
    lglrr("cluster", "images.npy", "--as", "images", "-k", 2, "--method", "kmeans")
    found = re.findall('base64,(.*?)"', "".join(sections().values()))
    assert {Image.open(io.BytesIO(b64decode(text))).size for text in found} == {(12, 8)}


@pytest.mark.parametrize("dtype", [np.uint8, float])
def test_a_clip_is_a_loop_of_its_middle_frames(lglrr, dtype):
    clips = np.random.default_rng(0).integers(0, 9, (6, 20, 24, 24))
    for frame in range(20):
        clips[:, frame, :, frame : frame + 4] += 240
    np.save("clips.npy", clips.astype(dtype))
    lglrr("cluster", "clips.npy", "--as", "sets", "-k", 2, "--method", "glrr-f")
    found = re.findall('webp;base64,(.*?)"', "".join(sections().values()))
    frames = ImageSequence.Iterator(Image.open(io.BytesIO(b64decode(found[0]))))
    edges = [np.argmax(np.array(frame.convert("L"))[0] > 128) for frame in frames]
    assert edges == list(range(4, 16))


def test_sequences_are_traces_on_one_scale(lglrr):
    waves = np.sin(np.linspace(0, 12, 50))[:, None] * np.repeat([1, 4], 4)[:, None, None]
    np.save("x.npy", waves + np.random.default_rng(0).normal(0, 0.01, (8, 50, 3)))
    lglrr("cluster", "x.npy", "--as", "sets", "-k", 2, "--method", "kmeans", "--features", "mean")
    found = re.findall(r'svg\+xml;base64,(.*?)" alt="(\d)"', "".join(sections().values()))
    heights = {}
    for text, name in found:
        paths = re.findall('d="M(.*?)"', b64decode(text).decode())
        assert len(paths) == 3
        heights[int(name) // 4] = np.ptp(np.array(paths[0].split()[1::2], int))
    assert heights[1] / heights[0] == pytest.approx(4, rel=0.1)


def test_a_cubes_pixels_are_drawn_in_their_places(lglrr):
    is_corner = np.zeros((6, 9), bool)
    is_corner[:2, 5:] = True
    noise = np.random.default_rng(0).normal(0, 0.01, (6, 9, 12))
    np.save("cube.npy", np.eye(12)[is_corner.astype(int)] + noise)
    lglrr("cluster", "cube.npy", "--as", "pixels", "-k", 2, "--method", "kmeans")
    [text] = re.findall('base64,(.*?)"', Path("labels.html").read_text("utf-8"))
    drawn = np.array(Image.open(io.BytesIO(b64decode(text))))
    assert np.array_equal((drawn != drawn[0, 0]).any(axis=2), is_corner)


def test_vectors_get_some_names_and_a_map_on_which_groups_lie_apart(lglrr, vectors):
    lglrr("cluster", *vectors, "--out", "sub/mine.csv")
    large, small = sorted(sections("sub/mine.html").values(), key=len, reverse=True)
    assert "50 samples, 36 shown" in large and large.count("<li ") == 36
    results = Results.load("sub/mine.results.h5")
    typical = results.cell(results.table["cell"][0])["typical"]["1"].tolist()
    assert sorted(typical) == list(range(50, 60))
    assert list(map(int, re.findall(r">(\d+)</li>", small))) == typical
    paths = re.findall(r'"dots-\d" d="(.*?)"', Path("sub/mine.html").read_text("utf-8"))
    one, other = (np.array(re.findall(r"M([\d.]+)", path), float) for path in paths)
    assert {len(one), len(other)} == {50, 10}
    assert np.abs(one[:, None] - other).min() > 80


def test_the_page_is_bounded(lglrr):
    np.save("many.npy", np.random.default_rng(0).normal(size=(2000, 3)))
    lglrr("cluster", "many.npy", "-k", 205, "--method", "kmeans", "--set", "n_init=1")
    page = Path("labels.html").read_text("utf-8")
    assert len(sections()) == 200 and 0 < page.count("<li ") <= 1200 + 120
    assert "2,000 samples in 205 clusters" in page and "smallest clusters, 5 of them" in page


def test_only_an_earlier_page_is_replaced(lglrr, vectors):
    lglrr("cluster", *vectors)
    lglrr("cluster", *vectors, "-k", 3)
    assert len(sections()) == 3
    Path("labels.html").write_text("<h1>My notes</h1>")
    result = lglrr("cluster", *vectors)
    assert result.exit_code == 0 and "no page was written" in result.output
    assert Path("labels.html").read_text() == "<h1>My notes</h1>"


def test_a_verdict_leads_the_page_and_is_stored(lglrr, vectors, monkeypatch):
    monkeypatch.setattr(Evidence, "structure", lambda *_: "weak")
    monkeypatch.setattr(
        Evidence, "explain", lambda *_, **__: [("next", "try <this>"), ("evidence", "7 of 9")]
    )
    output = lglrr("cluster", *vectors, "-k", "auto").output
    assert "verdict  weak structure" in output and "next     try <this>" in output
    assert "7 of 9" not in output
    page = Path("labels.html").read_text("utf-8")
    assert page.index("weak structure") < page.index("try &lt;this&gt;") < page.index("60 vectors")
    assert page.index('id="cluster-0"') < page.index("7 of 9")
    assert Results.load("labels.results.h5").table["structure_"][0] == "weak"


def test_a_table_shows_its_telling_columns_and_its_outliers(lglrr):
    table = pd.DataFrame(np.random.default_rng(0).normal(5, 1, (80, 3)), columns=["a", "<b>", "c"])
    table["<b>"] += np.repeat([0, 40], 40)
    table.loc[7, "c"] += 15
    table.assign(constant=0.1).to_csv("table.csv", index=False)
    result = lglrr("cluster", "table.csv", "-k", 2, "--method", "kmeans", "--set", "normalize=no")
    assert "worst first: 7" in result.output
    page, shown = Path("labels.html").read_text("utf-8"), sections()
    assert "<p>&lt;b&gt; (100%)</p>" in page and "low constant" not in page
    assert "low &lt;b&gt; (" in shown["0"] and "high &lt;b&gt; (" in shown["1"]
    assert ">7</li>" in page.partition('id="outliers"')[2] and ">7</li>" not in shown["0"]
