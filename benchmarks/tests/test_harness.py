"""The rules that keep a benchmark honest. These need neither the library nor a peer."""

import threading
import time
from hashlib import pbkdf2_hmac

import numpy as np
import pytest

from harness import inputs, timing, verdicts
from harness.cases import AVX2, DEFAULT, NO_FAULTS, ONE_THREAD, Case, Check, Mean, Measurement, Pass
from harness.contestant import Contestant, rotating
from harness.instructions import Count, Region
from harness.outputs import PIECE, MismatchError, require_same


def giving(result):
    return Contestant("peer", lambda _: lambda: result)


def floats(*values):
    return np.array(values, np.float32)


def measured(ratio, **fields):
    return Measurement(seconds=1, peers={"slow": 100, "fast": ratio}, **fields)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (floats(1, 2), floats(1, 2.001)),
        (floats(1, 2), floats(1, np.nan)),
        (floats(np.inf, 2), floats(np.inf, 3)),
        (floats(1, 2), floats(1, 2, 3)),
        (np.array([10**9]), np.array([10**9 + 1])),
        (np.arange(PIECE + 1), np.arange(PIECE + 1) % PIECE),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_outputs_that_differ_are_refused(theirs, ours):
    with pytest.raises(MismatchError, match="peer gives"):
        require_same(giving(theirs), [ours])


def test_rounding_is_let_through_but_a_second_output_is_still_compared():
    with pytest.raises(MismatchError, match="position 0 of output 1"):
        require_same(giving((floats(1, 2), floats(3))), [floats(1, 2.0001), floats(4)])


@pytest.mark.parametrize(
    ("pass_name", "ratio", "share", "verdict"),
    [
        (DEFAULT, 2, 0.1, "met"),
        (DEFAULT, 1.99, 0.79, "missed"),
        (DEFAULT, 0.95, 0.8, "met by bandwidth"),
        (DEFAULT, 0.94, 0.8, "met by bandwidth, but slower"),
        (ONE_THREAD, 0.95, 0.1, "met"),
        (ONE_THREAD, 0.94, None, "missed"),
        (NO_FAULTS, 0.95, 0.1, None),
        (NO_FAULTS, 0.94, 0.1, "slower"),
        (AVX2, 1.99, 0.1, "missed"),
    ],
)
def test_a_case_is_judged_against_the_fastest_peer(pass_name, ratio, share, verdict):
    case = Case("group", "name", print, goal=2)
    assert verdicts.judge(case, pass_name, measured(ratio, copy_share=share)) == verdict


def test_a_mean_leaves_out_calls_from_c_and_is_judged_only_when_whole():
    cases = [Case("g", name, print, mean=Mean("g", 5)) for name in "abc"]
    taken = {"g: a": measured(2), "g: b": measured(8), "g: c": measured(99, from_c=True)}
    (whole,) = verdicts.means(cases, Pass(DEFAULT, 2, 1, taken))
    assert (whole.ratio, whole.count, whole.verdict) == (pytest.approx(4), 2, "missed")
    del taken["g: a"]
    (partial,) = verdicts.means(cases, Pass(DEFAULT, 2, 1, taken))
    assert (partial.ratio, partial.verdict) == (pytest.approx(8), None)


def test_the_tally_counts_bounded_checks_and_failures():
    cases = [Case("g", name, print) for name in "ab"]
    checks = [Check("figure", 9), Check("high", 1.6, at_most=1.5)]
    taken = {"g: a": measured(1, checks=checks), "g: b": Measurement(error="outputs differ")}
    tally = verdicts.tally(cases, {DEFAULT: Pass(DEFAULT, 2, 1, taken)})
    assert tally == verdicts.Tally(
        met=["g: a: 1.00×"], missed=["g: a: high"], failed=["g: b: outputs differ"]
    )


def test_calls_go_round_sixteen_sets():
    seen = []
    contestant = Contestant("peer", rotating(seen.append, [inputs.ids(inputs.UNIFORM, 1000, 8)]))
    contestant.time_samples(0, 4, 8)
    drawn = [tuple(ids) for ids in seen]
    assert len(set(drawn)) == 16
    assert drawn[:16] == drawn[16:]


def test_contestants_on_one_schedule_never_get_the_same_call():
    seen, schedule = [], timing.Schedule(turn=1e-4)
    contestant = Contestant("peer", lambda number: seen.append(number) or (lambda: None))
    timing.race([timing.Runner(contestant, schedule=schedule) for _ in range(2)], [], 2)
    assert seen == list(range(1, schedule.next_call))


@pytest.mark.parametrize(
    ("workers", "tasks", "longest"),
    [
        (2, [1, 1, 1, 1], 2),
        (2, [9, 1, 1, 1], 9),  # the other worker takes over the rest of the first one's run
        (2, [1, 1, 1, 9], 10),
        (3, [5, 5, 5, 5], 10),
    ],
)
def test_the_critical_path_has_the_longest_worker_of_each_region(workers, tasks, longest):
    count = Count(100, [Region(workers, tasks)] * 2, "")
    assert (count.critical_path, count.total) == (100 + 2 * longest, 100 + 2 * sum(tasks))


def test_skewed_ids_follow_their_power_law():
    counts = np.bincount(np.concatenate(inputs.ids(inputs.SKEWED, 1000, 50_000).members))
    ranked = np.sort(counts)[::-1]
    assert ranked[0] / ranked[9] == pytest.approx(10**1.05, rel=0.03)
    assert counts.argmax() != 0


def test_a_turn_waits_for_a_thread_that_is_still_busy():
    def spin():
        pbkdf2_hmac("sha256", b"", b"", 500_000)  # runs without Python's lock

    worker = threading.Thread(target=spin)
    worker.start()
    clock = time.pthread_getcpuclockid(worker.ident)
    while time.clock_gettime(clock) < 0.005:
        time.sleep(0.001)
    timing.wait_for_idle_workers()
    before = time.process_time()
    worker.join()
    assert time.process_time() - before < 0.01
