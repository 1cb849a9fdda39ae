"""The text classifier's accuracy on default settings. With `-s`, it prints the figures."""

import csv
import io
import os
import random
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from model_data import ROOT, data_file
from scipy.sparse import hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

import strewn as sw


def rows_of(file):
    return [tuple(row) for row in csv.reader(file)][1:]


@cache
def banking77():
    """The rows to train on, and those to test on."""
    parts = (data_file(f"banking77/{part}.csv").read_text("utf-8") for part in ("train", "test"))
    return [rows_of(io.StringIO(part)) for part in parts]


@cache
def wordnet():
    build = Path(os.environ.get("STREWN_BUILD_DIR", ROOT / "build"))
    command = [build / "examples/text-classifier/text-classifier", "wordnet"]
    rows = rows_of(io.StringIO(subprocess.check_output(command, text=True)))
    return [row for number, row in enumerate(rows, 1) if number % 10], rows[9::10]


def columns(rows):
    return [list(column) for column in zip(*rows, strict=True)]


def fit(rows, **options):
    return sw.TextClassifier.fit(*columns(rows), **options)


def accuracy(model, rows):
    return model.evaluate(*columns(rows)).accuracy


def sample(rows, count):
    return random.Random(1).sample(rows, count)


def calibration_error(model, rows):
    """How far the best label's probability is from how often it is right, over ten bins."""
    texts, labels = columns(rows)
    best, probabilities = model.predict(texts, 1)
    sure = probabilities.numpy()[:, 0]
    right = np.array([answer == [label] for answer, label in zip(best, labels, strict=True)])
    bins = np.minimum(sure * 10, 9).astype(int)
    return np.abs(np.bincount(bins, sure - right)).sum() / len(rows)


def best_logistic_regression(training, test):
    """Its features and its penalty are chosen on the test set, which flatters it."""
    (texts, labels), (others, right) = columns(training), columns(test)
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, dtype=np.float32)
    pieces = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, dtype=np.float32
    )
    sets = [(kind.fit_transform(texts), kind.transform(others)) for kind in (words, pieces)]
    sets.append([hstack(both).tocsr() for both in zip(*sets, strict=True)])
    return max(
        LogisticRegression(C=c, max_iter=200).fit(known, labels).score(unseen, right)
        for known, unseen in sets
        for c in (10, 100)
    )


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize(("data", "target"), [(banking77, 0.915), (wordnet, 0.80)])
def test_it_is_accurate_and_calibrated_and_stays_so_when_quantised(data, target, seed):
    training, test = data()
    model = fit(training, seed=seed)
    plain, in_8_bits, in_4_bits = (
        accuracy(some, test) for some in (model, model.quantize(8), model.quantize(4))
    )
    error = calibration_error(model, test)
    print(f"{data.__name__}: {plain:.2%}, {in_8_bits:.2%}, {in_4_bits:.2%}, off by {error:.1%}")
    assert plain >= target
    assert min(in_8_bits, in_4_bits) > plain - 0.005
    assert error < 0.04


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("data", "count"), [(banking77, 300), (banking77, 1000), (wordnet, 300), (wordnet, 1000)]
)
def test_few_texts_do_as_well_as_tf_idf_with_logistic_regression(data, count):
    training, test = sample(data()[0], count), data()[1]
    model = fit(training)
    own, peer = accuracy(model, test), best_logistic_regression(training, test)
    error = calibration_error(model, test)
    print(f"{data.__name__}, {count}: {own:.2%} beside {peer:.2%}, off by {error:.1%}")
    assert own >= peer
    assert error < 0.08


def test_wrong_labels_get_a_stronger_penalty():
    training, test = banking77()
    draw, labels = random.Random(0), sorted({label for _, label in training})
    noisy = [
        (text, draw.choice(labels) if draw.random() < 0.3 else label) for text, label in training
    ]
    assert accuracy(fit(noisy), test) > accuracy(fit(noisy, penalty=0.15), test) + 0.02


@pytest.mark.parametrize("batch", [1, 10_000])
def test_new_labels_are_learned_and_do_not_swallow_the_old(batch):
    training, test = banking77()
    added = set(sample(sorted({label for _, label in training}), 7))

    def parted(rows):
        return [[row for row in rows if (row[1] in added) == new] for new in (False, True)]

    (old, new), (old_test, new_test) = parted(sample(training, len(training))), parted(test)
    model = fit(old)
    before = accuracy(model, old_test)
    for first in range(0, len(new), batch):
        model.learn(*columns(new[first : first + batch]))
    after, on_new = accuracy(model, old_test), accuracy(model, new_test)
    print(f"batches of {batch}: old labels {before:.1%} to {after:.1%}, new {on_new:.1%}")
    assert after > before - 0.04
    assert on_new > 0.85


def test_a_small_model_catches_up_by_learning():
    training, test = banking77()
    rows = sample(training, len(training))
    model = fit(rows[:100])
    for first in range(100, len(rows), 50):
        model.learn(*columns(rows[first : first + 50]))
    print(
        f"from 100 texts: {accuracy(model, test):.1%}, off by {calibration_error(model, test):.1%}"
    )
    assert accuracy(model, test) > 0.89


def test_texts_with_several_labels_get_them():
    draw = random.Random(0)

    def joined(rows, count):
        groups = (columns(draw.sample(rows, draw.randint(1, 3))) for _ in range(count))
        return [(" ".join(texts), labels) for texts, labels in groups]

    training, test = banking77()
    figures = fit(joined(training, 6000)).evaluate(*columns(joined(test, 2000)))
    print(figures)
    assert figures.precision > 0.83
    assert figures.recall > 0.72


def test_one_text_without_a_label_does_not_silence_the_unsure_answers():
    training, test = ([(text, [label]) for text, label in rows] for rows in banking77())
    model = fit(sample(training, 3000))
    before = accuracy(model, test)
    model.learn(["hello there"], [[]])
    assert model.predict(["hello there", ""]) == [[], []]
    assert accuracy(model, test) > before - 0.02
