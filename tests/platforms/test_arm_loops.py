"""The hot loops of an aarch64 build work on whole NEON vectors, and bags keep their totals in them.

STREWN_TEST_BUILD names the folder of that build.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["STREWN_TEST_BUILD"])
FLOATS = r"\tv\d+\.4s"
PLAIN = r"Plain<(float|stw::Half|stw::Bfloat)>"

# A pattern for the names of some functions, and an instruction that each must have in a loop.
LOOPS = [
    (rf"sum_tile<.*{PLAIN}, 4l,", rf"(fadd|fmla){FLOATS}"),
    (r"sum_tile<.*Plain<stw::Half>, 4l,", rf"fcvtl{FLOATS}"),
    (r"sum_tile<.*Quantized<[48]l>, 4l,", rf"scvtf{FLOATS}"),
    (r"sum_tile<.*Quantized<[48]l>, 4l,", rf"fmla{FLOATS}"),
    (r"sum_tile<.*Plain<double>, 2l,", r"fmla\tv\d+\.2d"),
    (r"sum_tile<", r"prfm\t"),
    (r"max_tile<.*, 4l, \dl>", rf"fcmgt{FLOATS}"),
    (r"::gather_rows\(", r"(ldr|ldp)\tq\d+"),
    (r"decode_fitted<.*Simd<float, 4ul", rf"fmla{FLOATS}"),
    (r"combine_fitted<.*Simd<float, 4ul", rf"(fadd|fmla|fmul|fcmgt){FLOATS}"),
    (r"Narrow<float __vector\(2\), true>::move_(list|strided|entries)", r"fadd\tv\d+\.2s"),
    (r"update_as<(float|stw::Half|stw::Bfloat)>", rf"fsqrt{FLOATS}"),
    (r"::plain_rows\(", r"orr\tv\d+\.16b"),
    (r"Corners<float>::Corners", rf"(fmla|fmul){FLOATS}"),
    (r"Features<float, [48]l>::(encode|add_to_table)", rf"fmla{FLOATS}"),
    (r"Formulas<float>::apply", rf"fmla{FLOATS}"),
]


def loops_of(code):
    """The text from each backward branch's target to that branch."""
    starts = {int(line[1], 16): line.start() for line in re.finditer(r"^ *(\w+):", code, re.M)}
    for branch in re.finditer(r"^ *(\w+):\t(?:b|b\.\w+|[ct]bn?z)\t(?:\S+ )*?(\w+) <", code, re.M):
        source, target = int(branch[1], 16), int(branch[2], 16)
        if target <= source and target in starts:
            yield code[starts[target] : branch.end()]


@pytest.fixture(scope="module")
def functions():
    """The loops of each function of the CPU backend, by its name."""
    objects = BUILD.glob("backends/cpu/*.p/*.o")
    command = ["aarch64-linux-gnu-objdump", "-d", "--demangle", "--no-show-raw-insn", *objects]
    listing = subprocess.check_output(command, text=True)
    found = re.findall(r"^[0-9a-f]+ <([^\n]*)>:\n(.*?)(?:\n\n|\Z)", listing, re.M | re.S)
    return {name: list(loops_of(code)) for name, code in found}


def matching(functions, pattern):
    found = {name: loops for name, loops in functions.items() if loops and re.search(pattern, name)}
    assert found
    return found.items()


@pytest.mark.parametrize(("pattern", "instruction"), LOOPS)
def test_a_loop_has_the_vector_instruction(functions, pattern, instruction):
    lacking = [
        name
        for name, loops in matching(functions, pattern)
        if not any(re.search(instruction, loop) for loop in loops)
    ]
    assert lacking == []


def test_a_bag_never_puts_its_totals_on_the_stack(functions):
    spilling = [
        name
        for name, loops in matching(functions, r"sum_tile<")
        if re.search(
            r"st[rp]\tq\d+.*\[sp", min((loop for loop in loops if "prfm" in loop), key=len)
        )
    ]
    assert spilling == []
