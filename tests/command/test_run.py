"""`strewn run` and `strewn bench`."""

import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch
from program import refusal, sections, strewn, written

from workloads.exports.models import MODELS

IDS, SCALE = np.array([[3, 0]]), np.float32([[[0.5]]])
ROWS = "rows  f32  [1, 2, 2]\n[[[3.5, 4],\n  [0.5, 1]]]\n"
SECONDS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1}


@pytest.fixture
def _input_files():
    np.save("ids.npy", IDS)
    np.save("narrow=ids.npy", IDS.astype(np.int32))
    np.save("wide.npy", SCALE.astype(np.float64))
    np.savez("both.npz", scale=SCALE, ids=IDS, labels=[1], note="not a tensor")
    np.savez("other.npz", x=IDS, y=IDS)
    np.savez("strings.npz", ids=["a"], scale=SCALE)
    safetensors.numpy.save_file({"scale": SCALE}, "scale.safetensors")


@pytest.mark.usefixtures("_input_files")
@pytest.mark.parametrize(
    "words",
    [
        ["ids=[[3,0]]", "scale=[[[0.5]]]"],
        ["scale=5e-1", "ids=3,0"],
        ["ids= [3.0, 0] ", "scale=0.5", "--threads", 1],
        ["ids=ids.npy", "scale=wide.npy"],
        ["ids=narrow=ids.npy", "scale.safetensors"],
        ["ids=both.npz", "scale=scale.safetensors"],
        ["both.npz"],
    ],
)
def test_every_way_to_give_inputs_gives_the_same_rows(words):
    assert strewn("run", written(), *words) == ROWS


@pytest.mark.usefixtures("_input_files")
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "for ids (i64 [batch, length]), scale (f32 [batch, 1, 1])"),
        (["IDS=1"], "IDS=1: it names no input; the model's inputs are: ids, scale"),
        (["1,2"], "names no input"),
        (["ids.npy"], "write NAME=FILE"),
        (["other.npz"], "it holds only x, y; the model's inputs are: ids, scale"),
        (["ids=other.npz"], 'no tensor "ids"'),
        (["strings.npz"], "it holds strings"),
        (["ids=absent.npy"], "No such file"),
        (["ids=1", "both.npz"], "the input ids is given twice"),
        (["ids=1.5"], "values that i64 does not hold"),
        (["ids=9223372036854775808"], "values that i64 does not hold"),
        (["ids=0.0,9007199254740993"], "values that i64 does not hold"),
        (["ids=1;2"], "ids=1;2: it is neither numbers with commas"),
        (['ids="a"'], "other than numbers"),
        (["ids=[[1,2],[3]]"], "one length and depth"),
        (["ids=[1,[2]]"], "one length and depth"),
        (["ids=" + "[" * 50_000 + "]" * 50_000], "nested too deeply"),
        (["ids=4", "scale=1"], "is 4, outside [-4, 4)"),
        (["ids=1", "scale=1,2"], "scale"),
        (["both.npz", "-o", "rows.csv"], "must end in .npy"),
        (["both.npz", "--device", "abacus"], "abacus"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_input_is_named(words, cause):
    assert cause in refusal("run", written(), *words)


def test_the_only_input_needs_no_name():
    model = written("(int64[n] x) => (int64[n] y, bool[n] z) { y = Neg(x) z = Less(x, y) }")
    np.save("x.npy", [-(2**63) + 1, 1])
    expected = "y  i64  [2]\n[9223372036854775807, -1]\nz  bool  [2]\n[1, 0]\n"
    assert strewn("run", model, "x.npy") == strewn("run", model, "x=-9223372036854775807,1")
    assert strewn("run", model, "x.npy") == expected
    assert strewn("run", model, "x=") == "y  i64  [0]\n[]\nz  bool  [0]\n[]\n"
    assert strewn("run", model, "3").startswith("y  i64  [1]\n[-3]\n")
    assert "one tensor, and not 2" in refusal("run", model, "x.npy", "-o", "out.npy")


def test_an_archive_is_no_model():
    np.save("ids.npy", IDS)
    assert "ids.npy holds tensors, and no graph" in refusal("run", "ids.npy")


@pytest.mark.parametrize("name", MODELS)
def test_an_export_gives_pytorchs_scores_in_a_file_and_in_print(exported, name):
    model, path = exported(name)
    batch = model.draw(np.random.default_rng(1), 5)
    np.savez("batch.npz", **batch)
    expected = model(*map(torch.from_numpy, batch.values())).detach().numpy()
    title = f"scores  f32  {list(expected.shape)}\n"
    assert strewn("run", path, "batch.npz", "--output", "out.npz") == title
    saved = np.load("out.npz")["scores"]
    np.testing.assert_allclose(saved, expected, rtol=1e-4, atol=1e-4)
    printed = json.loads(strewn("run", path, "batch.npz").removeprefix(title))
    np.testing.assert_array_equal(np.float32(printed), saved)


def test_a_failed_run_keeps_the_old_output():
    Path("out.npy").write_text("old")
    refusal("run", written(), "ids=4", "scale=1", "-o", "out.npy")
    assert Path("out.npy").read_text() == "old"


def seconds(text):
    number, unit = text.split()
    return float(number) * SECONDS[unit]


def test_bench_gives_ordered_percentiles_and_each_operators_share():
    found = sections(strewn("bench", written(), "ids=1,2", "scale=2", "--runs", 30, "--threads", 3))
    assert found[""][:2] == [["device", "cpu"], ["threads", "3"]]
    names, times = zip(*found["Latency of 30 runs"], strict=True)
    assert names == ("min", "p50", "p90", "p99", "max")
    assert 0 < seconds(times[0]) < seconds(times[-1])
    assert list(times) == sorted(times, key=seconds)
    assert times[3] == times[4]  # the 99th percentile of 30 runs is the last
    title, rows = found.popitem()
    assert sorted(row[:2] for row in rows) == [["multiply", "1 node"], ["take", "1 node"]]
    assert seconds(rows[0][2]) >= seconds(rows[1][2]) > 0
    total = seconds(title.removeprefix("Time by operator, of "))
    for *_, time, share in rows:
        assert int(share.removesuffix("%")) == pytest.approx(100 * seconds(time) / total, abs=2)


def test_bench_makes_up_the_inputs_that_are_not_given_and_says_so():
    assert sections(strewn("bench", written(), "--batch", 7, "--runs", 1))["Inputs"] == [
        ["ids", "i64", "[7, 7]", "zeros, which look up only one row"],
        ["scale", "f32", "[7, 1, 1]", "random"],
    ]
    assert sections(strewn("bench", written(), "ids=[[1],[2]]", "--runs", 1))["Inputs"] == [
        ["ids", "i64", "[2, 1]", "given"],
        ["scale", "f32", "[2, 1, 1]", "random"],
    ]


@pytest.mark.parametrize("name", MODELS)
def test_bench_needs_only_the_file_of_an_export(exported, name):
    found = sections(strewn("bench", exported(name)[1], "--mapped", "--batch", 4, "--runs", 3))
    assert "Latency of 3 runs" in found
    assert any(row[0].endswith("linear") for row in found.popitem()[1])
