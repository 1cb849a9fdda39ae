"""Whole models, saved: loaded ones, fine-tuned ones, and all that goes with their weights."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from exporting import (
    assert_close,
    assert_same_bits,
    checked,
    in_onnx_runtime,
    in_strewn,
    own_operators,
)

import models
import strewn as sw

FOLDER = Path(os.environ.get("STREWN_TEST_DATA", "")) / "onnx-models"
TABLE = np.arange(12, dtype=np.float32).reshape(6, 2) / 3
IDS = {"ids": np.array([[0, 5], [2, 2]])}


def exported(name, folder, **options):
    model = models.make(name, models.SMALL)
    models.export(model, folder / "model.onnx", **options)
    return sw.load_graph(folder / "model.onnx"), model.draw(np.random.default_rng(1), 7)


def with_a_loss(graph, batch):
    def loss(**inputs):
        return {"loss": sw.mean(sw.square(graph.run(inputs)["scores"] - 1))}

    for name, weight in graph.initializers().items():
        graph.set_trainable(name, weight.dtype == "f32" and weight.ndim > 0)
    return sw.capture(loss, batch)


def train(graph, batch):
    optimizer = sw.optim.SGD(graph.parameters(), 0.01)
    for _ in range(3):
        graph.step(optimizer, batch)
    return {name: weight.numpy() for name, weight in graph.initializers().items()}


def bags(table=TABLE, **options):
    weights = table if isinstance(table, sw.Tensor) else sw.tensor(table, **options)
    return sw.capture(lambda ids: sw.embedding_bag(weights, ids), IDS, {"table": weights})


@pytest.mark.parametrize("opset", [14, 17, 20])
@pytest.mark.parametrize("name", models.MODELS)
def test_a_fine_tuned_model_is_saved_as_it_was_loaded_with_its_new_weights(tmp_path, name, opset):
    if name == "GCN" and opset < 16:
        opset = 16  # the first with a scatter that adds
    graph, batch = exported(name, tmp_path, opset=opset)
    before = in_strewn(graph, batch)
    training = with_a_loss(graph, batch)
    train(training, batch)
    expected = in_strewn(graph, batch)
    assert not np.array_equal(expected["scores"], before["scores"])

    saved, original = checked(graph), onnx.load(tmp_path / "model.onnx")
    assert [at.version for at in saved.opset_import] == [opset]
    assert [at.op_type for at in saved.graph.node] == [at.op_type for at in original.graph.node]
    assert_close(in_onnx_runtime(saved, batch), expected, 1e-4)
    assert_same_bits(in_strewn(saved, batch), expected)

    # With its loss, it is of both vocabularies, and goes on training where it stopped.
    mixed = checked(training)
    assert own_operators(mixed) == set()
    assert_close(in_onnx_runtime(mixed, batch), in_strewn(training, batch), 1e-4)
    resumed = sw.Graph.load_bytes(mixed.SerializeToString())
    assert resumed.nodes()[-1].operator == "mean"
    assert_same_bits(train(resumed, batch), train(training, batch))


@pytest.mark.parametrize("bits", [8, 4])
@pytest.mark.parametrize("name", ["bag classifier", "two towers"])
def test_a_loaded_model_with_quantised_tables_runs_elsewhere(tmp_path, name, bits):
    graph, batch = exported(name, tmp_path)
    tables = [
        key for key, at in graph.initializers().items() if at.shape[:1] == (models.SMALL.rows,)
    ]
    for key in tables:
        graph.set_initializer(key, sw.quantize_rows(graph.initializer(key), bits))
    saved, expected = checked(graph), in_strewn(graph, batch)
    assert_close(in_onnx_runtime(saved, batch), expected)
    loaded = sw.Graph.load_bytes(saved.SerializeToString())
    assert {loaded.initializer(key).quantized_bits for key in tables} == {bits}
    assert_same_bits(in_strewn(loaded, batch), expected)


@pytest.mark.skipif(not FOLDER.is_dir(), reason="STREWN_TEST_DATA has no onnx-models")
def test_other_programs_models_are_saved_with_the_same_nodes():
    count = 0
    for path in sorted(FOLDER.rglob("*.onnx")):
        try:
            graph = sw.load_graph(path)
            onnx.checker.check_model(path, full_check=True)
        except (sw.FormatError, onnx.shape_inference.InferenceError):
            continue
        loaded = sw.Graph.load_bytes(checked(graph).SerializeToString())
        assert loaded.nodes() == graph.nodes(), path
        count += 1
    assert count > 0


def test_what_stops_gradients_survives():
    weight = sw.tensor(TABLE, True)

    def loss(ids):
        with sw.no_grad():
            scale = sw.sum(weight)
        rows = sw.embedding(weight, ids, padding_index=5, scale_by_frequency=True)
        return sw.mean(rows * sw.detach(rows) * scale)

    graph = sw.capture(loss, IDS, {"weight": weight})
    loaded = sw.Graph.load_bytes(graph.save_bytes())
    assert_same_bits(train(loaded, IDS), train(graph, IDS))


@pytest.mark.usefixtures("_each_device")
def test_names_metadata_and_trainable_weights_survive():
    odd = ["a b", "a%20b", "line\nbreak <é> =1", "embedding/Gather"]
    weights = {name: sw.tensor(TABLE, number % 2 == 0) for number, name in enumerate(odd)}

    def rows(ids):
        return {f"> {name}": sw.embedding(table, ids) for name, table in weights.items()}

    graph = sw.capture(rows, IDS, weights, {"ids": [-1, 2]})
    graph.set_metadata("a note", "two\nlines, é")
    loaded = sw.Graph.load_bytes(checked(graph).SerializeToString())
    loaded.move()
    assert loaded.metadata() == {"a note": "two\nlines, é"}
    assert (loaded.inputs(), loaded.outputs()) == (graph.inputs(), graph.outputs())
    assert [name for name, at in loaded.initializers().items() if at.requires_grad] == odd[::2]
    assert_same_bits(in_strewn(loaded, IDS), in_strewn(graph, IDS))
    assert loaded.save_bytes() == graph.save_bytes()
    with pytest.raises(sw.ArgumentError, match="reserved"):
        graph.set_metadata("strewn.calls", "")


def test_a_graph_grows_with_its_key_map_and_is_saved_with_it(tmp_path):
    words = sw.KeyMap(str, list("abcde"))
    graph = bags(requires_grad=True)
    optimizer = sw.optim.Adagrad(graph.parameters(), 0.5)
    table = sw.add_rows(graph.initializer("table"), 7, optimizer=optimizer, key_map=words, keys="f")
    batch = {"ids": words.find([["f"]]).numpy()}
    with pytest.raises(sw.AutogradError, match="was replaced"):
        graph.step(optimizer, IDS)
    graph.set_initializer("table", table)
    graph.step(optimizer, batch)
    graph.set_key_map("query.words", words)
    graph.set_key_map("users", sw.KeyMap(int, range(1000)))
    words.add("later")
    graph.copy().save(tmp_path / "model.onnx", most_inline_bytes=0)

    loaded = sw.load_graph(tmp_path / "model.onnx", mapped=True)
    assert loaded.key_map_names() == ["query.words", "users"]
    assert list(loaded.initializers()) == ["table"]
    assert loaded.key_map("query.words").keys() == list("abcdef")
    assert loaded.key_map("users").find([999, 1000]).tolist() == [1000, 0]
    assert in_strewn(loaded, batch)["output"].tolist() == [[6.5, 6.5]]
    assert in_onnx_runtime(tmp_path / "model.onnx", batch)["output"].tolist() == [[6.5, 6.5]]
    with pytest.raises(sw.NotFoundError, match='no key map "items"'):
        loaded.key_map("items")
    damaged = sw.Graph.load_bytes(graph.save_bytes().replace(b"abcdef", b"abcdeg"))
    with pytest.raises(sw.FormatError, match=r'"query\.words" is damaged'):
        damaged.key_map("query.words")


def test_a_capture_refuses_what_its_graph_could_not_repeat():
    with pytest.raises(sw.ArgumentError, match="belongs to the capture"):
        sw.capture(sw.KeyMap(int).find, {"keys": [1]})
    with pytest.raises(sw.ArgumentError, match="capture"):
        sw.capture(lambda ids: sw.drop_rows(sw.tensor(TABLE), [0]), IDS)


def item_scores(opset):
    return onnx.parser.parse_model(f"""<ir_version: 8, opset_import: ["": {opset}]>
        scores (int64[n] ids) => (float[n, 3] scores) <float[3, 1] items = {{1, 2, 3}}> {{
            rows = Gather(items, ids)
            scores = Gemm<transB = 1>(rows, items)
        }}""").SerializeToString()


def test_extents_that_a_grown_table_has_outdated_are_not_saved():
    graph = sw.Graph.load_bytes(item_scores(18))
    graph.set_initializer("items", sw.add_rows(graph.initializer("items"), [[4]]))
    scores = in_onnx_runtime(checked(graph), {"ids": np.array([3])})["scores"]
    assert scores.tolist() == [[4, 8, 12, 16]]


@pytest.mark.parametrize(
    ("opset", "left"), [(11, {"max", "index_reduce"}), (13, {"index_reduce"}), (18, set())]
)
def test_calls_around_a_loaded_model_use_what_its_opset_has(opset, left):
    model, inputs = sw.Graph.load_bytes(item_scores(opset)), {"ids": np.array([2, 0, 2])}

    def best(ids):
        tops = sw.max(model.run({"ids": ids})["scores"], 1)
        return sw.index_reduce(tops, ids, tops, 0, "min")

    graph = sw.capture(best, inputs)
    saved = checked(graph)
    assert own_operators(saved) == left
    assert in_strewn(saved, inputs)["output"].tolist() == [3, 3, 9]


def test_weights_that_another_program_changed_keep_the_operators():
    model = checked(bags())
    model.graph.initializer[0].raw_data = (TABLE * 2).tobytes()
    loaded = sw.Graph.load_bytes(model.SerializeToString())
    assert [node.operator for node in loaded.nodes()] == ["embedding_bag"]
    assert_close(in_strewn(loaded, IDS), in_onnx_runtime(model, IDS))


def another_operator(model):
    model.graph.node[-1].op_type = "ReduceMax"


def another_constant(model):
    axes = [at for at in model.graph.node if at.op_type == "Constant"][-1]
    axes.attribute[0].t.raw_data = np.array([2]).tobytes()


def another_output(model):
    rows = next(at for at in model.graph.node if at.op_type == "Gather").output[0]
    model.graph.output.add().name = rows


def another_list_of_calls(model):
    calls = next(at for at in model.metadata_props if at.key == "strewn.calls")
    calls.value = calls.value.replace("reduce=1", "reduce=2")


@pytest.mark.parametrize("quantised", [False, True])
@pytest.mark.parametrize(
    "edit", [another_operator, another_constant, another_output, another_list_of_calls]
)
def test_nodes_that_another_program_edited_run_as_edited(edit, quantised):
    model = checked(bags(sw.quantize_rows(TABLE) if quantised else TABLE))
    edit(model)
    loaded = sw.Graph.load_bytes(model.SerializeToString())
    assert loaded.nodes()[0].operator == "Gather"
    assert_close(in_strewn(loaded, IDS), in_onnx_runtime(model, IDS))
