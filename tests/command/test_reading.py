"""A table as people save it gives the clean table's model, or a message that names the cause."""

import os
import random
from pathlib import Path

import pytest
from samples import (
    column,
    done,
    error_of,
    json_lines,
    plays,
    ratings,
    table,
    tickets,
    trained,
    write,
)

TICKETS = table(tickets())
RATINGS = table(ratings(), "user,item,rating")

SAME_TICKETS = {
    "tabs": [table(tickets(), delimiter="\t")],
    "a title, semicolons, CRLF": [
        "Tickets\n\n" + table(tickets(), delimiter=";", lineterminator="\r\n")
    ],
    "JSON lines": [json_lines(tickets())],
    "JSON lines with more": [
        json_lines([({"text": [1]}, *row) for row in tickets()], "x,text,label") + "\n"
    ],
    "UTF-16": [TICKETS.replace("\n", "\r\n").encode("utf-16"), "--encoding", "utf-16"],
    "GB18030": [TICKETS.encode("gb18030"), "--encoding", "gb18030"],
    "no header": [table(tickets(), ""), "--header", "text,label"],
    "a usual name beside the plain one": [
        table([(*row, "x") for row in tickets()], "text,label,topic")
    ],
    "chosen names": [table(tickets(), "category,Что"), "--text", "category", "--label", "что"],
    "a rare spelling first": [TICKETS.replace(",card\n", ",CARD.\n", 1)],
}


@pytest.mark.parametrize("form", SAME_TICKETS)
def test_texts_in_any_form_give_one_model(form, classifier):
    assert trained(*SAME_TICKETS[form]).read_bytes() == classifier.read_bytes()


SAME_RATINGS = {
    "decimal commas": [RATINGS.replace(",", ";").replace(".", ",")],
    "ids as floats": [
        table([(u, float(i), r) for u, i, r in ratings()], "User-ID,product_id,stars")
    ],
    "JSON lines": [json_lines(ratings(), "user,item,rating")],
    "spaces and no header": [table(ratings(), "", delimiter=" "), "--header", "user,item,rating"],
    "another separator": [RATINGS.replace(",", "^"), "--separator", "^"],
    "columns without names": [
        table([(u, 0, i, r) for u, i, r in ratings()], ""),
        "--header",
        "user,,item,rating",
    ],
}


@pytest.mark.parametrize("form", SAME_RATINGS)
def test_ratings_in_any_form_give_one_model(form, rater):
    assert trained(*SAME_RATINGS[form]).read_bytes() == rater.read_bytes()


def test_standard_input_is_a_table(classifier):
    done("train", "-", "-o", "m.safetensors", input=TICKETS)
    assert Path("m.safetensors").read_bytes() == classifier.read_bytes()


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8", "\r\n"), ("utf-16", "\r\n"), ("gb18030", "\r")]
)
def test_no_cell_is_cut_where_a_block_ends(encoding, end, classifier):
    draw = random.Random(end + encoding)
    pieces = [*',;"\n ', "\n\n", "é", "語", "😀"]
    texts = ["x" + "".join(draw.choices(pieces, k=draw.randrange(90))) + "x" for _ in range(9000)]
    texts[4000] = "long\n" * 100_000 + "x"
    content = table(enumerate(texts), "id,text").replace("\n", end).encode(encoding)
    asked = ("predict", classifier, write("t.csv", content), "--encoding", encoding)
    assert column("text", *asked) == texts


def test_a_late_bad_row_is_named_by_its_line():
    good = table(plays() * 60, "user,item")
    line = good.count("\n") + 1
    for bad, cause in [(b"u1,\n", "the item is missing"), (b"\xe9,1\n", "this is not UTF-8 text")]:
        message = error_of("train", write("t.csv", good.encode() + bad), "-o", "m.safetensors")
        assert message.startswith(f"t.csv, line {line}: {cause}")


def test_a_long_number_in_json_is_not_rounded():
    model = trained(json_lines([(1, 10**25 + 1), (2, 10**25 + 2)], "user,item"))
    assert column("item", "recommend", model, 1) == [str(10**25 + 2)]


REFUSED = {
    "line 1: these columns suit both kinds of model; choose --text": ["user,item,text,label\n"],
    'the label could be in "topic" or in "intent"; choose with --label': ["text,topic,intent\n"],
    'no column is named "item"; the columns are "user", "thing"; choose': ["user,thing\n1,2\n"],
    "name its columns, as in --header user,item": ["1 6393\n1 13504\n"],
    "two separators split its rows into 2 columns": ["1;2,3\n", "--header", "user,item"],
    "no usual separator splits its rows into 2": ["1,2,3\n", "--header", "user,item"],
    'no column is named "n"': [RATINGS, "--weight", "n"],
    "--text is for a text classifier, and --user for": [TICKETS, "--text", "a", "--user", "b"],
    "has no rows below its header": ["text,label\n"],
    'has the label "a"; two are needed': ["text,label\nx,a\ny,A\n"],
    'line 92: this row has no label in column "label"': [TICKETS + "Total,\n"],
    'line 92: the label "#N/A" stands for a missing value': [TICKETS + "x,#N/A\n"],
    "line 10002: column": [table([("x", n) for n in range(10001)])],
    'line 2: the rating "1,200" is no number': ["user;item;rating\na;b;1,200\n"],
    "line 3: the rating is missing": ["user,item,rating\na,b,1\na,c,\n"],
    "line 2: the weight is below 0": ["user,item,weight\na,b,-1\n"],
    "has no rating as high as --liked": [RATINGS, "--liked", 5],
    'line 2: the item "9.78044E+12" was rounded': ["user,item\na,9.78044E+12\n"],
    'line 3: the user "NA" is no finite number': ["user,item\n1,2\nNA,3\n"],
    "line 2: this is not UTF-8 text; save the file as CSV or TSV in UTF-8, or name its encoding": [
        "text,label\ncafé,a\n".encode("cp1252")
    ],
    "line 2: this is not ascii text": ["text,label\ncafé,a\n", "--encoding", "ascii"],
    "no encoding is named klingon": [TICKETS, "--encoding", "klingon"],
    "line 91: this is not valid JSON": [json_lines(tickets()) + '{"text": "a",\n'],
    "line 1: this is not valid JSON": ["# Exported\n" + json_lines(tickets())],
    "line 1: this is not a JSON object": ['[{"text": "a", "label": "b"}]'],
    'line 1: "text" is a list': [json_lines([(["a"], "b")])],
    'line 1: "label" is nested': [json_lines([("a", {"b": 1})])],
    'line 1: "label" is given twice': ['{"text": "a", "label": "b", "label": "c"}'],
    "line 2: this row has several labels": [json_lines([("a", "b"), ("c", ["d", "e"])])],
    "too few for that share": ["text,label\na,b\nc,d\n", "--hold-out", 1e-9],
    "cannot read absent.csv": [TICKETS, "--test", "absent.csv"],
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_table_is_refused_and_the_old_model_kept(message):
    content, *flags = REFUSED[message]
    old = write("old.safetensors", "an earlier model")
    assert message in error_of("train", write("t.csv", content), "-o", old, *flags)
    assert Path(old).read_text() == "an earlier model"
    assert sorted(os.listdir()) == ["old.safetensors", "t.csv"]


def test_an_unclosed_quotation_mark_does_not_swallow_a_large_file():
    content = 'text,label\na,b\n"open\n' + "more and more of the same, row after row\n" * 1_700_000
    message = error_of("train", "-", "-o", "m.safetensors", input=content)
    assert message.startswith("standard input, line 3: a row is longer than the limit of 64 MiB")
