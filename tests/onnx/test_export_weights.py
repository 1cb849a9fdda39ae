"""An export has the weights of the model that it came from: apart, tied and padded as they were."""

import copy

import numpy as np
import onnx
import pytest
import torch
from building import assert_same, floats, integers, load, model, planned, run
from onnx import numpy_helper
from torch import nn
from tuning import EXPORTERS, Module, assert_trains_alike, export, unfreeze

import strewn as sw

IDS = {"ids": integers([[0, 1, 2], [4, 2, 0]])}


def loaded(module, batch=IDS, exporter="TorchScript"):
    return unfreeze(sw.Graph.load_bytes(export(module.eval(), batch, exporter)), module)


def saved_and_loaded(graph):
    return sw.Graph.load_bytes(graph.save_bytes())


def rows_with_gradients(graph, table="weight", ids=IDS):
    graph.set_trainable(table)
    (gradient,) = sw.grad(graph.run(ids)["y"], [graph.initializer(table)])
    return np.flatnonzero(gradient.numpy().any(axis=1)).tolist()


def with_equal_and_shared_weights():
    def forward(self, ids):
        state = self.norm(self.first(self.first(self.items(ids)).tanh()))
        state = self.other_norm(self.clone(state))
        return self.head(state) + self.users(ids) + self.users(4 - ids) + self.biases(ids // 2)

    torch.manual_seed(0)
    first = nn.Linear(3, 3)
    module = Module(
        forward,
        items=nn.Embedding(5, 3, padding_idx=0),
        first=first,
        clone=copy.deepcopy(first),
        norm=nn.LayerNorm(3),
        other_norm=nn.LayerNorm(3),
        head=nn.Linear(3, 5, bias=False),
        users=nn.Embedding.from_pretrained(torch.zeros(5, 1), freeze=False),
        biases=nn.Embedding.from_pretrained(torch.zeros(5, 1), freeze=False),
    )
    module.head.weight = module.items.weight
    return module


@pytest.mark.parametrize("exporter", EXPORTERS)
def test_equal_weights_train_apart_and_shared_ones_as_one(exporter):
    module = with_equal_and_shared_weights()
    graph = loaded(module, exporter=exporter)
    assert len(graph.parameters()) == len(list(module.parameters()))
    assert_trains_alike(module, graph, IDS)
    again = saved_and_loaded(graph)
    assert again.metadata() == graph.metadata()
    assert_trains_alike(module, again, IDS)


def test_choices_are_listed_and_hold_in_a_mapped_file(tmp_path):
    module = with_equal_and_shared_weights().eval()
    (tmp_path / "model").write_bytes(export(module, IDS))
    graph = sw.load_graph(tmp_path / "model", mapped=True)
    choices = graph.metadata()
    assert choices["strewn.padding_row.items.weight"] == "0"
    assert choices["strewn.untied.biases.weight"] == "users.weight"
    assert "items.weight" in [choices[key] for key in choices if key.startswith("strewn.tied.")]
    assert_trains_alike(module, unfreeze(graph, module), IDS)


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize("rows", [3, 5])
def test_a_tie_can_be_undone_and_made_again(rows):
    torch.manual_seed(0)
    items, head = nn.Embedding(rows, 3), nn.Linear(3, rows, bias=False)
    head.weight = items.weight
    tied = Module(lambda self, ids: self.head(self.items(ids % 3)), items=items, head=head)
    apart = copy.deepcopy(tied)
    apart.head.weight = nn.Parameter(apart.items.weight.detach().clone())
    graph = loaded(tied)
    ((key, source),) = graph.metadata().items()
    name = key.removeprefix("strewn.tied.")

    untied = saved_and_loaded(graph.with_untied(name))
    assert untied.metadata() == {f"strewn.untied.{name}": source}
    retied = saved_and_loaded(untied.with_tied(name, source))
    assert retied.metadata() == graph.metadata()
    assert_trains_alike(apart, untied, IDS)
    assert_trains_alike(tied, retied, IDS)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda graph: graph.with_padding_row("none", 0), sw.NotFoundError, 'no weight "none"'),
        (lambda graph: graph.with_padding_row("w", 4), sw.ArgumentError, "row is 4"),
        (lambda graph: graph.with_padding_row("w", -1), sw.ArgumentError, "count from 0"),
        (lambda graph: graph.with_padding_row("b", 0), sw.ArgumentError, "is no table"),
        (lambda graph: graph.with_tied("w", "w"), sw.ArgumentError, "the weight itself"),
        (lambda graph: graph.with_tied("w", "b"), sw.ShapeError, "source has shape"),
        (lambda graph: graph.with_untied("w"), sw.ArgumentError, "tied to no initializer"),
    ],
)
def test_a_choice_that_does_not_fit_is_refused(change, error, message):
    text = "(int64[n] ids) => (float[] y) { rows = Gather(w, ids)  y = Add(rows, b) }"
    with pytest.raises(error, match=message):
        change(load(model(text, w=floats(4, 2), b=floats(2))))


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize("padding", [0, 2, -1])
@pytest.mark.parametrize("pool", [torch.sum, torch.mean, torch.amax])
def test_a_padding_row_stays_zero(padding, pool):
    torch.manual_seed(0)
    module = Module(
        lambda self, ids: pool(self.items(ids), 1), items=nn.Embedding(5, 2, padding_idx=padding)
    )
    graph = loaded(module)
    assert_trains_alike(module, graph, IDS)
    assert graph.initializer("items.weight").tolist()[padding] == [0, 0]
    assert (planned(graph) == ["bag"]) == (pool is not torch.amax)


def test_dynamo_tells_the_padding_row_whatever_it_holds():
    torch.manual_seed(0)
    padded, plain = nn.Embedding(5, 2, padding_idx=2), nn.Embedding(5, 2)
    nn.init.normal_(padded.weight)
    nn.init.zeros_(plain.weight[0])
    module = Module(lambda self, ids: self.a(ids) + self.b(ids), a=padded, b=plain)
    graph = loaded(module, exporter="dynamo")
    assert graph.metadata() == {"strewn.padding_row.a.weight": "2"}
    assert_trains_alike(module, graph, IDS)


@pytest.mark.parametrize(
    ("rows", "zeros", "padding"),
    [
        (5, [], None),
        (5, [0, 3], "0"),
        (5, [2, 3], None),
        (5, [0, 1, 2], None),
        (5, range(5), None),
        (300_000, [-1], "299999"),
    ],
)
def test_which_row_of_zeros_is_taken_for_padding(rows, zeros, padding):
    table = torch.ones(rows, 1)
    table[list(zeros)] = 0
    graph = loaded(nn.Embedding.from_pretrained(table))
    assert graph.metadata().get("strewn.padding_row.weight") == padding


@pytest.mark.parametrize(("row", "trained"), [(None, [0, 1, 2, 4]), (4, [0, 1, 2])])
def test_the_padding_row_can_be_changed_and_is_saved(row, trained):
    graph = loaded(nn.Embedding(5, 2, padding_idx=0))
    changed = graph.with_padding_row("weight", row)
    assert rows_with_gradients(graph) == [1, 2, 4]
    assert rows_with_gradients(changed) == trained
    assert rows_with_gradients(saved_and_loaded(changed)) == trained
    onnx.checker.check_model(changed.save_bytes(), full_check=True)


def test_the_padding_row_follows_a_table_that_a_capture_renames():
    graph = loaded(nn.Embedding(5, 2, padding_idx=0))
    table = {"renamed": graph.initializer("weight")}
    captured = sw.capture(lambda ids: {"y": graph.run({"ids": ids})["y"]}, IDS, table)
    for each in (captured, saved_and_loaded(captured)):
        assert rows_with_gradients(each, "renamed") == [1, 2, 4]


def test_a_padded_table_keeps_its_sparse_gradient():
    graph = loaded(nn.Embedding(5, 2, padding_idx=0))
    before = graph.initializer("weight").numpy().copy()
    graph.run(IDS)["y"].backward()
    sw.optim.SGD(graph.parameters(), 0.1, weight_decay=1).step()
    changed = (graph.initializer("weight").numpy() != before).any(axis=1)
    assert np.flatnonzero(changed).tolist() == [1, 2, 4]


def test_a_padding_row_is_found_in_the_middle_of_a_large_table_and_with_either_sign():
    large = nn.Embedding(10_000, 32, padding_idx=5000)
    large.weight.data.neg_()
    assert loaded(large).metadata() == {"strewn.padding_row.weight": "5000"}


def noted(name):
    """A module whose training depends on what dynamo only notes."""
    torch.manual_seed(0)
    layer, zeroed = nn.TransformerEncoderLayer(4, 2, 8, 0.0, batch_first=True), nn.Linear(4, 4)
    nn.init.zeros_(zeroed.bias)
    items = nn.Embedding(5, 4, padding_idx=0, scale_grad_by_freq=name == "frequency")
    forward, parts = {
        "cloned layers": (
            lambda self, rows, _: self.stack(rows),
            {"stack": nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)},
        ),
        "one layer twice": (
            lambda self, rows, _: self.layer(self.layer(rows)),
            {"layer": layer, "unused": nn.Linear(4, 4)},
        ),
        "zero biases": (
            lambda self, rows, _: self.b(self.a(rows.sum(1)).tanh()),
            {"a": zeroed, "b": copy.deepcopy(zeroed)},
        ),
        "transpose": (lambda self, rows, _: rows @ self.items.weight.T, {}),
        "two lookups": (
            lambda self, rows, ids: rows + nn.functional.embedding(ids // 2, self.items.weight),
            {},
        ),
        "frequency": (lambda self, rows, _: rows, {}),
        "detach": (lambda self, rows, _: rows * rows.detach() + rows.tanh().detach().exp(), {}),
        "detached transpose": (lambda self, rows, _: rows @ self.items.weight.T.detach(), {}),
    }[name]
    return Module(lambda self, ids: forward(self, self.items(ids), ids), items=items, **parts)


@pytest.mark.parametrize(
    ("name", "exporter"),
    [
        ("cloned layers", "dynamo"),
        ("one layer twice", "dynamo"),
        ("zero biases", "dynamo"),
        ("transpose", "dynamo"),
        ("two lookups", "dynamo"),
        ("frequency", "dynamo"),
        ("detach", "dynamo"),
        ("detach", "dynamo, unoptimised"),
        ("detached transpose", "dynamo"),
    ],
)
def test_what_dynamo_notes_holds_in_training_and_after_a_save(name, exporter):
    module = noted(name)
    graph = loaded(module, exporter=exporter)
    assert_trains_alike(module, graph, IDS)
    again = saved_and_loaded(graph)
    assert again.metadata() == graph.metadata()
    onnx.checker.check_model(graph.save_bytes(), full_check=True)
    assert_trains_alike(module, again, IDS)


def test_a_folded_slice_of_a_table_is_listed_as_untied():
    module = Module(
        lambda self, ids: self.items(ids) @ self.items.weight[1:].T, items=nn.Embedding(5, 2)
    )
    ((key, source),) = loaded(module, exporter="dynamo").metadata().items()
    assert (key.startswith("strewn.untied."), source) == (True, "items.weight")


def test_a_module_named_as_anothers_second_call_trains_apart():
    torch.manual_seed(0)
    layer = nn.Linear(3, 3)
    module = Module(
        lambda self, ids: self.fc_1(self.fc(self.fc(self.items(ids))).tanh()),
        items=nn.Embedding(5, 3),
        fc=layer,
        fc_1=copy.deepcopy(layer),
    )
    assert_trains_alike(module, loaded(module), IDS)


def test_graphs_from_elsewhere_keep_their_zero_rows_and_identities():
    table = floats(5, 2) * np.float32([[0], [1], [1], [1], [1]])
    text = "(int64[n, m] ids) => (float[] y) { read = Identity(weight)  y = Gather(read, ids) }"
    weight = sw.tensor(table)
    captured = sw.capture(lambda ids: {"y": sw.take(weight, ids)}, IDS, {"weight": weight})
    for graph in (load(model(text, weight=table)), saved_and_loaded(captured)):
        assert rows_with_gradients(graph) == [0, 1, 2, 4]
        assert graph.metadata() == {}


@pytest.mark.usefixtures("_each_device")
def test_weights_in_constant_nodes_are_initializers():
    made = model("""(int64[n] ids) => (float[] y) {
        rows = Gather(table, ids)  products = MatMul(rows, layer)  sums = Add(products, bias)
        y = Mul(sums, scale)
    }""")
    weights = {"table": floats(4, 3), "layer": floats(3, 1), "bias": floats(1)}
    for name, values in (weights | {"scale": np.float32([2])}).items():
        value = numpy_helper.from_array(values)
        made.graph.node.insert(0, onnx.helper.make_node("Constant", [], [name], value=value))
    graph, ids = load(made), {"ids": integers([3])}
    assert graph.initializers().keys() == weights.keys()
    graph.set_trainable("bias")
    (before,) = run(graph, ids)
    graph.step(sw.optim.SGD(graph.parameters(), 0.5), {"ids": sw.tensor(ids["ids"])})
    assert_same(run(saved_and_loaded(graph), ids), [before - 2])


def test_the_constants_of_a_pytorch_export_are_no_weights():
    module = Module(lambda self, ids: self.items(ids) * torch.arange(2.0), items=nn.Embedding(5, 2))
    assert list(loaded(module).initializers()) == ["items.weight"]
