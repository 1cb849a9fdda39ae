"""A step lowers the right output, and trains the tensors that the graph has now."""

import pytest

import strewn as sw

W = [[1.0], [2.0]]
IDS = {"ids": [0, 1]}


def stepped(outputs):
    """The table after one step, for outputs that are functions of its rows."""
    table = sw.tensor(W, requires_grad=True)
    graph = sw.capture(lambda ids: outputs(sw.take(table, ids)), IDS)
    graph.step(sw.optim.SGD([table], 1), IDS)
    return table.numpy().ravel().tolist()


def with_total(rows):
    part = sw.sum(rows)
    return {"total": part + sw.sum(rows * 2.0), "loss": part}


def with_errors(rows):
    return {"errors": rows * 3.0, "rows": rows}


@pytest.mark.parametrize(
    "outputs",
    [
        lambda rows: {"rows": rows, "Loss": sw.sum(rows * 3.0)},
        lambda rows: {"mean": sw.mean(rows), "loss": rows * 3.0},
        lambda rows: {"mean": sw.mean(rows), "train_loss": sw.sum(rows * 3.0)},
        lambda rows: {"aux_loss": sw.mean(rows), "loss": sw.sum(rows * 3.0)},
        lambda rows: {"rows": rows, "cost": sw.sum(rows * 3.0)},
        lambda rows: {"best": sw.argmax(rows, 0), "cost": sw.sum(rows * 3.0)},
        lambda rows: {"cost": sw.sum(rows * 3.0), "mean": sw.mean(rows)},
        lambda rows: {"errors": rows * 3.0, "best": sw.argmax(rows, 0)},
        with_total,
        with_errors,
    ],
)
def test_a_step_finds_the_loss(outputs):
    assert stepped(outputs) == [-2, -1]


@pytest.mark.parametrize(
    "outputs",
    [
        lambda rows: {"a": rows, "b": rows * 3.0},
        lambda rows: {"rows": rows, "a": sw.sum(rows), "b": sw.mean(rows)},
    ],
)
def test_a_loss_in_doubt_is_refused(outputs):
    with pytest.raises(sw.ArgumentError, match='not clear that the loss is "a" or "b"'):
        stepped(outputs)


def test_no_other_output_stands_in_for_a_loss_without_gradients():
    with pytest.raises(sw.AutogradError, match='"loss" depends on nothing that is trainable'):
        stepped(lambda rows: {"rows": rows, "loss": sw.sum(sw.detach(rows))})


def model(table=None):
    table = sw.tensor(W, requires_grad=True) if table is None else table
    scale = sw.tensor(1.0, requires_grad=True)
    weights = {"table": table, "scale": scale}
    return sw.capture(lambda ids: sw.sum(sw.take(table, ids)) * scale, IDS, weights)


def by_graph(graph, optimizer):
    graph.step(optimizer, IDS)


def by_hand(graph, optimizer):
    graph.run(IDS)["output"].backward()
    optimizer.step()


def around(graph):
    return sw.capture(lambda ids: graph.run({"ids": ids})["output"] * 1.0, IDS)


@pytest.mark.parametrize("step", [by_graph, by_hand])
@pytest.mark.parametrize("trainable", [False, True])
@pytest.mark.parametrize("enclose", [lambda graph: graph, around])
def test_an_optimizer_from_before_a_replacement_is_refused(step, trainable, enclose):
    graph = model()
    training = enclose(graph)
    optimizer = sw.optim.SGD(training.parameters(), 1)
    graph.set_initializer("table", sw.tensor([[5.0], [6.0]], requires_grad=trainable))
    with pytest.raises(
        sw.AutogradError, match=r"shape \[2, 1\] has no gradient, since .* replaced"
    ):
        step(training, optimizer)
    assert graph.initializer("scale").item() == 1
    for parameter in graph.parameters():
        parameter.grad = None
    step(training, sw.optim.SGD(training.parameters(), 1))
    assert graph.initializer("table").tolist() == ([[4], [5]] if trainable else [[5], [6]])
    assert graph.initializer("scale").item() == -10


@pytest.mark.parametrize("step", [by_graph, by_hand])
def test_a_copy_is_not_trained_by_the_originals_optimizer(step):
    graph = model()
    optimizer = sw.optim.SGD(graph.parameters(), 1)
    with pytest.raises(sw.AutogradError, match=r"make (it|the optimizer) from"):
        step(graph.copy(), optimizer)
    step(graph, optimizer)
    assert graph.initializer("table").tolist() == [[0], [1]]


def test_a_mapped_table_may_be_marked_after_the_loss_was_captured(tmp_path):
    sw.save(tmp_path / "table.safetensors", {"table": W})
    graph = model(sw.load(tmp_path / "table.safetensors", mapped=True)["table"])
    training = around(graph)
    graph.set_trainable("table")
    by_graph(training, sw.optim.SGD(training.parameters(), 1))
    assert graph.initializer("table").tolist() == [[0], [1]]


def test_a_replacement_in_the_outer_graph_leaves_the_inner_one_alone():
    graph = model()
    outer = around(graph)
    outer.set_initializer("table", [[0.0], [7.0]])
    assert [at.run(IDS)["output"].item() for at in (graph, outer)] == [3, 7]


def test_training_goes_on_while_a_graph_serves_a_copy_of_the_table():
    table = sw.tensor(W, requires_grad=True)
    graph = model(table)
    optimizer = sw.optim.SGD(graph.parameters(), 1)
    graph.set_initializer("table", sw.quantize_rows(table))
    assert graph.run(IDS)["output"].item() == 3
    (graph.initializer("scale") * 2.0).backward()
    optimizer.step()
    assert graph.initializer("scale").item() == -1
