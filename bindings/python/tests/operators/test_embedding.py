import numpy as np
import pytest
import torch
from torch.nn import functional

import strewn as sw
from support.bags import Bags, bag_count, looked_up, table_shape
from support.compare import assert_close, check
from support.draw import trials
from support.dtypes import ALL, FLOATS


def padding_for(draw, indices):
    return int(draw.rng.choice(indices.reshape(-1))) if indices.size and draw.chance(0.4) else None


@trials(ALL)
def test_embedding(draw):
    rows, width = table_shape(draw)
    indices = draw.ids(draw.shape(0, 3, each=width), rows)
    padding, scaled = padding_for(draw, indices), draw.dtype in FLOATS and draw.chance(0.3)

    def ours(table, **keywords):
        ids = draw.index_tensor(indices)
        return sw.embedding(table, ids, padding, scale_by_frequency=scaled, **keywords)

    def oracle(table):
        found = looked_up(table, indices, scaled)
        return torch.where(torch.tensor(indices == padding)[..., None], found.detach(), found)

    check(draw, ours, oracle, draw.values((rows, width)), exact=True, form="into")


@trials(["f32", "f64"], large=False)
def test_embedding_is_pytorchs(draw):
    rows, width = table_shape(draw)
    indices = torch.from_numpy(draw.ids(draw.shape(1, 3, each=width), rows))
    padding, scaled = draw.pick(None, draw.between(-rows, rows - 1)), draw.chance()
    check(
        draw,
        lambda table: sw.embedding(table, indices, padding, scale_by_frequency=scaled),
        lambda table: functional.embedding(indices, table, padding, scale_grad_by_freq=scaled),
        draw.values((rows, width)),
        exact=True,
        order=1,  # PyTorch's second derivative ignores the scaling
    )


@pytest.mark.parametrize("mode", ["sum", "mean", "min", "max"])
@trials(FLOATS)
def test_embedding_bag(draw, mode):
    shape, closed = table_shape(draw), draw.chance()
    bags = Bags.draw(draw, shape, bag_count(draw, shape[1]), closed)
    settings = {
        "padding_index": padding_for(draw, bags.indices),
        "scale_by_frequency": draw.chance(0.25),
    }
    picks = mode in ("min", "max")
    operands = [draw.tied(shape) if picks else draw.values(shape)]
    if picks and settings["scale_by_frequency"]:
        operands = [draw.on_grid(shape)]  # the oracle's scaling takes finite values
    if not picks and draw.chance():
        operands.append(bags.weights(draw, mode))

    def ours(table, weights=None, **keywords):
        ids = draw.index_tensor(bags.indices), draw.index_tensor(bags.offsets)
        keywords |= settings | {"include_last_offset": closed}
        return sw.embedding_bag(table, *ids, mode, weights, **keywords)

    def oracle(table, weights=None):
        return bags.pool(table, weights, mode, **settings)

    # A scaled gradient is no true derivative, so nothing defines the next one.
    order = 1 if settings["scale_by_frequency"] else 2
    check(draw, ours, oracle, *operands, exact=picks, order=order, form="into")


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
@trials(["f32", "f64"], large=False)
def test_embedding_bag_is_pytorchs(draw, mode):
    shape = table_shape(draw)
    bags = Bags.draw(draw, shape, bag_count(draw, shape[1]), include_last_offset=False)
    indices = torch.from_numpy(bags.indices)
    offsets = None if bags.offsets is None else torch.from_numpy(bags.offsets)
    padding = draw.pick(None, draw.between(-shape[0], shape[0] - 1))
    weights = [bags.weights(draw, mode)] if mode == "sum" and draw.chance() else []

    def ours(table, weights=None):
        return sw.embedding_bag(table, indices, offsets, mode, weights, padding)

    def oracle(table, weights=None):
        return functional.embedding_bag(
            indices, table, offsets, mode=mode, per_sample_weights=weights, padding_idx=padding
        )

    check(draw, ours, oracle, draw.values(shape), *weights, order=1)  # all that PyTorch has


@trials(FLOATS, small=40)
def test_multi_embedding_bag(draw):
    shapes = [table_shape(draw) for _ in range(draw.between(1, 3))]
    count, closed = bag_count(draw, sum(width for _, width in shapes)), draw.chance()
    lookups = [Bags.draw(draw, shape, count, closed) for shape in shapes]
    mode, padding = draw.pick("sum", "mean", "min", "max"), draw.pick(None, 0)
    weighted = [at for at in range(len(shapes)) if mode in ("sum", "mean") and draw.chance()]

    def split(operands):
        given = dict(zip(weighted, operands[len(shapes) :], strict=True))
        return operands[: len(shapes)], [given.get(at) for at in range(len(shapes))]

    def ours(*operands, **keywords):
        tables, weights = split(operands)
        indices = [draw.index_tensor(bags.indices) for bags in lookups]
        offsets = [draw.index_tensor(bags.offsets) for bags in lookups]
        arguments = tables, indices, offsets, mode, weights, padding, closed
        return sw.multi_embedding_bag(*arguments, **keywords)

    def oracle(*operands):
        parts = zip(lookups, *split(operands), strict=True)
        return torch.cat([bags.pool(table, by, mode, padding) for bags, table, by in parts], 1)

    weights = [lookups[at].weights(draw, mode) for at in weighted]
    check(draw, ours, oracle, *map(draw.values, shapes), *weights, form="into")


@trials(FLOATS)
def test_renorm_rows(draw):
    rows, width = table_shape(draw)
    values, indices = draw.values((rows, width)), draw.ids(draw.shape(1, 2, each=width), rows)
    order = draw.pick(2, 2, 1, 3, 0.5, np.inf)
    max_norm = float(np.median(np.linalg.norm(values, order, axis=1))) * 0.9 + 0.01
    table = draw.writable(values)
    table.requires_grad = True
    sw.renorm_rows(table, draw.index_tensor(indices), max_norm, order)
    expected = torch.tensor(values)
    torch.embedding_renorm_(expected, torch.from_numpy(indices), max_norm, order)
    assert_close(table, expected.numpy(), draw.dtype)
