from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps
from PIL.PngImagePlugin import putchunk

from lglrr_cli.errors import InputError
from lglrr_cli.io.pictures.reading import is_clip, picture_size, read_pictures

DEEP = np.random.default_rng(0).integers(0, 2**16, (12, 16, 4), np.uint16)
BYTES = (DEEP >> 8).astype(np.uint8)
RGB, GREY = DEEP[..., :3], DEEP[..., 0]
# Large blocks, which lossy codecs keep.
BLOCKS = np.array([[20, 60, 100], [140, 180, 220]], np.uint8).repeat(32, 0).repeat(32, 1)


def frames(name, **options):
    return np.concatenate(list(read_pictures(Path(name), **options)))


def assert_reads_as(name, expected, atol=1e-3):
    pixels = frames(name)
    assert pixels.shape == (1, *expected.shape)
    assert np.allclose(pixels[0], expected.astype(float), atol=atol, rtol=0)
    assert picture_size(Path(name)) == expected.shape[:2]
    assert not is_clip(Path(name))


def exif(turn):
    tags = Image.Exif()
    tags[0x0112] = turn
    return tags.tobytes()


def upright(pixels, turn):
    planes = [Image.fromarray(plane) for plane in np.moveaxis(np.atleast_3d(pixels), -1, 0)]
    for plane in planes:
        plane.getexif()[0x0112] = turn
    return np.dstack([ImageOps.exif_transpose(plane) for plane in planes]).squeeze()


@pytest.mark.parametrize("turn", range(1, 9))
def test_every_orientation_of_a_tiff(turn):
    tags = [(0x0112, "H", 1, turn)]
    opaque = np.dstack([BYTES[..., :3], np.full((12, 16), 255, np.uint8)])
    for stored, shown in [
        (BYTES[..., 0], BYTES[..., 0]),
        (opaque, BYTES[..., :3]),
        (GREY, (GREY / 257).astype(np.float32)),
    ]:
        for compression in None, "lzw":
            tifffile.imwrite("a.tif", stored, extratags=tags, compression=compression)
            assert_reads_as("a.tif", upright(shown, turn))
    with tifffile.TiffWriter("stack.tif") as stack:
        for band in range(3):
            stack.write(BYTES[..., band], extratags=tags)
    assert np.array_equal(np.dstack(frames("stack.tif")), upright(BYTES[..., :3], turn))


@pytest.mark.parametrize("pixels", [BYTES[..., 0], GREY])
@pytest.mark.parametrize("layout", ["after", "before", "unmarked", "pyramid", "below"])
def test_thumbnails_and_pyramids_are_no_frames(pixels, layout):
    whole, half, small = (pixels, {}), (pixels[::2, ::2], {}), (pixels[:9, :9], {"subfiletype": 1})
    pages = {
        "after": [whole, small],
        "before": [small, whole],
        "unmarked": [(pixels[:4, :4], {}), whole],
        "pyramid": [whole, half, (pixels[::4, ::4], {})],
        "below": [(pixels[:4, :4], {"subfiletype": 1, "subifds": 1}), whole],
    }
    with tifffile.TiffWriter("a.tif") as file:
        for page, options in pages[layout]:
            file.write(page, **options)
    assert_reads_as("a.tif", pixels / (np.iinfo(pixels.dtype).max / 255))


def test_a_stack_keeps_its_frames_without_their_thumbnails():
    with tifffile.TiffWriter("a.tif") as file:
        for band in range(3):
            file.write(BYTES[..., band])
            file.write(BYTES[::3, ::3, band], subfiletype=1)
    assert np.array_equal(np.dstack(frames("a.tif", frames=slice(1, None))), BYTES[..., 1:3])


@pytest.mark.parametrize(
    ("stored", "options", "shown"),
    [
        (RGB, {}, RGB / 257),
        (RGB, {"compression": "lzw", "predictor": True, "byteorder": ">"}, RGB / 257),
        (np.moveaxis(RGB, -1, 0), {"photometric": "rgb", "planarconfig": "separate"}, RGB / 257),
        (RGB / 65535, {"photometric": "rgb", "tile": (16, 16)}, RGB / 257),
        (GREY, {"photometric": "miniswhite"}, 255 - GREY / 257),
        (GREY.astype(np.uint32) * 65537, {}, GREY / 257),
        (GREY.astype(np.int32), {}, GREY / 257),
        (GREY.astype(np.int16), {}, GREY.astype(np.int16) / 257),
        (BYTES[..., 0], {"bigtiff": True, "byteorder": ">"}, BYTES[..., 0]),
        (GREY / 65535, {"bigtiff": True}, GREY / 257),
        (np.float32(GREY / 65535), {"byteorder": ">", "compression": "zlib"}, GREY / 257),
        (np.float32(GREY / 65535), {"compression": "lzw", "predictor": True}, GREY / 257),
    ],
)
def test_deep_tiffs_keep_their_numbers(stored, options, shown):
    tifffile.imwrite("a.tif", stored, **options)
    assert_reads_as("a.tif", shown)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        *[(mode, "tiff_lzw") for mode in ("L", "LA", "P", "RGB", "RGBA", "CMYK")],
        *[
            ("RGB", "jpeg"),
            ("YCbCr", "jpeg"),
            ("1", "group4"),
            ("CMYK", None),
            ("P", None),
            ("LAB", None),
        ],
    ],
)
def test_tiffs_of_every_kind_of_colour(mode, compression):
    Image.fromarray(BLOCKS).convert("RGB" if mode == "LAB" else "L").convert(mode, dither=0).save(
        "a.tif", compression=compression
    )
    shown = 255 * (BLOCKS > 127) if mode == "1" else BLOCKS
    assert np.allclose(
        frames("a.tif", luma=True), [shown], atol=compression == "jpeg" or mode == "LAB"
    )


@pytest.mark.parametrize("turn", range(1, 9))
def test_a_large_jpeg_gives_exactly_the_grey_of_pillow(turn):
    Image.fromarray(np.tile(BYTES[..., :3], (60, 50, 1))).save("a.jpg", exif=exif(turn))
    with Image.open("a.jpg") as image:
        shown = ImageOps.exif_transpose(image).convert("L")
    assert np.array_equal(frames("a.jpg", luma=True)[0], shown)


@pytest.mark.parametrize("compression", ["jpeg2000", "webp", "lerc", "jpegxl", "zstd"])
def test_tiffs_in_newer_codecs(compression):
    pixels = np.tile(BYTES[..., :3], (3, 3, 1))
    exact = {"lossless": True} if compression in ("webp", "jpegxl") else None
    tifffile.imwrite("a.tif", pixels, compression=compression, compressionargs=exact)
    assert_reads_as("a.tif", pixels)
    assert np.array_equal(frames("a.tif", luma=True)[0], Image.fromarray(pixels).convert("L"))


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "PA", "RGB", "RGBA"])
@pytest.mark.parametrize("luma", [False, True])
def test_a_tiff_gives_exactly_the_pixels_of_a_png(mode, luma):
    image = Image.fromarray(BYTES if "A" in mode else BYTES[..., :3])
    image = (image.convert("RGB").convert("P") if "P" in mode else image).convert(mode)
    image.save("a.tif")
    (image.convert("RGBA") if mode == "PA" else image).save("a.png")
    assert frames("a.tif", luma=luma).dtype == np.uint8
    assert np.array_equal(frames("a.tif", luma=luma), frames("a.png", luma=luma))


@pytest.mark.parametrize("pixels", [BYTES, DEEP])
@pytest.mark.parametrize("layout", ["contig", "separate"])
def test_bands_that_are_no_colours_are_no_picture(pixels, layout):
    stored = pixels if layout == "contig" else np.moveaxis(pixels, -1, 0)
    tifffile.imwrite("a.tif", stored, photometric="minisblack", planarconfig=layout)
    with pytest.raises(InputError, match=r"4 bands .* --as pixels"):
        frames("a.tif")


def test_a_band_beside_the_colours_is_not_left_out_quietly(read):
    Path("tiles").mkdir()
    tifffile.imwrite("tiles/a.tif", BYTES, photometric="rgb", extrasamples=["unassalpha"])
    assert "left out" not in str(read("tiles").notes)
    tifffile.imwrite("tiles/b.tif", BYTES, photometric="rgb", extrasamples=["unspecified"])
    assert_reads_as("tiles/b.tif", BYTES[..., :3])
    assert "left out, as in b.tif" in str(read("tiles").notes)


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("YXS", {"planarconfig": "contig"}),
        ("SYX", {"planarconfig": "separate", "compression": "lzw"}),
        ("SYX", {"metadata": None}),
        ("SYX", {"imagej": True}),
        ("YXS", {}),
    ],
)
def test_a_cube_gives_every_band_of_each_pixel(read, axes, options):
    cube = np.dstack([BYTES, BYTES // 2])
    stored = cube if axes == "YXS" else np.moveaxis(cube, -1, 0)
    tifffile.imwrite("cube.tif", stored, photometric="minisblack", **options)
    tifffile.imwrite("map.tif", 1 + BYTES[..., 0] // 128)
    assert np.array_equal(read("cube.tif", as_="pixels").samples.data, cube.reshape(-1, 8))
    labels = read("cube.tif", as_="pixels", truth="map.tif").labels
    assert np.array_equal(labels == "2", BYTES[..., 0].ravel() > 127)


def test_a_cube_that_was_written_band_by_band_is_whole_or_refused(read):
    for band in range(4):
        tifffile.imwrite("cube.tif", DEEP[..., band], append=True)
    assert np.array_equal(read("cube.tif", as_="pixels").samples.data, DEEP.reshape(-1, 4))
    Path("cube.tif").write_bytes(Path("cube.tif").read_bytes()[:-50])
    with pytest.raises(InputError, match="cannot read"):
        read("cube.tif", as_="pixels")


MOVIE = np.random.default_rng(0).integers(0, 256, (10, 12, 16, 4), np.uint8)


@pytest.mark.parametrize(
    ("kind", "axes"), [("imagej", "TCYX"), ("imagej", "ZCYX"), ("ome", "TCYX"), ("ome", "CTYX")]
)
@pytest.mark.parametrize("n_channels", [2, 3])
def test_the_channels_of_a_stack_are_colours_and_no_frames(kind, axes, n_channels):
    stored = np.moveaxis(MOVIE[..., :n_channels], -1, axes.index("C"))
    options = {kind: True, "photometric": "minisblack", "metadata": {"axes": axes}}
    tifffile.imwrite("a.tif", stored, **options)
    shown = MOVIE[..., :3] * (np.arange(3) < n_channels)
    assert np.array_equal(frames("a.tif"), shown)
    assert np.array_equal(frames("a.tif", frames=slice(1, None, 4)), shown[1::4])


def test_channels_alone_are_one_picture_only_if_imagej_shows_them_so():
    planes = np.moveaxis(RGB, -1, 0)
    tifffile.imwrite("a.tif", planes, imagej=True, metadata={"mode": "composite"})
    assert_reads_as("a.tif", RGB / 257)
    tifffile.imwrite("a.tif", MOVIE[..., 0], imagej=True)
    assert np.array_equal(frames("a.tif"), MOVIE[..., 0])


@pytest.mark.parametrize(("axes", "cause"), [("TZYX", "10 x 4 pages"), ("TCYX", "4 bands")])
def test_a_stack_that_is_no_sequence_of_pictures_is_refused(axes, cause):
    tifffile.imwrite("a.tif", np.moveaxis(MOVIE, -1, 1), imagej=True, metadata={"axes": axes})
    with pytest.raises(InputError, match=cause):
        frames("a.tif")


def test_tiffs_that_are_no_picture_are_refused():
    tifffile.imwrite("RAW.tif", GREY, photometric="cfa")
    tifffile.imwrite("stack.tif", np.stack([GREY] * 5), imagej=True, truncate=True)
    for cause in "RAW", "stack":
        with pytest.raises(InputError, match=rf"\(.*{cause}"):
            frames(f"{cause}.tif")


DEEP_WRITERS = {
    "png": imagecodecs.png_encode,
    "ppm": lambda pixels: b"P6 16 12 65535\n" + pixels.astype(">u2").tobytes(),
    "pnm": lambda pixels: b"P3 16 12 65535\n" + b"".join(b"%d " % one for one in pixels.flat),
    "jp2": lambda pixels: imagecodecs.jpeg2k_encode(pixels, level=0),
}


@pytest.mark.parametrize("suffix", DEEP_WRITERS)
def test_16_bit_colour_is_kept(suffix):
    path = Path(f"100%d.{suffix}")
    path.write_bytes(DEEP_WRITERS[suffix](RGB.copy()))
    assert_reads_as(path, RGB / 257)
    assert np.allclose(frames(path, luma=True), RGB @ [0.299, 0.587, 0.114] / 257)
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(InputError, match="cannot read"):
        frames(path)


def test_a_ppm_states_its_own_white():
    Path("a.ppm").write_bytes(b"P6 16 12 4095\n" + (RGB >> 4).astype(">u2").tobytes())
    assert_reads_as("a.ppm", (RGB >> 4) / 4095 * 255, atol=0.01)


def test_deep_transparent_pixels_are_white():
    opacity = DEEP[..., 3:] / 65535
    shown = RGB / 257 * opacity + 255 * (1 - opacity)
    Path("a.png").write_bytes(imagecodecs.png_encode(DEEP))
    Path("grey.png").write_bytes(imagecodecs.png_encode(DEEP[..., 2:].copy()))
    tifffile.imwrite("a.tif", DEEP, extrasamples=["unassalpha"])
    premultiplied = np.dstack([RGB / 65535 * opacity, opacity])
    tifffile.imwrite("b.tif", premultiplied, photometric="rgb", extrasamples=["assocalpha"])
    for name in "a.png", "a.tif", "b.tif":
        assert_reads_as(name, shown)
    assert np.allclose(frames("grey.png", luma=True), shown[..., 2], atol=1e-3)


@pytest.mark.parametrize("pixels", [BYTES, DEEP])
def test_an_orientation_may_follow_the_pixels_of_a_png(pixels):
    plain = imagecodecs.png_encode(pixels[..., :3].copy())
    with Path("a.png").open("wb") as file:
        file.write(plain[:-12])
        putchunk(file, b"eXIf", exif(6)[6:])
        file.write(plain[-12:])
    assert_reads_as("a.png", np.rot90(pixels[..., :3], -1) / (np.iinfo(pixels.dtype).max / 255))


@pytest.mark.parametrize("suffix", ["png", "avif", "gif", "webp"])
def test_animations_give_every_frame(suffix):
    first, *more = (Image.fromarray(BLOCKS + 10 * i).convert("RGB") for i in range(3))
    first.save(f"a.{suffix}", save_all=True, append_images=more)
    assert is_clip(Path(f"a.{suffix}"))
    assert frames(f"a.{suffix}").mean((1, 2, 3)) == pytest.approx([120, 130, 140], abs=1)


def test_an_animated_png_that_is_deep_or_starts_with_a_still():
    first, *more = (Image.fromarray(BLOCKS + 10 * i) for i in range(3))
    first.save("a.png", save_all=True, append_images=more, default_image=True)
    assert frames("a.png").mean((1, 2)).tolist() == [130, 140]
    deep = np.stack([RGB, RGB // 2, RGB // 3])
    Path("b.png").write_bytes(imagecodecs.apng_encode(deep))
    assert np.allclose(frames("b.png", frames=slice(1, None)), deep[1:] / 257)


@pytest.mark.parametrize("pixels", [BYTES, DEEP])
def test_a_truncated_stack_is_refused_quietly(pixels, caplog):
    with tifffile.TiffWriter("a.tif") as file:
        for band in range(4):
            file.write(pixels[..., band])
    whole = Path("a.tif").read_bytes()
    with tifffile.TiffFile("a.tif") as file:
        last = file.pages[3].offset
    for length in 6, 100, last, last + 30, len(whole) - 20:
        Path("a.tif").write_bytes(whole[:length])
        with pytest.raises(InputError, match="cannot read"):
            frames("a.tif")
    assert not caplog.records


@pytest.mark.parametrize("turn", [1, 2, 6, 7])
def test_a_heic_photo_is_turned_once_and_has_one_frame(turn):
    photo = pillow_heif.from_pillow(Image.new("RGB", (64, 64)))
    photo.add_from_pillow(Image.fromarray(BLOCKS).convert("RGB"))
    photo[1].info.update(exif=exif(turn), thumbnails=[48])
    photo.save("a.HEIC", quality=-1, primary_index=1)
    shown = upright(BLOCKS, turn)
    assert_reads_as("a.HEIC", np.dstack([shown] * 3), atol=1)
    assert np.allclose(frames("a.HEIC", luma=True, at_least=32), [shown[::2, ::2]], atol=1)


@pytest.mark.parametrize("mode", ["RGB;16", "I;16"])
def test_a_10_bit_heic_keeps_its_depth(mode):
    grey = BLOCKS.astype(np.uint16) + 800
    stored = np.dstack([grey] * 3) if "RGB" in mode else grey
    photo = pillow_heif.from_bytes(mode, (96, 64), (stored << 6).tobytes())
    photo.save("a.hif", quality=-1, chroma=444, matrix_coefficients=0, exif=exif(6))
    assert_reads_as("a.hif", np.rot90(stored, -1) / 1023 * 255)
    Path("a.hif").write_bytes(Path("a.hif").read_bytes()[:-80])
    with pytest.raises(InputError, match="cannot read"):
        frames("a.hif")
