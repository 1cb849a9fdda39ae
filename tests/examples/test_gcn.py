import random
import re
from pathlib import Path

import pytest

from support import DATA, example, headline, refusal, write

NODES = 300


def graph():
    """Three classes, with noisy features and edges, so that any misreading changes the result."""
    draw = random.Random(0)
    features = [{node % 3 * 3 + draw.randrange(5), draw.randrange(30), 30} for node in range(NODES)]
    edges = [(node, (node + draw.choice([3, 6, 9, 1])) % NODES) for node in range(NODES)] * 2
    parts = ["train"] * 30 + ["val", "none"] * 5 + ["test"] * (NODES - 40)
    return {
        "features": "".join(" ".join(map(str, row)) + "\n" for row in features),
        "edges": "".join(f"{first} {second}\n" for first, second in edges[:NODES]),
        "labels": "".join(f"{node % 3}\n" for node in range(NODES)),
        "split": "".join(part + "\n" for part in parts),
    }


def folder_of(files):
    Path("graph").mkdir(exist_ok=True)
    for name, text in files.items():
        write(f"graph/{name}.txt", text)
    return "graph"


def outcome(files, *options):
    """Each seed's last loss and accuracy."""
    result = example("gcn", folder_of(files), "--seeds", 3, "--epochs", 30, *options)
    return re.findall(r"loss (\S+)", result.stderr), re.findall(r"seed \d: (\S+)%", result.stdout)


@pytest.mark.long
@pytest.mark.skipif(not (DATA / "cora").is_dir(), reason="STREWN_TEST_DATA has no cora")
def test_cora_is_within_half_a_point_of_the_paper():
    assert headline("gcn", DATA / "cora") == pytest.approx(81.5, abs=0.5)


def test_the_last_line_is_the_mean_of_seeds_that_differ():
    _, accuracies = outcome(graph())
    mean = headline("gcn", "graph", "--seeds", 3, "--epochs", 30, "--threads", 1)
    assert len(set(accuracies)) > 1
    assert 50 < mean == pytest.approx(sum(map(float, accuracies)) / 3, abs=0.01)


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\t").rstrip(),
        lambda text: text.replace(" ", ", "),
        lambda text: text.replace(" ", ";").replace("\n", ";;\n"),
        lambda text: text.upper().replace("\n", "\n\n"),
        lambda text: "Citations of 2026\n\nsource,target\n" + text + "\n\n",
        lambda text: re.sub(r"\d+", lambda number: f"{int(number[0]):.18e}", text),
        lambda text: text.replace("0", "\uff10"),
        lambda text: "# a comment\n" + text + "# the end\n",
    ],
)
def test_files_as_people_save_them_give_the_clean_result(respell):
    assert outcome({name: respell(text) for name, text in graph().items()}) == outcome(graph())


def test_edges_count_once_in_either_direction():
    files = graph()
    files["edges"] += re.sub(r"(\d+) (\d+)", r"\2 \1", files["edges"]) + "7 7\n"
    assert outcome(files) == outcome(graph())
    files["edges"] += "0 100\n1 101\n2 102\n"
    assert outcome(files) != outcome(graph())


def test_a_node_may_be_without_features():
    files = graph()
    files["features"] = "None\n" + files["features"].partition("\n")[2]
    assert outcome(files) != outcome(graph())


@pytest.mark.parametrize(
    ("name", "line", "text", "message"),
    [
        ("edges", 5, "1 300", 'edges.txt, line 5: "300" is no node from 0 to 299'),
        ("edges", 1, "-1 3", 'edges.txt, line 1: "-1" is no node'),
        ("edges", 1, "NaN 3", 'edges.txt, line 1: "nan" is no node'),
        ("edges", 1, "a b\n" * 4, 'edges.txt, line 1: "a" is no node'),
        ("labels", 5, "nan", 'labels.txt, line 5: "nan" is no class'),
        ("features", 5, "", 'write "none" for a node without features'),
        ("edges", 5, "1 2 0.5", "edges.txt, line 5: 3 values, where two nodes should be"),
        ("labels", 5, "cat", 'labels.txt, line 5: "cat" is no class'),
        ("labels", 5, "", "labels.txt has 299 lines of data, and split.txt has 300 nodes"),
        ("features", 5, "1 2.5", 'features.txt, line 5: "2.5" is no feature'),
        ("features", 5, "9" * 30, "is no feature from 0 to 16777215"),
        ("features", 5, "0 1 0 0", "features.txt, line 5: this is a row of zeros and ones"),
        ("features", 5, "1\n2", "features.txt has 301 lines of data"),
        ("split", 5, "trian", 'split.txt, line 5: "trian" is not train, val, test or none'),
    ],
)
def test_a_bad_line_is_named(name, line, text, message):
    files = graph()
    lines = files[name].split("\n")
    lines[line - 1] = text
    assert message in refusal("gcn", folder_of({**files, name: "\n".join(lines)}))


def test_a_missing_or_empty_part_is_named():
    assert "nowhere/split.txt" in refusal("gcn", "nowhere")
    assert '"test"' in refusal("gcn", folder_of({**graph(), "split": "train\n" * NODES}))
    assert "edges.txt" in refusal("gcn", folder_of({**graph(), "edges": "a b\n"}))
