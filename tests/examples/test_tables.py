"""A table as people save it gives the clean table's model, or a message that names the cause."""

import csv
import random
from pathlib import Path

import pytest

from support import TICKETS, classifier, error_of, predictions, table, trained, write

CLEAN = table()
HEADER, *LINES = CLEAN.splitlines(keepends=True)
BROKEN_LINES = [(text.replace(" ", "\n"), label) for text, label in TICKETS]
UNQUOTED_TSV = "text\tlabel\n" + "".join(f"{text}\t{label}\n" for text, label in TICKETS)

MESSY = {
    "byte-order mark": "\ufeff" + CLEAN,
    "byte-order mark and quoted header": "\ufeff" + table(quoting=csv.QUOTE_ALL),
    "CRLF": table(lineterminator="\r\n"),
    "CR": table(lineterminator="\r"),
    "no final line end": CLEAN.rstrip(),
    "semicolons": table(delimiter=";"),
    "tabs": table(delimiter="\t"),
    "tabs and no quoting": UNQUOTED_TSV,
    "bars": table(delimiter="|"),
    "Excel's separator line": "sep=;\n" + table(delimiter=";"),
    "quoted line breaks": table(BROKEN_LINES),
    "quoted line breaks and tabs": table(BROKEN_LINES, delimiter="\t"),
    "quoted CRLF": table(BROKEN_LINES).replace("\n", "\r\n"),
    "empty rows": "\n" + HEADER + "\n,\n \n".join(LINES) + "\n\n",
    "title": "Tickets, by label\nExported on Monday\n\n" + CLEAN,
    "title with an open quotation mark": '"Tickets\n' + CLEAN,
    "header in capitals": table(header=("TEXT", "Label")),
    "spaces round fields": table([(f" {a} ", f" {b} ") for a, b in TICKETS], (" text", "label ")),
    "repeated header": HEADER + "".join(LINES[:3]) + "\ufeff" + HEADER + "".join(LINES[3:]),
    "other columns": table([(7, b, "x", a) for a, b in TICKETS], ("id", "label", "", "text")),
    "spare separators": CLEAN.replace("\n", ",,\n"),
    "last column left out": table(header=("text", "label", "remark")),
}


@pytest.mark.parametrize("form", MESSY)
def test_a_messy_table_gives_the_clean_model(form, clean_bytes):
    assert trained(MESSY[form]) == clean_bytes


def test_one_changed_word_gives_another_model(clean_bytes):
    assert trained(CLEAN.replace("twice", "once")) != clean_bytes


def test_columns_are_chosen_by_name(clean_bytes):
    content = table([(a, "x", b) for a, b in TICKETS], ("Сообщение", "text", "team, now"))
    assert trained(content, "--text", "сообщение", "--label", "team, now") == clean_bytes


def test_a_table_can_come_through_a_pipe(clean_bytes):
    classifier("train", "/dev/stdin", "--model", "piped", input=CLEAN)
    assert Path("piped").read_bytes() == clean_bytes


@pytest.mark.parametrize("separator", ",;\t|")
def test_any_cells_that_a_csv_writer_saves_are_read_back(separator, model):
    draw = random.Random(separator)
    pieces = [*',;|\t"\n\r ', '""', "a", "text", "é", "語", "\\"]
    texts = ["x" + "".join(draw.choices(pieces, k=draw.randrange(12))) for _ in range(300)]
    if separator == "\t":  # there, a tab and a line break in one cell can look like two rows
        texts = [text for text in texts if "\t" not in text or not {"\r", "\n"} & set(text)]
    rows = [(number, text, "") for number, text in enumerate(texts)]
    content = table(rows, ("id", "text", "remark"), delimiter=separator, lineterminator="\r\n")
    read = [text for _, _, text in predictions(model, "--file", write("cells.csv", content))]
    assert read == [" ".join(text.split()) for text in texts]


def test_a_single_column_is_not_split(model):
    source = write("one.csv", 'text\nwell, maybe; or\n"a ""quoted"" one"\nthe 5" card\n')
    read = [text for _, _, text in predictions(model, "--file", source)]
    assert read == ["well, maybe; or", 'a "quoted" one', 'the 5" card']


def test_literal_quotes_keep_rows_apart(model):
    source = write("raw.tsv", 'text\tlabel\n"open\ta\nclose"\tb\n')
    read = [text for _, _, text in predictions(model, "--file", source, "--literal-quotes")]
    assert read == ['"open', 'close"']


@pytest.mark.parametrize("spelling", ["Card", "CARD", "card.", "\uff43ard"])
def test_another_spelling_of_a_label_is_that_label_with_a_note(spelling, clean_bytes):
    source = write("spelt.csv", CLEAN.replace("carte,card", f"carte,{spelling}"))
    result = classifier("train", source, "--model", "spelt")
    assert f'note: labels "card" and "{spelling}" are taken as one' in result.stderr
    assert Path("spelt").read_bytes() == clean_bytes


def test_the_commonest_spelling_names_a_label():
    assert trained(table([("lost", "CARD."), *TICKETS])) == trained(
        table([("lost", "card"), *TICKETS])
    )


def test_labels_that_differ_by_other_marks_stay_apart():
    labels = ["C", "C#", "C++", ".", "..", "1", "-1", "1.5", "15"]
    source = write("marks.csv", table([("word", label) for label in labels]))
    assert "with 9 labels" in classifier("train", source, "--model", "m").stdout


def test_empty_texts_are_kept_with_a_note():
    result = classifier("train", write("t.csv", CLEAN + ",card\n"), "--model", "m")
    assert 'note: t.csv: column "text" is empty in 1 of 7 rows' in result.stderr
    assert "training on 7 texts" in result.stdout


REFUSED = {
    "t.csv is empty": "",
    "t.csv has no rows below its header": HEADER,
    'line 1: no column is named "label"; the columns are "text", "team"': "text;team\na;b\n",
    'line 2: no column is named "text" or "label"; the columns are "a", "b"': "Title\na,b\nc,d\n",
    'line 1: columns 1 and 3 are both named "text"': "text,label,text\na,b,c\n",
    "line 1: the header can be split at two different separators": "text,label,x;text;label\n",
    'line 2: the header has 2 fields, but the row "a, b,c" has 3': HEADER + "a, b,c\n",
    'line 4: the header has 2 fields, but the row "```" has 1': HEADER + '"a\nb",c\n```\n',
    "line 3: a quotation mark is not closed": HEADER + 'a,b\n"c,d\ne,f\n',
    "line 2: quotation marks join 3 lines": 'text\tlabel\n"a\tx\nb\ty\nc"\tz\n',
    'line 8: this row has no label in column "label"': CLEAN + "Total, \n",
    'column "text" is empty in every row': HEADER + ",a\n ,b\n",
    'every row of t.csv has the label "a"': HEADER + "x,a\ny,A\n",
    "line 3: this is not UTF-8 text": (HEADER + "a,b\ncafé,c\n").encode("cp1252"),
    "line 1: this is not UTF-8 text; save the file as CSV or TSV in UTF-8": CLEAN.encode("utf-16"),
    "line 2: a zero byte is not text": HEADER + "a\0,b\n",
    'line 10002: column "label" has more than 10000': table([("x", n) for n in range(20000)]),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_table_is_refused_and_the_old_model_kept(message):
    old = write("old", "an earlier model")
    assert message in error_of("train", write("t.csv", REFUSED[message]), "--model", old)
    assert Path(old).read_text() == "an earlier model"


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("absent.csv", "cannot read absent.csv: No such file or directory"),
        (".", "cannot read .: Is a directory"),
        ("/dev/zero", "/dev/zero, line 1: a zero byte is not text"),
    ],
)
def test_what_is_no_table_is_refused(path, message):
    assert error_of("train", path, "--model", "m").startswith(message)
