import ctypes
import mmap

import numpy as np
import pytest
import torch

import strewn as sw
from support.compare import check
from support.draw import trials

ORACLES = {
    "dot": lambda table, queries: queries @ table.T,
    "cosine": lambda table, queries: torch.cosine_similarity(queries[:, None], table, -1),
    "squared_distance": lambda table, queries: (queries[:, None] - table).square().sum(-1),
}


@pytest.mark.parametrize("metric", ORACLES)
@trials(["f64"], small=12, large=False)
def test_search_is_pytorchs_scores_and_topk(draw, metric):
    rows, width = draw.pick(3, 40, 300), draw.between(2, 20)
    shapes = (rows, width), (draw.between(1, 9), width), (rows,)
    k, largest = draw.between(1, 3), metric != "squared_distance"
    check(
        draw,
        lambda table, queries, bias: sw.search(table, queries, k, metric, bias=bias).values,
        lambda table, queries, bias: (ORACLES[metric](table, queries) + bias).topk(k, -1, largest)[
            0
        ],
        *(draw.nonzero(shape) for shape in shapes),
    )


def stored(values, kind):
    return sw.quantize_rows(values, kind) if kind in (8, 4) else sw.cast(values, kind)


@pytest.mark.parametrize("kind", ["f32", "f16", "bf16", 8, 4])
def test_a_mapped_table_is_searched_by_f32_queries(kind, tmp_path):
    draw = np.random.default_rng(0)
    table = stored(draw.standard_normal((3000, 21), np.float32), kind)
    queries = draw.standard_normal((9, 21), np.float32)
    sw.save(tmp_path / "table.safetensors", {"table": table})
    mapped = sw.load(tmp_path / "table.safetensors", mapped=True)["table"]
    scores = queries @ sw.cast(table, "f32").numpy().T
    found = sw.search(mapped, queries, 5)
    np.testing.assert_array_equal(found.positions.numpy(), np.argsort(-scores)[:, :5])
    np.testing.assert_allclose(found.values.numpy(), -np.sort(-scores)[:, :5], 1e-5, strict=True)


@pytest.mark.parametrize("kind", ["f32", "f64", "f16", 8, 4])
@pytest.mark.parametrize("step", [1, -1])
def test_nothing_is_read_past_the_end_of_a_table(kind, step):
    draw = np.random.default_rng(0)
    table = stored(draw.standard_normal((320, 3), np.float32), kind)
    size = 8 * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    after = ctypes.c_void_p(memory.ctypes.data + size)
    assert ctypes.CDLL(None).mprotect(after, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    elements = table.numpy()
    last = (
        memory[size - elements.nbytes : size].view(elements.dtype).reshape(elements.shape)[::step]
    )
    last[...] = elements
    borrowed = sw.from_dlpack(last)
    if kind in (8, 4):
        borrowed = sw.as_quantized(borrowed, kind, 3)
    for target in sw.simd_targets():
        sw.set_simd_target(target)
        for count, candidates in ((1, None), (9, None), (9, np.arange(320)[::-1])):
            queries = draw.standard_normal((count, 3)).tolist()
            ours, expected = (
                sw.search(at, queries, 4, "cosine", candidates=candidates)
                for at in (borrowed, table)
            )
            assert ours.positions.tolist() == expected.positions.tolist()


def test_a_bias_of_plain_numbers_has_the_precision_of_the_queries():
    table = sw.cast(sw.tensor([[1.0], [2.0]]), "f16")
    found = sw.search(table, np.ones(1, np.float32), 1, bias=[1e5, 0])
    assert found.values.tolist() == [100001]
