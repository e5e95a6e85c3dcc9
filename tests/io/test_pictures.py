from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from lglrr_cli.datasets.loader import Purpose
from lglrr_cli.datasets.storage import decoding
from lglrr_cli.datasets.storage.decoding import Reduction
from lglrr_cli.errors import InputError
from lglrr_cli.features.pictures import Grey, Resize
from lglrr_cli.io.pictures.reading import picture_size, read_pictures

COLOURS = np.random.default_rng(0).integers(0, 256, (5, 12, 16, 3), np.uint8)
RAMP = (np.arange(48).reshape(6, 8) * 5).astype(np.uint8)


def test_every_mode_and_depth_gives_the_same_grey(read):
    grey = Image.fromarray(RAMP)
    for mode in "L", "LA", "P", "RGB", "RGBA":
        grey.convert(mode).save(f"{mode}.png")
    for name in "deep.png", "deep.pgm", "deep.tif":
        Image.fromarray(RAMP.astype(np.uint16) * 257).save(name)
    Image.fromarray(RAMP.astype(np.float32) / 255).save("float.tif")
    grey.resize((24, 18), Image.Resampling.NEAREST).save("large.BMP")
    data = read(".", size=[6, 8]).samples.data
    assert len(data) == 10
    assert np.allclose(data, RAMP, atol=1e-3)


def test_a_dim_deep_image_keeps_its_detail():
    Image.fromarray(RAMP.astype(np.uint16)).save("dim.png")
    assert np.allclose(Reduction().read(Path("dim.png")) * 257, RAMP)


def test_transparent_pixels_are_white():
    Image.fromarray(np.array([[[0, 0], [0, 255]]], np.uint8)).save("ink.png")
    assert Reduction().read(Path("ink.png"))[0].tolist() == [[255, 0]]


def test_exif_orientation_comes_before_the_crop():
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(RAMP)).save("turned.png", exif=exif)
    assert np.array_equal(Reduction(crop=(1, 3, 2, 8)).read(Path("turned.png"))[0], RAMP[1:3, 2:])
    with pytest.raises(InputError, match="6 high and 8 wide"):
        Reduction(crop=(0, 8, 0, 6)).read(Path("turned.png"))


@pytest.mark.parametrize("frames", [slice(None), slice(1, 9, 3), slice(-4, -1)])
@pytest.mark.parametrize("pixels", ["gray", "gray16le"])
def test_video_frames(write_video, frames, pixels):
    clip = Reduction((3, 4), frames=frames).read(write_video("12:30.avi", pixels=pixels))
    assert clip.shape[1:] == (3, 4)
    assert clip.mean((1, 2)) == pytest.approx((10 + 5 * np.arange(12))[frames], abs=1)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("v.avi", "mjpeg", None),
        ("v.mkv", "ffv1", None),
        ("v.mp4", "mpeg4", None),
        ("v.mp4", "libx264", {"movflags": "faststart"}),
    ],
)
def test_a_truncated_video_is_refused(write_video, name, codec, options):
    path = write_video(name, 40, codec, "yuvj420p" if codec == "mjpeg" else "yuv420p", options)
    assert len(Reduction((3, 4)).read(path)) == 40
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(InputError, match=f"cannot read {name}"):
        Reduction((3, 4)).read(path)


def test_images_come_in_natural_order_without_strays(read, write_image):
    for name in "cat/10.png", "cat/2.JPG", "dog/1.png", ".git/1.png", "__MACOSX/1.png":
        write_image(name)
    for name in "cat/._2.JPG", "cat/Thumbs.db", ".DS_Store", "notes.txt":
        Path(name).write_text("stray")
    Path("dog/circle").symlink_to("..")
    dataset = read(".", as_="images")
    assert dataset.samples.names == ["cat/2.JPG", "cat/10.png", "dog/1.png"]
    assert dataset.samples.data.shape == (3, 32, 32)
    assert dataset.labels.tolist() == ["cat", "cat", "dog"]
    assert any("skipped: 6" in note for note in dataset.notes)


def test_a_name_in_a_legacy_encoding_is_escaped(read, write_image):
    try:
        write_image("caf\udce9.png")
    except OSError:
        pytest.skip("this file system allows only Unicode names")
    assert read(".").samples.names == [r"caf\udce9.png"]


def test_many_small_folders_are_sets(read, write_image):
    for i in range(6):
        for frame in 1, 2, 10:
            write_image(f"{'ab'[i % 2]}/{i}/{frame}.png", frame)
    write_image("a/0/thumbnails/1.png")
    dataset = read(".", size=2)
    assert dataset.samples.names == ["a/0", "a/2", "a/4", "b/1", "b/3", "b/5"]
    assert dataset.labels.tolist() == list("aaabbb")
    assert all(one[:, 0, 0].tolist() == [1, 2, 10] for one in dataset.samples.data)


def test_a_few_folders_are_ambiguous_unless_the_purpose_decides(read, write_image):
    for i in range(12):
        write_image(f"{i % 3}/{i}.png")
    with pytest.raises(InputError, match="--as images for 12 images, or --as sets for 3 sets"):
        read(".")
    assert read(".", Purpose(("sets", "bases"))).samples.kind == "sets"
    assert read(".", Purpose(("vectors", "images"))).samples.kind == "images"
    assert read(".", Purpose(n_clusters=3)).samples.kind == "images"


def test_videos_and_stacks_are_sets(read, write_video, write_image):
    write_video("a.AVI")
    write_image("a.png")
    pages = [Image.fromarray(RAMP + i) for i in range(3)]
    pages[0].save("b.tif", save_all=True, append_images=pages[1:])
    samples = read(".", size=[6, 8], frames="1:").samples
    assert (samples.names, len(samples.data[0])) == (["a.AVI", "b.tif"], 11)
    assert np.array_equal(samples.data[1], [RAMP + 1, RAMP + 2])


def test_windows_of_one_video_which_is_decoded_once(read, write_video, monkeypatch):
    path = write_video("long.avi")
    read(path, frames="1:")
    monkeypatch.delattr(decoding, "read_pictures")
    samples = read(path, window=5, frames="1:").samples
    assert samples.names == ["long.avi#1:6", "long.avi#6:11"]
    assert samples.data[1][0].mean() == pytest.approx(40, abs=1)


def test_all_damaged_files_are_named_at_once_or_skipped(read, write_image):
    write_image("a.png")
    Path("b.png").write_bytes(write_image("b.png").read_bytes()[:45])
    Path("c.jpg").touch()
    Path("d.png").symlink_to("gone.png")
    with pytest.raises(InputError, match=r"b\.png .*c\.jpg .*d\.png"):
        read(".")
    samples = read(".", skip_bad=True).samples
    assert (len(samples), samples.usable.tolist()) == (4, [0])
    assert samples.unusable[2] == "not an image, or damaged"


def test_a_damaged_frame_or_a_short_clip_is_unusable(read, write_image, write_video):
    for name in "a/1.png", "a/2.png", "b/1.png", "b/2.png":
        write_image(name)
    Path("b/2.png").write_bytes(b"")
    write_video("c.avi", count=1)
    assert read(".", window=2, skip_bad=True).samples.unusable == {
        1: "2.png: not an image, or damaged",
        2: "1 frames, fewer than the window of 2",
    }


def test_pictures_leave_io_in_colour():
    pages = list(map(Image.fromarray, COLOURS))
    pages[0].save("stack.tif", save_all=True, append_images=pages[1:])
    (batch,) = read_pictures(Path("stack.tif"), slice(1, None))
    assert np.array_equal(batch, COLOURS[1:])


@pytest.mark.parametrize("pixels", ["gray", "gray16le"])
def test_a_long_video_comes_in_batches(write_video, pixels):
    batches = list(read_pictures(write_video("long.avi", 80, pixels=pixels)))
    assert len(batches) > 1
    assert np.concatenate(batches).shape == (80, 48, 64, 3)
    assert batches[0][2].mean() == pytest.approx(20, abs=1)


@pytest.mark.parametrize("luma", [False, True])
def test_pictures_may_come_smaller_in_the_same_proportions(write_video, luma):
    Image.fromarray(RAMP.repeat(8, 0).repeat(8, 1)).convert("RGB").save("a.jpg", quality=95)
    for path in Path("a.jpg"), write_video("a.avi", 1):
        (whole,) = read_pictures(path, luma=luma)
        (small,) = read_pictures(path, luma=luma, at_least=12)
        assert small.shape == (1, 12, 16, *whole.shape[3:])
        assert np.allclose(
            small.ravel(), whole.reshape(12, 4, 16, 4, -1).mean((1, 3)).ravel(), atol=2
        )
        assert np.array_equal(next(read_pictures(path, luma=luma, at_least=25)), whole)


def test_the_size_is_that_of_the_upright_picture(write_video):
    exif = Image.Exif()
    exif[0x0112] = 6
    for name in "a.jpg", "a.png", "a.tif", "a.webp", "a.avif":
        Image.fromarray(COLOURS[0]).save(name, exif=exif.tobytes())
        assert picture_size(Path(name)) == (16, 12) == next(read_pictures(Path(name))).shape[1:3]
    assert picture_size(write_video("a.avi")) == (48, 64)
    Path("b.png").touch()
    with pytest.raises(InputError, match="not an image"):
        picture_size(Path("b.png"))


def test_the_features_give_what_reading_in_grey_gives(read):
    for i, picture in enumerate(COLOURS):
        Image.fromarray(picture).save(f"{i}.png")
    reduced = Resize((5, 7)).fit_transform(Grey().fit_transform(COLOURS))
    assert np.array_equal(reduced, read(".", size=[5, 7]).samples.data)


def test_resize_keeps_colour_and_takes_sets_and_mixed_sizes():
    halved = COLOURS.reshape(5, 6, 2, 8, 2, 3).mean((2, 4))
    assert np.allclose(Resize((6, 8)).fit_transform(COLOURS / 1), halved)
    assert Resize(4).fit_transform([COLOURS[0], COLOURS[1, :9]]).shape == (2, 4, 4, 3)
    sets = Resize(4).fit_transform([COLOURS[:2], COLOURS[2:]])
    assert [one.shape for one in sets] == [(2, 4, 4, 3), (3, 4, 4, 3)]
    with pytest.raises(InputError, match="takes pictures"):
        Resize(4, input="sets").fit(np.ones((2, 3, 9)))
