"""The module on 1, 2 and 4 ranks. `pytest -s` prints the figures of docs/distributed.md."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from mpirun import BUILD, MODULE, kill_a_rank, run, start, table_in

TRAINER = BUILD / "tests/mpi/trainer"
SMALL = 20_000
# A row and its Adagrad accumulator.
ROW_BYTES = 2 * 64 * 4


def train(ranks, *arguments):
    return [json.loads(line) for line in run(ranks, TRAINER, *arguments).splitlines()]


@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_every_rank_passes_the_suite(ranks):
    output = run(ranks, BUILD / "tests/mpi/mpi_tests", "--order", "lex")
    assert output.count("All tests passed") == ranks


@pytest.mark.parametrize(
    ("level", "from_another_thread", "at_once"),
    [
        (0, "is MPI_THREAD_SINGLE", "is MPI_THREAD_SINGLE"),
        (1, "is MPI_THREAD_FUNNELED", "is MPI_THREAD_FUNNELED"),
        (2, "ok", "one at a time"),
        (3, "ok", "ok"),
    ],
)
def test_calls_that_the_thread_level_forbids_are_refused(level, from_another_thread, at_once):
    first, second, from_main = run(1, BUILD / "tests/mpi/thread_levels", level).splitlines()
    assert from_another_thread in first
    assert at_once in second
    assert from_main == "ok"


def test_the_core_links_no_mpi():
    assert "libmpi" not in subprocess.check_output(["ldd", BUILD / "libstrewn.so"], text=True)
    assert "libmpi" in subprocess.check_output(["ldd", MODULE / "libstrewn-mpi.so"], text=True)


@pytest.mark.parametrize("layout", ["sharded", "replicated"])
def test_runs_repeat_their_bits_and_agree_with_one_process(layout):
    train(1, "replicated", SMALL, 5, "alone")
    for ranks in (1, 2, 4):
        for run_name in "ab":
            train(ranks, layout, SMALL, 5, f"{ranks}{run_name}")
        assert table_in(f"{ranks}a").tobytes() == table_in(f"{ranks}b").tobytes()
        gap = np.abs(table_in(f"{ranks}a") - table_in("alone")).max()
        print(f"{layout}, {ranks} ranks: within {gap:.1e} of one process")
        assert gap < 1e-5


def test_a_checkpoint_goes_on_at_other_rank_counts():
    train(1, "sharded", SMALL, 8, "straight")
    for steps, ranks in ((2, 4), (4, 3), (6, 2), (8, 1)):
        assert train(ranks, "sharded", SMALL, steps, "moved")[0]["first"] == steps - 2
    assert np.abs(table_in("moved") - table_in("straight")).max() < 1e-5


def test_a_job_restarts_after_a_rank_is_killed_during_a_save():
    def saving_again():
        return Path("killed").exists() and any(Path("killed.shards").glob(".*.partial"))

    train(4, "sharded", SMALL, 30, "straight")
    for _ in range(3):
        kill_a_rank(start(4, TRAINER, "sharded", SMALL, 10**6, "killed"), saving_again)
        assert train(2, "sharded", SMALL, 0, "killed")[0]["first"] > 0
        for partial in Path("killed.shards").glob(".*.partial"):
            partial.rename(partial.with_name(partial.name[1:]))
    steps = max(30, train(1, "sharded", SMALL, 0, "killed")[0]["first"] + 1)
    for name in ("straight", "killed"):
        train(4, "sharded", SMALL, steps, name)
    assert table_in("killed").tobytes() == table_in("straight").tobytes()
    assert len(list(Path("killed.shards").iterdir())) == 4


@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_a_rank_holds_its_share_of_the_table_and_state(ranks):
    rows = 2_000_000
    most = max(rank["memory"] for rank in train(ranks, "sharded", rows, 5))
    print(f"{ranks} ranks: {most / 1e6:.0f} MB, {most / (rows * ROW_BYTES):.3f} of the whole")
    assert 0.95 < most / (rows * ROW_BYTES / ranks) < 1.15


@pytest.mark.parametrize("layout", ["sharded", "replicated"])
@pytest.mark.parametrize("ranks", [2, 4])
def test_traffic_stays_when_the_table_grows_tenfold(layout, ranks):
    small, large = (
        np.mean([rank["sent"] for rank in train(ranks, layout, rows, 20)])
        for rows in (SMALL, 10 * SMALL)
    )
    print(f"{layout}, {ranks} ranks: {small:.0f} and {large:.0f} bytes a step")
    assert small > 1e6
    assert large == pytest.approx(small, rel=1e-3)
