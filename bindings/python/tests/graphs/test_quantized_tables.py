"""A quantised table stands for its f32 values, in eager calls and in graphs alike."""

import numpy as np
import pytest

import strewn as sw

TABLE = np.random.default_rng(0).normal(size=(4, 5)).astype(np.float32)
CALLS = {
    "take": lambda table: sw.take(table, [[3, -1], [0, 2]]),
    "take of one": lambda table: sw.take(table, 2),
    "take of none": lambda table: sw.take(table, []),
    "take clipped": lambda table: sw.take(table, [9, -9], mode="clip"),
    "take wrapped": lambda table: sw.take(table, [9, -9], mode="wrap"),
    "take filled": lambda table: sw.take(table, [9, -1], mode="fill", fill_value=-0.5),
    "take of columns": lambda table: sw.take(table, [-1], 1),
    "bag": lambda table: sw.mean(sw.take(table, [[3, -2], [0, 2]]), 1),
    "wrapped bag": lambda table: sw.sum(sw.take(table, [[7, -6]], mode="wrap"), 1),
    "gather_nd of rows": lambda table: sw.gather_nd(table, [[1], [-1]]),
    "gather_nd": lambda table: sw.gather_nd(table, [[1, 4]]),
    "take_along_axis": lambda table: sw.take_along_axis(table, [[0, 1, 2, 3, 0]], 0),
    "mask_select": lambda table: sw.mask_select(table, [True, False, False, True]),
    "slice of rows": lambda table: sw.embedding(sw.slice(table, 1, 3), [1]),
    "slice of columns": lambda table: sw.slice(table, 1, axis=1),
    "copy": lambda table: sw.sum(sw.copy(table), 0),
    "reshape": lambda table: sw.reshape(table, -1),
    "transpose": sw.transpose,
    "concat": lambda table: sw.concat([table, table]),
    "cast": lambda table: sw.cast(table, "f64"),
    "arithmetic": lambda table: table * 2.0 + table,
    "argmax": lambda table: sw.argmax(table, 1),
    "layer": lambda table: sw.relu(sw.linear(TABLE, table)),
    "tied scores": lambda table: sw.matmul(TABLE, sw.transpose(table)),
    "row_dots": lambda table: sw.row_dots(TABLE, table),
    "source": lambda table: sw.index_add(TABLE, [3, 2, 1, 0], table),
}


@pytest.mark.parametrize("bits", [8, 4])
@pytest.mark.parametrize("name", CALLS)
def test_operators_see_the_values(name, bits):
    call, table, packed = CALLS[name], sw.tensor(TABLE), sw.quantize_rows(TABLE, bits)
    expected = call(sw.dequantize_rows(packed))
    replaced = sw.capture(lambda: call(table), {}, {"table": table})
    replaced.set_initializer("table", packed)
    graphs = replaced, sw.capture(lambda: call(packed), {})
    graphs += tuple(sw.Graph.load_bytes(graph.save_bytes()) for graph in graphs)
    for found in (call(packed), *(graph.run({})["output"] for graph in graphs)):
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6)


def test_take_decodes_only_the_rows_that_it_picks():
    packed = sw.quantize_rows(sw.full((100_000, 16), 1.0))
    graph = sw.capture(lambda ids: sw.take(packed, ids, mode="fill"), {"ids": [0]})
    sw.reset_peak_memory()
    before = sw.memory_counters().live_bytes
    assert graph.run({"ids": [5]})["output"].tolist() == [[1] * 16]
    assert sw.memory_counters().peak_bytes - before < 50_000


@pytest.mark.parametrize(
    "change",
    [
        lambda table: sw.fill(table, 0),
        lambda table: sw.index_fill(table, [0], 1, inplace=True),
        lambda table: sw.take(np.zeros(table.shape, np.uint8), [0, 1, 2, 3], out=table),
    ],
)
def test_no_operator_changes_the_bytes(change):
    packed = sw.quantize_rows(TABLE)
    with pytest.raises(sw.DtypeError, match="is a quantised table"):
        change(packed)
    with pytest.raises(sw.DtypeError, match="is a quantised table"):
        sw.capture(lambda: change(packed), {}, {"table": packed})
    assert packed.tolist() == sw.quantize_rows(TABLE).tolist()
