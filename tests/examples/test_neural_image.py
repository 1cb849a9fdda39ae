import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from pictures import halves, psnr
from PIL import Image, ImageOps

from support import example, headline, refusal, write

ASTRONAUT = "/usr/lib/python3/dist-packages/imageio/resources/images/astronaut.png"


@pytest.fixture
def photo():
    return Image.open(ASTRONAUT).crop((150, 50, 280, 140))


@pytest.mark.long
def test_the_default_photograph_reaches_its_psnr_and_stands_beside_its_fit():
    reported = headline("neural-image")
    target, fit = halves("neural-image.png")
    assert reported >= 36.5
    assert np.array_equal(target, Image.open(ASTRONAUT))
    assert psnr(target, fit) == pytest.approx(reported, abs=0.1)


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        ("L", "grey.png"),
        ("P", "palette.png"),
        ("RGB", "Mon été.JPG"),
        ("RGB", "a.bmp"),
        ("P", "a.gif"),
    ],
)
def test_other_kinds_of_picture_are_read(photo, mode, name):
    photo.convert(mode).save(name)
    example("neural-image", name, "--steps", 1)
    assert psnr(halves("neural-image.png")[0], np.asarray(Image.open(name).convert("RGB"))) > 45


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photograph_is_turned_upright(photo, orientation):
    tags = Image.Exif()
    tags[0x112] = orientation
    photo.save("phone.jpg", exif=tags)
    example("neural-image", "phone.jpg", "--steps", 1)
    upright = ImageOps.exif_transpose(Image.open("phone.jpg"))
    assert psnr(halves("neural-image.png")[0], np.asarray(upright)) > 45


def test_a_clear_pixel_is_white_and_one_pixel_is_enough():
    Image.new("RGBA", (1, 1), (9, 9, 9, 0)).save("dot.png")
    example("neural-image", "dot.png", "--steps", 1)
    assert halves("neural-image.png")[0].tolist() == [[[255, 255, 255]]]


def test_the_seed_changes_the_fit_and_the_threads_do_not(photo):
    photo.save("photo.png")

    def fit(*options):
        example("neural-image", "photo.png", "--steps", 3, "--output", "out.png", *options)
        return Path("out.png").read_bytes()

    assert fit("--threads", 1) == fit("--threads", 3) != fit("--seed", 1)


def test_bad_files_are_named_and_the_input_is_kept(photo):
    photo.save("photo.png")
    content = Path("photo.png").read_bytes()
    assert "cannot read gone.png: No such file" in refusal("neural-image", "gone.png")
    assert "text.png is damaged, or is no PNG" in refusal(
        "neural-image", write("text.png", "hello")
    )
    assert "cut.png is damaged" in refusal("neural-image", write("cut.png", content[:999]))
    assert "cannot write a/b.png" in refusal("neural-image", "photo.png", "--output", "a/b.png")
    assert "is a PNG" in refusal("neural-image", "photo.png", "--output", "fit.jpg")
    assert "is an input" in refusal("neural-image", "photo.png", "--output", "./photo.png")
    full = example("neural-image", "photo.png", "--steps", 1, "--output", "/dev/full", status=1)
    assert "No space left" in full.stderr
    assert Path("photo.png").read_bytes() == content


def test_a_picture_past_the_limit_is_refused_from_its_header(photo):
    photo.save("photo.png")
    content = Path("photo.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 10_000, 10_000) + content[24:29]
    huge = content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    assert "10000 by 10000, over the limit" in refusal("neural-image", write("huge.png", huge))
