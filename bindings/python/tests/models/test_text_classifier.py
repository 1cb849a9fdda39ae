"""The classifier's Python face. The library's own tests judge its accuracy."""

import json

import numpy as np
import pytest

import strewn as sw

TOPICS = {"fruit": "apple pear plum", "tool": "hammer saw drill", "bird": "crow wren owl"}
TEXTS = [f"{word} number {n}" for n in range(20) for ws in TOPICS.values() for word in ws.split()]
LABELS = [label for _ in range(20) for label in TOPICS for _ in range(3)]


def fitted(labels=LABELS, **options):
    return sw.TextClassifier.fit(TEXTS, labels, **options)


def stored(model):
    return model.to_archive().save_bytes()


def test_it_answers_with_a_label_for_each_text():
    model = fitted()
    assert model.predict(["a ripe pear", "my owl"]) == ["fruit", "bird"]
    assert model.predict("a saw") == ["tool"]
    assert model.predict([]) == []
    assert (model.labels, repr(model)) == (list(TOPICS), "TextClassifier(3 labels)")


def test_k_and_threshold_give_the_best_labels_with_their_probabilities():
    model = fitted()
    (labels,), probabilities = model.predict(["pear"], k=5)
    (row,) = probabilities.tolist()
    assert (labels[0], sorted(labels)) == ("fruit", sorted(TOPICS))
    assert (row, sum(row)) == (sorted(row, reverse=True), pytest.approx(1, abs=1e-4))
    assert model.predict(["pear"], k=2)[0] == [labels[:2]]
    assert model.predict(["pear"], threshold=(row[0] + row[1]) / 2)[0] == [["fruit"]]


@pytest.mark.parametrize("codes", [(7, -3, 2**63 - 1), (0, 2**63, 2**64 - 1)])
def test_integer_labels_come_back_as_they_were_given(codes):
    by_topic = dict(zip(TOPICS, codes, strict=True))
    model = fitted([by_topic[label] for label in LABELS])
    assert model.predict(["plum", "drill", "wren"]) == list(codes)


@pytest.mark.parametrize("kind", [list, tuple, set, np.array])
def test_a_list_of_labels_for_each_text_is_multi_label(kind):
    several = {"fruit": ["food", "plant"], "tool": [], "bird": ["animal"]}
    labels = [kind(several[label]) for label in LABELS]
    model = fitted(labels)
    answers = model.predict(["pear number 3", "saw number 3", "owl number 3"])
    assert model.is_multi_label
    assert list(map(sorted, answers)) == list(several.values())
    assert model.evaluate(TEXTS, labels).accuracy == 1


def test_a_bad_label_in_a_list_is_refused_by_its_text():
    with pytest.raises(sw.ArgumentError, match=r"labels\[2\] is None"):
        sw.TextClassifier.fit(["a", "b", "c"], [["x", "y", "z"], [], [None]])


def test_a_matrix_of_indicators_is_not_taken_for_the_labels_0_and_1():
    with pytest.raises(sw.ShapeError, match=r"labels has shape \[2, 2\]"):
        sw.TextClassifier.fit(["a", "b"], np.eye(2, dtype=int))


def test_a_missing_text_is_refused_by_its_row():
    with pytest.raises(sw.DtypeError, match="nan at position 1"):
        sw.TextClassifier.fit(np.array(["a", np.nan], object), ["x", "y"])


def test_a_zero_byte_does_not_split_a_text():
    model = fitted()
    model.learn(["pear\0plum", "owl"], ["fruit", "bird"])
    assert model.predict(["pear\0plum", "owl"]) == ["fruit", "bird"]


def test_learning_adds_labels_that_predictions_then_use():
    model = fitted()
    assert model.predict(["pear"]) == ["fruit"]
    model.learn(["trout", "a trout", "trout number 3"] * 20, ["fish"] * 60)
    assert (model.predict(["trout"]), model.labels) == (["fish"], [*TOPICS, "fish"])


def test_an_evaluation_names_its_figures():
    result = fitted().evaluate(["pear", "saw", "owl", "crow"], ["fruit", "tool", "tool", "fish"])
    assert (result.texts, result.unknown, result.accuracy) == (4, 1, 0.5)
    # The F1 of fruit, tool, bird and fish.
    assert result.macro_f1 == pytest.approx((1 + 2 / 3 + 0 + 0) / 4)


def test_batches_give_the_same_model():
    batches = ((TEXTS[at : at + 50], LABELS[at : at + 50]) for at in range(0, len(TEXTS) + 50, 50))
    assert stored(sw.TextClassifier.fit_batches(batches, seed=3)) == stored(fitted(seed=3))


@pytest.mark.parametrize("option", [{"seed": 1}, {"epochs": 1}, {"penalty": 0.5}])
def test_each_option_reaches_the_fit(option):
    models = fitted(), fitted(**option)
    usual, changed = (model.predict(TEXTS, k=3)[1].tolist() for model in models)
    assert changed != usual


def test_the_index_base_does_not_move_the_labels():
    sw.set_index_base(1)
    model = fitted()
    assert model.predict(["pear", "owl"]) == ["fruit", "bird"]
    assert model.predict(["pear", "owl"], k=1)[0] == [["fruit"], ["bird"]]


def test_an_embedder_gives_meaning_to_words_that_the_texts_lack(tmp_path):
    words = ["?", "pear", "quince", "saw", "chisel"]
    vocabulary = {
        "type": "WordLevel",
        "unk_token": "?",
        "vocab": {w: words.index(w) for w in words},
    }
    tokenizer = {"pre_tokenizer": {"type": "Whitespace"}, "model": vocabulary}
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    (tmp_path / "config.json").write_text("{}")
    table = [[0.0, 0.0], [1.0, 0.0], [1.0, 0.1], [0.0, 1.0], [0.1, 1.0]]
    sw.save(tmp_path / "model.safetensors", {"embeddings": table})
    embedder = sw.Embedder.load(tmp_path)
    model = sw.TextClassifier.fit(["pear", "saw"] * 5, ["fruit", "tool"] * 5, embedder=embedder)
    assert model.predict(["quince", "chisel"]) == ["fruit", "tool"]


def test_a_path_is_no_embedder():
    with pytest.raises(sw.ArgumentError, match="embedder is a str, not an Embedder"):
        fitted(embedder="potion-base-8M")


def test_hashed_texts_go_into_a_bag():
    ids, offsets = sw.hash_texts(["red pear", "", "red pear"], 64)
    first, empty, again = sw.embedding_bag(np.eye(64, dtype="f"), ids, offsets, "sum").tolist()
    assert (first, any(first), any(empty)) == (again, True, False)
    assert len(sw.hash_texts("pear", 64, char_grams=True)[0]) > len(sw.hash_texts("pear", 64)[0])


def places_of_words(model, words):
    """For each row of the table, the place of its word in `words`, or -1."""
    buckets = 2**31 - 1
    places = {row: i for i, row in enumerate(sw.hash_texts(words, buckets)[0].tolist())}
    hashes = model.to_archive().tensor("features.bytes").numpy().view(np.uint64).tolist()
    return np.array([-1 if h & 3 else places.get((h >> 32) * buckets >> 32, -1) for h in hashes])


@pytest.mark.parametrize("later", [False, True])
def test_a_file_does_not_list_the_words_of_a_text_in_their_order(later):
    samples = []
    for first in (0x4E00, 0x5E00):
        words = [chr(first + i) for i in range(200)]
        if later:
            model = sw.TextClassifier.fit(["a", "b"], [0, 1])
            model.learn([" ".join(words)], [2])
        else:
            model = sw.TextClassifier.fit(["a", "b", " ".join(words)], [0, 1, 2])
        places = places_of_words(model, words)
        by_row = places[places >= 0]
        assert sorted(by_row) == list(range(200))
        assert abs(np.corrcoef(by_row, range(200))[0, 1]) < 0.3
        rows = model.to_archive().tensor("samples.rows").numpy().reshape(3, -1)[2]
        samples.append(places[rows].tolist())
    # A shuffle that is the same for all texts could be undone.
    assert samples[0] != samples[1]


@pytest.mark.parametrize("count", [2, 50, 500])
def test_a_label_is_probable_for_its_only_text(count):
    draw = np.random.default_rng(0)
    texts = [" ".join(map(str, draw.integers(10**6, size=5))) for _ in range(count)]
    labels, probabilities = sw.TextClassifier.fit(texts, range(count)).predict([*texts, "?"], 1)
    assert labels[:-1] == [[label] for label in range(count)]
    assert probabilities.numpy()[:-1].min() > 0.9
    assert probabilities.numpy()[-1, 0] < 1.5 / count


@pytest.mark.parametrize("bits", [None, 8, 4])
def test_old_labels_survive_a_table_that_is_widened_in_parts(bits):
    draw = np.random.default_rng(0)
    texts = [" ".join(map(str, draw.integers(10**6, size=5))) for _ in range(700)]
    model = sw.TextClassifier.fit(texts[:100], range(100))
    model = model.quantize(bits) if bits else model
    model.learn(texts[100:], range(100, 700))
    assert model.predict(texts) == list(range(700))
