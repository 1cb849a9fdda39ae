"""`train`, `evaluate` and `predict` with texts."""

import json
import random

import pytest
from program import sections, strewn
from samples import (
    answers,
    column,
    done,
    embedder,
    error_of,
    figures,
    json_lines,
    table,
    tagged,
    tickets,
    trained,
    write,
)

import strewn as sw

QUERIES = ("-q", "pin blocked", "-q", "[money back]", "-q", "deposit")


def joined(rows, separator="|"):
    return [(text, separator.join(tags)) for text, tags in rows]


def test_it_says_what_it_trains_and_on_which_columns():
    source = write("t.csv", table(tickets(), "Message,Category"))
    notes = done("train", source, "-o", "m.safetensors").stderr
    assert 'a text classifier, with text in "Message", label in "Category"' in notes
    assert "m.safetensors is a text classifier with 3 labels, after 90 rows" in notes
    assert column("label", "predict", "m.safetensors", *QUERIES) == ["card", "refund", "top up"]


def test_its_model_is_the_librarys(classifier):
    sw.TextClassifier.fit(*zip(*tickets(), strict=True)).save("direct.safetensors")
    asked = (*QUERIES, "-k", 3)
    assert answers("predict", classifier, *asked) == answers(
        "predict", "direct.safetensors", *asked
    )


def test_the_top_labels_stand_side_by_side(classifier):
    (row,) = answers("predict", classifier, "-q", "pin chip money", "-k", 5)
    assert [row["label"], row["label_2"], row["label_3"]] == ["card", "refund", "top up"]
    total = row["probability"] + row["probability_2"] + row["probability_3"]
    assert total == pytest.approx(1, abs=1e-3)
    assert "label_4" not in row


def test_below_the_threshold_there_is_no_label(classifier):
    asked = ("-q", "pin chip card", "-q", "zzz", "--threshold", 0.7)
    assert column("label", "predict", classifier, *asked) == ["card", None]


def test_answers_line_up_with_the_rows(classifier):
    rows = [(number, "x", "pin chip" if number % 2 else "money back") for number in range(9000)]
    rows[5] = ("", "", "")
    source = write("new.csv", table(rows, "id,label,text"))
    found = answers("predict", classifier, source, "--keep", "id,label")
    assert [row["id"] for row in found] == [str(row[0]) for row in rows]
    assert [row["label"] for row in found[3:7]] == ["card", "refund", None, "refund"]
    assert (found[-1]["input_label"], found[-1]["label"]) == ("x", "card")


def test_plain_lines_are_texts(classifier):
    lines = '"pin, chip\nmoney back"\n'
    found = column("text", "predict", classifier, "-", "--header", "text", input=lines)
    assert found == lines.splitlines()


def test_figures_by_hand(classifier):
    rows = [("pin chip", "card")] * 2 + [("money back", "CARD"), ("money back", "refund")]
    source = write("test.csv", table([*rows, ("deposit", "new")]))
    result = done("evaluate", classifier, source, "--json")
    f1 = [2 * 2 / (3 + 2), 2 * 1 / (1 + 2), 0, 0]
    expected = {"texts": 5, "accuracy": 0.6, "baseline_accuracy": 0.6, "macro_f1": sum(f1) / 4}
    assert json.loads(result.stdout) == pytest.approx(expected, abs=1e-6)
    assert "1 of the 5 texts have a label that the model lacks" in result.stderr


def test_figures_of_many_batches_are_the_librarys():
    model = trained(json_lines(tagged()))
    draw = random.Random(1)
    rows = [(text, tags if draw.random() < 0.7 else ["card"]) for text, tags in tagged(20000, 1)]
    found = figures("evaluate", model, write("test.jsonl", json_lines(rows)))
    expected = sw.TextClassifier.load(model).evaluate(*zip(*rows, strict=True))
    for name in ("accuracy", "precision", "recall", "macro_f1"):
        assert found[name] == pytest.approx(getattr(expected, name), abs=1e-6)
    assert 0.6 < found["accuracy"] < 0.9


def test_a_test_table_gives_what_evaluate_does():
    test = write("test.csv", table(tickets(30, seed=1)))
    found = figures(
        "train", write("t.csv", table(tickets())), "-o", "m.safetensors", "--test", test
    )
    assert found == figures("evaluate", "m.safetensors", test)
    assert (found["accuracy"], found["baseline_accuracy"]) == pytest.approx((1, 1 / 3), abs=1e-6)


def test_a_held_out_text_is_not_learned_from_its_twin():
    draw = random.Random(0)
    rows = [(f"w{draw.random()}".replace(".", ""), draw.choice("ab")) for _ in range(500)]
    source = write("t.csv", table(rows * 3))
    first, second = (figures("train", source, "--hold-out", 0.3, "--seed", s) for s in (0, 1))
    assert 350 < first["texts"] < 550
    assert first["accuracy"] < 0.65
    assert first != second


LISTS = {
    "bars": (table(joined(tagged())), "--label-separator", "|"),
    "commas": (table(joined(tagged(), ", ")), "--label-separator", ","),
    "as Python prints them": (table(tagged()), "--label-separator", ","),
}


@pytest.mark.parametrize("form", LISTS)
def test_several_labels_in_a_cell_give_the_model_of_json_lists(form):
    content, flag, separator = LISTS[form]
    assert f"pass {flag} '{separator}'" in error_of(
        "train", write("t.csv", content), "--hold-out", 0.1
    )
    model = trained(content, flag, separator).read_bytes()
    assert model == trained(json_lines(tagged())).read_bytes()


def test_a_text_gets_all_of_its_labels():
    model = trained(json_lines(tagged()))
    asked = ("predict", model, "-q", "pin chip card refund money back")
    assert sorted(column("labels", *asked)[0]) == ["card", "refund"]
    cell = done(*asked).stdout.splitlines()[1].split("\t")[0]
    assert sorted(cell.split("|")) == ["card", "refund"]


def test_a_label_may_hold_a_separator():
    model = trained(table([(a, b + "|x") for a, b in tickets()]), "--label-separator", "")
    assert column("label", "predict", model, "-q", "pin") == ["card|x"]


def test_an_embedder_brings_words_that_no_row_has():
    model = trained(table(tickets()), "--embedder", embedder())
    assert column("label", "predict", model, "-q", "visa", "-q", "reimburse") == ["card", "refund"]


def test_a_model_goes_on_to_a_new_label(classifier):
    rows = [(f"parcel lost {n}", "shipping") for n in range(20)] + [("pin gone", "Card")]
    model = trained(table(rows), "--from", classifier)
    asked = (*QUERIES, "-q", "parcel lost")
    assert column("label", "predict", model, *asked) == ["card", "refund", "top up", "shipping"]
    assert sections(strewn("inspect", model))["Model"] == [
        ["a text classifier with 4 labels"],
        ["card, refund, top up, shipping"],
    ]


@pytest.mark.parametrize("labels", [[1, 2, "x"], [[1, 2], [], [1, "x"]]])
def test_a_label_that_the_library_refuses_is_named_by_its_line(labels):
    sw.TextClassifier.fit(["a", "b"], labels[:2]).save("integers.safetensors")
    source = write("t.jsonl", json_lines([("a", label) for label in labels]))
    message = error_of("train", source, "--from", "integers.safetensors", "-o", "m.safetensors")
    assert message.startswith('t.jsonl, line 3: the label is "x"')


def test_a_models_own_labels_stay_apart_however_alike():
    rows = [("pin", "US"), ("money", "us")] * 10
    sw.TextClassifier.fit(*zip(*rows, strict=True)).save("m.safetensors")
    assert figures("evaluate", "m.safetensors", write("t.csv", table(rows)))["accuracy"] == 1


@pytest.mark.parametrize("flag", [("--seed", 1), ("--epochs", 1), ("--penalty", 0.1)])
def test_an_option_changes_the_answers(flag, classifier):
    model = trained(table(tickets()), *flag)
    assert model.read_bytes() != classifier.read_bytes()
