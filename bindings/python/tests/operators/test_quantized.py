import numpy as np
import pytest
import torch

import strewn as sw
from support.bags import Bags, bag_count, table_shape
from support.compare import assert_close, assert_same, check
from support.draw import trials
from support.dtypes import FLOATS, rounded

pytestmark = pytest.mark.parametrize("bits", [8, 4])


def pytorchs(operator, bits):
    return getattr(
        torch.ops.quantized, f"embedding_bag_{'byte' if bits == 8 else '4bit'}_{operator}"
    )


def packed_by_pytorch(draw, bits):
    """A table, and its bytes. At 4 bits PyTorch takes even widths only."""
    rows, width = table_shape(draw)
    values = draw.rng.standard_normal((rows, width + width % 2 * (bits == 4)))
    values = values * draw.pick(1, 1, 0.01, 100) + draw.pick(0, 0, 5)
    values[draw.between(0, rows - 1)] = values[0, 0]
    values = rounded(rounded(values, draw.dtype), "f32")
    return values, pytorchs("prepack", bits)(torch.tensor(values, dtype=torch.float32))


@trials(FLOATS, small=20)
def test_quantize_rows_gives_pytorchs_bytes(draw, bits):
    values, packed = packed_by_pytorch(draw, bits)
    table = sw.quantize_rows(draw.tensor(values), bits)
    assert (table.quantized_bits, table.quantized_width) == (bits, values.shape[1])
    assert_same(table, packed.numpy(), "u8")


@trials(["f32"])
def test_dequantize_rows_reads_pytorchs_bytes(draw, bits):
    values, packed = packed_by_pytorch(draw, bits)
    table = sw.as_quantized(draw.tensor(packed.numpy(), "u8"), bits, values.shape[1])
    assert_close(sw.dequantize_rows(table), pytorchs("unpack", bits)(packed).numpy(), "f32")


@trials(["f32"])
def test_pytorch_pools_our_bytes_as_we_do(draw, bits):
    values, _ = packed_by_pytorch(draw, bits)
    table = sw.quantize_rows(draw.tensor(values), bits)
    indices = torch.from_numpy(draw.ids((draw.count(values.shape[1], empty=False),), len(values)))
    offsets = torch.from_numpy(draw.offsets(bag_count(draw, values.shape[1]), len(indices)))
    weights = torch.tensor(draw.values(indices.shape), dtype=torch.float32)
    settings = {"per_sample_weights": weights, "include_last_offset": True}
    theirs = pytorchs("rowwise_offsets", bits)(
        torch.from_dlpack(table), indices, offsets, **settings
    )
    ours = sw.embedding_bag(table, indices, offsets, weights=weights, include_last_offset=True)
    assert_close(ours, theirs.numpy(), "f32", draw.large)


@trials(["f32"], small=60)
def test_lookups_at_any_width_decode_as_dequantize_rows_does(draw, bits):
    shape = table_shape(draw)
    values = draw.values(shape)
    table = sw.quantize_rows(draw.tensor(values), bits)
    decoded = sw.dequantize_rows(table).numpy()
    half_a_step = np.ptp(values, axis=1, keepdims=True) / (2**bits - 1) / 2
    assert (np.abs(decoded - values) <= half_a_step + 0.005).all()  # the 4-bit trailer is f16

    bags = Bags.draw(draw, shape, bag_count(draw, shape[1]), include_last_offset=False)
    assert_close(sw.embedding(table, draw.index_tensor(bags.indices)), decoded[bags.indices], "f32")
    mode, rows = draw.pick("sum", "mean", "min", "max"), torch.tensor(decoded, dtype=torch.float64)
    plain = bags.pool(rows, None, mode).numpy()
    both = sw.multi_embedding_bag([table, decoded], [bags.indices] * 2, [bags.offsets] * 2, mode)
    assert_close(both, np.hstack([plain, plain]), "f32", draw.large)
    if mode in ("sum", "mean"):
        check(
            draw,
            lambda by, **out: sw.embedding_bag(table, bags.indices, bags.offsets, mode, by, **out),
            lambda by: bags.pool(rows, by, mode),
            bags.weights(draw, mode),
            form="into",
        )
