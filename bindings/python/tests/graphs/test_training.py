"""Training steps, copies and initializers."""

import threading

import numpy as np
import pytest

import strewn as sw

W = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]]


def weights():
    sw.set_seed(1)
    shapes = {"table": (50, 8), "weight": (3, 8), "bias": (3,)}
    return {name: sw.random_normal(shape, requires_grad=True) for name, shape in shapes.items()}


def loss_of(table, weight, bias):
    def loss(ids, offsets, labels):
        bags = sw.dropout(sw.embedding_bag(table, ids, offsets, "mean"), 0.25)
        return sw.cross_entropy(sw.linear(bags, weight, bias), labels)

    return loss


def batch(step):
    random = np.random.default_rng(step)
    lengths = random.integers(0, 5, 2 + step)
    return {
        "ids": random.integers(0, 50, lengths.sum()),
        "offsets": lengths.cumsum() - lengths,
        "labels": random.integers(0, 3, len(lengths)),
    }


@pytest.mark.parametrize("algorithm", [sw.optim.SGD, sw.optim.Adagrad, sw.optim.Adam])
def test_steps_have_the_bits_of_eager_ones_as_rate_count_and_seed_move_on(algorithm):
    eager, own = weights(), weights()
    graph = sw.capture(loss_of(**own), batch(0), own)
    by_hand, by_graph = algorithm(eager.values(), 0.1), algorithm(graph.parameters(), 0.1)
    for step in range(6):
        for optimizer in (by_hand, by_graph):
            optimizer.set_learning_rate(0.1 / (step + 1))
        sw.set_seed(step)
        loss = loss_of(**eager)(**batch(step))
        loss.backward()
        by_hand.step()
        sw.set_seed(step)
        with sw.no_grad():
            stepped = graph.step(by_graph, batch(step))["output"]
        assert (stepped.item(), stepped.requires_grad) == (loss.item(), False)
    for name, start in weights().items():
        assert own[name].tolist() == eager[name].tolist() != start.tolist()


def test_a_failed_step_changes_no_parameter_and_keeps_the_seed():
    own = weights()
    graph = sw.capture(loss_of(**own), batch(0), own)
    optimizer = sw.optim.Adam(graph.parameters(), 0.1)
    seed = sw.seed()
    with pytest.raises(sw.OutOfRangeError, match=r"^cross_entropy: labels\[0\] is 3"):
        graph.step(optimizer, {"ids": [0], "offsets": [0], "labels": [3]})
    assert sw.seed() == seed
    assert [at.tolist() for at in own.values()] == [at.tolist() for at in weights().values()]


def lookup_graph(table):
    return sw.capture(lambda ids: sw.take(table * 2.0, ids), {"ids": [0]}, {"table": table})


def test_a_step_that_could_train_nothing_says_why():
    graph = lookup_graph(sw.tensor(W))
    stranger = sw.optim.SGD([sw.tensor(W, requires_grad=True)], 1)
    with pytest.raises(sw.AutogradError, match="depends on nothing that is trainable"):
        graph.step(stranger, {"ids": [0]})
    graph.set_trainable("table")
    with pytest.raises(sw.AutogradError, match="no parameter of the optimizer"):
        graph.step(stranger, {"ids": [0]})


def test_a_step_leaves_pending_gradients_alone():
    table = sw.tensor(W, requires_grad=True)
    sw.take(table, [3]).backward()
    lookup_graph(table).step(sw.optim.SGD([table], 1), {"ids": [0]})
    assert table.tolist() == [[-1, 0], *W[1:]]
    assert table.grad.tolist() == [[0, 0], [0, 0], [0, 0], [1, 1]]


def test_a_mapped_model_gets_a_loss_and_its_copy_trains_while_it_serves(tmp_path):
    sw.save(tmp_path / "table.safetensors", {"table": W})
    served = lookup_graph(sw.load(tmp_path / "table.safetensors", mapped=True)["table"])
    tuned = served.copy()
    assert tuned.initializer("table").is_read_only
    tuned.set_trainable("table")
    training = sw.capture(
        lambda ids, targets: sw.squared_loss(tuned.run({"ids": ids})["output"], targets),
        {"ids": [0], "targets": [[0.0, 0.0]]},
    )
    optimizer = sw.optim.SGD(training.parameters(), 0.1)
    answers = set()

    def serve():
        answers.update(tuple(served.run({"ids": [1]})["output"].tolist()[0]) for _ in range(200))

    servers = [threading.Thread(target=serve) for _ in range(3)]
    for server in servers:
        server.start()
    for _ in range(100):
        training.step(optimizer, {"ids": [1], "targets": [[1, -1]]})
    for server in servers:
        server.join()
    assert answers == {(6, 8)}
    np.testing.assert_allclose(tuned.run({"ids": [1, 0]})["output"], [[1, -1], [2, 4]], atol=1e-5)


def test_an_initializer_is_replaced_by_name():
    graph = lookup_graph(sw.tensor(W))
    assert graph.run({"ids": [-1]})["output"].tolist() == [[14, 16]]
    graph.set_initializer("table", [*W, [9.0, 10.0]])
    assert graph.run({"ids": [-1]})["output"].tolist() == [[18, 20]]
    with pytest.raises(sw.NotFoundError, match='no initializer "ids"'):
        graph.set_initializer("ids", W)
    with pytest.raises(sw.DtypeError, match='tensor is i64, and "table" is f32'):
        graph.set_initializer("table", [[1]])
    with pytest.raises(sw.ShapeError, match='"table" has 2 axes'):
        graph.set_initializer("table", [1.0])


def test_a_quantised_table_can_replace_an_f32_one():
    table = sw.tensor([[0.0, 51.0, 255.0], [4.0, 4.0, 4.0]])
    graph = sw.capture(
        lambda ids: sw.sum(sw.embedding(table, ids), 1), {"ids": [[0]]}, {"table": table}
    )
    graph.set_initializer("table", sw.quantize_rows(table, 8))
    assert graph.copy().run({"ids": [[0, 1]]})["output"].tolist() == [[4, 55, 259]]
    with pytest.raises(sw.DtypeError, match="only floating-point tensors have gradients"):
        graph.set_trainable("table")
