"""The Python examples of docs/text.md, with small models under the names that they use."""

import re

from samples import ROOT, shared

import strewn as sw


def test_the_examples_run(tiny_bert, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "potion-base-8M").symlink_to(shared("model2vec/test-model-vocab-quantized"))
    (tmp_path / "ms-marco-MiniLM-L6-v2").symlink_to(tiny_bert)
    (tmp_path / "lid.176.ftz").symlink_to(shared("fasttext/lid.176.ftz"))
    pairs = ["a cat", "the bank"], ["some money", "blue sky"]
    names = {"query": "a cat", "passages": pairs[1], "batches": [pairs] * 30}
    for block in re.findall(
        r"^```python\n(.*?)^```", (ROOT / "docs/text.md").read_text(), re.M | re.S
    ):
        exec(block, names)
    assert capsys.readouterr().out.strip() in names["texts"]
    assert names["scores"].shape[0] == 2
    assert names["labels"] == [["__label__fr"]]
    assert names["type_ids"].tolist()[0] == [0] * 4 + [1] * 3
    tuned = sw.Embedder.load("tuned")
    assert sw.search(tuned.embed(pairs[1]), tuned.embed(pairs[0]), 1).positions.tolist() == [
        [0],
        [1],
    ]
