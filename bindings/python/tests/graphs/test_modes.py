"""A graph either trains or serves, and a loaded one serves until its weights are asked for."""

import pytest

import strewn as sw

IDS = {"ids": [0, 1]}
ONES = [[1.0] * 64] * 2


def thinning(trainable=True):
    table = sw.full((3, 64), 1.0, requires_grad=trainable)
    return sw.capture(lambda ids: sw.dropout(sw.embedding(table, ids), 0.5), IDS, {"table": table})


def reloaded(graph):
    return sw.Graph.load_bytes(graph.save_bytes())


def drops(output):
    values = set(output.numpy().ravel().tolist())
    assert values in ({1}, {0, 2})
    return values == {0, 2}


@pytest.mark.parametrize("schedule", ["in_order", "side_by_side"])
def test_dropout_drops_only_in_a_recorded_run_with_something_to_train(schedule):
    graph = thinning()
    graph.set_schedule(schedule)
    assert drops(graph.run(IDS)["output"])
    seed = sw.seed()
    with sw.no_grad():
        assert not drops(graph.run(IDS)["output"])
    graph.initializer("table").requires_grad = False
    assert not drops(graph.run(IDS)["output"])
    assert sw.seed() == seed


def test_eager_dropout_always_drops():
    with sw.no_grad():
        assert drops(sw.dropout(ONES, 0.5))


def test_the_gradient_of_an_input_trains_a_captured_graph_and_no_loaded_one():
    layer = sw.capture(lambda x: sw.dropout(x, 0.5), {"x": ONES})
    x = sw.tensor(ONES, requires_grad=True)
    assert drops(layer.run({"x": x})["output"])
    served = reloaded(layer).run({"x": x})["output"]
    assert not drops(served)
    assert sw.grad(served, [x])[0].tolist() == ONES


@pytest.mark.parametrize(
    "ask",
    [
        sw.Graph.parameters,
        lambda graph: sw.optim.SGD([graph.initializer("table")], 1),
        lambda graph: graph.set_trainable("table"),
    ],
)
@pytest.mark.parametrize("again", [lambda graph: graph, sw.Graph.copy, reloaded])
def test_a_loaded_model_serves_until_its_parameters_are_asked_for(ask, again):
    graph = again(reloaded(thinning()))
    output = graph.run(IDS)["output"]
    assert (output.requires_grad, drops(output)) == (False, False)
    ask(graph)
    output = graph.run(IDS)["output"]
    assert (output.requires_grad, drops(output)) == (True, True)
    with sw.no_grad():
        assert drops(graph.step(sw.optim.SGD(graph.parameters(), 1), IDS)["output"])


def test_quantising_a_loaded_table_leaves_the_model_serving():
    table, scale = (sw.full(shape, 1.0, requires_grad=True) for shape in [(3, 64), ()])
    graph = reloaded(
        sw.capture(lambda ids: sw.dropout(sw.take(table, ids) * scale), IDS, {"table": table})
    )
    graph.set_initializer("table", sw.quantize_rows(graph.initializer("table")))
    output = graph.run(IDS)["output"]
    assert (output.requires_grad, drops(output)) == (False, False)


def test_a_capture_around_a_loaded_model_serves_until_either_is_asked():
    inner = reloaded(thinning())
    outer = sw.capture(lambda ids: inner.run({"ids": ids}), IDS)
    assert not outer.run(IDS)["output"].requires_grad
    assert drops(outer.step(sw.optim.SGD(inner.parameters(), 1), IDS)["output"])
    assert inner.initializer("table").tolist()[0] != ONES[0]


@pytest.mark.parametrize("again", [lambda graph: graph, reloaded])
def test_a_frozen_graph_serves_inside_one_that_trains(again):
    backbone = thinning(trainable=False)
    head = sw.tensor(1.0, requires_grad=True)
    graph = again(sw.capture(lambda ids: backbone.run({"ids": ids})["output"] * head, IDS))
    optimizer = sw.optim.SGD(graph.parameters(), 0)
    assert not drops(graph.step(optimizer, IDS)["output"])
    graph.set_trainable("table")
    assert drops(graph.step(optimizer, IDS)["output"])


def test_what_a_capture_did_not_record_serves():
    teacher = thinning()
    weight = sw.tensor(1.0, requires_grad=True)

    def model(ids):
        with sw.no_grad():
            taught = teacher.run({"ids": ids})["output"]
        return taught * weight

    assert not drops(sw.capture(model, IDS).run(IDS)["output"])
