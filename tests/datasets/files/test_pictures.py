from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from lglrr_cli.datasets.files import media
from lglrr_cli.io.pictures import read_image
from lglrr_cli.datasets.files import Files
from lglrr_cli.io.settings import Purpose
from lglrr_cli.io.video import read_video
from lglrr_cli.errors import InputError

RAMP = (np.arange(48).reshape(6, 8) * 5).astype(np.uint8)


def test_every_mode_and_depth_gives_the_same_grey(read):
    grey = Image.fromarray(RAMP)
    for mode in "L", "LA", "P", "RGB", "RGBA":
        grey.convert(mode).save(f"{mode}.png")
    for name in "deep.png", "deep.pgm", "deep.tif":
        Image.fromarray(RAMP.astype(np.uint16) * 257).save(name)
    Image.fromarray(RAMP.astype(np.float32) / 255).save("float.tif")
    grey.resize((16, 18), Image.Resampling.NEAREST).save("large.BMP")
    data = read(".", size=[6, 8]).samples.data
    assert len(data) == 10
    assert np.allclose(data, RAMP, atol=1e-3)


def test_a_dim_deep_image_keeps_its_detail():
    Image.fromarray(RAMP.astype(np.uint16)).save("dim.png")
    assert np.allclose(read_image(Path("dim.png"), None) * 257, RAMP)


def test_transparent_pixels_are_white():
    Image.fromarray(np.array([[[0, 0], [0, 255]]], np.uint8)).save("ink.png")
    assert read_image(Path("ink.png"), None).tolist() == [[255, 0]]


def test_exif_orientation_comes_before_the_crop():
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(RAMP)).save("turned.png", exif=exif)
    assert np.array_equal(read_image(Path("turned.png"), None, (1, 3, 2, 8)), RAMP[1:3, 2:])
    with pytest.raises(InputError, match="6 high and 8 wide"):
        read_image(Path("turned.png"), None, (0, 8, 0, 6))


@pytest.mark.parametrize("frames", [slice(None), slice(1, 9, 3), slice(-4, -1)])
@pytest.mark.parametrize("pixels", ["gray", "gray16le"])
def test_video_frames(write_video, frames, pixels):
    clip = read_video(write_video("12:30.avi", pixels=pixels), (3, 4), frames=frames)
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
    assert len(read_video(path, (3, 4))) == 40
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(InputError, match=f"cannot read {name}"):
        read_video(path, (3, 4))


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
    monkeypatch.delattr(media, "read_video")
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
    with pytest.warns(UserWarning, match=r"c\.jpg \(not an image"):
        (draw,) = Files(path=Path(), skip_bad=True).open(None)
    assert draw(0).samples.data.any(axis=(1, 2)).tolist() == [True, False, False, False]
