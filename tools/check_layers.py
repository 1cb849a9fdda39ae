"""Checks that includes point only down the layers: `python3 tools/check_layers.py [ROOT]`."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the top down.
FOLDERS = (
    "api",
    "models",
    "text",
    "onnx",
    "compile",
    "graph",
    "keys",
    "io",
    "optim",
    "ops",
    "autograd",
    "core",
)
LIBRARY = tuple(f"lib/{name}" for name in FOLDERS)
CONTRACT = "backends/contract"
BUILT_IN_BACKEND = "backends/cpu"
DISTRIBUTED = "distributed"
PUBLIC = "include"
USERS = ("benchmarks", "bindings", "examples", "tools")

SEARCH_PATH = ("lib", "backends", "include", "distributed/include", ".")
SOURCES = (".c", ".h", ".cpp", ".hpp", ".cu", ".cuh", ".inc")
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def layer_of(file: Path) -> str:
    if file == Path("benchmarks/native/critical_path.cpp"):  # it stands in for the pool
        return "lib/core"
    if PUBLIC in file.parts:  # a module may have public headers of its own
        return PUBLIC
    return "/".join(file.parts[: 2 if file.parts[0] in ("lib", "backends") else 1])


def visible_from(layer: str) -> set[str]:
    visible = {layer, PUBLIC}
    if layer in LIBRARY:
        visible |= {*LIBRARY[LIBRARY.index(layer) :], CONTRACT}
    # To choose its instruction set, to register it, and for the loops of the ready-made models.
    if layer in ("lib/api", "lib/core", "lib/models"):
        visible.add(BUILT_IN_BACKEND)
    if layer.startswith("backends/") or layer == DISTRIBUTED:
        visible.add(CONTRACT)
    return visible


def resolve(root: Path, source: Path, name: str) -> Path | None:
    """The project's file that `source` includes as `name`; None for a system header."""
    for folder in (source.parent, *SEARCH_PATH):
        header = (root / folder / name).resolve()
        if header.is_file() and header.is_relative_to(root):
            return header.relative_to(root)
    return None


def problems_in(root: Path, source: Path) -> Iterator[str]:
    layer = layer_of(source)
    if layer.startswith("lib/") and layer not in LIBRARY:
        yield f"{source}: {layer} has no place among the layers"
        return
    for number, line in enumerate((root / source).read_text("utf-8").splitlines(), 1):
        include = INCLUDE.match(line)
        header = resolve(root, source, include[1]) if include else None
        if header and layer_of(header) not in visible_from(layer):
            yield f"{source}:{number}: {layer} may not include {header}"


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parents[1]).resolve()
    problems = [
        problem
        for folder in ("lib", "backends", DISTRIBUTED, PUBLIC, *USERS)
        for source in sorted((root / folder).rglob("*"))
        if source.suffix in SOURCES
        for problem in problems_in(root, source.relative_to(root))
    ]
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
