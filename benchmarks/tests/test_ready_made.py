"""The races of the ready-made models judge rightly, and the large fits run."""

import math

import numpy as np
import pytest

from workloads.models.race import Run
from workloads.ready_made import events, feedback, scale
from workloads.ready_made.events import Events


def test_ndcg_discounts_by_rank_and_counts_an_item_once():
    held_out = Events(np.array([9, 4, 4, 7]), np.array([5, 1, 2, 3]))
    best = np.array([[1, 8, 2, *[-1] * 7], [-1] * 10, [5] * 10])
    of_user_4 = (1 + 1 / math.log2(4)) / (1 + 1 / math.log2(3))
    assert events.ndcg(best, held_out) == pytest.approx((of_user_4 + 0 + 1) / 3)


def test_a_last_event_is_held_out_unless_it_is_the_only_one():
    given = Events(np.array([1, 1, 1, 2, 3, 3]), np.array([30, 10, 20, 40, 60, 50]))
    training, held_out = events.split(given, events.last_events)
    assert (training.items.tolist(), held_out.items.tolist()) == ([30, 10, 60], [20, 50])


def test_the_quality_to_reach_is_the_best_and_the_time_that_of_the_quickest_near_it():
    theirs = {"best": Run(9, 0.5), "near": Run(4, 0.497), "poor": Run(0.1, 0.4)}
    measured = feedback.judged(Run(1, 0.499), theirs)
    assert (measured.fastest_peer, measured.ratio, measured.checks[0].met) == ("near", 4, False)


@pytest.mark.parametrize(
    "measure",
    [
        lambda sizes: scale.recommender(False, sizes, None),
        lambda sizes: scale.recommender(True, sizes, None),
        lambda sizes: scale.classifier(sizes, None),
    ],
)
def test_a_large_fit_gives_every_figure(measure):
    figures = {check.name: check.value for check in measure((5000, 10_000)).checks}
    assert min(figures.values()) > 0
    assert {"growth of the time", "growth of the memory", "opening", "one predict"} < set(figures)
