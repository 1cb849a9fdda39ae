"""The library's classifier and the network on real data."""

import csv
import io
import re
from collections import Counter

import pytest

from support import DATA, classifier


def score(result):
    """The right answers and the texts that the last line reports."""
    last = result.stdout.splitlines()[-1]
    percent, right, count = re.fullmatch(
        r"([\d.]+)% .*accuracy \((\d+) of (\d+) texts\)", last
    ).groups()
    assert float(percent) == pytest.approx(100 * int(right) / int(count), abs=0.005)
    return int(right), int(count)


def test_wordnet_comes_out_whole():
    header, *rows = csv.reader(io.StringIO(classifier("wordnet").stdout))
    topics = Counter(label for _, label in rows)
    assert header == ["text", "label"]
    assert (len(rows), len(topics)) == (117_659, 45)
    assert (topics["noun.Tops"], topics["verb.weather"], topics["adj.ppl"]) == (51, 81, 60)
    assert rows[1] == ["an entity that has physical existence", "noun.Tops"]


@pytest.mark.long
def test_the_demo_reaches_77_percent_and_its_saved_model_agrees():
    demo = classifier("demo", "--model", "wordnet")
    right, count = score(demo)
    assert count == 11_765
    assert right / count >= 0.77
    assert re.search(r"noun\.animal .* µs  a small songbird", demo.stdout)
    assert re.search(r"noun\.food .* µs  a thick soup", demo.stdout)

    with open("wordnet.csv", "w") as file:
        classifier("wordnet", stdout=file)
    again = classifier("eval", "wordnet.csv", "--hold-out", 10, "--model", "wordnet")
    assert score(again) == (right, count)


@pytest.mark.long
@pytest.mark.skipif(not (DATA / "banking77").is_dir(), reason="STREWN_TEST_DATA has no banking77")
@pytest.mark.parametrize(
    ("options", "least"), [((), 0.915), (("--width", 64, "--char-grams", "--epochs", 8), 0.91)]
)
def test_banking77_reaches_91_percent_and_its_saved_model_agrees(options, least):
    train, test = DATA / "banking77/train.csv", DATA / "banking77/test.csv"
    common = ("--label", "category", "--model", "banking")
    result = classifier("train", train, "--test", test, *options, *common)
    assert "training on 10003 texts with 77 labels" in result.stdout
    right, count = score(result)
    assert count == 3080
    assert right / count >= least
    assert score(classifier("eval", test, *common)) == (right, count)
