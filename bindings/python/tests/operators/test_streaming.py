"""Results too large for any cache, which the kernels write in another way."""

import numpy as np
import pytest
import torch

import strewn as sw

RESULT_BYTES = 32 << 20

each_row_type = pytest.mark.parametrize(
    ("dtype", "width"), [("float32", 2), ("float32", 128), ("float32", 37), ("uint8", 333)]
)


def count_and_rows(dtype, width):
    """How many rows make a large result, and a thousand random ones."""
    table = np.random.default_rng(0).integers(0, 100, (1000, width)).astype(dtype)
    return RESULT_BYTES // table[0].nbytes, table


@each_row_type
def test_take(dtype, width):
    count, table = count_and_rows(dtype, width)
    indices = np.random.default_rng(1).integers(-1000, 1000, count, np.int32)
    expected = np.take(table, indices, 0)
    assert np.array_equal(np.from_dlpack(sw.take(table, indices)), expected)
    guarded = np.zeros(expected.size + 2, dtype)
    sw.take(table, indices, out=guarded[1:-1].reshape(expected.shape))
    assert np.array_equal(guarded[1:-1], expected.reshape(-1))
    assert (guarded[0], guarded[-1]) == (0, 0)


@each_row_type
def test_index_copy_and_index_add(dtype, width):
    count, source = count_and_rows(dtype, width)
    data = np.resize(source[:7], (count, width))
    indices = np.random.default_rng(1).choice(count, len(source), replace=False)
    twin, places, rows = map(torch.from_numpy, (data, indices, source))
    copied, added = sw.index_copy(data, indices, source), sw.index_add(data, indices, source)
    assert torch.equal(torch.from_dlpack(copied), twin.index_copy(0, places, rows))
    assert torch.equal(torch.from_dlpack(added), twin.index_add(0, places, rows))


@pytest.mark.parametrize("width", [2, 37, 128])
def test_a_dense_gradient(width):
    count, incoming = count_and_rows("float32", width)
    table = sw.full((count, width), 0, requires_grad=True)
    indices = np.random.default_rng(1).integers(0, 300, len(incoming)) * (count // 300)
    expected = np.zeros(table.shape, np.float32)
    np.add.at(expected, indices, incoming)
    (gradient,) = sw.grad(sw.take(table, indices), [table], incoming)
    assert np.array_equal(np.from_dlpack(gradient), expected)
