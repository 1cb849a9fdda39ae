"""The semantic search, with a static model whose rows say which words belong together."""

import json
import struct
from pathlib import Path

import pytest

from support import example, refusal, table, write

ROWS = {"?": (0, 0), "cat": (1, 0), "kitten": (0.9, 0.1), "car": (0, 1), "truck": (0.1, 0.9)}
TEXTS = ["a truck", "=the kitten", "a cat in a car"]


@pytest.fixture(autouse=True)
def _model(_in_empty_folder):
    Path("model").mkdir()
    words = {
        "type": "WordLevel",
        "unk_token": "?",
        "vocab": {word: i for i, word in enumerate(ROWS)},
    }
    write(
        "model/tokenizer.json",
        json.dumps({"pre_tokenizer": {"type": "Whitespace"}, "model": words}),
    )
    write("model/config.json", "{}")
    data = b"".join(struct.pack("<2f", *row) for row in ROWS.values())
    entry = {"dtype": "F32", "shape": [len(ROWS), 2], "data_offsets": [0, len(data)]}
    header = json.dumps({"embeddings": entry}).encode()
    write("model/model.safetensors", struct.pack("<Q", len(header)) + header + data)


def found(*arguments, **options):
    return example("semantic-search", "model", *arguments, **options).stdout.splitlines()[:-1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("texts.txt", "\r\n\r\n".join(TEXTS)),
        ("texts.CSV", table(enumerate(TEXTS), ("id", "Text"), delimiter=";")),
    ],
)
def test_it_ranks_a_file_by_meaning(name, content):
    expected = ["0.994\t'=the kitten", "0.707\ta cat in a car", "0.110\ta truck", ""]
    assert found("cat", "--file", write(name, content)) == expected


def test_each_line_of_its_input_is_a_query():
    lines = found("--file", write("texts.txt", "\n".join(TEXTS)), "-k", 1, input="car\n\ncat\n")
    assert lines == ["0.994\ta truck", "", "0.994\t'=the kitten", ""]


@pytest.mark.long
def test_it_searches_wordnet():
    printed = example("semantic-search", "model", "kitten", "-k", 1).stdout.splitlines()
    assert "kitten" in printed[0]
    assert printed[-1].endswith("to embed 117659 texts")


def test_it_names_what_is_wrong():
    assert "nowhere" in refusal("semantic-search", "nowhere", "cat")
    assert "has no texts" in refusal(
        "semantic-search", "model", "cat", "--file", write("a.txt", " \n")
    )
