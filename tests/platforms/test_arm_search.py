"""On Arm a search is vectorised, and takes the dot-product instruction if the CPU has it.

STREWN_TEST_BUILD names the folder of an aarch64 build with its conformance tests.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["STREWN_TEST_BUILD"])
# As qemu lists the word of `sdot vD.4s, vN.16b, vM.16b`, which it cannot name.
SDOT = re.compile(r"^0x[0-9a-f]+: +4e[89][0-9a-f]9[4-7][0-9a-f]{2} ", re.M)


def run(*command, **settings):
    return subprocess.check_output(command, text=True, timeout=120, env=os.environ | settings)


@pytest.fixture(scope="module")
def functions():
    """The machine code of each function of the search's inner loops, by its name."""
    objects = BUILD.glob("backends/cpu/*/simd_search_*.o")
    listing = run("aarch64-linux-gnu-objdump", "--disassemble", "--demangle", *objects)
    return dict(re.findall(r"^[0-9a-f]+ <([^\n]*)>:\n(.*?)(?:\n\n|\Z)", listing, re.M | re.S))


@pytest.mark.parametrize(
    ("name", "instruction"),
    [
        (r"sum_terms<", r"fmla\tv\d+\.(4s|2d)"),
        (r"FloatDots>::screen_group<", r"fmla\tv\d+\.4s"),
        (r"ByteDots<true>.*::(screen_group<|multiply\(|add_up\()", r"sdot\tv\d+\.4s"),
        (r"ByteDots<false>.*::(screen_group<|multiply\(|add_up\()", r"smull2\tv\d+\.8h"),
    ],
)
def test_its_loops_multiply_whole_vectors(functions, name, instruction):
    loops = {function: code for function, code in functions.items() if re.search(name, function)}
    assert loops
    assert [function for function, code in loops.items() if not re.search(instruction, code)] == []


@pytest.mark.parametrize(("cpu", "has_sdot"), [("cortex-a53", False), ("cortex-a76", True)])
def test_it_is_exact_and_runs_sdot_only_where_the_cpu_has_it(cpu, has_sdot, tmp_path):
    log = tmp_path / "translated"
    qemu = ("qemu-aarch64", "-cpu", cpu, "-L", "/usr/aarch64-linux-gnu", "-d", "in_asm", "-D", log)
    cases = "search in a quantised table,a search finds the very bits*"
    printed = run(*qemu, BUILD / "tests/conformance_tests", cases, STREWN_TEST_ONE_IN="20")
    assert "in 2 test cases" in printed
    assert bool(SDOT.search(log.read_text())) == has_sdot
