"""Calls to export. Each takes its inputs, by the names of its parameters, from `inputs`."""

import math
from functools import partial
from itertools import product

import numpy as np

import strewn as sw

MODES = ("raise", "clip", "wrap", "fill")
POOLS = ("sum", "mean", "min", "max")
BOTH = (False, True)
# These count from the index base.
INDICES = (
    *("ids", "wild", "square", "along", "pairs", "labels"),
    *("starts", "offsets", "order", "segments", "permutations"),
)


def inputs(rows, seed):
    """All that have a varying extent follow `rows`."""
    draw = np.random.default_rng(seed)
    count = 2 * rows

    def real(*shape):
        return draw.normal(size=shape).astype(np.float32)

    cuts = np.sort(draw.integers(0, count, rows - 1)).tolist()
    values = {
        "x": real(rows, 4),
        "y": real(rows, 4),
        "vector": real(4),
        "cube": real(rows, 3, 4),
        "positive": np.abs(real(rows, 4)) + np.float32(0.1),
        "tiny": real(rows, 4) * np.float32(1e-6),
        "ties": np.round(real(rows, 4)),
        "gaps": np.where(real(rows, 4) > 0, np.float32("nan"), np.float32(1)),
        "members": np.round(real(count, 4) * 2),
        "weights": np.abs(real(count)),
        "whole": draw.integers(-9, 9, (rows, 4)),
        "divisors": draw.integers(-3, 3, (rows, 4)),
        "mask": real(rows, 4) > 0,
        "other_mask": real(4) > 0,
        "counts": draw.integers(0, 3, rows),
        "ids": draw.integers(0, rows, count),
        "wild": draw.integers(-2 * rows, 2 * rows, count),
        "square": draw.integers(0, 3, (rows, 2)),
        "along": draw.integers(-6, 6, (rows, 2)),
        "pairs": draw.integers(0, 3, (count, 2)),
        "starts": np.array([0, *cuts, cuts[-1]]),
        "offsets": np.array([0, 0, *cuts, count]),
        "order": draw.permutation(count),
        "segments": draw.integers(1, 5, count),
        "labels": np.array([1, *draw.integers(0, 4, rows - 1)]),
        "permutations": np.array([draw.permutation(rows) for _ in range(2)], np.int32),
    }
    if sw.index_base() == 1:  # which has no negative indices
        values |= {name: np.abs(values[name]) + 1 for name in INDICES}
    return values


def row(number):
    return number + sw.index_base()


def table(bits):
    """Of an odd width, with a constant row and one whose scale is subnormal at 4 bits."""
    rows = np.random.default_rng(0).normal(size=(20, 5)).astype(np.float32)
    rows[1], rows[2] = -3, rows[2] * 1e-4
    return sw.quantize_rows(rows, bits)


def changed(data, change):
    own = sw.copy(data)
    before = sw.square(own)
    change(own)
    return before, own, sw.transpose(own)


UNARY = (
    *(sw.abs, sw.ceil, sw.copy, sw.cos, sw.detach, sw.erf),
    *(sw.exp, sw.expm1, sw.floor, sw.gelu, sw.leaky_relu, sw.negate),
    *(sw.relu, sw.round, sw.sigmoid, sw.sign, sw.sin, sw.softplus),
    *(sw.square, sw.tanh, sw.transfer, sw.softmax, sw.log_softmax, sw.l2_normalize),
    *(sw.layer_norm, sw.transpose, sw.tan),
)
BINARY = (
    *(sw.add, sw.subtract, sw.multiply, sw.divide, sw.minimum, sw.maximum),
    *(sw.matmul, sw.row_dots, sw.squared_loss, sw.absolute_loss, sw.huber_loss, sw.logistic_loss),
    *(sw.poisson_loss, sw.ranking_loss),
)
COMPARISONS = (sw.equal, sw.not_equal, sw.less, sw.less_equal, sw.greater, sw.greater_equal)
BITS = (sw.bitwise_and, sw.bitwise_or, sw.bitwise_xor, sw.shift_left, sw.shift_right)
REDUCTIONS = (sw.sum, sw.mean, sw.prod, sw.min, sw.max)

CASES = {
    "unary": lambda x: [function(x) for function in UNARY],
    "binary": lambda x, y: [
        function(x, sw.transpose(y) if function is sw.matmul else y) for function in BINARY
    ],
    "positive": lambda positive, x: [
        *(function(positive) for function in (sw.sqrt, sw.log, sw.log1p, sw.reciprocal)),
        sw.power(positive, x),
    ],
    "near zero": lambda tiny: [sw.expm1(tiny) / tiny, sw.log1p(tiny) / tiny],
    "activations": lambda x: [
        sw.gelu(x, True),
        sw.leaky_relu(x, 0.3),
        sw.clip(x, -0.5, 0.25),
        sw.clip(x, high=0),
        sw.dropout(x, 0),
        sw.dropout(x, 1),
    ],
    "comparisons": lambda ties, whole, divisors, mask: [
        function(*pair)
        for function in COMPARISONS
        for pair in ((ties, 1), (whole, divisors), (mask, sw.logical_not(mask)))
    ],
    "logic": lambda mask, other_mask, x, gaps, whole: [
        sw.logical_and(mask, other_mask),
        sw.logical_or(mask, other_mask),
        sw.where(other_mask, x, 2),
        sw.where(mask, other_mask, mask),
        sw.is_nan(gaps),
        sw.is_nan(whole),
    ],
    "bits": lambda whole, divisors, mask, other_mask: [
        *(sw.bitwise_not(each) for each in (whole, mask, sw.cast(sw.abs(whole), "u8"))),
        *(function(mask, other_mask) for function in BITS[:3]),
        *(
            function(sw.cast(whole, dtype), sw.cast(counts, dtype))
            for function, dtype in product(BITS, ("i8", "i32", "i64"))
            for counts in (divisors, whole + 25, whole + 60)
        ),
    ],
    "integers": lambda whole, divisors: [
        sw.floor_divide(whole, divisors),
        sw.remainder(whole, divisors),
        sw.clip(whole, low=-2),
        sw.cast(whole, "i8") * 100,
        -sw.cast(sw.abs(whole), "u8"),
    ],
    "creation": lambda x: [
        sw.full([2, 3], 1.5),
        sw.full([], 7, "i32"),
        sw.full([0], 1, "bool"),
        sw.range(5),
        sw.range(1, -1, -0.3),
        sw.cast(x * 5, "i32"),
    ],
    "layout": lambda cube, x, y, vector: [
        sw.reshape(cube, [-1, 2]),
        sw.reshape(sw.slice(x, 0, 0), [4, 0]),
        sw.transpose(cube, [-1, 0, 1]),
        sw.expand(vector, [2, 3, 4]),
        sw.concat([x, y, x], -1),
        sw.stack([x, y], -1),
        *sw.split(cube, [1, 0, 3], -1),
    ],
    "slices": lambda x: [
        sw.slice(x, start, stop, step, -1)
        for start, stop in product((None, -9, -2, 1, 9), repeat=2)
        for step in (2, -1)
    ],
    "reductions": lambda cube, mask, whole: [
        *(function(cube, *how) for function in REDUCTIONS for how in ((), ([0, -1], True), (1,))),
        sw.sum(mask, 0),
        sw.max(mask, 0),
        sw.prod(sw.cast(whole, "i8"), 1),
    ],
    "extremes": lambda ties: [sw.argmax(ties), sw.argmin(ties, 0, True)],
    "sorts": lambda ties, permutations: [
        *(f(ties, *how) for f in (sw.sort, sw.argsort, sw.rank) for how in product((0, -1), BOTH)),
        sw.invert_permutation(permutations),
    ],
    "top k": lambda ties, square, ids, starts: [
        *sw.top_k(ties, 2),
        *sw.top_k(ties, 3, 0, smallest=True),
        *sw.top_k(ties, 3, excluded=square),
        *sw.top_k(ties, 2, 0, smallest=True, excluded=sw.slice(ids, 0, 2)),
        *sw.top_k(
            ties @ sw.transpose(ties), 3, excluded=ids, excluded_offsets=sw.slice(starts, 0, -1)
        ),
    ],
    "search": lambda ties, x, y, vector, square, ids, starts: [
        *sw.search(ties, vector, 2),
        *sw.search(x, y, 9, "cosine", square),
        *sw.search(ties, sw.reshape(ties, [1, -1, 4]), 3, "squared_distance", bias=sw.sum(x, 1)),
        *sw.search(x, y, 3, candidates=square),
        *sw.search(x, y, 3, "dot", ids, excluded_offsets=sw.slice(starts, 0, -1), candidates=ids),
    ],
    "counting": lambda ties, ids, weights, x, vector, mask: [
        *sw.unique(ties),
        sw.bincount(ids),
        sw.bincount(ids, weights, 12),
        sw.cumsum(x),
        sw.cumsum(mask, 0, exclusive=True, reverse=True),
        sw.searchsorted(sw.sort(sw.round(vector)), ties),
        sw.searchsorted(sw.sort(ties), sw.round(x), right=True),
    ],
    "grouping": lambda segments, order: [
        *sw.group_by_id(segments, 6),
        *sw.edges_to_csr(order, segments, 6),
    ],
    "selections": lambda x, mask, ties, other_mask, counts, square: [
        sw.mask_select(x, mask),
        sw.mask_select(sw.transpose(x), other_mask),
        sw.nonzero(ties),
        sw.one_hot(square, 3),
        sw.repeat(x, counts),
        sw.repeat(x, [2], -1),
    ],
    "layers": lambda x, y, cube, vector: [
        *(sw.linear(x, y, sw.sum(y, 1), name) for name in ("relu", "sigmoid", "tanh", "gelu")),
        sw.linear(x, y),
        sw.linear(cube, y, sw.sum(y, 1)),
        sw.linear(vector, y),
        sw.pairwise_dots(cube),
        sw.pairwise_dots(x, True),
        sw.layer_norm(cube, vector, vector, 0.1),
        sw.layer_norm(cube, None, vector),
        sw.softmax(cube, 1),
        sw.l2_normalize(cube, 0, 0.9),
    ],
    "attention": lambda x, y, cube: [
        sw.attention(x, y, y),
        sw.attention(cube, y, y, causal=True),
        sw.attention(x, y, y, bias=sw.linear(x, y), scale=0.5),
        sw.attention(x, y, y, sw.linear(x, y) > 0),
        sw.attention(x, y, y, sw.sum(x, 1, True) > 0),
    ],
    "losses": lambda x, y, labels, vector: [
        sw.huber_loss(x, y, "none", 0.5),
        sw.ranking_loss(x, vector, "sum", 0.5, hinge=True),
        *(
            sw.cross_entropy(
                x, labels, how, class_weights=shares, smoothing=smoothing, ignored_label=row(1)
            )
            for how in ("none", "sum", "mean")
            for shares, smoothing in product((None, sw.abs(vector)), (0, 0.2))
        ),
    ],
    "embedding": lambda x, square: sw.embedding(x, square, row(1)),
    "many tables": lambda x, y, ids, offsets, weights: sw.multi_embedding_bag(
        [x, sw.slice(y, 1, 3, axis=1)], [ids, ids], [offsets, offsets], "mean", [None, weights]
    ),
    "weighted bags": lambda x, ids, starts, weights, square, y: [
        sw.embedding_bag(x, *bags, mode, shares, padding)
        for bags, shares in (((ids, starts), weights), ((square, None), sw.slice(y, 2, axis=1)))
        for mode, padding in product(("sum", "mean"), (None, row(1)))
    ],
    "segment softmax": lambda members, offsets, order, segments: [
        sw.segment_softmax(members, offsets),
        sw.segment_softmax(members, offsets, order),
        sw.unsorted_segment_softmax(members, segments, 6),
    ],
    "rays": lambda weights, members, offsets: [
        *sw.composite_rays(weights, weights * 0.5, members, offsets),
        *sw.composite_rays(weights, sw.where(weights > 1, math.inf, weights), members, offsets),
    ],
    "filling in place": lambda x, vector: [
        *changed(x, lambda own: sw.fill(own, 3)),
        *changed(x, lambda own: sw.copy(vector, out=own)),
    ],
    "scatters in place": lambda x, ids, members, pairs, square, weights: changed(
        x,
        lambda own: [
            sw.index_copy(own, sw.slice(ids, 0, 1), 5, inplace=True),
            sw.index_fill(own, sw.slice(ids, 1, 2), 2, inplace=True),
            sw.index_add(own, ids, members, inplace=True),
            sw.index_reduce(own, ids, members, 0, "max", inplace=True),
            sw.scatter_nd(own, pairs, weights, "sum", inplace=True),
            sw.scatter_along_axis(own, square, 2, 1, "prod", inplace=True),
        ],
    ),
    "results in place": lambda x, y, vector, square, labels: [
        result
        for change in (
            partial(sw.take, y, labels),
            partial(sw.gather_nd, y, sw.slice(square, 0, 1, axis=1)),
            partial(sw.embedding, y, labels),
            partial(sw.embedding_bag, y, square),
            partial(sw.multi_embedding_bag, [y], [square]),
            partial(sw.linear, y, sw.stack([vector] * 4)),
        )
        for result in changed(x, lambda own, change=change: change(out=own))
    ],
}


def gathers(mode, cube, x, ids, wild, along, square, pairs):
    if mode != "raise":
        ids, square, pairs = wild, along, along
    options = {"mode": mode, "fill_value": -7}
    return [
        sw.take(cube, ids, **options),
        sw.take(cube, square, -2, **options),
        sw.take(cube, square, 1, batch_dims=1, **options),
        sw.take(cube, square, 2, batch_dims=1, **options),
        sw.take(sw.cast(x * 5, "i8"), sw.reshape(sw.slice(ids, 0, 1), []), **options),
        sw.gather_nd(cube, pairs, **options),
        sw.gather_nd(cube, square, 1, **options),
        sw.take_along_axis(x, square, 1, **options),
        sw.take_along_axis(x, sw.slice(square, 0, 1), -1, **options),
        sw.take_along_axis(sw.slice(x, 0, 1), square, 1, **options),
    ]


def scatters(mode, cube, x, whole, ids, wild, members, along, square, pairs, vector):
    if mode != "raise":
        ids, square, pairs = wild, along, along
    results = [
        sw.index_copy(x, ids, members, mode=mode),
        sw.index_add(cube, square, vector, 1, mode=mode),
        sw.index_fill(cube, square, [[9]], -1, mode=mode),
    ]
    for reduce, include_self in product(("none", "prod", *POOLS), BOTH):
        options = {"reduce": reduce, "mode": mode, "include_self": include_self}
        results += [
            sw.index_reduce(x, ids, members, **options),
            sw.index_reduce(whole, ids, sw.cast(members, "i64"), **options),
            sw.scatter_nd(cube, pairs, vector, **options),
            sw.scatter_along_axis(x, square, sw.slice(x, 2, axis=1), 1, **options),
        ]
    return results


def pools(reduce, x, cube, ids, starts, square, offsets, order, members, segments, weights):
    extreme = reduce in ("min", "max")
    results = [
        sw.embedding_bag(x, *bags, reduce, None, padding, last)
        for bags, last in (((ids, starts), False), ((ids, starts), True), ((square, None), False))
        for padding in (None, row(1))
    ]
    results += [
        sw.aggregate(x, offsets, ids, None, reduce),
        sw.aggregate(cube, offsets, ids, weights, reduce),
        sw.aggregate(cube, offsets, ids, sw.slice(members, 1, axis=1), reduce),
        sw.segment_reduce(members, offsets, reduce="prod", fill_value=2),
        sw.segment_reduce(sw.cast(members, "i32"), offsets, reduce=reduce),
    ]
    for found in (
        sw.segment_reduce(members, offsets, order, reduce, fill_value=-1, positions=extreme),
        sw.unsorted_segment_reduce(members, segments, 6, reduce, positions=extreme),
    ):
        results += found if extreme else [found]
    return results


def quantised(packed, ids, starts, square, weights):
    plain = sw.slice(packed, 0)
    return [
        sw.embedding(packed, square),
        sw.embedding(sw.as_quantized(plain, packed.quantized_bits, 5), ids),
        sw.embedding_bag(packed, ids, starts, "mean", weights),
        sw.dequantize_rows(sw.detach(packed)),
        sw.row_dots(packed, sw.sum(sw.embedding(packed, ids), 0)),
        *sw.search(packed, sw.embedding(packed, ids), 3),
        sw.take(packed, square),
        sw.take(packed, ids, mode="fill", fill_value=2),
        sw.embedding(plain, ids),
        sw.slice(packed, 1, axis=1),
        sw.sum(packed, 1),
    ]


CASES |= {f"gathers, {mode}": partial(gathers, mode) for mode in MODES}
CASES |= {f"scatters, {mode}": partial(scatters, mode) for mode in MODES}
CASES |= {f"pools, {reduce}": partial(pools, reduce) for reduce in POOLS}
CASES |= {f"{bits} bits": partial(quantised, table(bits)) for bits in (8, 4)}


def on_state(x, vector):
    sw.copy(vector, out=x)
    return x


def through_a_view(x):
    own = sw.copy(x)
    sw.fill(sw.slice(own, 0, 1), 1)
    return own


def renormed(x, ids):
    own = sw.copy(x)
    sw.renorm_rows(own, ids, 0.1)
    return own


def field(positive):
    grid = sw.HashGrid(levels=2, base_resolution=2, growth=1.1, level_size=64)
    return sw.hash_grid(sw.hash_grid_table(4, 2, grid), positive, grid)


# Calls with no standard form, and the operators that they leave in Strewn's domain.
OWN_CASES = {
    "state": (on_state, {"copy_into", "copy"}),
    "view": (through_a_view, {"copy", "slice", "fill"}),
    "max-norm": (renormed, {"renorm_rows"}),
    "field": (field, {"hash_grid_table", "hash_grid"}),
    "quantising": (
        lambda x, ids: sw.embedding(sw.quantize_rows(x), ids),
        {"quantize_rows", "embedding"},
    ),
    "random": (
        lambda x: [
            x + sw.random_uniform([4], 0.1, 0.3) + sw.random_normal([4]),
            sw.random_integers([3], 0, 9),
            sw.random_permutation(5),
        ],
        {"random_uniform", "random_normal", "random_integers", "random_permutation"},
    ),
}
