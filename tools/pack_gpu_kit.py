#!/usr/bin/env python3
"""Packs a build's tests, examples and benchmarks into a tarball for a machine with a GPU.

The kit has the checkout's layout, so its programs find the library where they always do.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NAME = "strewn-gpu-kit"
MAX_BYTES = 25 * 10**6
# Of every file. Meson refuses a source from the future, and the two machines' clocks may differ.
MODIFIED = 10**9

LIBRARY = "libstrewn.so.0"
# Each links the library, so building them builds it.
TARGETS = (
    "benchmarks/libstrewn-bench.so",
    "tests/conformance_tests",
    "tests/device/device_tests",
    "examples/hello/hello",
    "examples/nerf/nerf",
    "examples/text-classifier/text-classifier",
)
PYTHON_FOLDERS = ("bindings/python/strewn", "benchmarks", "tools/gpu_kit")
MODULE_FOLDERS = ("backends/contract", "backends/cuda", "include")
# By their names in the kit.
FILES = {
    "LICENSE": "LICENSE",
    "README.md": "tools/gpu_kit/README.md",
    "meson.build": "tools/gpu_kit/meson.build",
    "meson_options.txt": "meson_options.txt",
    "rebuild": "tools/gpu_kit/rebuild.sh",
    "run": "tools/gpu_kit/run.sh",
    "tests/cuda/test_guest.py": "tests/cuda/test_guest.py",
}
# These stay the machine's own: an older copy would break PyTorch, which shares a process with us.
RUNTIMES = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|strewn)\.so")


def _output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": "C"})


def _other_libraries(binaries: list[Path]) -> dict[str, Path]:
    """What the binaries load beyond the C and C++ runtimes, by the name that they ask for."""
    found = re.findall(r"^\s*(lib\S+) => (/.*) \(0x", _output("ldd", *binaries), re.MULTILINE)
    return {name: Path(path) for name, path in found if not RUNTIMES.match(name)}


def _runtime_versions(binaries: list[Path]) -> list[str]:
    """The newest symbol version that any of the binaries asks of each runtime."""
    asked = re.findall(r"Name: (GLIBC|GLIBCXX)_([\d.]+)", _output("readelf", "-V", *binaries))
    asked.sort(key=lambda pair: [int(number) for number in pair[1].split(".")])
    return [f"{runtime}_{version}" for runtime, version in sorted(dict(asked).items())]


def _fill(kit: Path, build: Path, module: Path, device: str) -> None:
    sources = {f"build/{name}": build / name for name in (LIBRARY, *TARGETS)}
    sources[f"build/libstrewn-{device}.so"] = module
    if missing := [str(source) for source in sources.values() if not source.exists()]:
        sys.exit(
            f"not built: {', '.join(missing)}. The kit needs nvcc, the tests and the benchmarks."
        )
    for name, path in _other_libraries(list(sources.values())).items():
        sources[f"lib/{name}"] = path
    for name, source in sources.items():
        (kit / name).parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["strip", "--strip-unneeded", "-o", kit / name, source], check=True)
    (kit / "build/libstrewn.so").symlink_to(LIBRARY)

    unwanted = shutil.ignore_patterns(
        ".*", "__pycache__", "tests", "native", "*.build", "*.md", "*.sh", "*.toml"
    )
    for folder in PYTHON_FOLDERS:
        shutil.copytree(ROOT / folder, kit / folder, ignore=unwanted)
    for folder in MODULE_FOLDERS:
        shutil.copytree(ROOT / folder, kit / folder)
    for name, original in FILES.items():
        (kit / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / original, kit / name)
    needs = _runtime_versions([kit / name for name in sources])
    (kit / "kit.json").write_text(json.dumps({"device": device, "needs": needs}) + "\n")


def _dated(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.mtime = MODIFIED
    return entry


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="default: build")
    parser.add_argument(
        "--module", type=Path, help="a libstrewn-DEVICE.so; default: the build's CUDA module"
    )
    parser.add_argument("--output", type=Path, help=f"default: {NAME}.tar.gz in the build")
    parser.add_argument(
        "--targets", action="store_true", help="print what the build must have made, and stop"
    )
    arguments = parser.parse_args()
    if arguments.targets:
        print(*TARGETS, sep="\n")
        return
    module = arguments.module or arguments.build / "libstrewn-cuda.so"
    output = arguments.output or arguments.build / f"{NAME}.tar.gz"
    named = re.fullmatch(r"libstrewn-(\w+)\.so", module.name)
    if not named:
        parser.error(f"{module} is not named libstrewn-DEVICE.so")
    if output.is_dir() or not output.parent.is_dir():
        parser.error(f"cannot write {output}: name a file in a folder that exists")

    with tempfile.TemporaryDirectory() as folder:
        kit, packed = Path(folder, NAME), Path(folder, "packed")
        _fill(kit, arguments.build.resolve(), module.resolve(), named[1])
        with tarfile.open(packed, "w:gz", compresslevel=6) as archive:
            archive.add(kit, NAME, filter=_dated)
        size = packed.stat().st_size
        if size >= MAX_BYTES:
            sys.exit(f"the kit has {size / 1e6:.1f} MB, and must be under {MAX_BYTES / 1e6:g}")
        shutil.move(packed, output)
    print(f"{output}: {size / 1e6:.1f} MB. Unpack it, then: {NAME}/run FOLDER check")


if __name__ == "__main__":
    main()
