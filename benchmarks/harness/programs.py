"""Runs the programs of a build."""

import os
import shutil
import subprocess
from pathlib import Path

from harness.cases import Settings, UnavailableError


def run(settings: Settings, path: str, *arguments: object, **environment: str) -> str:
    """What the program at `path` in the build folder prints."""
    program = settings.build / path
    if not program.exists():
        raise UnavailableError(f"{program} was not built")
    command = [str(word) for word in (program, *arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode:
        raise RuntimeError(f"{program.name} ended with {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def example(settings: Settings, name: str, *arguments: object) -> str:
    """What an example prints."""
    return run(settings, f"examples/{name}/{name}", *arguments)


def from_hub(repository: str, name: str) -> Path:
    """A file of a model on the Hugging Face hub, by the hub's own command."""
    if not shutil.which("hf"):
        raise UnavailableError("the hf command of huggingface_hub is not on the PATH")
    command = ["hf", "download", "--quiet", repository, name]
    return Path(subprocess.check_output(command, text=True).strip())
