"""A recommender of `implicit` or LightFM, in their own environment, with SciPy's OpenBLAS.

usage: in_peers.py MODEL SETTINGS_JSON EVENTS.npz K ROUNDS RESULT.npy

It prints the median seconds of a fit, which starts from a sparse matrix that is made beforehand.
RESULT gets the K best items of each of the events' `asked` users.
"""

import importlib
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

# `implicit` has threads of its own, and asks for this.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

implicit: Any = importlib.import_module("implicit")
lightfm: Any = importlib.import_module("lightfm")
sparse: Any = importlib.import_module("scipy.sparse")

THREADS = len(os.sched_getaffinity(0))
# Fits are not repeated once they have taken this many seconds.
ENOUGH = 1.5

# Fits, and gives what `recommend` is called on.
Fit = Callable[[], Any]


def in_implicit(name: str, settings: dict[str, Any], matrix: Any) -> Fit:
    kind, seed = {
        "ALS": (implicit.cpu.als.AlternatingLeastSquares, {"random_state": 0}),
        "BPR": (implicit.cpu.bpr.BayesianPersonalizedRanking, {"random_state": 0}),
        "BM25": (implicit.nearest_neighbours.BM25Recommender, {}),
        "cosine": (implicit.nearest_neighbours.CosineRecommender, {}),
    }[name]

    def fit() -> Any:
        model = kind(num_threads=THREADS, **seed, **settings)
        model.fit(matrix, show_progress=False)
        return model

    return fit


def in_lightfm(settings: dict[str, Any], matrix: Any) -> Fit:
    pairs, epochs, alpha = matrix.tocoo(), settings.pop("epochs"), settings.pop("alpha")
    settings |= {"loss": "warp", "user_alpha": alpha, "item_alpha": alpha, "random_state": 0}
    return lambda: lightfm.LightFM(**settings).fit(pairs, epochs=epochs, num_threads=THREADS)


def ranker(model: Any) -> Any:
    """LightFM has no top k, so `implicit` ranks by its vectors and its items' biases."""
    if not isinstance(model, lightfm.LightFM):
        return model
    factors = implicit.cpu.als.AlternatingLeastSquares()
    factors.user_factors = np.pad(model.user_embeddings, [(0, 0), (0, 1)], constant_values=1)
    factors.item_factors = np.column_stack([model.item_embeddings, model.item_biases])
    return factors


def main(name: str, settings: str, source: str, k: str, rounds: str, result: str) -> None:
    events = np.load(source)
    users, rows = np.unique(events["users"], return_inverse=True)
    items, columns = np.unique(events["items"], return_inverse=True)
    dtype = np.float64 if name in ("BM25", "cosine") else np.float32
    matrix = sparse.csr_matrix((np.ones(len(rows), dtype), (rows, columns)))
    chosen = json.loads(settings)
    fit = in_lightfm(chosen, matrix) if name == "WARP" else in_implicit(name, chosen, matrix)
    times: list[float] = []
    while len(times) < int(rounds) and sum(times) < ENOUGH:
        start = time.perf_counter()
        model = fit()
        times.append(time.perf_counter() - start)
    asked = np.searchsorted(users, events["asked"])
    best, _ = ranker(model).recommend(asked, matrix[asked], N=int(k))
    np.save(result, np.where(best < 0, -1, items[best]))
    print(statistics.median(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
