"""Where the kit's programs are, and what they need of the machine."""

import ctypes
import json
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from gpu_kit.steps import Finished, run

ROOT = Path(__file__).resolve().parents[2]
CUBLAS = "libcublas.so.13"


class UnavailableError(Exception):
    """Something is missing, so that a part fails before it starts."""


@dataclass(frozen=True)
class Kit:
    """How one part runs its programs."""

    device: str
    environment: dict[str, str]
    deadline: float
    jobs: int
    tests: str
    rehearsal: bool

    def run(self, *command: object, folder: Path = ROOT) -> Finished:
        """Runs a command until it ends or the part's time does."""
        return run([str(word) for word in command], folder, self.environment, self.deadline)


def program(path: str) -> Path:
    """A program by its path in the build."""
    return ROOT / "build" / path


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


def open_kit(seconds: int, jobs: int, tests: str, rehearsal: bool) -> Kit:
    """Starts a part's clock, and makes sure that the library loads and the device opens."""
    deadline = time.monotonic() + seconds
    manifest = json.loads((ROOT / "kit.json").read_text())
    device = manifest["device"]
    uses_cublas = device == "cuda" and not rehearsal
    folders = [ROOT / "build", ROOT / "lib", *(cublas_folders() if uses_cublas else [])]
    # An empty entry would stand for the working directory.
    loader_path = filter(None, [*map(str, folders), os.environ.get("LD_LIBRARY_PATH")])
    environment = os.environ | {
        "STREWN_BUILD_DIR": str(ROOT / "build"),
        "STREWN_LIBRARY": str(program("libstrewn.so")),
        "LD_LIBRARY_PATH": os.pathsep.join(loader_path),
        "STREWN_TEST_BACKEND": str(program(f"libstrewn-{device}.so")),
        "STREWN_TEST_DEVICE": device,
    }
    kit = Kit(device, environment, deadline, jobs, tests, rehearsal)
    greeting = kit.run(program("examples/hello/hello"), "--device", device)
    if greeting.status != 0:
        needs = " and ".join(manifest["needs"])
        raise UnavailableError(f"hello {greeting.ending()} (the kit needs {needs})")
    return kit
