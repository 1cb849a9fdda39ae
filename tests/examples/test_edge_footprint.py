"""What edge-recommender takes of a machine. These tests look into its process, so they hold neither
under an emulator nor under sanitizers."""

import os
import re
import time
from pathlib import Path

import pytest
from edge_device import RARELY, converse, counts, device, feedback, started

from support import example, table, write

# So many that a copy of their vectors, of 7.2 MB, would show.
IDS = [f"{n:06}" for n in range(100_000)]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    likes = [(n // 5, item) for n, item in enumerate(IDS)]
    ratings = write(folder / "likes.csv", table(likes, ("user", "item")))
    example("edge-trainer", ratings, "--model", folder / "model", "--held-out", 1, "--epochs", 1)
    yield folder / "model"
    os.remove(folder / "model")


@pytest.fixture(autouse=True)
def _model(_in_empty_folder, trained, monkeypatch):
    os.symlink(trained, "model")
    # Meson has malloc fill each block, which would count pages that the program never touches.
    monkeypatch.delenv("MALLOC_PERTURB_", raising=False)


def process_status(process):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return {line.split(":")[0]: line.split()[1] for line in lines if len(line.split()) > 1}


def own_bytes(process):
    """Resident memory that no file backs."""
    return 1024 * int(process_status(process)["RssAnon"])


def work_done(process):
    """Clock ticks of CPU time, and how often the process was switched out."""
    ticks = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
    return ticks, [count for name, count in process_status(process).items() if "switches" in name]


def test_it_needs_little_memory_one_thread_and_no_cpu_when_idle():
    with started(*RARELY) as process:
        converse(process, *(line for said in feedback(30, IDS) for line in (said, "save", "top")))
        assert re.search(r" r--s .*/model\n", Path(f"/proc/{process.pid}/maps").read_text())
        assert own_bytes(process) < 3_000_000
        assert counts(converse(process, "status"))["peak bytes"] < 1_000_000
        assert process_status(process)["Threads"] == "1"

        while process_status(process)["State"] != "S":
            time.sleep(0.01)
        before = work_done(process)
        time.sleep(0.5)
        assert work_done(process) == before

        converse(process, *(f"add {n}+ | {IDS[n]} | {IDS[-n]}" for n in range(10000)))
        converse(process, "top", "save")
        assert own_bytes(process) < 7_000_000
    with started(*RARELY) as process:
        assert counts(converse(process, "top", "save", "status"))["added"] == 10000
        assert own_bytes(process) < 7_000_000


def allocations(rounds):
    """Strewn's blocks, and the calls of malloc and its kin, which glibc's own profiler counts."""
    commands = [line for said in feedback(20, IDS) for line in (said, "top")] * rounds
    result = device(
        *("model", f"user {rounds}", *RARELY),
        input="\n".join(["add new | 000001", *commands, "status"]),
        env={**os.environ, "LD_PRELOAD": "libmemusage.so"},
    )
    calls = re.findall(r"alloc\|\S* +(\d+)", result.stderr)
    assert len(calls) == 3
    return counts(result.stdout.splitlines())["allocations"], sum(map(int, calls))


def test_once_warm_its_memory_grows_only_with_the_items_seen():
    assert allocations(8) == allocations(4)
