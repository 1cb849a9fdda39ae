"""Describes what a set of headers promises. `python3 surface.py VERSION` freezes today's."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("STREWN_BUILD_DIR", ROOT / "build"))
RELEASES = Path(__file__).with_name("releases")
TODAY = (ROOT / "include", ROOT / "distributed/include")
LIBRARY = BUILD / "libstrewn.so.0"


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def names_in(folders, pattern):
    texts = (header.read_text() for folder in folders for header in folder.rglob("*.h"))
    return sorted({name for text in texts for name in re.findall(pattern, text, re.M)})


def compile_with(folders, lines, *options):
    source = "\n".join(["#include <stdio.h>", "#include <strewn/mpi.h>", *lines])
    run("cc", *(f"-I{folder}" for folder in folders), *options, "-x", "c", "-", input=source)


def facade(folders, work):
    """A library with a pointer to each function, whose debug information has all their types."""
    names = names_in(folders, r"^STW_API [^(]*\b(stw_\w+)\(")
    lines = [f"__typeof__({name})* type_of_{name};" for name in names]
    compile_with(folders, lines, "-g", "-shared", "-fPIC", "-o", work / "facade.so")
    return work / "facade.so"


def constants(folders, work):
    names = names_in(folders, r"\b(STW_(?!VERSION)[A-Z0-9_]+)(?= = |(?<=NDIM) \d)")
    lines = [f'printf("{name} %d\\n", {name});' for name in names]
    compile_with(folders, ["int main(void) {", *lines, "}"], "-o", work / "constants")
    return set(run(work / "constants").splitlines())


def client(release, folders, work):
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    sources = [release / "client.c", *(f"-I{folder}" for folder in folders)]
    run("cc", *strict, *sources, LIBRARY, f"-Wl,-rpath,{BUILD}", "-o", work / "client")
    return work / "client"


def freeze(release, work):
    """Adds the rest to a release's folder, which has its client.c."""
    for header in (header for folder in TODAY for header in folder.rglob("*.h")):
        copy = release / "include" / str(header).rpartition("include/")[2]
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(header, copy)
    brief = ["--no-corpus-path", "--no-comp-dir-path", "--no-show-locs", "--no-elf-needed"]
    for name, library in (("symbols", LIBRARY), ("types", facade(TODAY, work))):
        run("abidw", *brief, "--out-file", release / f"{name}.abi", library)
    (release / "files").mkdir(exist_ok=True)
    program = client(release, TODAY, work)
    run(program, "write", release / "files")
    (release / "expected.txt").write_text(run(program, "read", release / "files"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        freeze(RELEASES / sys.argv[1], Path(folder))
