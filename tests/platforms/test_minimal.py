"""The minimal build has no modules, no threads and no executable memory.

STREWN_TEST_STATIC names a folder with two static builds of `exchange` for aarch64, `minimal` and
`full`. The full one shows that each check can tell them apart.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

PROGRAMS = Path(os.environ["STREWN_TEST_STATIC"])
MINIMAL, FULL = PROGRAMS / "minimal", PROGRAMS / "full"


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """What each build printed and the system calls that it made, with two threads asked for."""
    qemu = ("qemu-aarch64", "-cpu", "cortex-a53", "-strace")
    return {
        program: run(*qemu, program, "train", tmp_path_factory.mktemp(program.name))
        for program in (MINIMAL, FULL)
    }


def test_it_gives_the_full_builds_results(trained):
    assert "resumed" in trained[FULL].stdout
    assert trained[MINIMAL].stdout == trained[FULL].stdout


def test_it_starts_no_thread(trained):
    assert "CLONE_THREAD" in trained[FULL].stderr
    assert "clone" not in trained[MINIMAL].stderr


def test_it_asks_for_no_executable_memory(trained):
    assert "PROT_WRITE" in trained[MINIMAL].stderr
    assert "PROT_EXEC" not in trained[MINIMAL].stderr


def test_only_its_code_is_executable_and_that_is_not_writable():
    headers = run("aarch64-linux-gnu-readelf", "--segments", "--wide", MINIMAL).stdout
    segments = re.findall(r"^ +(LOAD|GNU_STACK) .* (R[W ][E ]) ", headers, re.M)
    assert segments == [("LOAD", "R E"), ("LOAD", "RW "), ("GNU_STACK", "RW ")]


@pytest.mark.parametrize("function", ["dlopen", "pthread_create"])
def test_its_library_has_no_way_to_do_either(function):
    def calls(build):
        return run("aarch64-linux-gnu-nm", "-u", build.with_suffix(".a")).stdout.split()

    assert function in calls(FULL)
    assert function not in calls(MINIMAL)
