"""Runs the programs of a build."""

import os
import subprocess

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
