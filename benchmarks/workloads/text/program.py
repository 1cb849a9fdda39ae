"""One contestant of the text jobs, in a process of its own, so that peers' versions can differ.

usage: program.py LIBRARY JOB MODEL TEXTS.json BATCH ROUNDS RESULT.npy

Each round loads the model anew, so no cache has met the texts, and takes them once, in batches.
It prints the median seconds of the loading and of the texts. RESULT gets the last batch's answer.
"""

import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

# From a batch to its answer, and from that to an array, which is not timed.
Job = tuple[Callable[[list[str]], Any], Callable[[Any], Any]]


def in_strewn(sw: Any, job: str, path: str) -> Job:
    if job == "tokenize":
        return sw.Tokenizer.load(path).encode, lambda found: found[0].numpy()
    if job == "embed":
        return sw.Embedder.load(path).embed, lambda vectors: vectors.numpy()
    return sw.FastText.load(path).predict, lambda found: found[1].numpy()


def in_tokenizers(tokenizers: Any, job: str, path: str) -> Job:
    tokenizer = tokenizers.Tokenizer.from_file(path)
    # Neither is asked for the tokens' places in the text, or to list its ids.
    encode = (
        tokenizer.compile().encode_batch
        if hasattr(tokenizer, "compile")
        else tokenizer.encode_batch_fast
    )
    return encode, lambda found: [token for one in found for token in one.ids]


def in_model2vec(model2vec: Any, job: str, path: str) -> Job:
    model = model2vec.StaticModel.from_pretrained(path)
    model.encode(["."])  # it builds its tokenizer at the first call
    return model.encode, lambda vectors: vectors


def in_fasttext(fasttext: Any, job: str, path: str) -> Job:
    return fasttext.load_model(path).predict, lambda found: found[1]


JOBS = {
    "strewn": in_strewn,
    "tokenizers": in_tokenizers,
    "model2vec": in_model2vec,
    "fasttext": in_fasttext,
}


def main(
    library: str, job: str, path: str, source: str, batch: str, rounds: str, result: str
) -> None:
    module = importlib.import_module(library)
    texts = json.loads(Path(source).read_bytes())
    batches = [texts[start : start + int(batch)] for start in range(0, len(texts), int(batch))]
    loading, working = [], []
    for _ in range(int(rounds)):
        start = time.perf_counter()
        run, as_array = JOBS[library](module, job, path)
        loaded = time.perf_counter()
        for one in batches:
            answer = run(one)
        working.append(time.perf_counter() - loaded)
        loading.append(loaded - start)
        np.save(result, np.asarray(as_array(answer)))
        del run, answer
    print(statistics.median(loading), statistics.median(working))


if __name__ == "__main__":
    main(*sys.argv[1:])
