"""Implicit feedback, its splits, and the one measure that judges every contestant."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from harness.cases import Settings
from harness.inputs import Array
from workloads.models.race import data_path

K = 10
LIKED = 4
HELD_OUT_SHARE = 0.2


class Events(NamedTuple):
    """Distinct pairs, with the ids of their file. Each user's are together, and oldest first."""

    users: Array
    items: Array

    def where(self, chosen: Array) -> "Events":
        """Those of a mask."""
        return Events(self.users[chosen], self.items[chosen])


def likes(settings: Settings) -> Events:
    """MovieLens's good ratings."""
    path = data_path(settings, "movielens-latest-small/ratings.csv")
    users, films, stars, times = np.loadtxt(path, delimiter=",", skiprows=1).T
    order = np.lexsort((times, users))
    return Events(users.astype(np.int64), films.astype(np.int64)).where(
        order[stars[order] >= LIKED]
    )


def video_games(settings: Settings) -> Events:
    """Amazon's reviews of video games, as SASRec's authors prepared them."""
    return Events(*np.loadtxt(data_path(settings, "sasrec/Video.txt"), np.int64).T)


def at_random(events: Events) -> Array:
    """The mask of the events to hold out."""
    return np.random.default_rng(0).random(len(events.users)) < HELD_OUT_SHARE


def last_events(events: Events) -> Array:
    """The mask of the events to hold out."""
    return np.append(events.users[1:] != events.users[:-1], True)


def split(events: Events, hold_out: Callable[[Events], Array]) -> tuple[Events, Events]:
    """The training events, and the held-out ones of the users who have both."""
    held = hold_out(events)
    training = events.where(~held)
    return training, events.where(held & np.isin(events.users, training.users))


def ndcg(best: Array, held_out: Events) -> float:
    """The users' mean NDCG. `best` has the K items of each, in the order of the users' ids."""
    _, rows, counts = np.unique(held_out.users, return_inverse=True, return_counts=True)
    discounts = 1 / np.log2(np.arange(K) + 2)
    gains = ((best[rows] == held_out.items[:, None]) * discounts).max(axis=1)
    ideal = np.cumsum(discounts)[np.minimum(counts, K) - 1]
    return float(np.mean(np.bincount(rows, gains) / ideal))
