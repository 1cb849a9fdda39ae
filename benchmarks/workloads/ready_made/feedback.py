"""Recommending from implicit feedback, beside the tuned models of `implicit` and LightFM."""

import functools
import json
import statistics
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import strewn as sw
from harness import programs
from harness.cases import DEFAULT, ONE_THREAD, Case, Check, Measurement, Settings
from harness.inputs import Array
from workloads.models.race import Run
from workloads.ready_made import events
from workloads.ready_made.events import Events, K

# The time to beat is that of the quickest peer with this share of the best NDCG.
NEARLY = 0.99


@dataclass(frozen=True)
class Peer:
    """A model of in_peers.py, with its library's keywords."""

    model: str
    settings: Mapping[str, float]

    @property
    def name(self) -> str:
        """With its size, which tells a race's peers of one model apart."""
        library = "LightFM" if self.model == "WARP" else "implicit"
        return f"{library} {self.model} {next(iter(self.settings.values()))}"


def _als(factors: int, penalty: float, alpha: float, iterations: int) -> Peer:
    weights = {"regularization": penalty, "alpha": alpha}
    return Peer("ALS", {"factors": factors, **weights, "iterations": iterations})


def _bm25(neighbours: int, k1: float, b: float) -> Peer:
    return Peer("BM25", {"K": neighbours, "K1": k1, "B": b})


def _bpr(factors: int, rate: float, penalty: float, iterations: int) -> Peer:
    weights = {"learning_rate": rate, "regularization": penalty}
    return Peer("BPR", {"factors": factors, **weights, "iterations": iterations})


def _warp(penalty: float) -> Peer:
    return Peer("WARP", {"no_components": 128, "alpha": penalty, "max_sampled": 100, "epochs": 20})


COSINE = Peer("cosine", {"K": 1000})


@dataclass(frozen=True)
class Race:
    """The peers' settings come from a search on the held-out events themselves.

    `leaders` are the best setting, and quicker ones that come near it. `others` are the best of
    each other model, which run on all cores only.
    """

    name: str
    load: Callable[[Settings], Events]
    hold_out: Callable[[Events], Array]
    leaders: Sequence[Peer]
    others: Sequence[Peer]


def _in_strewn(settings: Settings, training: Events, held_out: Events) -> Run:
    times = []
    for _ in range(settings.rounds):
        start = time.perf_counter()
        model = sw.Recommender.fit(*training)
        times.append(time.perf_counter() - start)
    best = model.recommend(np.unique(held_out.users), K)
    return Run(statistics.median(times), events.ndcg(np.array(best), held_out))


def _in_peer(settings: Settings, peer: Peer, training: Events, held_out: Events) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "events.npz"), Path(folder, "best.npy")
        np.savez(source, **training._asdict(), asked=np.unique(held_out.users))
        job = peer.model, json.dumps(peer.settings), source, K, settings.rounds, result
        seconds = float(programs.run(settings, "benchmarks/in-recommenders", *job))
        return Run(seconds, events.ndcg(np.load(result), held_out))


def judged(ours: Run, theirs: Mapping[str, Run]) -> Measurement:
    """Strewn must reach the best peer's NDCG. A peer that is far below that does not count."""
    best = max((run.quality for run in theirs.values()), default=None)
    checks = [Check(f"NDCG@{K}", 100 * ours.quality, "%", at_least=best and 100 * best)]
    measured = Measurement(ours.seconds, checks=checks)
    for name, run in theirs.items():
        checks.append(Check(f"{name}: NDCG@{K}", 100 * run.quality, "%"))
        if run.quality >= NEARLY * (best or 0):
            measured.peers[name] = run.seconds
        else:
            checks.append(Check(f"{name}: time", run.seconds, "s"))
    return measured


def _measure(race: Race, settings: Settings) -> Measurement:
    parts = events.split(race.load(settings), race.hold_out)
    ours = _in_strewn(settings, *parts)
    others = race.others if settings.pass_name == DEFAULT else ()
    peers = () if settings.alone else (*race.leaders, *others)
    return judged(ours, {peer.name: _in_peer(settings, peer, *parts) for peer in peers})


RACES = [
    Race(
        "MovieLens likes, a random fifth",
        events.likes,
        events.at_random,
        [_als(512, 20, 4, 3), _als(256, 20, 4, 5), _als(128, 20, 4, 4)],
        [_bm25(1000, 0.2, 0.6), _warp(1e-3), COSINE, _bpr(63, 0.01, 0.003, 50)],
    ),
    Race(
        "MovieLens likes, last events",
        events.likes,
        events.last_events,
        [_bm25(400, 2, 0.4), _als(128, 50, 20, 4)],
        [_warp(1e-3), _bpr(31, 0.01, 0.003, 50), COSINE],
    ),
    Race(
        "video games, a random fifth",
        events.video_games,
        events.at_random,
        [_als(512, 140, 45, 5), _bm25(200, 0.15, 0.5)],
        [_warp(1e-4), _bpr(63, 0.1, 0.03, 200), COSINE],
    ),
    Race(
        "video games, last events",
        events.video_games,
        events.last_events,
        [_bm25(1000, 0.15, 0.35), _bm25(200, 0.15, 0.35), _bm25(100, 0.15, 0.35)],
        [_als(512, 100, 30, 5), _warp(1e-4), _bpr(63, 0.1, 0.03, 200), COSINE],
    ),
]

CASES = [
    Case(
        "implicit feedback",
        race.name,
        functools.partial(_measure, race),
        goal=2,
        passes=(DEFAULT, ONE_THREAD),
    )
    for race in RACES
]
