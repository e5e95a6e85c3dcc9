from pathlib import Path

import numpy as np
import pytest

from lglrr_cli.errors import InputError


@pytest.fixture
def classes(read, write_image):
    for name in "a.030.png", "b.png", "sub/Zoë.png":
        write_image(f"data/{name}")

    def classes(text, **settings):
        Path("truth.txt").write_text(text, encoding="utf-8")
        return read("data", truth="truth.txt", as_="images", **settings).labels.tolist()

    return classes


@pytest.mark.parametrize(
    "text",
    [
        "sub/Zoë.png,y\nb.png,x\na.030.png,x\n",
        "# index, filename, class\n0\tZoë\ty\n1\ta.030\tx\n2\tb\tx\n",
        "Klasse;Datei\ny;C:\\data\\sub\\ZOE\u0308.JPG\nx;C:\\data\\b.jpg\nx;C:\\data\\a.030.jpg\n",
        "My labels\n\nfile,day,label\nb,1,x\nZoë,1,y\na.030,2,x\n",
        "b\tx\tone, two\nZoë\ty\tone, two\na.030\tx\tone, two\n",
        "b x\nZoë y\na.030 x\n",
    ],
)
def test_names_are_matched_in_any_order_and_spelling(classes, text):
    assert classes(text) == ["x", "x", "y"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("b,x\nZoe,y\na.030,x\n", "no class for sub/Zoë.png"),
        ("x\nx\ny\n", "does not name the samples"),
        ("b,x\nZoë,y\na.030,x\nb,y\n", "gives b.png several classes"),
        ("b,x\nZoë,\na.030,x\n", "Zoë.png has no true class"),
        ("b,cat\nZoë,dog\na.030,Cat\n", "'cat' and another sample 'Cat'"),
        ("b,1,x\nZoë,1,y\na.030,2,x\n", "set truth_column"),
    ],
)
def test_a_truth_that_does_not_fit_is_refused(classes, text, message):
    with pytest.raises(InputError, match=message):
        classes(text)


def test_a_chosen_column(classes):
    assert classes("b,1,x\nZoë,1,y\na.030,2,x\n", truth_column=2) == [2, 1, 1]


def test_names_without_a_sample_are_refused_or_skipped(classes):
    text = "b,x\ngone,x\nZoë,y\na.030,x\n"
    with pytest.raises(InputError, match=r"also names gone.*--skip-bad"):
        classes(text)
    with pytest.warns(UserWarning, match="also names gone"):
        assert classes(text, skip_bad=True) == ["x", "x", "y"]


def test_a_name_that_fits_two_samples_is_refused(classes, write_image):
    write_image("data/other/Zoë.png")
    with pytest.raises(InputError, match=r"could be other/Zoë\.png or sub/Zoë\.png"):
        classes("b,x\nZoë,y\na.030,x\n")


@pytest.mark.parametrize(
    "text", ["4\n4\n7\n", "kind\n4\n4.0\n7\n", "4,4,7\n", ",0\n0,4\n1,4\n2,7\n"]
)
def test_unnamed_samples_go_by_position(read, text):
    np.save("x.npy", np.eye(3, 5))
    Path("y.csv").write_text(text)
    assert read("x.npy", truth="y.csv").labels.tolist() == [4, 4, 7]


@pytest.mark.parametrize(
    ("text", "message"), [("0\n4\n4\n7\n", "4 classes for 3"), ("2,7\n0,4\n1,4\n", "out of order")]
)
def test_positions_that_cannot_be_trusted_are_refused(read, text, message):
    np.save("x.npy", np.eye(3, 5))
    Path("y.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read("x.npy", truth="y.csv")


@pytest.mark.parametrize("separator", "\t;")
def test_names_may_hold_commas(read, separator):
    names = ["Ash, Al", "Birch, Bo", "Cedar, Cy"]
    rows = [f"{name}{separator}{{}}\n" for name in names]
    Path("x.csv").write_text("".join(rows).format(1.5, 2.5, 4))
    Path("y.csv").write_text("".join(reversed(rows)).format("dog", "cat", "cat"))
    dataset = read("x.csv", truth="y.csv")
    assert (dataset.samples.names, dataset.labels.tolist()) == (names, ["cat", "cat", "dog"])


@pytest.mark.parametrize("labels", [["cat", "sea lion", "cat"], ["cat", "cat, big", "cat", "cat"]])
def test_a_single_column_keeps_its_spaces_and_quoted_commas(read, labels):
    np.save("x.npy", np.eye(len(labels), 5))
    Path("y.csv").write_text("\n".join(f'"{x}"' if "," in x else x for x in labels))
    assert read("x.npy", truth="y.csv").labels.tolist() == labels


def test_notes_hold_no_absolute_path_and_sources_hold_the_truth(read, write_image, tmp_path):
    images = [write_image(tmp_path / name) for name in ("a.png", "b.png")]
    (truth := tmp_path / "truth.csv").write_text("a,x\nb,y\n")
    (tmp_path / "notes.txt").touch()
    dataset = read(tmp_path, truth=str(truth))
    assert dataset.sources == (*images, truth)
    assert dataset.notes == (
        "2 images of 32 x 32 pixels",
        "true classes from truth.csv, matched by name",
        "other files skipped: 1 (notes.txt)",
    )
