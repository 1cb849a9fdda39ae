"""The dynamo exporter writes an EmbeddingBag as a Loop over a sequence, which becomes one bag."""

import copy
from functools import cache

import numpy as np
import onnx
import pytest
import torch
from building import agrees, assert_same, floats, integers, load, model, planned, run
from torch import nn
from tuning import Module, assert_trains_alike, export, unfreeze

import strewn as sw

BATCH = {
    "ids": integers([1, 2, 0, 4, 2, 2, 7]),
    "bounds": integers([0, 2, 2, 3, 6, 7]),
    "weights": floats(7),
}
OTHER = {"ids": integers([2, 8, 8]), "bounds": integers([0, 1, 3, 3]), "weights": floats(3)}
KINDS = [
    {"mode": "sum"},
    {"mode": "mean"},
    {"mode": "max"},
    {"mode": "sum", "include_last_offset": True},
    {"mode": "mean", "include_last_offset": True},
    {"mode": "mean", "padding_idx": 2},
    {"mode": "max", "padding_idx": 2, "include_last_offset": True},
]


def forward(self, ids, bounds, weights):
    offsets = [bounds if bag.include_last_offset else bounds[:-1] for bag in self.bags]
    first = self.bags[0](ids, offsets[0], weights)
    return torch.cat([first, *map(lambda bag, at: bag(ids, at), self.bags[1:], offsets[1:])], 1)


@cache
def exported(exporter, dynamic):
    torch.manual_seed(0)
    bags = nn.ModuleList(nn.EmbeddingBag(9, 2, **kind) for kind in KINDS)
    module, varies = Module(forward, bags=bags).eval(), {0: torch.export.Dim.DYNAMIC}
    options = {"dynamic_shapes": ((varies,) * 3,)} if dynamic else {}
    return module, export(module, BATCH, exporter, **options)


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize(
    ("exporter", "dynamic"), [("dynamo", True), ("dynamo", False), ("dynamo, unoptimised", True)]
)
def test_each_kind_is_one_bag_that_trains_as_in_pytorch(exporter, dynamic):
    module, data = copy.deepcopy(exported(exporter, dynamic))
    graph = sw.Graph.load_bytes(data)
    if dynamic:
        expected = module(*map(torch.tensor, OTHER.values())).detach().numpy()
        assert_same(run(graph, OTHER), [expected])
    assert_trains_alike(module, unfreeze(graph, module), BATCH)
    assert planned(graph).count("loop_bag") == len(KINDS)
    assert not {"loop", "take", "multiply"} & set(planned(graph))


def test_a_save_gives_back_the_loops():
    original = onnx.load_from_string(exported("dynamo", True)[1])
    saved = onnx.load_from_string(load(original).save_bytes())
    assert [x.op_type for x in saved.graph.node] == [x.op_type for x in original.graph.node]
    assert agrees(saved, **OTHER).count("loop_bag") == len(KINDS)


def nodes_in(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_in(attribute.g)


@pytest.mark.parametrize(("old", "new"), [("ReduceMax", "ReduceMin"), ("Div", "Mul")])
def test_a_loop_that_differs_stays_a_loop(old, new):
    changed = onnx.load_from_string(exported("dynamo", True)[1])
    for node in nodes_in(changed.graph):
        node.op_type = new if node.op_type == old else node.op_type
    assert agrees(changed, **BATCH).count("loop") == 2


COLLECTING = """(float[k, 2] x, int64 n) => (float[] y) {{
    empty = SequenceEmpty()
    all = Loop(n, , empty) <body = turn (int64 i, bool c, seq(float[]) old) => (d, new) {{
        d = Identity(c)  f = Cast<to = 1>(i)  part = Mul(x, f)  {append}
    }}>
    y = ConcatFromSequence<{join}>(all)
}}"""
APPEND = "new = SequenceInsert(old, part)"


@pytest.mark.parametrize("turns", [0, 3])
def test_any_loop_may_collect_its_results_in_a_sequence(turns):
    graph, x = load(model(COLLECTING.format(append=APPEND, join="axis = 0"))), floats(4, 2)
    expected = np.arange(turns, dtype=np.float32)[:, None, None] * x
    assert_same(run(graph, {"x": x, "n": integers(turns)}), [expected.reshape(-1, 2)])


@pytest.mark.parametrize(
    ("append", "join"),
    [
        (APPEND, "axis = 1"),
        (APPEND, "axis = 0, new_axis = 1"),
        ("more = SequenceInsert(old, part)  new = SequenceInsert(more, part)", "axis = 0"),
        (f"{APPEND}  seen = Identity(old)", "axis = 0"),
    ],
)
def test_other_uses_of_sequences_are_refused(append, join):
    made = model(COLLECTING.format(append=append, join=join))
    with pytest.raises(sw.FormatError, match="it uses a sequence for more than"):
        load(made)
