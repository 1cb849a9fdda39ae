"""Runs the `strewn` command as a user does, on models in ONNX's text syntax."""

import os
import re
import subprocess
from pathlib import Path

import onnx

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("STREWN_BUILD_DIR", ROOT / "build")).resolve()
PROGRAM = BUILD / "tools/command/strewn"

LOOKUP = """(int64[batch, length] ids, float[batch, 1, 1] scale) => (float[batch, length, 2] rows)
<float[4, 2] table = {1, 2, 3, 4, 5, 6, 7, 8}>
{ found = Gather(table, ids) rows = Mul(found, scale) }"""


def finished(*words, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([PROGRAM, *map(str, words)], text=True, timeout=120, **options)


def strewn(*words):
    result = finished(*words)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def refusal(*words):
    result = finished(*words)
    assert result.returncode == 1
    assert result.stderr.startswith("error: ")
    return result.stderr


def sections(output):
    """The rows under each title, split into columns. The first section has no title."""
    first, *others = (part.splitlines() for part in output.split("\n\n"))
    parts = {"": first} | {lines[0]: lines[1:] for lines in others}
    return {title: [re.split(r"  +", row.strip()) for row in rows] for title, rows in parts.items()}


def parsed(graph):
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 18]> model {graph}')


def written(graph=LOOKUP, path="model.onnx"):
    onnx.save(parsed(graph), path)
    return path
