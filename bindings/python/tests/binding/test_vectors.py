"""The cases that every binding shares, with either index base."""

import json
from pathlib import Path

import numpy as np
import pytest

import strewn as sw

CASES = json.loads((Path(__file__).parents[3] / "vectors/cases.json").read_text("utf-8"))
COUNTED = ("indices", "index", "positions")
ERRORS = {
    "index": sw.OutOfRangeError,
    "shape": sw.ShapeError,
    "dtype": sw.DtypeError,
    "argument": sw.ArgumentError,
}
ALGORITHMS = {name.lower(): getattr(sw.optim, name) for name in sw.optim.__all__}
RENAMED = {("embedding_bag", "reduce"): "mode", ("scatter_nd", "source"): "updates"}


def each(kind):
    return pytest.mark.parametrize("case", CASES[kind], ids=lambda case: case["name"])


def tensor(written, shift=0):
    values = np.array([float(value) for value in written["values"]]).reshape(written["shape"])
    return sw.cast(sw.tensor(np.asarray(values + shift)), written["dtype"])


def value_of(item, base):
    shift = base if item["kind"] in COUNTED else 0
    if isinstance(item["value"], dict):
        return tensor(item["value"], shift)
    return item["value"] + shift if shift else item["value"]


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(actual.numpy(), expected.numpy(), atol=1e-4, rtol=0)


def call(case, given):
    """The outputs by name."""
    name = case["operator"].removesuffix("_inplace")
    keywords = {RENAMED.get((name, key), key): value for key, value in given.items()}
    if keywords.get("axes") == []:
        del keywords["axes"]
    if name == "hash_grid":
        keywords["grid"] = sw.HashGrid(
            **{at["name"]: keywords.pop(at["name"]) for at in case["options"]}
        )
    if name != case["operator"]:
        getattr(sw, name)(**keywords, inplace=True)
        return {"data": given["data"]}
    if "segment" in name:
        keywords["positions"] = True
    result = getattr(sw, name)(**keywords)
    names = [item["name"] for item in case["outputs"]]
    return dict(zip(names, result if isinstance(result, tuple) else [result], strict=True))


def assert_refused(case, given, base):
    expected = case.get("error", {"status": "index"})
    with pytest.raises(ERRORS[expected["status"]]) as caught:
        call(case, given)
    for field in expected.keys() - {"status"}:
        shifted = field in ("value", "position")
        assert getattr(caught.value, field) == (
            expected[field] + base if shifted else expected[field]
        )
    for item in case["arguments"]:
        if isinstance(item["value"], dict):
            assert_same(given[item["name"]], value_of(item, base))


@each("operators")
@pytest.mark.parametrize("base", [0, 1])
def test_operator(case, base):
    sw.set_index_base(base)
    given = {item["name"]: value_of(item, base) for item in case["arguments"] + case["options"]}
    if "error" in case or (base and "counts_from_end" in case):
        assert_refused(case, given, base)
        return
    sources = [given[item["name"]] for item in case["gradients"]]
    for source in sources:
        source.requires_grad = True
    outputs = call(case, given)
    for item in case["outputs"]:
        assert_same(outputs[item["name"]], value_of(item, base))
    if sources:
        incoming = tensor(case["output_grad"]) if "output_grad" in case else None
        gradients = sw.grad(outputs["out"], sources, incoming)
        for item, gradient in zip(case["gradients"], gradients, strict=True):
            assert_same(gradient, value_of(item, base))


@each("optimizers")
def test_optimizer(case):
    table = tensor(case["table"])
    table.requires_grad = True
    options = dict(case["options"])
    optimizer = ALGORITHMS[case["algorithm"]]([table], options.pop("learning_rate"), **options)
    for step in case["steps"]:
        for lookup in step:
            sw.embedding(table, tensor(lookup["indices"])).backward(tensor(lookup["gradient"]))
        optimizer.step()
    assert_same(table, tensor(case["expected"]))
