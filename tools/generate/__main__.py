"""Writes every file that follows from the operator table: `python3 tools/generate [--check]`."""

import argparse
import sys
from pathlib import Path

import c_headers
import cpp_wrappers
import entry_points
import exports
import go_operators
import go_optimizers
import go_options
import go_raw
import graph_table
import internal_header
import js_operators
import js_optimizers
import js_raw
import julia_operators
import julia_optimizers
import julia_raw
import optimizer_library
import python_operators
import python_optimizers
import python_raw
import r_functions
import r_optimizers
import r_shim
import reference
import vectors
from table import TableError, read_table
from text import NOTICE, clang_format

ROOT = Path(__file__).resolve().parents[2]
WRITERS = (
    c_headers.files,
    internal_header.files,
    entry_points.files,
    exports.files,
    graph_table.files,
    cpp_wrappers.files,
    go_raw.files,
    go_options.files,
    go_operators.files,
    go_optimizers.files,
    python_raw.files,
    python_operators.files,
    python_optimizers.files,
    js_raw.files,
    js_operators.files,
    js_optimizers.files,
    julia_raw.files,
    julia_operators.files,
    julia_optimizers.files,
    r_shim.files,
    r_functions.files,
    r_optimizers.files,
    optimizer_library.files,
    reference.files,
    vectors.files,
)


def generate() -> dict[Path, str]:
    families = read_table()
    texts = {name: text for write in WRITERS for name, text in write(families).items()}
    marks = "".join(f"/{name} linguist-generated\n" for name in sorted(texts))
    texts[".gitattributes"] = f"# {NOTICE}\n{marks}"
    files = {ROOT / name: text for name, text in texts.items()}
    return {
        path: clang_format(text, path) if path.suffix in (".c", ".h", ".hpp", ".cpp") else text
        for path, text in files.items()
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/generate", description=__doc__)
    parser.add_argument("--check", action="store_true", help="only list what is out of date")
    check = parser.parse_args().check
    try:
        files = generate()
    except (TableError, FileNotFoundError) as error:
        sys.exit(f"tools/generate: {error}")

    changed = [
        path for path, text in files.items() if not path.exists() or path.read_text("utf-8") != text
    ]
    orphans = [path for path in (ROOT / c_headers.FOLDER).glob("*.h") if path not in files]
    for path in changed + orphans:
        name = path.relative_to(ROOT)
        if check:
            print(f"{name} is out of date: run ./dev generate")
        elif path in files:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(files[path], "utf-8")
            print(f"wrote {name}")
        else:
            path.unlink()
            print(f"removed {name}")
    return 1 if check and (changed or orphans) else 0


if __name__ == "__main__":
    sys.exit(main())
