import pytest
import torch
from torch.nn import functional

import strewn as sw
from support.compare import check
from support.draw import trials
from support.dtypes import FLOATS

PROVIDERS = [None, *(name for name in sw.backends() if name in ("cpu", "onednn", "openblas"))]


def product_extents(draw):
    return [draw.between(130, 300) if draw.large else draw.extent() for _ in range(3)]


@pytest.mark.parametrize("provider", PROVIDERS)
@trials(FLOATS, small=20)
def test_matmul(draw, provider):
    sw.set_provider(provider)
    m, k, n = product_extents(draw)
    batch = (draw.between(1, 3), 2)[: draw.between(0, 1 if draw.large else 2)]
    left = (k,) if draw.chance(0.15) else (*draw.broadcastable(batch), m, k)
    right = (k,) if draw.chance(0.15) else (*draw.broadcastable(batch), k, n)
    check(draw, sw.matmul, torch.matmul, draw.values(left), draw.values(right))


@pytest.mark.parametrize("provider", PROVIDERS)
@trials(FLOATS, small=20)
def test_linear(draw, provider):
    sw.set_provider(provider)
    rows, inputs, outputs = product_extents(draw)
    leading = draw.pick((rows,), (rows,), (2, rows), ())
    shapes = [(*leading, inputs), (outputs, inputs), (outputs,)][: draw.between(2, 3)]
    check(draw, sw.linear, functional.linear, *map(draw.values, shapes), form="into")


@pytest.mark.parametrize("provider", PROVIDERS)
@trials(FLOATS, small=10)
def test_linear_with_an_activation(draw, provider):
    sw.set_provider(provider)
    rows, inputs, outputs = product_extents(draw)
    name = draw.pick("relu", "sigmoid", "tanh", "gelu")
    check(
        draw,
        lambda *operands, **form: sw.linear(*operands, name, **form),
        lambda *operands: getattr(functional, name)(functional.linear(*operands)),
        *(draw.on_grid(shape) / 4 for shape in [(rows, inputs), (outputs, inputs), (outputs,)]),
        form="into",
    )


@trials(FLOATS)
def test_row_dots(draw):
    width = draw.extent()
    rows = draw.shape(0, 3, each=width)
    operands = (draw.values((*draw.broadcastable(rows), width)) for _ in range(2))
    check(draw, sw.row_dots, lambda a, b: (a * b).sum(-1), *operands)


@trials(FLOATS)
def test_pairwise_dots(draw):
    rows, width, include_self = draw.between(0, 9), draw.between(0, 20), draw.chance()
    first, second = torch.tril_indices(rows, rows, 0 if include_self else -1)
    data = draw.values((*draw.shape(0, 2, each=rows * width), rows, width))
    check(
        draw,
        lambda x: sw.pairwise_dots(x, include_self),
        lambda x: (x @ x.mT)[..., first, second],
        data,
    )


@trials(FLOATS, small=40)
def test_attention(draw):
    queries, keys, width, outputs = (draw.between(1, 140 if draw.large else 9) for _ in range(4))
    heads = (draw.between(1, 3), 2)[: draw.between(0, 2)]
    shapes = [(queries, width), (keys, width), (keys, outputs), (queries, keys)]
    mask = draw.rng.random(draw.broadcastable((*heads, queries, keys))) < draw.pick(0.2, 0.8, 1)
    causal, scale = draw.chance(), draw.pick(0, 0.25)
    seen = torch.tensor(mask).expand(*heads, queries, keys)

    def theirs(query, key, value, bias):
        bias = bias.masked_fill(~(seen.tril() if causal else seen), -torch.inf)
        return functional.scaled_dot_product_attention(query, key, value, bias, scale=scale or None)

    def ours(query, key, value, bias):
        return sw.attention(query, key, value, draw.tensor(mask, "bool"), bias, scale, causal)

    check(draw, ours, theirs, *(draw.values((*heads, *shape)) for shape in shapes))


def test_a_list_of_bools_is_a_mask_of_attention():
    assert sw.attention([[1]], [[1], [1]], [[2], [4]], [False, True]).tolist() == [[4]]
