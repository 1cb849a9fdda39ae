"""Compiles the CUDA module with this machine's nvcc, and puts it in place of the kit's."""

import argparse
import ctypes
import filecmp
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from gpu_kit.machine import ROOT, UnavailableError, program, toolkit_program

BACKEND = "backends/cuda"
MODULE = "libstrewn-cuda.so"


def _architectures(text: str) -> list[int]:
    if not re.fullmatch(r"\d+(,\d+)*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is no list such as 90 or 80,90")
    return sorted(set(map(int, text.split(","))))


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("rebuild", description=__doc__)
    parser.add_argument(
        "checkout", type=Path, nargs="?", help=f"first copy its {BACKEND} over the kit's"
    )
    parser.add_argument(
        "--architectures",
        type=_architectures,
        metavar="LIST",
        help="such as 90 or 80,90 (default: those of this machine's GPUs)",
    )
    arguments = parser.parse_args()
    if arguments.checkout and not (arguments.checkout / BACKEND / "meson.build").is_file():
        parser.error(f"{arguments.checkout} is no checkout: it has no {BACKEND}/meson.build")
    return arguments


def _own_architectures() -> list[int]:
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    try:
        capabilities = subprocess.check_output(query, text=True).split()
        return _architectures(",".join(capabilities).replace(".", ""))
    except (OSError, subprocess.CalledProcessError, argparse.ArgumentTypeError) as error:
        raise UnavailableError(
            f"nvidia-smi names no GPU, so give --architectures: {error}"
        ) from None


def _copy_if_changed(source: str, target: str) -> None:
    """A file that is the same keeps its time, so that it is not compiled again."""
    if not os.path.exists(target) or not filecmp.cmp(source, target, shallow=False):
        shutil.copyfile(source, target)


def _compile(architectures: list[int]) -> Path:
    path = os.pathsep.join([os.environ.get("PATH", ""), str(toolkit_program("nvcc").parent)])
    chosen = ",".join(map(str, architectures))
    folder = ROOT / f"build-sm{chosen.replace(',', '-')}"
    options = "-Dcuda=enabled", "-Dgpu_line_info=true", f"-Dgpu_architectures={chosen}"
    environment = os.environ | {"PATH": path}
    if not (folder / "build.ninja").exists():
        subprocess.run(["meson", "setup", *options, folder, ROOT], env=environment, check=True)
    subprocess.run(["ninja", "-C", folder], env=environment, check=True)
    return folder / MODULE


def main() -> None:
    arguments = _arguments()
    try:
        architectures = arguments.architectures or _own_architectures()
        if arguments.checkout:
            source = arguments.checkout / BACKEND
            shutil.copytree(
                source, ROOT / BACKEND, copy_function=_copy_if_changed, dirs_exist_ok=True
            )
        built = _compile(architectures)
        ctypes.CDLL(str(built))  # a module links even where a function is missing
        # By a rename, since a running test may have the old file mapped.
        Path(shutil.copy(built, program(f"{MODULE}.new"))).replace(program(MODULE))
    except (OSError, subprocess.CalledProcessError, UnavailableError) as error:
        sys.exit(f"FAILED, and the kit's module is as it was: {error}")
    print(f"{program(MODULE)}: rebuilt for {', '.join(f'sm_{each}' for each in architectures)}")


if __name__ == "__main__":
    main()
