import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image, ImageDraw
from scipy.io import savemat

from lglrr_cli.datasets.files.reading import Files
from lglrr_cli.features import Colour, Features
from lglrr_cli.originals import read_originals
from lglrr_cli.parameters import build


def read(path, **settings):
    return build(Files, {"path": path, **settings}).open(None)[0](0)


def test_colours_at_the_bins_centres_give_numpys_histogram():
    pictures = (51 * np.random.default_rng(0).integers(6, size=(4, 32, 32, 3))).astype(np.uint8)
    edges = [np.arange(7) * 51 - 25] * 3
    counts = [np.histogramdd(one.reshape(-1, 3), edges)[0].ravel() for one in pictures]
    assert np.allclose(Colour().transform(pictures) ** 2, np.array(counts) / 1024, atol=1e-6)


def test_a_slight_change_of_colour_is_a_slight_change():
    reds = np.zeros((256, 4, 4, 3), np.uint8)
    reds[..., 0] = np.arange(256)[:, None, None]
    assert np.linalg.norm(np.diff(Colour().transform(reds), axis=0), axis=1).max() < 0.15


@pytest.mark.parametrize("white", [1.0, 255.0, 65535])
def test_the_scale_of_an_array_does_not_matter(white):
    pictures = np.random.default_rng(0).integers(256, size=(3, 32, 32, 3), dtype=np.uint8)
    scaled = (pictures / 255 * white).astype(type(white))
    assert np.allclose(Colour().transform(scaled), Colour().transform(pictures), atol=0.01)


def test_a_dark_picture_alone_is_as_dark_as_it_was_in_the_fit(lglrr):
    shades = np.repeat([0.2, 0.8], 6)[:, None, None, None] * [1, 0.5, 0.2]
    pictures = shades + np.random.default_rng(0).uniform(0, 0.04, (12, 8, 8, 3))
    fitted = Colour().fit(pictures)
    assert np.array_equal(fitted.transform(pictures[:1]), fitted.transform(pictures)[:1])
    np.save("old.npy", pictures[2:])
    np.save("dark.npy", pictures[:2])
    command = ["-k", 2, "--features", "colour", "--method", "kmeans", "--save-model", "model.h5"]
    lglrr("cluster", "old.npy", *command)
    lglrr("assign", "model.h5", "dark.npy", "--out", "new.csv")
    assert pd.read_csv("new.csv")["cluster"].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("white", "dtype"), [(65535, "u2"), (4095, "u2"), (1, "f4"), (255, "f4"), (4095, "f4")]
)
def test_deep_files_are_neither_black_nor_white_all_over(white, dtype):
    ramp = np.linspace(0, 1, 1024).reshape(32, 32)
    tifffile.imwrite("ramp.tif", (white * ramp).astype(dtype))
    [(_, picture)] = read_originals(read(".").samples.originals[0])
    assert np.abs(picture[..., 0] - 255 * ramp).max() < 3


def test_a_cell_of_grey_and_colour_photographs_is_images():
    cell = np.empty(4, object)
    cell[:] = [np.full((8, 8, 3)[: 2 + i % 2], 9 + i, np.uint8) for i in range(4)]
    savemat("cell.mat", {"photos": cell})
    samples = read("cell.mat").samples
    assert samples.kind == "images"
    assert np.allclose(samples.data, np.arange(9, 13)[:, None, None])


def test_files_and_arrays_give_their_real_colours_within_the_crop():
    pictures = np.zeros((2, 40, 60, 3), np.uint8)
    pictures[0, :, :30, 0] = pictures[1, :, :30, 2] = pictures[:, :, 30:, 1] = 255
    np.save("both.npy", pictures)
    for i, picture in enumerate(pictures):
        Image.fromarray(picture).save(f"{i}.png")
    for path in ".", "both.npy":
        samples = read(path, crop=[0, 40, 0, 30]).samples
        rows = Features.parse({"colour": 2}).fit(samples).samples.data
        assert rows.tolist() == np.eye(8)[[0b100, 0b001]].tolist()


@pytest.mark.parametrize("frames", [None, "3:", "1:11:2", "-7:-1"])
def test_each_frame_of_a_window_leads_to_its_original(write_video, frames):
    samples = read(write_video("clip.mkv"), frames=frames, window=2, size=[48, 64]).samples
    for window, originals in zip(samples.data, samples.originals, strict=True):
        found = dict(read_originals(originals[::-1]))
        assert np.array_equal([found[1][..., 0], found[0][..., 0]], window)


def disc(name, width, height):
    image = Image.new("L", (width, height))
    ImageDraw.Draw(image).circle((width / 2, height / 2), min(width, height) / 3, fill=255)
    image.save(name)


def test_a_disc_stays_round_among_portraits_and_landscapes():
    disc("landscape.png", 192, 96)
    disc("portrait.png", 96, 160)
    disc("square.png", 96, 96)
    landscape, portrait, square = read(".").samples.data
    assert np.array_equal(landscape, square)
    assert np.array_equal(portrait, square)


def test_pictures_of_one_proportion_are_kept_whole():
    pixels = np.zeros((32, 64), np.uint8)
    pixels[:, :2] = 255
    Image.fromarray(pixels).save("small.png")
    Image.fromarray(pixels.repeat(2, 0).repeat(2, 1)).save("large.png")
    dataset = read(".")
    assert dataset.aspect == 2
    assert (dataset.samples.data[:, :, 0] == 255).all()
