"""Runs the examples as a user does, and reads and writes their files without the library."""

import array
import csv
import io
import json
import os
import re
import struct
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("STREWN_BUILD_DIR", ROOT / "build")).resolve()
DATA = Path(os.environ.get("STREWN_TEST_DATA", ROOT.parent / "shared/data")).resolve()
CLASSIFIER = BUILD / "examples/text-classifier/text-classifier"

NETWORK = ("--buckets", 4096, "--width", 16, "--epochs", 40)
TICKETS = [
    ("My card has not arrived, where is it?", "card"),
    ('She said "refund me" twice', "refund"),
    ("The top-up failed; why?", "top up"),
    ("Où est ma carte", "card"),
    ("返金してください", "refund"),
    ("Пополнение не прошло", "top up"),
]


def table(rows=TICKETS, header=("text", "label"), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([header, *rows])
    return text.getvalue()


def write(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def run(*command, status=0, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    words = [word if isinstance(word, bytes) else str(word) for word in command]
    result = subprocess.run(words, encoding="utf-8", errors="replace", timeout=280, **options)
    assert result.returncode == status, result.stderr
    return result


def example(name, *arguments, **options):
    return run(BUILD / "examples" / name / name, *arguments, **options)


def headline(name, *arguments):
    """The figure that an example's last line starts with."""
    return float(re.match(r"[\d.]+", example(name, *arguments).stdout.splitlines()[-1])[0])


def refusal(name, *arguments):
    """The message of an example that must fail with no result."""
    result = example(name, *arguments, status=1)
    assert result.stdout == ""
    return result.stderr


def classifier(*arguments, **options):
    return run(CLASSIFIER, *arguments, **options)


def error_of(*arguments):
    """The message of a command that must fail with no result."""
    result = classifier(*arguments, status=1)
    assert result.stdout == ""
    return result.stderr.removeprefix("error: ").removesuffix("\n")


def trained(content, *options):
    """The bytes of the model that a table gives."""
    classifier("train", write("data.csv", content), "--model", "trained", *options)
    return Path("trained").read_bytes()


def predictions(model, *arguments):
    lines = classifier("predict", "--model", model, *arguments).stdout.splitlines()
    rows = csv.reader(lines, delimiter="\t", strict=True)
    return [(label, float(odds), text) for label, odds, text in rows]


def split_archive(content):
    """A safetensors file's header and data."""
    end = 8 + struct.unpack_from("<Q", content)[0]
    return json.loads(content[8:end]), content[end:]


def join_archive(header, data):
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return struct.pack("<Q", len(text)) + text + data


def read_archive(path):
    """A safetensors file's tensors, as flat lists, and its metadata."""
    header, data = split_archive(Path(path).read_bytes())
    metadata = header.pop("__metadata__")
    codes = {"F32": "f", "I32": "i", "I64": "q"}
    return {
        name: array.array(codes[entry["dtype"]], data[slice(*entry["data_offsets"])]).tolist()
        for name, entry in header.items()
    }, metadata


def ids_of(*texts, options=()):
    """The table rows of each text. With this many buckets, no two features of a test collide."""
    rows = [*((text, "a") for text in texts), ("last", "b")]
    source = write("texts.csv", table(rows, quoting=csv.QUOTE_ALL))
    classifier("features", source, "--output", "ids", "--buckets", 2**30, *options)
    tensors, _ = read_archive("ids")
    ends = tensors["train.offsets"]
    return [tensors["train.ids"][ends[text] : ends[text + 1]] for text in range(len(texts))]
