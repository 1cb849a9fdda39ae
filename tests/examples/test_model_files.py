"""A model file holds all that is needed to use it, and any other file is refused."""

import math
import struct
from pathlib import Path

import pytest

from support import (
    NETWORK,
    classifier,
    error_of,
    join_archive,
    predictions,
    read_archive,
    split_archive,
    table,
    trained,
    write,
)


@pytest.fixture
def network_bytes():
    return trained(table(), *NETWORK)


def test_the_networks_labels_and_hashing_settings_are_in_the_file(network_bytes):
    header, _ = split_archive(network_bytes)
    assert header.pop("__metadata__") == {
        "strewn.format": "1",
        "format": "strewn text classifier 1",
        "buckets": "4096",
        "char_grams": "false",
        "label.0": "card",
        "label.1": "refund",
        "label.2": "top up",
    }
    shapes = {name: entry["shape"] for name, entry in header.items()}
    assert shapes == {"table": [4096, 16], "weight": [3, 16], "bias": [3]}


@pytest.mark.parametrize("options", [(), NETWORK])
def test_any_label_comes_back_as_written(options):
    labels = ['say "hi"', "back\\slash", "返金", "a,b", "%s", "👍"]
    words = ["one", "two", "three", "four", "five", "six"]
    model = write("m", trained(table(zip(words, labels, strict=True)), *options))
    assert [label for label, _, _ in predictions(model, *words)] == labels


@pytest.mark.parametrize("hashing", [(), ("--char-grams",)])
def test_predict_gives_what_the_saved_tensors_give_by_hand(hashing):
    text = "was my carrd refunded?"
    model = write("m", trained(table(), *NETWORK, *hashing))
    source = write("q.csv", table([(text, "a"), ("other", "b")]))
    classifier("features", source, "--output", "bags", "--buckets", 4096, *hashing)
    bags, saved = read_archive("bags")[0], read_archive(model)[0]

    ids = bags["train.ids"][: bags["train.offsets"][1]]
    mean = [sum(saved["table"][16 * row + k] for row in ids) / len(ids) for k in range(16)]
    scores = [
        math.exp(bias + sum(saved["weight"][16 * label + k] * mean[k] for k in range(16)))
        for label, bias in enumerate(saved["bias"])
    ]
    odds = {label: odds for label, odds, _ in predictions(model, "--top", 3, text)}
    assert [odds["card"], odds["refund"], odds["top up"]] == pytest.approx(
        [score / sum(scores) for score in scores], abs=1e-4
    )


def test_an_empty_text_is_scored_by_the_bias_alone(network_bytes):
    model = write("m", network_bytes)
    scores = [math.exp(bias) for bias in read_archive(model)[0]["bias"]]
    ((_, odds, _),) = predictions(model, " ")
    assert odds == pytest.approx(max(scores) / sum(scores), abs=1e-4)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("format", None, 'its metadata has no "format"'),
        ("format", "other", 'its format is "other"'),
        ("buckets", "8192", 'its "buckets" is not the table\'s number of rows'),
        ("char_grams", "yes", 'its "char_grams" is not true or false'),
        ("label.2", None, 'its metadata has no "label.2"'),
        ("label.2", "card", 'its "label.2" repeats another label'),
    ],
)
def test_wrong_metadata_is_named(key, value, message, network_bytes):
    header, data = split_archive(network_bytes)
    entries = {**header["__metadata__"], key: value}
    header["__metadata__"] = {name: text for name, text in entries.items() if text is not None}
    error = error_of("predict", "--model", write("m", join_archive(header, data)), "card")
    assert error.endswith(f"cannot use m as a text classifier: {message}")


@pytest.mark.parametrize("change", [{"shape": [16, 3]}, {"dtype": "I32"}])
def test_a_wrong_tensor_is_named(change, network_bytes):
    header, data = split_archive(network_bytes)
    header["weight"].update(change)
    model = write("m", join_archive(header, data))
    assert 'its "weight" is ' in error_of("predict", "--model", model, "a")


def test_weights_that_are_not_numbers_give_no_prediction(network_bytes):
    header, data = split_archive(network_bytes)
    model = write("m", join_archive(header, struct.pack("<f", math.nan) * (len(data) // 4)))
    assert "the model's weights are not finite" in error_of("predict", "--model", model, "card")


@pytest.mark.parametrize("kept", [0, 5, 100, -1])
def test_a_file_cut_short_is_refused(kept, clean_bytes):
    error = error_of("predict", "--model", write("m", clean_bytes[:kept]), "card")
    assert "cannot read m as safetensors: " in error


def test_swapping_the_table_and_the_model_is_refused(model):
    error = error_of("eval", model, "--model", write("t.csv", table()))
    assert "cannot read t.csv as safetensors: " in error


def test_a_missing_model_is_named():
    assert "No such file or directory" in error_of("predict", "--model", "absent", "card")
    assert not Path("absent").exists()
