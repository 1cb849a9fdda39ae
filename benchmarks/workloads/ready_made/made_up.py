"""Seeded events and texts of any number, with skewed ids and something to learn."""

from pathlib import Path

import numpy as np

from harness.inputs import SKEW_EXPONENT, Array

EVENTS_A_USER = 25
EVENTS_AN_ITEM = 100
# Each user or text has a taste, which decides this share of its items or words.
TASTES = 40
BY_TASTE = 0.6
RATING_FACTORS = 4

VOCABULARY = 500_000
WORDS_A_TEXT = 12
LETTERS = 7
TEXTS_A_WRITE = 100_000


def _choices(random: np.random.Generator, tastes: Array, count: int) -> Array:
    """A skewed id below `count` for each taste. Every taste has favourites of its own."""
    weights = np.arange(1, count + 1) ** -SKEW_EXPONENT
    ranks = random.choice(count, tastes.shape, p=weights / weights.sum())
    shifts = (tastes + 1) * (count // (TASTES + 1)) * (random.random(tastes.shape) < BY_TASTE)
    return np.asarray((ranks + shifts) % count)


def events(count: int, rated: bool) -> list[Array]:
    """Users, items and perhaps ratings. The ids are spread over 63 bits, as hashed ones are."""
    random = np.random.default_rng(count)
    sizes = count // EVENTS_A_USER, count // EVENTS_AN_ITEM
    activity = random.lognormal(size=sizes[0])
    users = random.choice(sizes[0], count, p=activity / activity.sum())
    rows = users, _choices(random, users % TASTES, sizes[1])
    sides = list(zip(sizes, rows, strict=True))
    columns = [random.integers(2**63, size=size)[at] for size, at in sides]
    if not rated:
        return columns
    stars = random.normal(3.5, 0.7, count)
    for size, at in sides:
        stars += random.normal(0, 0.4, size)[at]
    for _ in range(RATING_FACTORS):
        stars += np.multiply(*(random.normal(0, 0.5, size)[at] for size, at in sides))
    return [*columns, stars.round().clip(1, 5).astype(np.float32)]


def write_texts(path: Path, count: int) -> None:
    """Lines of words, each followed by a space, and then the label."""
    random = np.random.default_rng(count)
    words = random.integers(ord("a"), ord("z") + 1, (VOCABULARY, LETTERS + 1), np.uint8)
    words[:, -1] = ord(" ")
    labels = np.array([list(f"label{taste:02}\n".encode()) for taste in range(TASTES)], np.uint8)
    with path.open("wb") as file:
        for start in range(0, count, TEXTS_A_WRITE):
            tastes = random.integers(TASTES, size=min(TEXTS_A_WRITE, count - start))
            chosen = _choices(random, np.tile(tastes[:, None], WORDS_A_TEXT), VOCABULARY)
            np.hstack([words[chosen].reshape(len(tastes), -1), labels[tastes]]).tofile(file)
