"""`strewn info`, `strewn inspect`, and the command line as a whole."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
import safetensors.numpy
from program import LOOKUP, finished, parsed, refusal, sections, strewn, written

import strewn as sw


def test_info_gives_what_the_library_reports():
    assert dict(sections(strewn("info"))[""]) == {
        "version": sw.__version__,
        "backends": ", ".join(sw.backends()),
        "SIMD target": sw.simd_target(),
        "SIMD targets": ", ".join(sw.simd_targets()),
        "threads": str(sw.num_threads()),
    }
    assert strewn("--version") == sw.__version__ + "\n"


def test_the_threads_follow_the_affinity_mask():
    one_core = {min(os.sched_getaffinity(0))}
    result = finished("info", preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    assert ["threads", "1"] in sections(result.stdout)[""]


def test_no_words_give_the_help():
    assert all(name in strewn() for name in ("info", "inspect", "run", "quantize", "bench"))


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["inspct"], "inspct"),
        (["inspect"], "file is required"),
        (["quantize", "a", "b", "--bits", 3], "--bits"),
        (["bench", "a", "--runs", 0], "--runs"),
        (["run", "a", "--threads", "many"], "--threads"),
    ],
)
def test_a_wrong_command_line_names_the_fault(words, named):
    result = finished(*words)
    assert (result.returncode > 1, result.stdout) == (True, "")
    assert named in result.stderr


def test_output_that_cannot_be_written_is_a_failure():
    with Path("/dev/full").open("w") as full:
        result = finished("info", stdout=full)
    assert (result.returncode, result.stderr) == (1, "error: cannot write to standard output\n")


def test_a_model_is_listed():
    model = parsed(LOOKUP)
    onnx.helper.set_model_props(model, {"trained": "today"})
    onnx.save(model, "my model")
    assert sections(strewn("inspect", "my model")) == {
        "": [["my model", "ONNX"]],
        "Inputs": [["ids", "i64", "[batch, length]"], ["scale", "f32", "[batch, 1, 1]"]],
        "Outputs": [["rows", "f32", "[batch, length, 2]"]],
        "Initializers: 1, 32 B": [["table", "f32", "[4, 2]", "32 B"]],
        "Nodes in the file: 2": [["Gather", "1"], ["Mul", "1"]],
        "Nodes as they run: 2": [["multiply", "1"], ["take", "1"]],
        "Metadata": [["trained", "today"]],
    }


def test_the_loop_of_an_exported_bag_shows_as_a_bag(exported):
    found = sections(strewn("inspect", exported("bag classifier")[1]))
    in_file, running = (rows for title, rows in found.items() if title.startswith("Nodes"))
    assert ["Loop", "1"] in in_file
    assert running == [["linear", "1"], ["loop_bag", "1"]]


def test_an_archive_is_listed():
    tensors = {"packed": sw.quantize_rows(np.eye(3), 4), "table": np.ones((500, 3)), "step": 7}
    sw.save("weights.SafeTensors", tensors, {"epoch": "3"})
    assert sections(strewn("inspect", "weights.SafeTensors")) == {
        "": [["weights.SafeTensors", "safetensors"]],
        "Tensors: 3, 12 kB": [
            ["packed", "4-bit", "[3, 3]", "18 B"],
            ["step", "i64", "[]", "8 B"],
            ["table", "f64", "[500, 3]", "12 kB"],
        ],
        "Metadata": [["epoch", "3"]],
    }


def test_unreadable_members_are_listed_with_their_cause():
    np.savez_compressed("mixed.npz", ids=np.arange(3), names=["ab"])
    assert sections(strewn("inspect", "mixed.npz")) == {
        "": [["mixed.npz", "npz"]],
        "Tensors: 1, 24 B": [["ids", "i64", "[3]", "24 B"]],
        "Unreadable": [["names", "it holds strings (U2), and not numbers"]],
    }


def test_names_cannot_steer_the_terminal():
    name = "表 %s\x1b[2J\n\x9b"
    safetensors.numpy.save_file({name: np.ones(1)}, "a.safetensors", {"note": "\r\x07"})
    found = sections(strewn("inspect", "a.safetensors"))
    assert found["Tensors: 1, 8 B"][0][0] == r"表 %s\x1b[2J\x0a\x9b"
    assert found["Metadata"] == [["note", r"\x0d\x07"]]
    assert r"no\x1b.npy" in refusal("run", "no\x1b.npy")


@pytest.mark.parametrize("command", ["inspect", "run", "bench"])
def test_a_file_that_cannot_be_used_is_named_with_the_cause(command):
    assert "absent.onnx: No such file" in refusal(command, "absent.onnx")
    Path("cut.onnx").write_bytes(Path(written()).read_bytes()[:60])
    assert "cut.onnx" in refusal(command, "cut.onnx")
    lacking = "(float[1, 1, 2, 2] x) => (float[] z) { y = ConvTranspose(x, x) z = Det(y) }"
    message = refusal(command, written(lacking))
    assert "ConvTranspose" in message
    assert "Det" in message
