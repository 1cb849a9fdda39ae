"""A size that was read during a capture is fixed, and all others vary."""

import math

import pytest

import strewn as sw

W = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]


def pair(_first, second):
    return second


READS = {
    "len": len,
    "size": lambda rows: rows.size,
    "index": lambda rows: rows.shape[0],
    "negative index": lambda rows: rows.shape[-2],
    "slice": lambda rows: rows.shape[:1][0],
    "unpacking": lambda rows: pair(*rows.shape),
    "product": lambda rows: math.prod(rows.shape),
    "comparison": lambda rows: 1 + (rows.shape == (2, 2)),
    "joined": lambda rows: sum((1,) + rows.shape),  # noqa: RUF005
}


@pytest.mark.parametrize("read", READS)
@pytest.mark.parametrize("saved", [False, True])
def test_a_size_that_was_read_from_a_result_is_checked(read, saved):
    def model(ids):
        return sw.sum(sw.take(W, ids)) / READS[read](sw.take(W, ids))

    graph = sw.capture(model, {"ids": [0, 1]})
    graph = sw.Graph.load_bytes(graph.save_bytes()) if saved else graph
    assert graph.run({"ids": [2, 2]})["output"].item() == model(sw.tensor([2, 2])).item()
    with pytest.raises(sw.ShapeError, match=r"size 3 along axis 0, .* takes 2, since the capture"):
        graph.run({"ids": [0, 1, 2]})


def test_a_size_that_was_read_from_an_input_is_declared():
    graph = sw.capture(lambda x: x / len(x), {"x": W}, shapes={"x": (-1, -1)})
    assert graph.inputs()["x"].shape == (3, -1)
    with pytest.raises(sw.ShapeError, match=r"takes \[3, any\], since the capture read that size"):
        graph.run({"x": W[:1]})


def test_reading_a_width_leaves_the_batch_free():
    def model(ids):
        rows = sw.take(W, ids)
        return sw.reshape(rows, [-1, rows.shape[-1]]) / ids.shape[1] * len(rows.shape)

    graph = sw.capture(model, {"ids": [[0]]})
    assert graph.run({"ids": [[0], [2]]})["output"].tolist() == [[3, 6], [15, 18]]


def test_what_was_read_before_the_capture_fixes_nothing():
    x = sw.tensor(W)
    assert x.shape == (3, 2)
    assert sw.capture(lambda x: -x, {"x": x}).inputs()["x"].shape == (-1, -1)


def test_a_size_that_follows_from_values_is_checked():
    graph = sw.capture(lambda x: sw.sum(x) / len(sw.nonzero(x)), {"x": [1.0, 0.0, 3.0]})
    assert graph.run({"x": [4, 2]})["output"].item() == 3
    with pytest.raises(sw.ShapeError, match="since the capture read"):
        graph.run({"x": [1, 2, 3]})


def test_a_table_whose_rows_were_counted_cannot_grow_but_can_be_quantised():
    table = sw.tensor(W)
    graph = sw.capture(
        lambda ids: sw.take(table, ids) * math.prod(table.shape), {"ids": [0]}, {"table": table}
    )
    graph.set_initializer("table", sw.quantize_rows(table))
    assert graph.run({"ids": [0]})["output"].tolist() == [pytest.approx([6, 12])]
    graph.set_initializer("table", [*W, [0.0, 0.0]])
    with pytest.raises(sw.ShapeError, match="since the capture read"):
        graph.run({"ids": [0]})


def test_a_graph_keeps_its_fixed_sizes_inside_another():
    inner = sw.capture(lambda x: x / len(x), {"x": W})
    outer = sw.capture(lambda y: inner.run({"x": -y}), {"y": W})
    with pytest.raises(sw.ShapeError, match="takes 3"):
        outer.run({"y": W[:2]})
