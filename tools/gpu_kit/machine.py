"""Where the kit's programs are, and what they need of the machine."""

import ctypes
import json
import os
import shutil
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

from gpu_kit.steps import Finished, run

ROOT = Path(__file__).resolve().parents[2]
CUBLAS = "libcublas.so.13"
TOOLKIT_PROGRAMS = "/usr/local/cuda/bin"


class UnavailableError(Exception):
    """Something is missing, so that a part fails before it starts."""


@dataclass(frozen=True)
class Options:
    """What the command line asks for, or one part's share of it."""

    seconds: float
    jobs: int
    tests: str
    rehearsal: bool


@dataclass(frozen=True)
class Kit:
    """How one part runs its programs."""

    device: str
    environment: dict[str, str]
    deadline: float
    step_seconds: float
    jobs: int
    tests: str
    rehearsal: bool

    def run(self, *command: object, folder: Path = ROOT) -> Finished:
        """Runs a command until it ends, or its own time or the part's does."""
        deadline = min(self.deadline, time.monotonic() + self.step_seconds)
        return run([str(word) for word in command], folder, self.environment, deadline)

    def setting(self, **variables: str) -> "Kit":
        """The same, with these environment variables."""
        return replace(self, environment=self.environment | variables)


def program(path: str) -> Path:
    """A program by its path in the build."""
    return ROOT / "build" / path


def toolkit_program(name: str) -> Path:
    """A program of the CUDA Toolkit's."""
    found = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), TOOLKIT_PROGRAMS]))
    if not found:
        raise UnavailableError(f"{name} is neither on the PATH nor in {TOOLKIT_PROGRAMS}")
    return Path(found).absolute()


def cublas_folders() -> list[Path]:
    """What the loader's path lacks to find cuBLAS: nothing, or the folder of PyTorch's copy."""
    try:
        ctypes.CDLL(CUBLAS)
    except OSError:
        for packages in sys.path:
            for library in Path(packages).absolute().glob(f"nvidia/*/lib/{CUBLAS}"):
                return [library.parent]
        problem = f"{CUBLAS} is neither on the loader's path nor among {sys.executable}'s packages"
        raise UnavailableError(problem) from None
    return []


def open_kit(options: Options, step_share: float, defaults: dict[str, str]) -> Kit:
    """Starts a part's clock, and makes sure that the library loads and the device opens."""
    deadline = time.monotonic() + options.seconds
    manifest = json.loads((ROOT / "kit.json").read_text())
    device = manifest["device"]
    uses_cublas = device == "cuda" and not options.rehearsal
    folders = [ROOT / "build", ROOT / "lib", *(cublas_folders() if uses_cublas else [])]
    # An empty entry would stand for the working directory.
    loader_path = filter(None, [*map(str, folders), os.environ.get("LD_LIBRARY_PATH")])
    environment = {
        **defaults,
        **os.environ,
        "STREWN_BUILD_DIR": str(ROOT / "build"),
        "STREWN_LIBRARY": str(program("libstrewn.so")),
        "LD_LIBRARY_PATH": os.pathsep.join(loader_path),
        "STREWN_TEST_BACKEND": str(program(f"libstrewn-{device}.so")),
        "STREWN_TEST_DEVICE": device,
    }
    step_seconds = step_share * options.seconds
    kit = Kit(
        device, environment, deadline, step_seconds, options.jobs, options.tests, options.rehearsal
    )
    greeting = kit.run(program("examples/hello/hello"), "--device", device)
    if greeting.status != 0:
        needs = " and ".join(manifest["needs"])
        raise UnavailableError(f"hello {greeting.ending()} (the kit needs {needs})")
    return kit
