"""Made-up tables with a pattern to learn, and ways to train on them and to read the results."""

import csv
import io
import json
import random
from pathlib import Path

import numpy as np
from program import finished

import strewn as sw

WORDS = {
    "card": ["card", "pin", "chip", "carte", "blocked"],
    "refund": ["refund", "money", "back", "返金", "returned"],
    "top up": ["balance", "top", "deposit", "пополнение", "added"],
}
FILLERS = ["my", "the", "please,", 'a 5" one', "why;", "où"]
GENRES = ["Comedy", "Horror", "Western"]


def tickets(count=90, seed=0):
    draw = random.Random(seed)
    labels = [list(WORDS)[row % 3] for row in range(count)]
    return [
        (" ".join(draw.sample(WORDS[label], 2) + draw.sample(FILLERS, 2)), label)
        for label in labels
    ]


def tagged(count=300, seed=0):
    draw = random.Random(seed)
    tags = [draw.sample(list(WORDS), draw.choice([1, 1, 2])) for _ in range(count)]
    return [
        (" ".join(w for tag in some for w in draw.sample(WORDS[tag], 3)), some) for some in tags
    ]


def genre(film):
    return int(film) % 3


def plays():
    """Each of 90 users has 10 of the 20 films of one genre."""
    draw = random.Random(0)
    return [(f"u{u}", film) for u in range(90) for film in draw.sample(range(u % 3, 60, 3), 10)]


def ratings():
    draw = random.Random(0)
    pairs = [(user, film) for user in range(90) for film in draw.sample(range(60), 30)]
    return [(f"u{user}", film, 4.5 if genre(film) == user % 3 else 1.5) for user, film in pairs]


def films(numbers=range(60)):
    rows = [(film, f"Film {film}, The", f"{GENRES[genre(film)]}|Film") for film in numbers]
    return table(rows, "movieId,title,genres")


def table(rows, header="text,label", **dialect):
    text = io.StringIO()
    writer = csv.writer(text, **{"lineterminator": "\n", **dialect})
    writer.writerows([header.split(","), *rows] if header else rows)
    return text.getvalue()


def json_lines(rows, header="text,label"):
    keys = header.split(",")
    return "".join(json.dumps(dict(zip(keys, row, strict=True))) + "\n" for row in rows)


def write(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def done(*words, **options):
    result = finished(*words, **options)
    assert result.returncode == 0, result.stderr
    return result


def error_of(*words, **options):
    result = finished(*words, **options)
    assert (result.returncode, result.stdout) == (1, "")
    return result.stderr.splitlines()[-1].removeprefix("error: ")


def trained(content, *flags, name="model.safetensors"):
    done("train", write("train.csv", content), "-o", name, *flags)
    return Path(name)


def answers(*words, **options):
    lines = done(*words, "--format", "jsonl", **options).stdout.split("\n")
    return [json.loads(line) for line in lines[:-1]]


def column(name, *words, **options):
    return [row[name] for row in answers(*words, **options)]


def figures(*words):
    return json.loads(done(*words, "--json").stdout)


def embedder(folder="embedder"):
    """A static embedder in which the words of a label lie together. "visa" is in no ticket."""
    places = {word: place for place, words in enumerate(WORDS.values()) for word in words}
    places |= {"visa": 0, "reimburse": 1, "[UNK]": 3}
    vocabulary = {word: row for row, word in enumerate(places)}
    tokenizer = {
        "version": "1.0",
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    Path(folder).mkdir()
    write(f"{folder}/tokenizer.json", json.dumps(tokenizer))
    write(f"{folder}/config.json", '{"normalize": true}')
    vectors = np.eye(8, dtype=np.float32)[list(places.values())]
    sw.save(f"{folder}/model.safetensors", {"embeddings": vectors})
    return folder
