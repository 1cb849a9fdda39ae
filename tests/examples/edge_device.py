"""Runs edge-recommender, and writes its files without the library.

STREWN_TEST_RUNNER is a command to run it under, such as an emulator. STREWN_EDGE_PROGRAM names
another build of it.
"""

import os
import shlex
import struct
import subprocess
from contextlib import contextmanager

from support import BUILD, join_archive, run, write

RUNNER = shlex.split(os.environ.get("STREWN_TEST_RUNNER", ""))
PROGRAM = os.environ.get(
    "STREWN_EDGE_PROGRAM", BUILD / "examples/edge-recommender/edge-recommender"
)


def device(*arguments, **options):
    return run(*RUNNER, PROGRAM, *arguments, **options)


def ask(*commands, files=("model", "user"), options=(), status=0, **more):
    """The lines of the answers."""
    result = device(*files, *options, input="\n".join(commands), status=status, **more)
    return result.stdout.splitlines()


def fields(lines):
    return [line.split("\t") for line in lines if "\t" in line]


def top(k=10, **options):
    return [row[0] for row in fields(ask(f"top {k}", **options))]


def counts(lines):
    return {name: int(value) for name, value, *title in fields(lines) if not title}


@contextmanager
def started(*options):
    """The program on pipes. It is killed at the end."""
    command = [*RUNNER, PROGRAM, "model", "user", *options]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def converse(process, *commands):
    lines = []
    for command in commands:
        process.stdin.write(command + "\n")
        while (line := process.stdout.readline()) != "ok\n":
            assert "\t" in line
            lines.append(line[:-1])
    return lines


def numbers(dtype, values):
    code = {"F32": "f", "I32": "i", "I64": "q"}[dtype]
    return dtype, [len(values)], struct.pack(f"<{len(values)}{code}", *values)


def texts(values):
    rows = [value.encode() for value in values]
    width = max(map(len, rows))
    return "U8", [len(rows), width], b"".join(row.ljust(width, b"\0") for row in rows)


def packed_row(values):
    """At 8 bits, in steps of 1/64 from -2, so that such values are exact."""
    return bytes(round(64 * (value + 2)) for value in values) + struct.pack("<ff", 1 / 64, -2)


def write_archive(name, tensors, metadata):
    header, parts, end = {"__metadata__": metadata}, [], 0
    for key, (dtype, shape, data) in sorted(tensors.items(), key=lambda pair: pair[1][0] == "U8"):
        header[key] = {"dtype": dtype, "shape": shape, "data_offsets": [end, end + len(data)]}
        parts.append(data)
        end += len(data)
    return write(name, join_archive(header, b"".join(parts)))


def write_model(ids, rows, start, **others):
    vectors = "U8", [len(rows), len(start) + 8], b"".join(rows)
    tensors = {"vectors": vectors, "ids": texts(ids), "start": numbers("F32", start), **others}
    return write_archive("model", tensors, {"strewn.quantized.vectors": f"8 {len(start)}"})
