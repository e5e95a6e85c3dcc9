import tarfile
from pathlib import Path

import av
import h5py
import numpy as np
import pillow_heif
import pytest
from PIL import Image
from scipy.io import savemat

from lglrr_cli.errors import InputError


def write_photo(name, grey=100):
    image, tags = Image.new("RGB", (64, 64), (grey,) * 3), Image.Exif()
    tags[0x010F] = "A camera's maker"
    if name.lower().endswith("heic"):
        pillow_heif.from_pillow(image).save(name)
    else:
        image.save(name, "TIFF" if name.endswith("NEF") else "JPEG", exif=tags)


def write_movie(write_video, name, seconds):
    return write_video(name, 10 * seconds, "mpeg4", "yuv420p")


def test_pictures_are_known_by_content(read, write_video):
    names = {"a": "GIF", "b.glasses": "PPM", "c.txt": "PNG", "d.mp4": "JPEG", "e.gif": "TIFF"}
    for i, (name, kind) in enumerate(names.items()):
        Image.new("L", (8, 8), 10 * i).save(name, kind)
    write_photo("f.heic", 50)
    Path("f.heic").rename("f.jpg")
    for copy in "f.jpg_original", "f.jpg~", "f.THM":
        write_photo(copy)
    for i, text in enumerate(["BMI of each subject\n" * 9, "P1 20 30\nP2 25 31\n", "Good", ""]):
        Path(f"notes{i}").write_text(text)
    savemat("g.mat", {"x": np.eye(3)})
    h5py.File("h.h5", "w").close()
    with tarfile.open("i.tar", "w") as archive:
        archive.add(write_video("i.ts", 40, "mpeg2video", "yuv420p"))
    Path("i.ts").unlink()
    with av.open("memo.m4a", "w") as memo:
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 4800), np.int16), layout="mono")
        sound.rate, stream = 48000, memo.add_stream("aac")
        memo.mux([*stream.encode(sound), *stream.encode()])
    dataset = read(".")
    assert dataset.samples.names == [*names, "f.jpg"]
    assert dataset.samples.data.mean((1, 2)) == pytest.approx([0, 10, 20, 30, 40, 50], abs=1)
    assert any("skipped: 11" in note for note in dataset.notes)


def test_clips_are_known_by_content(read, write_video):
    write_video("a.avi").rename("a")
    write_movie(write_video, "b.mp4", 1).rename("b.gif")
    write_video("c.ts", 9, "mpeg2video", "yuv420p")
    write_video("d.mjpeg", 8, "mjpeg", "yuvj420p")
    write_movie(write_video, "b.mp4", 1).rename("b.LRV")
    Image.new("L", (8, 8)).save(
        "e.jpg", "GIF", append_images=[Image.new("L", (8, 8), 9)], save_all=True
    )
    assert [len(one) for one in read(".").samples.data] == [12, 10, 9, 8, 2]
    assert len(read("a", window=4).samples) == 3


def test_damage_is_refused_whether_suffix_or_content_shows_a_picture(read):
    for name in "a.jpg", "b.sad":
        write_photo(name)
    Path("b.sad").write_bytes(Path("b.sad").read_bytes()[:30])
    Path("c.heic").write_text("not found")
    assert list(read(".", skip_bad=True).samples.unusable) == [1, 2]


def test_a_phones_folder_gives_a_label_to_each_photograph(read, write_video):
    names = ["IMG_1.HEIC", "IMG_2.HEIC", "IMG_3.JPG"]
    for name in names:
        write_photo(name)
        write_movie(write_video, Path(name).with_suffix(".MOV"), 3)
    Path("IMG_1.AAE").write_text("<plist/>")
    assert read(".").samples.names == names
    assert read(".", as_="sets").samples.names == ["IMG_1.MOV", "IMG_2.MOV", "IMG_3.MOV"]
    for i in range(4, 8):
        write_movie(write_video, f"IMG_{i}.MOV", 1)
    with pytest.raises(InputError, match="--as images for 3 images, or --as sets for 4 sets"):
        read(".")


def test_a_cameras_preview_of_a_long_video_is_no_live_photo(read, write_video):
    write_photo("P1.JPG")
    write_movie(write_video, "P1.MOV", 5)
    assert read(".").samples.names == ["P1.MOV"]


def test_apples_tag_marks_a_live_photo_whose_jpeg_has_lost_its_own_tags(read, write_image):
    write_image("IMG_1.jpg")
    with av.open("IMG_1.mov", "w", options={"movflags": "use_metadata_tags"}) as file:
        file.metadata["com.apple.quicktime.content.identifier"] = "1"
        stream = file.add_stream("mpeg4", width=16, height=16)
        frame = av.VideoFrame.from_ndarray(np.zeros((16, 16), np.uint8), "gray")
        file.mux([*stream.encode(frame), *stream.encode()])
    assert read(".").samples.names == ["IMG_1.jpg"]


def test_a_raw_file_is_refused_unless_its_jpeg_is_beside_it(read):
    for name in "1.NEF", "1.jpg", "2.jpg":
        write_photo(name)
    assert read(".").samples.names == ["1.jpg", "2.jpg"]
    write_photo("3.NEF")
    with pytest.raises(InputError, match=r"3\.NEF \(a camera's RAW file: export it as JPEG"):
        read(".")
