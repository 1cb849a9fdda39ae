"""A rewritten graph has the results, gradients and errors of the calls that it was given."""

import numpy as np
import pytest

import strewn as sw

W = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]]
MEGABYTE = 1 << 20


def normal(*shape, dtype="f32"):
    return sw.random_normal(shape, dtype=dtype, requires_grad=True)


def operators(graph):
    return [node.operator for node in graph.plan()]


def outcome(run, learned):
    try:
        output = run()
    except sw.Error as error:
        return type(error), str(error), vars(error)
    gradients = []
    if output.requires_grad:
        slopes = sw.cast(sw.sin(sw.range(0, output.size, dtype="f32")), output.dtype)
        gradients = sw.grad(output, learned, sw.reshape(slopes, output.shape))
    return [tensor.numpy() for tensor in (output, *gradients)]


def check(model, planned, cases, learned=()):
    """The first case is the example. Each is run with and without recording."""
    graph = sw.capture(model, cases[0])
    assert operators(graph) == planned
    for inputs in cases:
        for recording in (False, True):
            sw.set_recording(recording)
            eager = outcome(lambda inputs=inputs: model(**inputs), learned)
            ours = outcome(lambda inputs=inputs: graph.run(inputs)["output"], learned)
            if isinstance(eager, tuple):
                assert ours == eager
                continue
            for actual, expected in zip(ours, eager, strict=True):
                np.testing.assert_allclose(actual, expected, 1e-5, 1e-5, strict=True)


def peak_of(run):
    sw.reset_peak_memory()
    before = sw.memory_counters().live_bytes
    run()
    return sw.memory_counters().peak_bytes - before


def id_cases(*more_axes):
    random = np.random.default_rng(0)
    ids = [random.integers(0, 9, shape) for shape in ((3, 4), (1, 1), (0, 4), (3, 0), (2, 600))]
    ids += [ids[0].T, np.array([[0, -1], [-9, 2]]), np.array([[0, 1], [9, -10]])]
    return [{"ids": at.reshape(*at.shape, *more_axes)} for at in ids]


LOOKUPS = {
    "take": sw.take,
    "clip": lambda table, ids: sw.take(table, ids, mode="clip"),
    "wrap": lambda table, ids: sw.take(table, ids, -2, mode="wrap"),
    "columns": lambda table, ids: sw.take(sw.transpose(table), ids, 1),
    "embedding": sw.embedding,
    "padding": lambda table, ids: sw.embedding(table, ids, padding_index=2),
    "frequency": lambda table, ids: sw.embedding(table, ids, scale_by_frequency=True),
}


@pytest.mark.parametrize("lookup", LOOKUPS)
@pytest.mark.parametrize("reduce", [sw.sum, sw.mean])
@pytest.mark.parametrize(
    ("axes", "keep"),
    [(1, False), (-2, True), ((0, 1), True), (0, False), (2, False), (None, False)],
)
def test_a_lookup_and_a_reduction_become_a_bag(lookup, reduce, axes, keep):
    table = normal(9, 5, dtype="f64" if axes in (0, None) else "f32")
    planned = ["transpose", "bag"] if lookup == "columns" else ["bag"]
    check(lambda ids: reduce(LOOKUPS[lookup](table, ids), axes, keep), planned, id_cases(), [table])


@pytest.mark.parametrize("shape", [(9,), (9, 0), (9, 2, 3)])
def test_tables_of_other_shapes(shape):
    table = normal(*shape)
    check(lambda ids: sw.mean(sw.take(table, ids), 1), ["bag"], id_cases(), [table])


def test_tables_of_other_types():
    half, whole = normal(9, 5, dtype="f16"), sw.random_integers((9, 5), 0, 99)
    packed = sw.quantize_rows(normal(9, 5), 4)
    for model, learned in [
        (lambda ids: sw.sum(sw.take(half, ids), 1), [half]),
        (lambda ids: sw.mean(sw.cast(sw.take(half, ids), "f32"), 1), [half]),
        (lambda ids: sw.sum(sw.take(whole, ids), 1), []),
        (lambda ids: sw.mean(sw.embedding(packed, ids), 1), []),
        (lambda ids: sw.sum(sw.take(packed, ids), 1), []),
    ]:
        check(model, ["bag"], id_cases(), learned)


def test_a_bag_by_coordinates():
    table = normal(9, 9)
    cases = [*id_cases(1), {"ids": np.array([[[0, 1], [2, 3]]])}]
    check(lambda ids: sw.sum(sw.gather_nd(table, ids), 1), ["bag"], cases, [table])


@pytest.mark.parametrize("shape", [(3, 4, 1), (4, 1), (3, 4, 5)])
def test_a_weighted_bag(shape):
    table, weights = normal(9, 5), normal(*shape)
    check(
        lambda ids: sw.sum(weights * sw.take(table, ids), 1), ["bag"], id_cases(), [table, weights]
    )


@pytest.mark.parametrize("reduce", ["sum", "mean"])
def test_a_bag_by_offsets(reduce):
    table = normal(9, 5)
    cases = [([0, -1, 3], [0, 2, 2, 3]), ([], [0, 0]), ([9], [0, 1]), ([1, 2], [0, 1]), ([9], [1])]
    check(
        lambda ids, at: sw.segment_reduce(sw.take(table, ids), at, reduce=reduce, fill_value=7),
        ["bag"],
        [{"ids": np.int64(ids), "at": at} for ids, at in cases],
        [table],
    )


def test_a_bag_builds_no_rows_and_its_step_stays_sparse():
    table = normal(MEGABYTE // 16, 64)
    graph = sw.capture(lambda ids: sw.mean(sw.take(table, ids), 1), {"ids": [[0]]})
    inputs = {"ids": sw.random_integers((16, 256), -1000, 1000)}  # a megabyte of rows
    optimizer = sw.optim.SGD([table], 1)
    assert peak_of(lambda: graph.run(inputs)) < MEGABYTE / 8
    assert peak_of(lambda: graph.step(optimizer, inputs)) < MEGABYTE / 2


def test_what_is_no_bag_stays():
    table = sw.tensor(W)

    def changed_between(ids):
        rows = sw.take(table, ids)
        sw.fill(table, 0)
        return sw.sum(rows, 1)

    def read_twice(ids):
        rows = sw.take(table, ids)
        return {"rows": rows, "sums": sw.sum(rows, 1)}

    for model, planned in [
        (changed_between, ["take", "fill", "sum"]),
        (read_twice, ["take", "sum"]),
        (lambda ids: sw.mean(sw.take(table, ids, mode="fill"), 1), ["take", "mean"]),
        (lambda ids: sw.max(sw.take(table, ids), 1), ["take", "max"]),
    ]:
        assert operators(sw.capture(model, {"ids": [[0]]}, {"table": table})) == planned


@pytest.mark.parametrize("join", [sw.concat, sw.stack])
def test_bags_side_by_side_become_one_call(join):
    tables = [normal(9, 4), normal(5, 4)]
    cases = [([0, 8], [0, 1], [[1], [4]]), ([], [0], [[0, 0]]), ([0], [0], [[5]]), ([], [], [[0]])]

    def model(ids, offsets, square):
        bags = [sw.embedding_bag(tables[0], ids, offsets), sw.embedding_bag(tables[1], square)]
        return join(bags, 1)

    names = ("ids", "offsets", "square")
    cases = [dict(zip(names, map(np.int64, case), strict=True)) for case in cases]
    check(model, ["bags"], cases, tables)


@pytest.mark.parametrize(("inner", "outer"), [(-1, 1), (0, 0), (0, 1)])
@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("base", [0, 1])
def test_the_order_of_an_order_is_its_inverse(inner, outer, descending, base):
    sw.set_index_base(base)
    cases = [[[5, 7, 5, 7], [2, np.nan, -1, 2]], np.zeros((0, 3)), np.zeros((2, 0))]
    check(
        lambda x: sw.argsort(sw.argsort(x, inner, descending), outer),
        ["argsort", "inverse_order"],
        [{"x": np.float32(x)} for x in cases],
    )


def test_a_descending_order_of_an_order_is_no_inverse():
    graph = sw.capture(lambda x: sw.argsort(sw.argsort(x), descending=True), {"x": W})
    assert operators(graph) == ["argsort", "argsort"]


@pytest.mark.parametrize("reduce", ["none", "sum", "mean", "max"])
@pytest.mark.parametrize("prepare", [lambda at: at, sw.copy, lambda at: sw.cast(at, "i32")])
def test_a_scatter_with_an_expanded_index_moves_rows(reduce, prepare):
    data, source = normal(4, 3), normal(2, 3)
    cases = [[[1], [1]], [[-1], [0]], [[0], [4]], [[2]], [[0, 1, 2]], [[0, 1, 2], [3, 3, 0]]]
    check(
        lambda ids: sw.scatter_along_axis(data, prepare(sw.expand(ids, (2, 3))), source, 0, reduce),
        ["expand", "row_scatter"],
        [{"ids": ids} for ids in cases],
        [data, source],
    )


def test_a_row_scatter_builds_no_index_for_each_element():
    data = sw.full((2, 128), 0)
    graph = sw.capture(
        lambda ids: sw.scatter_along_axis(data, sw.copy(sw.expand(ids, (1024, 128))), 1, 0, "sum"),
        {"ids": [[0]]},
    )
    assert peak_of(lambda: graph.run({"ids": [[1]]})) < MEGABYTE / 8


@pytest.mark.parametrize("activate", [lambda at: at, sw.relu, sw.sigmoid, sw.tanh, sw.gelu])
@pytest.mark.parametrize("product", [sw.matmul, sw.linear])
@pytest.mark.parametrize("bias_shape", [(4,), (1, 4), (1, 1, 1, 4), (), (3, 1)])
@pytest.mark.parametrize("dtype", ["f32", "f16"])
def test_bias_and_activation_join_the_product(activate, product, bias_shape, dtype):
    weight, bias = normal(4, 4, dtype=dtype), normal(*bias_shape, dtype=dtype)
    cases = [sw.random_normal(shape, dtype=dtype) for shape in ((2, 3, 4), (0, 3, 4), (1, 3, 5))]
    cases.append(sw.full((1, 3, 4), np.nan, dtype))
    cases = [{"x": x} for x in cases]
    check(lambda x: activate(bias + product(x, weight)), ["fused_linear"], cases, [weight, bias])


def test_a_fused_layer_and_joined_bags_write_their_result_once():
    weight, ids = sw.full((1, 256), 1), sw.full((1024, 1), 0, "i64")

    def layer(x):
        return sw.relu(sw.matmul(x, weight) + weight)

    def bags(x):
        return sw.concat([sw.embedding_bag(sw.slice(weight, 128, axis=1), x) for _ in range(2)], 1)

    for model, x in [(layer, sw.cast(ids, "f32")), (bags, ids)]:
        graph = sw.capture(model, {"x": x})
        assert peak_of(lambda x=x, model=model: model(x)) >= 2 * MEGABYTE
        assert peak_of(lambda x=x, graph=graph: graph.run({"x": x})) < 1.25 * MEGABYTE


def test_a_layer_takes_one_activation_and_no_residual():
    weight, bias = normal(2, 2), normal(2)
    for model, planned in [
        (lambda x: sw.tanh(sw.relu(sw.linear(x, weight, bias))), ["fused_linear", "tanh"]),
        (lambda x: sw.linear(x, weight) + sw.sin(x), ["linear", "sin", "add"]),
        (lambda x: sw.linear(x, weight, bias) + bias, ["linear", "add"]),
    ]:
        check(model, planned, [{"x": W}], [weight, bias])


def scaled_graph(scale):
    return sw.capture(lambda x: x * sw.sum(sw.square(scale)), {"x": [1.0]}, {"scale": scale})


def test_constants_fold_until_they_change():
    scale = sw.tensor([1.0, 2.0])
    graph = scaled_graph(scale)
    assert (operators(graph), graph.run({"x": [2]})["output"].item()) == (["multiply"], 10)
    sw.fill(scale, 3)
    assert graph.run({"x": [2]})["output"].item() == 36
    assert operators(graph) == ["square", "sum", "multiply"]


def test_a_folded_constant_can_become_trainable():
    scale = sw.tensor([1.0, 2.0])
    graph = scaled_graph(scale)
    assert operators(graph) == ["multiply"]
    scale.requires_grad = True
    assert sw.grad(graph.run({"x": [2]})["output"], [scale])[0].tolist() == [4, 8]


@pytest.mark.parametrize("lent_later", [False, True])
def test_memory_that_its_owner_may_refill_is_not_folded(lent_later):
    scale = sw.tensor([1.0, 2.0]) if lent_later else sw.from_dlpack(np.float32([1, 2]))
    graph = scaled_graph(scale)
    assert graph.run({"x": [1]})["output"].item() == 5
    sw.fill(sw.from_dlpack(np.from_dlpack(scale)), 3)
    assert graph.run({"x": [1]})["output"].item() == 18


def test_a_folded_output_is_the_callers_own():
    graph = sw.capture(lambda: sw.reshape(sw.range(0, 2), (1, 2)), {})
    assert operators(graph) == []
    sw.fill(graph.run({})["output"], 9)
    assert graph.run({})["output"].tolist() == [[0, 1]]


def test_a_large_constant_and_one_that_fails_are_not_folded():
    assert operators(sw.capture(lambda: sw.full(5 * MEGABYTE, 0), {})) == ["full"]
    ids = sw.tensor([0])
    graph = sw.capture(lambda: sw.take(W, ids), {}, {"ids": ids})
    graph.set_initializer("ids", [4])
    with pytest.raises(sw.OutOfRangeError, match=r"^take: indices\[0\] is 4"):
        graph.run({})


ITEMS = 6000
SCORES = {
    "linear": lambda x, table, bias: sw.linear(x, table, bias),
    "transpose": lambda x, table, _: x @ sw.transpose(table),
    "added": lambda x, table, bias: sw.reshape(bias, [1, -1]) + sw.linear(x, table),
}


@pytest.mark.parametrize("scores", SCORES)
@pytest.mark.parametrize("output", ["values", "positions"])
@pytest.mark.parametrize("trainable", [False, True])
def test_a_product_and_a_top_k_are_a_search(scores, output, trainable):
    random = np.random.default_rng(0)
    rows = random.standard_normal((ITEMS, 3), np.float32)
    rows[77] = rows[5]
    table = sw.tensor(rows, requires_grad=trainable)
    # top_k puts a NaN first, where a search puts it last.
    bias = sw.tensor(np.where(np.arange(ITEMS) == 4000, np.nan, rows[:, 0]).astype(np.float32))

    def model(x, seen):
        return getattr(sw.top_k(SCORES[scores](x, table, bias), 4, excluded=seen), output)

    batches = [rows[:count] for count in (9, 1, 0, 30)]
    cases = [{"x": x, "seen": np.array(seen)} for x in batches for seen in ([1, 2], [ITEMS])]
    check(model, ["fused_search"], cases, [table] * trainable)


@pytest.mark.parametrize("bits", [0, 8])
@pytest.mark.parametrize("scores", [sw.matmul, sw.row_dots, lambda a, b: b @ sw.transpose(a)])
def test_a_search_from_a_product_builds_no_scores(bits, scores):
    rows = sw.random_normal([50_000, 4])
    inputs = {"table": sw.quantize_rows(rows) if bits else rows, "query": sw.random_normal([4])}

    def model(table, query):
        return sw.top_k(scores(table, query), 3).positions

    graph = sw.capture(model, inputs)
    assert graph.run(inputs)["output"].tolist() == model(**inputs).tolist()
    assert peak_of(lambda: graph.run(inputs)) < 100_000 < peak_of(lambda: model(**inputs))


@pytest.mark.parametrize(
    ("model", "planned"),
    [
        (lambda x: sw.top_k(x, 2, 0).values, ["fused_search"]),
        (lambda x: sw.top_k(x + 1, 2).values, ["fused_search"]),
        (lambda x: sw.top_k(x, 2, smallest=True).values, ["linear", "top_k"]),
        (lambda x: sw.top_k(x, 1).values - x, ["linear", "top_k", "subtract"]),
    ],
)
def test_other_uses_of_scores_keep_their_results(model, planned):
    table = sw.random_normal([ITEMS, 2])
    check(lambda x: model(sw.linear(x, table)), planned, [{"x": np.float32(W)}])
