"""The text classifier's commands and options."""

import os
import pty
import re
from pathlib import Path

import pytest

from support import (
    NETWORK,
    TICKETS,
    classifier,
    error_of,
    predictions,
    read_archive,
    split_archive,
    table,
    trained,
    write,
)

LABELS = [label for _, label in TICKETS]
TEXTS = [text for text, _ in TICKETS]
MANY = table([(f"{TEXTS[n % 6]} {n} {n % 97}", LABELS[n % 6]) for n in range(600)])


@pytest.mark.parametrize("options", [(), NETWORK])
def test_predict_gives_the_labels_that_were_learnt(options):
    model = write("m", trained(table(), *options))
    assert [(text, label) for label, _, text in predictions(model, *TEXTS)] == TICKETS


def test_predict_reads_a_file_as_it_reads_arguments(model):
    assert predictions(model, "--file", write("t.csv", table())) == predictions(model, *TEXTS)


def test_top_lists_every_label_at_most_once_and_best_first(model):
    labels, odds, _ = zip(*predictions(model, "--top", 10, "refund me"), strict=True)
    assert labels[0] == "refund"
    assert sorted(labels) == ["card", "refund", "top up"]
    assert list(odds) == sorted(odds, reverse=True)
    assert sum(odds) == pytest.approx(1, abs=2e-4)


def test_a_text_stays_one_field_of_one_line(model):
    ((_, _, text),) = predictions(model, "a\tb\nc\x1b[2J %s%n")
    assert text == "a b c [2J %s%n"


def test_a_spreadsheet_takes_every_text_and_label_for_text():
    rows = [('"Urgent: lost', "=cmd"), ("=1+1", "=cmd"), ("@home", "-1"), ("-2+3", "-1")]
    model = write("model", trained(table(rows)))
    found = predictions(model, "--file", "data.csv")
    assert [(text, label) for label, _, text in found] == [
        ('"Urgent: lost', "'=cmd"),
        ("'=1+1", "'=cmd"),
        ("'@home", "-1"),
        ("'-2+3", "-1"),
    ]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('text\na\n""\nb\n""\n', ["a", "", "b", ""]),
        ("text\n\na\n\nb\n\n\n", ["", "a", "", "b"]),
        ("id,text\n1,a\n,\n3,\n\n4,b\n", ["a", "", "", "b"]),
    ],
)
def test_every_row_gets_a_line_even_if_it_is_empty(model, content, texts):
    source = write("rows.csv", content)
    assert [text for _, _, text in predictions(model, "--file", source)] == texts
    assert (
        "2 of the texts are empty"
        in classifier("predict", "--model", model, "--file", source).stderr
    )


@pytest.mark.parametrize(
    "label", ["NaN", "nan", "NA", "NULL", "None", "-inf", "1e999", "#N/A", "9.78044E+12"]
)
def test_a_label_that_is_a_missing_or_rounded_number_is_refused(label):
    source = write("t.csv", table([("a", "0"), ("b", label), ("c", "1")]))
    assert error_of("train", source, "--model", "m").startswith(
        f't.csv, line 3: the label "{label}"'
    )
    assert not Path("m").exists()


def test_nan_is_a_label_among_words():
    model = write("model", trained(table([("hello", "eng"), ("li ho", "nan")])))
    assert predictions(model, "li ho")[0][0] == "nan"


def test_eval_counts_wrong_and_unseen_labels(model):
    rows = [*TICKETS, (TEXTS[0], "refund"), (TEXTS[0], "fraud")]
    result = classifier("eval", write("t.csv", table(rows)), "--model", model)
    assert result.stdout == "75.00% accuracy (6 of 8 texts)\n"
    assert "1 of the texts have a label that the model never saw" in result.stderr


@pytest.mark.parametrize("options", [(), NETWORK])
def test_train_ends_with_its_times_and_the_held_out_accuracy(options):
    test = write("test.csv", table([*TICKETS[:3], (TEXTS[0], "refund")]))
    result = classifier("train", write("t.csv", table()), "--test", test, "--model", "m", *options)
    assert re.search(
        r"\ntraining steps: [\d.]+ s\ntotal: [\d.]+ s\n"
        r"75\.00% held-out accuracy \(3 of 4 texts\)\n\Z",
        result.stdout,
    )


def test_held_out_rows_do_not_reach_the_model(clean_bytes):
    rows = [row for ticket in TICKETS for row in (ticket, ("held out", "card"))]
    assert trained(table(rows), "--hold-out", 2) == clean_bytes


@pytest.mark.parametrize("options", [(), (*NETWORK, "--batch", 512, "--char-grams")])
def test_threads_do_not_change_the_model(options):
    assert len({trained(MANY, *options, "--threads", threads) for threads in (1, 2, 5)}) == 1


@pytest.mark.parametrize("option", [("--seed", 1), ("--epochs", 1)])
def test_an_option_changes_the_model(option):
    assert trained(MANY, *option) != trained(MANY)


@pytest.mark.parametrize("option", [("--seed", 1), ("--batch", 2), ("--learning-rate", 0.1)])
def test_an_option_changes_the_network(option):
    assert trained(table(), *NETWORK, *option) != trained(table(), *NETWORK)


@pytest.mark.parametrize(
    ("option", "is_network"),
    [
        (("--buckets", 64), True),
        (("--width", 1), True),
        (("--batch", 64), True),
        (("--learning-rate", 0.2), True),
        (("--epochs", 3, "--seed", 1, "--char-grams", "--device", "cpu"), False),
    ],
)
def test_its_own_options_choose_the_network(option, is_network):
    header, _ = split_archive(trained(table(), *option))
    assert (header["__metadata__"]["format"] == "strewn text classifier 1") == is_network


def test_features_lays_texts_out_as_bags():
    train = write("train.csv", table([("a b", "x"), ("c", "y"), ("a", "x")]))
    test = write("test.csv", table([("c", "y"), ("a", "z")]))
    classifier("features", train, "--test", test, "--output", "bags", "--buckets", 100000)
    tensors, metadata = read_archive("bags")
    a, b, pair, c, _ = tensors["train.ids"]
    assert metadata == {
        "buckets": "100000",
        "label_count": "2",
        "format": "pt",
        "strewn.added": "format",
        "strewn.format": "1",
    }
    assert len({a, b, pair, c} & set(range(100000))) == 4
    assert tensors == {
        "train.ids": [a, b, pair, c, a],
        "train.offsets": [0, 3, 4, 5],
        "train.labels": [0, 1, 0],
        "test.ids": [c, a],
        "test.offsets": [0, 1, 2],
        "test.labels": [1, -1],
    }


def test_only_a_terminal_sees_the_bar_grow():
    command = ("train", write("t.csv", table()), "--model", "m", "--buckets", 64, "--batch", 1)
    full = r"epoch \d/3 \[#{30}\] 100%"
    assert len(re.findall(r"epoch", classifier(*command).stderr)) == 3
    screen, terminal = pty.openpty()
    classifier(*command, stderr=terminal)
    shown = os.read(screen, 65536).decode()
    assert "epoch 1/3 [#####                         ]  17%" in shown
    assert re.search(r"\r" + full, shown)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "t.csv"], "cannot write t.csv: it is an input file"),
        (["--model", "./u.csv", "--test", "u.csv"], "cannot write ./u.csv: it is an input file"),
        (["--model", "."], 'cannot write ".": give a file\'s name'),
        (["--model", "absent/m"], "cannot write absent/m: No such file or directory"),
        (["--model", "m", "--hold-out", 7], "t.csv has 6 rows, too few to hold out one in 7"),
        (["--model", "m", "--label", "text"], 't.csv, line 1: column "text" is chosen twice'),
        (
            ["--model", "m", "--buckets", 2**30],
            "--buckets times --width is over the limit of 1073741824",
        ),
    ],
)
def test_train_refuses_before_it_works_or_writes(arguments, message):
    write("u.csv", table())
    assert error_of("train", write("t.csv", table()), *arguments) == message
    assert {file.name: file.read_text() for file in Path().iterdir()} == {
        "t.csv": table(),
        "u.csv": table(),
    }


@pytest.mark.parametrize(
    "option",
    [
        ("--epochs", 0),
        ("--width", -1),
        ("--batch", "many"),
        ("--hold-out", 1),
        ("--threads", 0),
        ("--learning-rate", 0),
        ("--learning-rate", "nan"),
        ("--text", b"caf\xe9"),
    ],
)
def test_a_bad_value_is_refused_by_its_option(option):
    result = classifier("train", write("t.csv", table()), "--model", "m", *option, status=105)
    assert result.stderr.startswith(option[0] + ": ")


def test_predict_needs_texts(model):
    assert error_of("predict", "--model", model).startswith("give the texts to classify")


def test_a_full_disk_under_the_results_is_an_error(model):
    with open("/dev/full", "w") as full:
        result = classifier("predict", "--model", model, "card", stdout=full, status=1)
    assert result.stderr == "error: cannot write to standard output\n"


def test_the_demo_says_how_to_get_wordnet():
    assert "install WordNet" in error_of("demo", "--dictionary", ".", "--model", "m")
