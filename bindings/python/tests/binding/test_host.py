"""Products in a process that is short of address space, binds threads, or has its own oneDNN."""

import os
import subprocess
import sys

import pytest

import strewn as sw

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="limits and masks are Linux's")


def run(program, *arguments, **variables):
    environment = os.environ | {"PYTHONPATH": os.path.dirname(sw.__path__[0])} | variables
    command = [sys.executable, "-S", "-c", program, *map(str, arguments)]
    return subprocess.check_output(command, env=environment, text=True, timeout=300).split()


# Each amount of room is tried in a fork of its own, which prints how it ended.
SHORT_OF_ROOM = """
import os, resource, signal, sys, strewn as sw
dtype, threads, stage, limit = sys.argv[1:]
sw.set_num_threads(int(threads))
a, b = (sw.full([size, size], 1, dtype) for size in (260, 270))
if stage != "unloaded":
    sw.backends()
if stage == "used":
    sw.matmul(b, b)
for megabytes in (0, 1, 2, 4, 16, 40, 43, 46, 66, 100, 130, 200, 300, 700):
    if child := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    signal.alarm(20)
    pages = open("/proc/self/statm").read().split()[0 if limit == "RLIMIT_AS" else 5]
    most = int(pages) * resource.getpagesize() + (megabytes << 20)
    resource.setrlimit(getattr(resource, limit), (most, most))
    try:
        product = sw.matmul(a, a)
        os._exit(not sw.min(product).item() == sw.max(product).item() == 260)
    except MemoryError:
        os._exit(100)
"""


@pytest.mark.parametrize("dtype", ["f32", "f64"])
@pytest.mark.parametrize("stage", ["unloaded", "loaded", "used"])
@pytest.mark.parametrize(
    ("threads", "limit"), [(1, "RLIMIT_AS"), (4, "RLIMIT_AS"), (2, "RLIMIT_DATA")]
)
def test_a_product_is_right_or_out_of_memory_in_any_room(dtype, threads, stage, limit):
    outcomes = run(SHORT_OF_ROOM, dtype, threads, stage, limit)
    assert set(outcomes) <= {"0", "100"}
    assert outcomes[-6:] == ["0"] * 6


BOUND = """
import ctypes, os, sys
cores = os.sched_getaffinity(0)
def load_openmp(when):
    if sys.argv[1] == when:
        ctypes.CDLL("libgomp.so.1", ctypes.RTLD_GLOBAL)
load_openmp("before")
import strewn as sw
load_openmp("after")
own, budget = os.sched_getaffinity(0), sw.num_threads()
sw.set_num_threads(3)
a = sw.full([512, 260], 1.0)
sw.matmul(a, sw.transpose(a))
workers = [int(task) for task in os.listdir("/proc/self/task") if int(task) != os.getpid()]
print(os.sched_getaffinity(0) == own, [os.sched_getaffinity(at) for at in workers] == [cores] * 2)
print(budget)
"""


@pytest.mark.parametrize("host_loads_openmp", ["never", "before", "after"])
@pytest.mark.parametrize("variable", ["OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY"])
def test_openmps_binding_pins_neither_the_caller_nor_the_pool(variable, host_loads_openmp):
    cores = " ".join(map(str, os.sched_getaffinity(0)))
    value = {"OMP_PROC_BIND": "true", "OMP_PLACES": "threads"}.get(variable, cores)
    sw.set_num_threads(0)
    expected = ["True", "True", str(sw.num_threads())]
    assert run(BOUND, host_loads_openmp, **{variable: value}) == expected


BESIDE_A_LIBRARY = """
import ctypes, sys
ctypes.CDLL(sys.argv[1], getattr(ctypes, sys.argv[2]))
import strewn as sw
a = sw.full([512, 260], 1.0)
product = sw.matmul(a, sw.transpose(a))
print(sw.last_provider(), sw.min(product).item(), sw.max(product).item())
"""


@pytest.mark.parametrize("scope", ["RTLD_GLOBAL", "RTLD_LOCAL"])
def test_the_hosts_own_onednn_is_never_called(tmp_path, scope):
    other = tmp_path / "libother.so"
    source = "int dnnl_engine_create(void) { __builtin_trap(); }"
    subprocess.run(["cc", "-shared", "-xc", "-o", other, "-"], input=source, text=True, check=True)
    provider, *extremes = run(BESIDE_A_LIBRARY, other, scope)
    assert extremes == ["260.0", "260.0"]
    assert (provider == "onednn") == (scope == "RTLD_LOCAL" and "onednn" in sw.backends())


def test_a_product_is_right_in_a_host_that_links_libtorch():
    with open("/proc/self/maps") as maps:
        (libtorch,) = {line.split(maxsplit=5)[5].strip() for line in maps if "libtorch_cpu" in line}
    assert run(BESIDE_A_LIBRARY, libtorch, "RTLD_GLOBAL")[1:] == ["260.0", "260.0"]
