"""The module that nvcc built: its machine code, and what it says where it finds no GPU."""

import os
import re
import subprocess
from functools import cache
from pathlib import Path

import pytest

BUILD = Path(os.environ["STREWN_BUILD_DIR"])
MODULE = BUILD / "libstrewn-cuda.so"
ARCHITECTURES = ("sm_75", "sm_80", "sm_90")

FLOATS = "Adjacent<float, 4>"
HALVES = ("Adjacent<stw::Half, 8>", "Adjacent<stw::Bfloat, 8>")
SUMMED = [f"{form}, Sum<" for form in (FLOATS, *HALVES)]
SUMMING = ("pool_rows", "combine_groups", "reduce_chunks")
HOT_KERNELS = [
    "move_pieces<uint4, ByIndex>",
    "move_pieces<uint4, ByWinner>",
    "move_pieces<uint4, ByLastOfRun>",
    "copy_pieces<uint4>",
    "map_packs<float, 4>",
    *(f"{name}<{form}" for name in SUMMING for form in SUMMED),
    f"pool_rows<{FLOATS}, Fold<",
    *(f"update_rows<{form}" for form in (FLOATS, *HALVES)),
    f"encode<{FLOATS}",
]
# The registers of a thread in the benchmarks' kernels. With 64, half of an H100's threads fit.
PAIRS = "Adjacent<float, 2>"
REGISTERS = {
    "move_pieces": 64,
    **{f"{name}<{form}, Sum<": 64 for name in SUMMING for form in (PAIRS, FLOATS)},
    **{f"update_rows<{form}": 64 for form in (PAIRS, FLOATS)},
    "add_in_any_order": 64,
    "list_members": 64,
    "list_runs": 48,
    "sort_by_digits": 80,
    f"encode<{PAIRS}": 64,
    "for_each_term": 64,
    "multiply_in_tiles<true>": 64,
    f"score_tiles<{FLOATS}": 128,
}
# A kernel that is held to 64 registers may keep this much on its stack instead.
LEAN_SPILL_BYTES = 32


def output_of(*command, text=None):
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


@cache
def kernels(architecture):
    """The symbol, readable name, registers and bytes of stack of each kernel."""
    report = output_of("cuobjdump", "--dump-resource-usage", "-arch", architecture, MODULE)
    found = re.findall(r"Function (\S+):\s+REG:(\d+) STACK:(\d+)", report)
    names = output_of("c++filt", text="\n".join(symbol for symbol, *_ in found))
    names = re.sub(r"stw::cuda::|\(anonymous namespace\)::", "", names).splitlines()
    return [
        (symbol, name, int(registers), int(stack))
        for (symbol, registers, stack), name in zip(found, names, strict=True)
    ]


def allowed_spill(name):
    return LEAN_SPILL_BYTES if "<Lean<" in name else 0


def matching(architecture, part):
    found = [kernel for kernel in kernels(architecture) if part in kernel[1]]
    assert found, f"no kernel is named {part}"
    return found


@cache
def machine_code(architecture):
    """The instructions of each hot kernel."""
    symbols = {symbol for part in HOT_KERNELS for symbol, *_ in matching(architecture, part)}
    listing = output_of(
        "cuobjdump", "-sass", "-arch", architecture, "-fun", ",".join(symbols), MODULE
    )
    _, *parts = re.split(r"Function : (\S+)", listing)
    return dict(zip(parts[::2], parts[1::2], strict=True))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("part", HOT_KERNELS)
def test_a_hot_kernel_moves_16_bytes_at_once(part, architecture):
    for symbol, *_ in matching(architecture, part):
        code = machine_code(architecture)[symbol]
        assert re.search(r"\bLDG\.E\.128", code)
        assert re.search(r"\bSTG\.E\.128", code)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("entry", ["run_threads", "run_jobs"])
def test_kernels_spill_nothing_or_if_lean_a_few_words(architecture, entry):
    report = (BUILD / "backends/cuda").glob("*.report")
    spills = re.findall(
        rf"entry function '(\S+)' for '{architecture}'\n.*\n.* (\d+) bytes spill stores",
        "".join(file.read_text() for file in report),
    )
    spilt = {symbol: int(count) for symbol, count in spills}
    ours = matching(architecture, entry)
    assert [name for symbol, name, *_ in ours if spilt[symbol] > allowed_spill(name)] == []


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_kernels_of_lookups_keep_their_arrays_in_registers(architecture):
    for part in ("move_pieces", *SUMMING, "update_rows"):
        found = matching(architecture, part)
        assert [name for _, name, _, stack in found if stack > allowed_spill(name)] == []


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize(("part", "most"), REGISTERS.items())
def test_a_kernel_stays_within_its_registers(part, most, architecture):
    assert max(registers for _, _, registers, _ in matching(architecture, part)) <= most


def test_atomics_take_16_bytes_where_the_gpu_can():
    ((symbol, *_),) = matching("sm_90", f"add_in_any_order<{FLOATS}")
    assert "F32x4" in output_of("cuobjdump", "-sass", "-arch", "sm_90", "-fun", symbol, MODULE)


def test_newer_gpus_get_ptx():
    assert set(re.findall(r"sm_\d+", output_of("cuobjdump", "--list-ptx", MODULE))) == {"sm_90"}


def test_it_needs_no_nvidia_library_to_load_and_exports_only_its_entry():
    assert not re.findall(r"NEEDED.*(libcu|libnv)", output_of("readelf", "--dynamic", MODULE))
    symbols = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", MODULE)
    assert sorted(symbols.split()) == ["stw_backend_entry", "stw_cuda_backend"]


def test_without_a_gpu_it_says_what_is_missing():
    result = subprocess.run(
        [BUILD / "examples/hello/hello", "--device", "cuda"],
        env={**os.environ, "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 1
    assert re.search("needs an NVIDIA driver|finds no GPU|driver is for CUDA", result.stderr)
