"""The published counts, from the real files."""

from collections import Counter

import numpy as np
import pytest

from lglrr_cli.datasets import loader_class
from lglrr_cli.parameters import build


@pytest.fixture
def load(data_dir):
    def load(name, **settings):
        members = [draw(0) for draw in build(loader_class(name), settings).open(data_dir)]
        return members[0] if len(members) == 1 else members

    return load


def correlation(a, b):
    return np.corrcoef(np.ravel(a), np.ravel(b))[0, 1]


@pytest.mark.parametrize(
    ("name", "settings", "shape", "n_classes"),
    [
        ("mnist", {"split": "test", "set_size": 20}, (495, 20, 28, 28), 10),
        ("coil-100", {"classes": 10, "per_class": 50}, (500, 32, 32), 10),
        ("usc-sipi", {"classes": 5, "pick": "random"}, (560, 128, 128), 5),
        ("sipi-pans", {}, (1300, 50, 24, 24), 13),
        ("yale-b", {}, (2414, 32, 32), 38),
        ("ballet-bases", {"p": 6}, (59, 400, 6), 8),
        ("weizmann-bases", {}, (93, 400, 10), 10),
        ("ucla-features", {}, (200, 480), 50),
        ("ucla-features", {"grouping": 9}, (196, 480), 9),
        ("ucla-features", {"grouping": 8}, (88, 480), 8),
    ],
)
def test_shapes(load, name, settings, shape, n_classes):
    dataset = load(name, **settings)
    assert np.shape(dataset.samples.data) == shape
    assert len(dataset.labels) == len(set(dataset.samples.names)) == shape[0]
    assert len(set(dataset.labels)) == n_classes


def test_traffic(load):
    dataset = load("traffic")
    assert Counter(dataset.labels) == {"light": 165, "medium": 45, "heavy": 44}
    lengths = [len(clip) for clip in dataset.samples.data]
    assert (min(lengths), max(lengths)) == (42, 52)


def test_hopkins(load):
    groups = Counter(member.group for member in load("hopkins155"))
    assert groups == {"2 motions": 120, "3 motions": 35}
    assert len(load("hopkins155", motions=3)) == 35


def test_coil_100_has_the_same_pixels_in_either_form(load, data_dir, tmp_path):
    (tmp_path / "coil-100").mkdir()
    for file in (data_dir / "coil-100").rglob("obj[12]__*.png"):
        (tmp_path / "coil-100" / file.name).symlink_to(file)
    from_pngs = loader_class("coil-100")(classes=(1, 2)).open(tmp_path)[0](0).samples
    usual = load("coil-100", classes=2).samples
    assert from_pngs.names == usual.names
    assert np.array_equal(from_pngs.data, usual.data)


def test_the_coil_20_mat_is_upright_and_in_the_order_of_the_images(load):
    mat, png = load("coil-20", form="mat").samples, load("coil-20").samples
    assert mat.names == png.names
    assert correlation(mat.data, png.data) > 0.98


@pytest.mark.parametrize("size", [32, [48, 42]])
def test_the_yale_mats_are_upright_and_number_people_as_the_folders_do(load, size):
    mat, pgm = load("yale-b", size=size), load("yale-b", form="pgm", size=size, classes=[18])
    face = pgm.samples.data.mean(axis=0)
    means = {label: mat.samples.data[mat.labels == label].mean(axis=0) for label in set(mat.labels)}
    assert max(means, key=lambda label: correlation(means[label], face)) == 18
    assert correlation(means[18], face) > correlation(means[18], face[::-1])
    assert (mat.labels == 18).sum() == len(pgm.samples) == 63
