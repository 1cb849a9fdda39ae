"""fastText's files give what its own program prints, to the digits that it prints."""

import subprocess

import numpy as np
import pytest
from samples import banking77, glosses, random_texts, shared, wordnet

import strewn as sw

BLANKS = str.maketrans("\n\0", "  ")
# Its program takes a line a text, and "</s>" ends a line.
TEXTS = [text.translate(BLANKS).replace("</s>", "") for text in glosses(400) + random_texts(300)]
TEXTS += ["", "__label__03 a label", "__label__unknown"]
SUBWORDS = "-minn 1 -maxn 4 -wordNgrams 3 -bucket 5003"


def fasttext(*arguments, lines=()):
    words = [
        word for part in arguments for word in (part.split() if isinstance(part, str) else [part])
    ]
    text = "".join(f"{line}\n" for line in lines).encode()
    printed = subprocess.run(
        ["fasttext", *words], input=text, capture_output=True, check=True
    ).stdout
    return [line.split() for line in printed.split(b"\n")[:-1]]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """With 300 labels, since quantising the output takes 256."""
    path = tmp_path_factory.mktemp("corpus") / "lines.txt"
    rows = enumerate(wordnet()[::60] + [(text, "00") for text in TEXTS[-300:-3]])
    path.write_text(
        "".join(f"__label__{topic} __label__n{i % 300} {text}\n" for i, (text, topic) in rows)
    )
    return path


def train(corpus, folder, command, quantize=None):
    common = "-input", corpus, "-output", folder / "model", "-thread 1"
    fasttext(command, *common)
    if quantize is None:
        return folder / "model.bin"
    fasttext("quantize", *common, quantize)
    return folder / "model.ftz"


def assert_same_predictions(path, texts, k=3, threshold=0.0):
    model = sw.FastText.load(path)
    labels, probabilities = model.predict(texts, k, threshold)
    printed = fasttext("predict-prob", path, f"- {k} {threshold}", lines=texts)
    # A sum in another order may land on the next step of its table of sigmoids.
    steps = 0
    for own, scores, line in zip(labels, probabilities.tolist(), printed, strict=True):
        expected = [float(word) for word in line[1::2]]
        if scores[: len(own)] != pytest.approx(expected, rel=1e-4, abs=1e-7):
            assert scores[: len(own)] == pytest.approx(expected, rel=0.04)
            steps += 1
        elif len(set(expected)) == len(expected):
            assert own == [word.decode() for word in line[::2]]
        assert not any(scores[len(own) :])
    assert steps <= len(texts) // 200


def assert_same_vectors(path):
    model = sw.FastText.load(path)
    words = ["the", "</s>", "unheardof", "é", "a", "日本語", *model.words()[::50]]
    printed = fasttext("print-word-vectors", path, lines=words)
    expected = np.array([line[1:] for line in printed], np.float32)
    np.testing.assert_allclose(model.word_vectors(words).numpy(), expected, rtol=1e-4, atol=1e-6)
    texts = TEXTS[:-2]  # with word vectors, its program aborts at a label
    expected = np.array(fasttext("print-sentence-vectors", path, lines=texts), np.float32)
    np.testing.assert_allclose(model.embed(texts).numpy(), expected, rtol=1e-4, atol=1e-5)


def test_the_language_identifier():
    path = shared("fasttext/lid.176.ftz")
    questions = [text.translate(BLANKS) for text, _ in banking77()]
    assert_same_predictions(path, TEXTS + questions + glosses(10), k=1)
    assert_same_predictions(path, TEXTS, k=5)
    assert_same_predictions(path, TEXTS, k=-1, threshold=0.1)
    assert_same_vectors(path)


@pytest.mark.parametrize("loss", ["softmax", "hs", "ns", "ova"])
@pytest.mark.parametrize("features", ["-dim 10", f"-dim 53 {SUBWORDS}"])
def test_each_loss(corpus, tmp_path, loss, features):
    path = train(corpus, tmp_path, f"supervised -loss {loss} -lr 0.5 -epoch 4 {features}")
    assert_same_predictions(path, TEXTS)
    assert_same_predictions(path, TEXTS, k=2, threshold=0.05)
    assert_same_vectors(path)


@pytest.mark.parametrize(
    "settings", ["-cutoff 900", "-cutoff 700 -qnorm -qout", "-cutoff 500 -dsub 4"]
)
@pytest.mark.parametrize("loss", ["softmax -dim 19", "hs -dim 6"])
def test_product_quantisation(corpus, tmp_path, settings, loss):
    path = train(corpus, tmp_path, f"supervised -loss {loss} -lr 0.5 {SUBWORDS}", settings)
    assert_same_predictions(path, TEXTS)
    assert_same_vectors(path)


@pytest.mark.parametrize("command", ["skipgram -bucket 5003", "cbow -maxn 0"])
def test_word_vectors(corpus, tmp_path, command):
    path = train(corpus, tmp_path, f"{command} -dim 12 -epoch 1")
    assert_same_vectors(path)
    with pytest.raises(sw.ArgumentError, match="no labels to predict"):
        sw.FastText.load(path).predict("a")


def test_line_breaks_are_spaces_and_labels_keep_their_names_in_either_base():
    model = sw.FastText.load_bytes(shared("fasttext/lid.176.ftz").read_bytes())
    assert (model.width, len(model.labels)) == (16, 176)
    for base in (0, 1):
        sw.set_index_base(base)
        labels, probabilities = model.predict(
            ["a\nBonjour tout le monde", "a Bonjour tout le monde"]
        )
        assert labels == [["__label__fr"]] * 2
        assert probabilities.tolist()[0] == probabilities.tolist()[1]
    assert model.predict([])[0] == []
    with pytest.raises(sw.ArgumentError, match="k is 0"):
        model.predict("a", 0)


def test_damage_is_refused():
    whole = shared("fasttext/lid.176.ftz").read_bytes()
    for size in [*range(100), *range(100, len(whole), 9973), len(whole) - 1]:
        with pytest.raises(sw.FormatError, match="as a fastText model: it ends within its"):
            sw.FastText.load_bytes(whole[:size])
    with pytest.raises(sw.FormatError, match=r"does not start as a \.bin or \.ftz file does"):
        sw.FastText.load_bytes(b"2000000 300\nthe 0.1")
    with pytest.raises(sw.FormatError, match="width is 16, outside"):
        sw.FastText.load_bytes(whole[:8] + b"\x11" + whole[9:])
    with pytest.raises(sw.FormatError, match="not finite"):
        sw.FastText.load_bytes(whole[:-640] + b"\xff" * 640).predict("hello")
