"""The GPU's benchmarks without a GPU: their timing and verdicts, and a rehearsal on the mock."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gpu
from harness import contestant, verdicts
from harness.cases import DEFAULT, Measurement, Settings
from harness.contest import Workload, contest
from harness.contestant import Contestant
from harness.outputs import MismatchError

RUN = Path(__file__).resolve().parents[1] / "run.py"
CASES = {case.key: case for case in gpu.cases(rehearsal=False)}


class Queue:
    """A device and a host in made-up time."""

    def __init__(self, monkeypatch):
        self.now = self.idle_at = 0
        monkeypatch.setattr(contestant.time, "perf_counter", lambda: self.now)

    def launch(self, host, device):
        self.now += host
        self.idle_at = max(self.idle_at, self.now) + device

    def wait(self, _):
        self.now = max(self.now, self.idle_at) + 20e-6

    def contestant(self, name, device, host=5e-6, result=0):
        def stage(_):
            self.launch(1e-6, 1e-3)  # a forward call, which must stay out of the time
            return lambda: self.launch(host, device) or np.array([result])

        return Contestant(name, stage, wait=self.wait)


def measure(ours, *peers, rival=""):
    workload = Workload(ours, lambda: peers, fewest_bytes=1, rival=rival)
    return contest(lambda: workload)(Settings(Path(), Path(), rounds=3, alone=False))


@pytest.mark.parametrize(("host", "device"), [(5e-6, 400e-6), (2e-6, 10e-6), (8e-6, 2e-6)])
def test_queued_calls_cost_the_longer_of_the_hosts_and_the_devices_time(monkeypatch, host, device):
    measured = measure(Queue(monkeypatch).contestant("Strewn", device, host))
    assert measured.seconds == pytest.approx(max(host, device), rel=0.02)


def test_a_target_that_names_its_peer_is_judged_by_it_and_shows_the_others(monkeypatch):
    queue = Queue(monkeypatch)
    times = {"CuPy put": 400e-6, "CuPy take": 300e-6, "JAX": 50e-6}
    peers = [queue.contestant(name, seconds) for name, seconds in times.items()]
    measured = measure(queue.contestant("Strewn", 100e-6), *peers, rival="CuPy")
    assert (measured.fastest_peer, measured.ratio) == ("CuPy take", pytest.approx(3, rel=0.02))
    assert [(check.name, round(check.value, -1)) for check in measured.checks] == [("JAX", 50)]
    with pytest.raises(LookupError, match="no peer is named PyTorch"):
        measure(peers[0], *peers, rival="PyTorch")
    with pytest.raises(MismatchError, match="JAX gives 1"):
        measure(*peers[:2], queue.contestant("JAX", 1e-4, result=1), rival="CuPy")


@pytest.mark.parametrize(
    ("key", "goal"),
    [
        ("gather: width 64, 1M ids, skewed", 0.95),
        ("bag sum: 1M×64, 2048 bags of 40, uniform", 0.95),
        ("index_copy: 20k rows into 40k×512, forward", 0.95),
        ("deterministic backward: width 2, 1M ids, skewed", 2),
        ("atomic backward: width 128, 100k ids, uniform", 0.95),
        ("step Adam: 100k×16, 2048 bags of 40, skewed", 4),
        ("small: minibatch take, 100 rows of 6000×784, 60 calls", 0.95),
        ("small: permutation inverse, 1M u32", 0.95),
    ],
)
def test_each_ratio_has_its_goal(key, goal):
    measured = [Measurement(seconds=1, peers={"peer": goal * by}) for by in (1, 0.99)]
    assert [verdicts.judge(CASES[key], DEFAULT, at) for at in measured] == ["met", "missed"]


@pytest.mark.parametrize(
    ("key", "seconds", "moved", "share", "expected"),
    [
        ("gather: width 128, 1M ids, uniform", 1, 256e6, 0.8, [True]),
        ("gather: width 128, 1M ids, uniform", 1, 256e6, 0.79, [False]),
        ("gather: width 64, 100k ids, uniform", 1, 255e6, 0.1, []),
        ("lookup forward and backward: width 2, 1M ids, skewed", 0.299e-3, 1, 0.9, [True]),
        ("lookup forward and backward: width 2, 1M ids, uniform", 0.301e-3, 1, 0.9, [False]),
        (
            "index_copy: 20k rows into 40k×512, forward and backward",
            0.251e-3,
            4e8,
            1,
            [False, True],
        ),
        ("index_copy: 20k rows into 40k×512, forward and backward", None, None, None, []),
    ],
)
def test_times_and_copy_rates_have_their_limits(key, seconds, moved, share, expected):
    measured = Measurement(seconds, fewest_bytes=moved, copy_share=share)
    assert [check.met for limit in CASES[key].limits for check in limit(measured)] == expected


@pytest.fixture
def run(build, mock, tmp_path):
    """Runs the benchmarks on a library that has the mock beside it."""
    shutil.copy(build / "libstrewn.so.0", tmp_path)
    (tmp_path / mock.name).symlink_to(mock)
    environment = os.environ | {"STREWN_LIBRARY": str(tmp_path / "libstrewn.so.0")}

    def run(*arguments):
        command = [sys.executable, RUN, "--build", build, "--rounds", "1", *arguments]
        return subprocess.run(command, capture_output=True, text=True, env=environment)

    return run


def test_every_case_agrees_with_every_peer_in_a_rehearsal(run):
    done = run("--device", "mock", "--rehearse", "--verbose")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "REHEARSAL on mock" in done.stdout
    assert done.stdout.endswith("; 0 cases failed, 0 skipped\n")
    rows = re.findall(r"^  \S.* (PyTorch|CuPy|JAX) ", done.stdout, re.MULTILINE)
    assert len(rows) == len(gpu.cases(rehearsal=True))
    assert len(re.findall(r"^ +time \S+ ms \(≤", done.stdout, re.MULTILINE)) == 5


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--device", "absent"], 1, 'FAILED: context_set_device: there is no backend "absent"'),
        (["--device", "mock"], 1, "FAILED: the peers run on cuda:0, and not on mock:0"),
        (["--device", "mock", "--pass", "one-thread"], 2, "are for the CPU"),
        (["--rehearse"], 2, "--rehearse needs a --device"),
    ],
)
def test_a_run_that_cannot_be_fair_gives_no_figures(run, arguments, status, message):
    done = run(*arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


def test_a_missing_peer_is_named(monkeypatch):
    monkeypatch.setattr(gpu.peers, "_on_gpu", True)
    monkeypatch.setitem(gpu.peers.PACKAGES, "CuPy", "absent_package")
    with pytest.raises(gpu.peers.UnavailableError, match=r"^not installed: CuPy$"):
        gpu.peers.configure(rehearsal=False)
