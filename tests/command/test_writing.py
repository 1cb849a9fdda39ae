"""Results stay text in a spreadsheet, stay usable in a pipe, and are read back as they were."""

import csv
import os
import random
import stat
from pathlib import Path

import numpy as np
import pytest
from samples import column, done, embedder, error_of, json_lines, table, trained, write

import strewn as sw

FORMULAS = ["=1+1", "+cmd|x", "-a", "@SUM(A1)"]
NUMBERS = ["007", "1-3", "1234567890123456789", "1e5", "3/4", "1.10", "SEPT2", "TRUE", "5%", "+5"]
REWRITTEN = ["318.0", "1-Mar", "#N/A", "9.78044E+12", "'007", "two  spaces"]
WORDS = ["7", "-7", "0", "A1", "'tis", "é語", 'a 5" one', "x,=1;=2"]


def model_of(items):
    """The user "me" has none of them."""
    return trained(json_lines([("me", "mine"), *(("you", item) for item in items)], "user,item"))


def cells(text, delimiter):
    return {row["item"] for row in csv.DictReader(text.splitlines(), delimiter=delimiter)}


@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("out.tsv", "\t")])
def test_a_file_guards_what_a_spreadsheet_would_change(name, delimiter):
    changed = FORMULAS + NUMBERS + REWRITTEN
    done("recommend", model_of(changed + WORDS), "me", "-k", 99, "-o", name)
    text = Path(name).read_text("utf-8")
    assert text.startswith("\ufeffuser")
    assert cells(text, delimiter) == {"'" + item for item in changed} | set(WORDS)


def test_a_pipe_has_plain_ids_but_no_formula():
    model = model_of(FORMULAS + NUMBERS + WORDS)
    lines = done("recommend", model, "me", "-k", 99).stdout.splitlines()
    expected = {"item", *NUMBERS, *WORDS, *("'" + item for item in FORMULAS)}
    assert {line.split("\t")[2] for line in lines} == expected


def test_output_that_is_sent_to_a_file_is_guarded():
    with open("out", "w") as file:
        done("recommend", model_of(["007"]), "me", stdout=file)
    assert cells(Path("out").read_text(), "\t") == {"'007"}


@pytest.mark.parametrize("form", ["csv", "tsv", "plain", "jsonl"])
def test_any_id_is_read_back(form):
    draw = random.Random(form)
    pieces = [*"'\"=-+,;|. \t0017eE", "Mar", ".0", "é", "e\u0301", "x", "NaN"]
    drawn = {"".join(draw.choices(pieces, k=draw.randint(1, 5))) for _ in range(3000)}
    items = {item for item in drawn if item.strip()} | {*FORMULAS, *NUMBERS, *REWRITTEN, *WORDS}
    model = model_of(sorted(items))
    done("recommend", model, "me", "-k", 9999, "--format", form, "-o", "out")
    assert sorted(column("item", "predict", model, "out")) == sorted(items)


@pytest.mark.parametrize("typed", ["[a,b]", "007", "'007", "-x"])
def test_an_id_is_typed_as_it_is_or_as_it_was_written(typed):
    model = model_of(["[a,b]", "a", "b", "007", "7", "-x"])
    asked = column("similar_to", "recommend", model, f"--similar={typed}", "-k", 1)
    assert asked == [typed.removeprefix("'")]


def test_texts_labels_and_kept_columns_are_no_formulas():
    model = trained(table([("one", "=a"), ("two", "007")] * 5))
    source = write("new.csv", table([("@x", "=one\n\x1b[2J")], "=id,text"))
    done("predict", model, source, "--keep", "=id", "-o", "out.csv")
    header, row = csv.reader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert (header[0], row[0], row[1], row[3]) == ("'=id", "'@x", "'=a", "'=one [2J")
    assert column("label", "predict", model, "out.csv") == ["=a"]


def test_a_failure_leaves_the_earlier_output(classifier):
    source = write("new.csv", "text,id\n" + "pin,1\n" * 20000 + "a,b,c\n")
    assert "line 20002" in error_of(
        "predict", classifier, source, "-o", write("out.csv", "earlier")
    )
    assert Path("out.csv").read_text() == "earlier"
    assert sorted(os.listdir()) == ["new.csv", "out.csv"]


def test_a_private_file_stays_private(classifier):
    os.chmod(write("out.csv", ""), 0o600)
    done("predict", classifier, "-q", "pin", "-o", "out.csv")
    assert stat.S_IMODE(os.stat("out.csv").st_mode) == 0o600


def test_a_full_disk_is_an_error(classifier):
    assert "No space left" in error_of("predict", classifier, "-q", "pin", "-o", "/dev/full")


def test_vectors_are_the_embedders_in_every_format():
    texts = ["pin money", "", "deposit back back"] * 2000
    asked = ("embed", embedder(), write("t.csv", table(enumerate(texts), "id,text")))
    expected = np.asarray(sw.Embedder.load("embedder").embed(texts))
    assert expected.any()
    done(*asked, "-o", "v.npy")
    done(*asked, "-o", "v.csv", "--keep", "id")
    from_csv = np.loadtxt("v.csv", np.float32, delimiter=",", skiprows=1, usecols=range(2, 10))
    for found in (np.load("v.npy"), from_csv, np.float32(column("vector", *asked))):
        np.testing.assert_array_equal(found, expected)
