"""Texts to test on: real ones, every code point, and seeded random ones in many scripts."""

import csv
import json
import os
import random
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("STREWN_BUILD_DIR", ROOT / "build"))
DATA = Path(os.environ.get("STREWN_TEST_DATA", ROOT.parent / "shared/data"))

# First and last code points. Narrow ranges make words recur, and marks meet their letters.
SCRIPTS = [
    *[(0x61, 0x7A), (0x61, 0x66), (0x41, 0x5A), (0x30, 0x39), (0x21, 0x7E), (0xA0, 0x17F)],
    *[(0x300, 0x36F), (0x386, 0x3CE), (0x410, 0x44F), (0x591, 0x5EA), (0x600, 0x670)],
    *[(0x900, 0x97F), (0x9BC, 0x9DF), (0xB82, 0xBCD), (0xE01, 0xE4E), (0xF40, 0xF84)],
    *[(0x1100, 0x11FF), (0x1E00, 0x1FFF), (0x2000, 0x218F), (0x3000, 0x30FF), (0x4E00, 0x4F00)],
    *[(0xAC00, 0xAD00), (0xFB00, 0xFDFF), (0xFE00, 0xFFFF), (0x1F1E6, 0x1F64F), (0, 0x20)],
    *[(0x1D400, 0x1D7FF), (0x10000, 0x1FFFF), (0x20000, 0x2FA1F), (0x80, 0xD7FF)],
]
GAPS = [*" " * 12, "", "", "  ", "   ", "\n", "\r\n", "\t", " \n ", "\xa0", "\u3000", "\u200d", "▁"]
PIECES = [
    *[
        "'s",
        "'t",
        "'re",
        "'ve",
        "'m",
        "'ll",
        "'d",
        "'S",
        "'LL",
        "''s",
        "'",
        "##",
        "...",
        "-",
        "\u017f",
    ],
    *["[MASK]", "[mask]", "[UNK]", "[SEP", "<s>", "</s>", "<mask>", "<unk>", "<|endoftext|>"],
    *[
        "e\u0301",
        "a\u0323\u0302",
        "a\u0302\u0323",
        "İ",
        "ΟΔΟΣ",
        "™\u0301",
        "👩‍👩‍👧",
        "\u0915\u094d\u0958\u0301",
    ],
]


def shared(name):
    if not (DATA / name).exists():
        pytest.skip(f"STREWN_TEST_DATA has no {name}")
    return DATA / name


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@cache
def wordnet():
    """Its definitions, each with the number of its topic."""
    paths = [Path(f"/usr/share/wordnet/data.{part}") for part in ("noun", "verb", "adj", "adv")]
    lines = [line for path in paths for line in path.read_text().splitlines() if line[0] != " "]
    return [(line.split(" | ", 1)[1].strip(), line.split()[1]) for line in lines]


def glosses(step=1):
    return [text for text, _ in wordnet()[::step]]


@cache
def banking77():
    rows = []
    for part in ("train", "test"):
        with shared(f"banking77/{part}.csv").open(encoding="utf-8", newline="") as file:
            rows += [(row["text"], row["category"]) for row in csv.DictReader(file)]
    return rows


def characters(*, unassigned_planes=True):
    """Every code point that UTF-8 has. Planes 4 to 13, 15 and 16 can be left to a sample."""
    rest = 1 if unassigned_planes else 4099
    ranges = [(0, 0xD800, 1), (0xE000, 0x34000, 1), (0x34000, 0xE0000, rest)]
    ranges += [(0xE0000, 0xE1000, 1), (0xE1000, 0x10FFFF, rest), (0x10FFFF, 0x110000, 1)]
    return [chr(code) for numbers in ranges for code in range(*numbers)]


@cache
def random_texts(count, seed=0):
    draw = random.Random(seed)

    def word(scripts):
        if draw.random() < 0.15:
            return draw.choice(PIECES)
        script = draw.choice(scripts)
        length = draw.choice([1, 1, 2, 3, 4, 5, 7, 8, 15, 16, 31, 32, 101 * (draw.random() < 0.1)])
        return "".join(chr(draw.randint(*script)) for _ in range(length))

    def text():
        scripts = draw.sample(SCRIPTS[: draw.choice([5, 9, len(SCRIPTS)])], 3)
        parts = [
            part for _ in range(draw.randrange(12)) for part in (draw.choice(GAPS), word(scripts))
        ]
        return "".join(parts[draw.randrange(2) :]) + draw.choice(["", "", *GAPS])

    return [text() for _ in range(count)]
