"""Runs a model in turns with its formulations in PyTorch."""

import re
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from harness import jobs
from harness.cases import Check, Measurement, Settings, UnavailableError
from harness.inputs import Array
from harness.peers import rest_openmp
from harness.timing import wait_for_idle_workers
from harness.training import Model, Steps, Training

MOST_RUNS = 3


@dataclass(frozen=True)
class Run:
    """The seconds of the training steps, and the quality that they reached."""

    seconds: float
    quality: float


# Trains in PyTorch: wholly if its argument is true, and otherwise only long enough to be timed.
Peer = Callable[[bool], Run]


def race(
    settings: Settings, ours: Callable[[], Run], peers: Mapping[str, Peer], quality: Check
) -> Measurement:
    """`quality` holds the name and the bounds. Only the quickest formulation trains to the end."""
    runs = [ours()]
    times = (
        {}
        if settings.alone
        else {name: _rested(peer, False).seconds for name, peer in peers.items()}
    )
    checks = []
    runs += [ours() for _ in range(min(settings.rounds, MOST_RUNS) - 2)]
    if times:
        fastest = min(times, key=times.__getitem__)
        theirs = _rested(peers[fastest], True)
        times[fastest] = theirs.seconds
        checks.append(Check(f"PyTorch's {quality.name}", theirs.quality, quality.unit))
    runs.append(ours())
    return Measurement(
        statistics.median(run.seconds for run in runs),
        peers={f"PyTorch, {name}": seconds for name, seconds in times.items()},
        checks=[replace(quality, value=runs[0].quality), *checks],
    )


def captured_run(
    settings: Settings, model: Model, epochs: int, quality: Callable[[list[Array]], float]
) -> Run:
    """Trains through captured steps. The median epoch counts for each."""
    training = Training(jobs.on_this_library(settings), model, Steps.CAPTURED)
    seconds = statistics.median(map(training.epoch, model.epochs(epochs)))
    return Run(epochs * seconds, quality(training.weights()))


def _rested(peer: Peer, whole: bool) -> Run:
    run = peer(whole)
    rest_openmp()
    wait_for_idle_workers()
    return run


def reported(printed: str) -> Run:
    """From an example's last two lines."""
    found = re.search(r"training steps: (\S+) s\n([\d.]+)", printed)
    if not found:
        raise RuntimeError(f"an example printed no time and quality: {printed!r}")
    return Run(float(found[1]), float(found[2]))


def data_path(settings: Settings, name: str) -> Path:
    """A file or folder in the data folder."""
    if not (settings.data / name).exists():
        raise UnavailableError(f"no {name} in the folder of --data")
    return settings.data / name
