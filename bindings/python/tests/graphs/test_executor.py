"""Memory, schedules and devices."""

import os
from pathlib import Path

import numpy as np
import pytest

import strewn as sw

BUILD = Path(os.environ.get("STREWN_BUILD_DIR", Path(__file__).resolve().parents[4] / "build"))
MODULE = os.environ.get("STREWN_TEST_BACKEND", BUILD / "tests/device/libstrewn-mock.so")
DEVICE = os.environ.get("STREWN_TEST_DEVICE", "mock")
SCHEDULES = ["automatic", "in_order", "side_by_side"]
MEGABYTE = 1 << 20
W = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]]


def test_a_long_chain_holds_its_output_and_a_few_tiles():
    def chain(x):
        for _ in range(20):
            x = sw.sin(x)
        return x

    sw.set_num_threads(2)
    graph = sw.capture(chain, {"x": [0.0]})
    x = sw.full(MEGABYTE // 4, 1)
    sw.trim_memory()  # the output could get a larger block that an earlier test has left
    sw.reset_peak_memory()
    before = sw.memory_counters().live_bytes
    graph.run({"x": x})
    assert MEGABYTE <= sw.memory_counters().peak_bytes - before < 1.5 * MEGABYTE


def test_a_warm_run_takes_no_system_memory_though_its_values_sum_to_more_than_its_peak():
    def funnel(x):
        x = sw.exp(sw.expand(x, (4 * MEGABYTE,)))
        for _ in range(6):
            x = sw.copy(sw.slice(x, step=3))
        return x

    graph = sw.capture(funnel, {"x": [0.0]})
    sw.trim_memory()
    counts = []
    for _ in range(4):
        graph.run({"x": [1.0]})
        counts.append(sw.memory_counters().system_allocations)
    assert counts[1] == counts[3]


def random_program(seed, weight, state):
    """Forty calls on earlier values, with views, changes in place and random numbers."""

    def program(x, ids):
        random = np.random.default_rng(seed)
        values, scratch = [x], [sw.copy(x), sw.copy(x)]
        for kind in random.integers(0, 9, 40):
            a, b = (values[at] for at in random.integers(0, len(values), 2))
            target = scratch[random.integers(0, 2)]
            if kind < 2:
                with sw.no_grad():
                    view = sw.transpose(state if kind == 0 else target)
                    sw.index_add(view, ids, sw.take(sw.tanh(a), ids), inplace=True)
            else:
                values.append(
                    {
                        2: lambda a, b, _: a * sw.tanh(b),
                        3: lambda a, b, _: a - b,
                        4: lambda a, b, _: sw.dropout(a, 0.5),
                        5: lambda a, b, _: sw.softmax(sw.matmul(a, weight), -1),
                        6: lambda a, b, target: sw.sin(sw.transpose(target)),
                        7: lambda a, b, _: sw.cos(state),
                        8: lambda a, b, _: sw.transpose(a),
                    }[kind](a, b, target)
                )
        return sw.sum(sw.stack([*values[-12:], *scratch, weight]), 0)

    return program


@pytest.mark.parametrize("seed", range(25))
def test_every_schedule_has_the_eager_bits(seed):
    weight = sw.random_normal((48, 48), requires_grad=True)
    state = sw.full((48, 48), 0)
    inputs = {"x": sw.random_normal((48, 48)), "ids": sw.tensor([5, 0, 5])}
    program = random_program(seed, weight, state)
    graph = sw.capture(program, inputs, {"state": state})

    def outcome(run):
        sw.fill(state, 0)
        sw.set_seed(seed)
        output = run()
        tensors = output, state, sw.grad(output, [weight])[0]
        return [tensor.numpy().tobytes() for tensor in tensors], sw.seed()

    eager = outcome(lambda: program(**inputs))
    for schedule in SCHEDULES:
        graph.set_schedule(schedule)
        same = outcome(lambda: graph.run(inputs)["output"]) == eager
        assert same, schedule


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_failure_is_the_eager_one_and_the_next_run_works(schedule):
    graph = sw.capture(
        lambda a, b: sw.dropout(sw.take(W, a), 0) + sw.embedding(W, b), {"a": [0], "b": [0]}
    )
    graph.set_schedule(schedule)
    seed = sw.seed()
    with pytest.raises(sw.OutOfRangeError) as failure:
        graph.run({"a": [0, 0], "b": [1, -1]})
    with pytest.raises(sw.OutOfRangeError) as eager:
        sw.embedding(W, [1, -1])
    assert (str(failure.value), vars(failure.value)) == (str(eager.value), vars(eager.value))
    assert sw.seed() == seed
    assert graph.run({"a": [-1], "b": [0]})["output"].tolist() == [[8, 10]]


def test_a_profile_has_a_time_for_each_planned_node():
    graph = sw.capture(lambda ids: sw.exp(sw.sum(sw.take(W, ids), 1)), {"ids": [[0]]})
    times = graph.profile({"ids": [[0, 1]]})
    assert [(node.operator, seconds > 0) for node, seconds in times] == [
        ("bag", True),
        ("exp", True),
    ]


def test_a_graph_moves_to_a_device_and_trains_there():
    sw.load_backend(MODULE)
    table = sw.tensor(W, requires_grad=True)
    graph = sw.capture(
        lambda ids: sw.sum(sw.sum(sw.take(table, ids), 1) * sw.range(1, 3, dtype="f32")),
        {"ids": [[0]]},
        {"table": table},
    )
    assert graph.run({"ids": [[0, -1]]})["output"].item() == 28
    sw.set_device(DEVICE)
    with pytest.raises(sw.BackendError, match="table is on cpu, and the context is on"):
        graph.run({"ids": [[0]]})
    graph.move()
    loss = graph.step(sw.optim.SGD(graph.parameters(), 1), {"ids": np.int32([[0, -1]])})["output"]
    assert (loss.item(), loss.device) == (28, f"{DEVICE}:0")
    with pytest.raises(sw.OutOfRangeError, match=r"^take: indices\[.*\] is 4, outside \[-4, 4\)"):
        graph.run({"ids": [[4]]})["output"].item()
    sw.set_device("cpu")
    assert graph.copy().initializer("table").tolist() == [[0, 0], [3, 4], [5, 6], [6, 6]]
    assert table.tolist() == W
