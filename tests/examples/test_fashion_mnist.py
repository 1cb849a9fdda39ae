import gzip
import struct
from pathlib import Path

import pytest

from support import headline, refusal, write

IMAGES, LABELS = "train-images-idx3-ubyte", "train-labels-idx1-ubyte"


def idx(shape, values):
    return struct.pack(f">{1 + len(shape)}I", 0x800 + len(shape), *shape) + bytes(values)


@pytest.fixture(autouse=True)
def _tiny_set(_in_empty_folder):
    """Pictures of four pixels, whose label is the one that is lit."""
    labels = [number % 4 for number in range(250)]
    pixels = [255 * (pixel == label) for label in labels for pixel in range(4)]
    for part in ("train", "t10k"):
        write(f"{part}-images-idx3-ubyte", idx((250, 2, 2), pixels))
        write(f"{part}-labels-idx1-ubyte", idx((250,), labels))


@pytest.mark.long
def test_the_default_run_reaches_88_percent():
    assert headline("fashion-mnist") >= 88


def test_unpacked_files_of_another_size_are_learnt_and_tested_apart():
    assert headline("fashion-mnist", ".") == 100
    write("t10k-labels-idx1-ubyte", idx((250,), [0] * 250))
    assert headline("fashion-mnist", ".") == pytest.approx(100 * 63 / 250)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (IMAGES, idx((250, 2, 2), [0] * 999), "is damaged or cut short"),
        (IMAGES, idx((250, 2, 2), [0] * 1001), "longer than its header says"),
        (IMAGES, idx((250, 4), [0] * 1000), "is no IDX file of bytes with 3 axes"),
        (IMAGES, idx((2**32 - 1,) * 3, []), "over the limit"),
        (IMAGES, idx((0, 2, 2), []), "is empty"),
        (IMAGES, idx((250, 1, 1), [0] * 250), "the test pictures have another size"),
        (LABELS, idx((3,), [0] * 3), "250 pictures and 3 labels"),
        (LABELS, gzip.compress(idx((250,), [0] * 250))[:-8] + bytes(8), "is damaged"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_named(name, content, message):
    write(name, content)
    assert message in refusal("fashion-mnist", ".")


def test_a_missing_file_is_named():
    Path(LABELS).unlink()
    assert f"cannot read ./{LABELS}.gz" in refusal("fashion-mnist", ".")
