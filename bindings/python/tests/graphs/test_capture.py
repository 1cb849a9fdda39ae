"""What a capture records, and what it refuses."""

import numpy as np
import pytest

import strewn as sw

W = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]]


def test_ids_and_offsets_vary_in_length_independently():
    table = sw.tensor(W)
    graph = sw.capture(
        lambda ids, offsets: sw.embedding_bag(table, ids, offsets, "mean"),
        {"ids": [0, 1], "offsets": [0, 1]},
    )
    bags = graph.run({"ids": [0, 1, 3], "offsets": [0, 2, 2, 3]})["output"]
    assert bags.tolist() == [[2, 3], [0, 0], [7, 8], [0, 0]]
    assert graph.run({"ids": [], "offsets": [0]})["output"].tolist() == [[0, 0]]
    assert graph.run({"ids": np.int32([2]), "offsets": [0]})["output"].tolist() == [[5, 6]]


def test_an_extent_may_follow_from_the_values():
    graph = sw.capture(lambda x: sw.mask_select(x, sw.greater(x, 0)) * 2, {"x": [1.0]})
    assert graph.run({"x": [3, -1, 4]})["output"].tolist() == [6, 8]


def test_inputs_are_held_to_their_declarations():
    graph = sw.capture(lambda x: -x, {"x": W}, shapes={"x": (-1, 2)})
    assert graph.inputs() == {"x": ("f32", (-1, 2))}
    with pytest.raises(sw.ShapeError, match=r'"x" has shape \[1, 3\], .* takes \[any, 2\]'):
        graph.run({"x": [[1, 2, 3]]})
    with pytest.raises(sw.DtypeError, match='"x" is f64, and the graph takes f32'):
        graph.run({"x": np.ones((1, 2))})
    with pytest.raises(sw.ArgumentError, match=r"has \['X'\], and the graph takes \['x'\]"):
        graph.run({"X": W})
    with pytest.raises(sw.ShapeError, match=r"takes \[any, 3\]"):
        sw.capture(lambda x: x, {"x": W}, shapes={"x": (-1, 3)})


@pytest.mark.parametrize(
    "read",
    [
        sw.Tensor.numpy,
        sw.Tensor.tolist,
        np.from_dlpack,
        lambda tensor: bool(sw.sum(tensor)),
        lambda tensor: sw.Archive({"tensor": tensor}),
    ],
)
@pytest.mark.parametrize("which", ["input", "parameter", "result"])
def test_reading_a_value_is_an_error(read, which):
    weight = sw.tensor(W)

    def model(x):
        read({"input": x, "parameter": weight, "result": x + weight}[which])

    with pytest.raises(sw.ArgumentError, match="not known until the graph runs"):
        sw.capture(model, {"x": W}, {"weight": weight})
    assert not sw.capturing()
    read(weight)


def test_training_calls_are_refused():
    weight = sw.tensor(W, requires_grad=True)
    optimizer = sw.optim.SGD([weight], 1)
    for call in (sw.Tensor.backward, lambda y: sw.grad(y, [weight]), lambda _: optimizer.step()):
        with pytest.raises(sw.ArgumentError, match="cannot be part of a graph"):
            sw.capture(lambda x, call=call: call(x * weight), {"x": W})


def test_a_failed_call_adds_nothing_and_the_capture_goes_on():
    def model(ids):
        with pytest.raises(sw.OutOfRangeError):
            sw.take([1.0], ids)
        return sw.take(W, ids)

    graph = sw.capture(model, {"ids": [3]})
    assert [node.operator for node in graph.nodes()] == ["take"]
    assert len(graph.initializers()) == 1


def test_a_constant_at_the_address_of_a_dropped_result_is_no_result():
    def model(x):
        for number in range(50):
            sw.negate(x)
            x = x + float(number)
        return x

    assert sw.capture(model, {"x": [0.0]}).run({"x": [1.0]})["output"].tolist() == [1226]


def test_every_value_has_a_name_of_its_own():
    weight = sw.tensor([2.0])

    def model(add):
        total = add + weight + weight
        return {"constant": total + 1.0, "a": total, "b": total, "same": add, "own": weight}

    graph = sw.capture(model, {"add": [1.0]}, {"weight": weight})
    names = [*graph.inputs(), *graph.initializers()]
    names += [name for node in graph.nodes() for name in node.outputs]
    assert len(set(names)) == len(names) == 9
    results = {name: at.item() for name, at in graph.run({"add": [5.0]}).items()}
    assert results == {"constant": 10, "a": 9, "b": 9, "same": 5, "own": 2}
    with pytest.raises(sw.ArgumentError, match='already has a value named "x"'):
        sw.capture(lambda x: {"x": -x}, {"x": W})
    with pytest.raises(sw.ArgumentError, match="name each tensor once"):
        sw.capture(lambda a, b: a + b, {"a": weight, "b": weight})


def test_state_changes_in_place_from_run_to_run():
    cache = sw.full((3, 2), 0)

    def model(place, row):
        before = sw.sum(cache)
        sw.index_copy(cache, place, row, inplace=True)
        return {"before": before, "after": sw.sum(cache)}

    graph = sw.capture(model, {"place": [0], "row": [[1.0, 1.0]]}, {"cache": cache})
    results = graph.run({"place": [2, 1], "row": [[2, 3], [4, 5]]})
    assert (results["before"].item(), results["after"].item()) == (2, 16)
    assert cache.tolist() == [[1, 1], [4, 5], [2, 3]]


def test_a_result_that_is_changed_in_place_starts_afresh_in_each_run():
    def model(ids):
        totals = sw.full((3,), 0)
        sw.index_add(sw.slice(totals, 1, 3), ids, 1.0, inplace=True)
        return totals

    graph = sw.capture(model, {"ids": [0]})
    assert [graph.run({"ids": [1, 1]})["output"].tolist() for _ in range(2)] == [[0, 0, 2]] * 2


@pytest.mark.parametrize("view", [lambda at: at, lambda at: sw.reshape(at, -1)])
def test_a_constant_cannot_be_changed(view):
    constant = sw.tensor(W)
    with pytest.raises(sw.ArgumentError, match="would change a constant"):
        sw.capture(lambda: sw.fill(view(constant), 0), {})
    assert constant.tolist() == W


def test_recording_that_is_turned_off_stays_off():
    weight = sw.tensor([3.0], requires_grad=True)

    def model(x):
        with sw.no_grad():
            frozen = weight * x
        return frozen * weight

    output = sw.capture(model, {"x": [1.0]}).run({"x": [2.0]})["output"]
    assert sw.grad(output, [weight])[0].tolist() == [6]
    with sw.no_grad():
        graph = sw.capture(lambda x: weight * x, {"x": [1.0]})
    assert sw.grad(graph.run({"x": [2.0]})["output"], [weight])[0].tolist() == [2]


def test_a_graph_keeps_its_index_base():
    sw.set_index_base(1)
    graph = sw.capture(lambda ids: sw.sum(sw.take(W, ids), 1), {"ids": [[1]]})
    sw.set_index_base(0)
    assert graph.run({"ids": [[1, 4]]})["output"].tolist() == [[8, 10]]
    assert sw.index_base() == 0
    assert graph.index_base == 1
    with pytest.raises(sw.ArgumentError, match="counts indices from 1, and the capture from 0"):
        sw.capture(lambda ids: graph.run({"ids": ids}), {"ids": [[1]]})


TRAINABLE = sw.full((64,), 1, requires_grad=True)
RANDOM = {
    "dropout": lambda: sw.dropout(TRAINABLE, 0.5),
    "uniform": lambda: sw.random_uniform(8),
    "normal": lambda: sw.random_normal(8),
    "integers": lambda: sw.random_integers(8, 0, 1000),
    "permutation": lambda: sw.random_permutation(20),
    "grid": lambda: sw.hash_grid_table(2, 2, sw.HashGrid(levels=1)),
}


@pytest.mark.parametrize("name", RANDOM)
def test_random_nodes_draw_what_eager_calls_draw(name):
    def model():
        RANDOM[name]()  # unused, but it advances the seed
        return RANDOM[name]()

    graph = sw.capture(model, {})
    sw.set_seed(5)
    eager = [model().tolist() for _ in range(2)], sw.seed()
    sw.set_seed(5)
    assert ([graph.run({})["output"].tolist() for _ in range(2)], sw.seed()) == eager
    assert eager[0][0] != eager[0][1]


def test_a_graph_that_runs_in_a_capture_joins_it_and_shares_its_weights():
    table = sw.tensor(W)
    tower = sw.capture(lambda ids: sw.take(table, ids), {"ids": [0]}, {"table": table})

    def model(left, right):
        a, b = (tower.run({"ids": ids})["output"] for ids in (left, right))
        return sw.row_dots(a, b)

    graph = sw.capture(model, {"left": [0], "right": np.int32([1])})
    assert list(graph.initializers()) == ["table"]
    inputs = {"left": [0, 1], "right": np.int32([2, 3])}
    assert graph.run(inputs)["output"].tolist() == [17, 53]
    sw.fill(tower.initializer("table"), 1)
    assert graph.run(inputs)["output"].tolist() == [2, 2]
