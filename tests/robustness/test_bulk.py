"""Large files under a cap on memory and time. Run as a script, this prints how the cost grows."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import bulk
import pytest

LIBRARY = Path(os.environ["STREWN_BUILD_DIR"]) / "libstrewn.so.0"
# Ten times what any case takes, and a small part of what a quadratic reader would.
MOST_SECONDS = 20
MOST_BYTES = 1 << 30
LOAD = """
import ctypes, sys, time
library, path = ctypes.CDLL(sys.argv[1]), sys.argv[2].encode()
library.stw_error_message.restype = ctypes.c_char_p
context, loaded = ctypes.c_void_p(), ctypes.c_void_p()
library.stw_context_create(ctypes.byref(context))
start = time.perf_counter()
if not path.endswith(b".onnx"):
    library.stw_archive_load(context, path, ctypes.byref(loaded))
elif library.stw_graph_load(context, path, ctypes.byref(loaded)) == 0:
    library.stw_graph_plan(context, loaded, ctypes.byref(ctypes.c_void_p()))
print(time.perf_counter() - start, library.stw_error_message(context).decode())
"""
WITHIN_LIMITS = {
    bulk.safetensors_tensors: 200_000,
    bulk.safetensors_metadata: 500_000,
    bulk.safetensors_padding: 50_000_000,
    bulk.npy_padding: 1_000_000,
    bulk.npz_members: 100_000,
    bulk.npz_unreadable_members: 100_000,
    bulk.onnx_chain: 100_000,
    bulk.onnx_branches: 100_000,
    bulk.onnx_inputs: 100_000,
    bulk.onnx_initializers: 100_000,
}


def _cap():
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))


def load(make, count):
    """The seconds that it took, and the error or ""."""
    name, contents = make(count)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(contents)
        command = [sys.executable, "-c", LOAD, LIBRARY, Path(folder, name)]
        seconds, _, error = subprocess.check_output(command, text=True, preexec_fn=_cap).partition(
            " "
        )
    return float(seconds), error.strip()


@pytest.mark.parametrize("make", WITHIN_LIMITS)
def test_a_file_within_the_limits_loads(make):
    assert load(make, WITHIN_LIMITS[make])[1] == ""


@pytest.mark.parametrize(
    ("make", "count", "cause"),
    [
        (bulk.safetensors_padding, 100_000_001, "at most 100000000"),
        (bulk.safetensors_nesting, 40_000_000, "deep"),
        (bulk.npy_padding, 1 << 20, "limit"),
        (bulk.npy_axes, 300_000, "8"),
        (bulk.onnx_chain, 1_000_001, "1000000"),
    ],
)
def test_a_file_past_a_limit_is_refused(make, count, cause):
    assert cause in load(make, count)[1]


if __name__ == "__main__":
    for make, count in WITHIN_LIMITS.items():
        small, large = (min(load(make, size)[0] for _ in range(3)) for size in (count // 10, count))
        print(
            f"{make.__name__:24} {count:>10,} {large:7.3f} s, {large / small:4.1f} times a tenth's"
        )
