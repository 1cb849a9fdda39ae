"""Runs edge-recommender, and writes its files without the library.

STREWN_TEST_RUNNER is a command to run it under, such as an emulator. STREWN_EDGE_PROGRAM names
another build of it.
"""

import os
import random
import shlex
import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support import BUILD, join_archive, run, split_archive, write

RUNNER = shlex.split(os.environ.get("STREWN_TEST_RUNNER", ""))
PROGRAM = os.environ.get(
    "STREWN_EDGE_PROGRAM", BUILD / "examples/edge-recommender/edge-recommender"
)
BITS = {"I64": 64, "F64": 64, "I32": 32, "U32": 32, "F32": 32, "U8": 8}
RARELY = ("--save-every", "1000000")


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


def refusal(*files):
    """The message for files that cannot be used, which stay as they were."""
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = device(*files, input="top\n", status=1)
    assert result.stdout == ""
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    return result.stderr


def feedback(count, ids):
    draw = random.Random(1)
    return [f"{draw.choice(['like', 'dislike', 'skip'])} {draw.choice(ids)}" for _ in range(count)]


def numbers(dtype, values):
    code = {"F32": "f", "I32": "i", "I64": "q"}[dtype]
    return dtype, [len(values)], struct.pack(f"<{len(values)}{code}", *values)


def texts(values):
    rows = [value.encode() for value in values]
    width = max(map(len, rows))
    return "U8", [len(rows), width], b"".join(row.ljust(width, b"\0") for row in rows)


def write_archive(name, tensors, metadata):
    header, parts, end = {"__metadata__": metadata}, [], 0
    for key, (dtype, shape, data) in sorted(tensors.items(), key=lambda pair: -BITS[pair[1][0]]):
        header[key] = {"dtype": dtype, "shape": shape, "data_offsets": [end, end + len(data)]}
        parts.append(data)
        end += len(data)
    return write(name, join_archive(header, b"".join(parts)))


def change_file(name, **changes):
    """Sets some tensors of a file."""
    header, data = split_archive(Path(name).read_bytes())
    metadata = header.pop("__metadata__")
    tensors = {
        key: (entry["dtype"], entry["shape"], data[slice(*entry["data_offsets"])])
        for key, entry in header.items()
    }
    write_archive(name, tensors | changes, metadata)
