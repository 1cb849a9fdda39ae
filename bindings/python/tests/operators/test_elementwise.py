import numpy as np
import pytest
import torch
from torch.nn import functional

import strewn as sw
from support.compare import assert_same, check
from support.draw import trials
from support.dtypes import ALL, FLOATS, NUMERIC

ARITHMETIC = {"add": sw.add, "subtract": sw.subtract, "multiply": sw.multiply}
INTEGERS = [dtype for dtype in NUMERIC if dtype not in FLOATS]
COMPARISONS = [sw.equal, sw.not_equal, sw.less, sw.less_equal, sw.greater, sw.greater_equal]
SMOOTH = {
    sw.square: torch.square,
    sw.exp: torch.exp,
    sw.expm1: torch.expm1,
    sw.sin: torch.sin,
    sw.cos: torch.cos,
    sw.erf: torch.erf,
    sw.sigmoid: torch.sigmoid,
    sw.tanh: torch.tanh,
    sw.gelu: functional.gelu,
    sw.softplus: functional.softplus,
}
OF_POSITIVES = [sw.sqrt, sw.reciprocal, sw.log, sw.log1p]


def each(functions):
    return pytest.mark.parametrize("function", functions, ids=lambda function: function.__name__)


def pair_of_shapes(draw):
    shape = draw.shape(0, 5)
    return draw.broadcastable(shape), draw.broadcastable(shape)


@pytest.mark.parametrize("name", ARITHMETIC)
@trials(NUMERIC, small=15)
def test_arithmetic(draw, name):
    operands = map(draw.values, pair_of_shapes(draw))
    check(draw, ARITHMETIC[name], getattr(torch, name), *operands)


@trials(FLOATS)
def test_divide(draw):
    above, below = pair_of_shapes(draw)
    check(draw, sw.divide, torch.divide, draw.values(above), draw.nonzero(below))


@trials(FLOATS)
def test_relu(draw):
    data = draw.tied(draw.shape())
    check(draw, sw.relu, torch.relu, data, exact=True, order=0 if np.isnan(data).any() else 2)


@each([sw.floor_divide, sw.remainder])
@trials(INTEGERS, small=10)
def test_integer_division(draw, function):
    a, b = map(draw.values, pair_of_shapes(draw))
    with np.errstate(all="ignore"):
        expected = getattr(np, function.__name__)(a, b)
    assert_same(function(draw.tensor(a), draw.tensor(b)), expected, draw.dtype)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int32", "uint32", "int64"])
def test_bits(dtype):
    counts = [0, 1, 7, 8, 9, 31, 32, 33, 63, 64, 65, -1, -64, 2**31, 2**63 - 1, -(2**63)]
    drawn = np.random.default_rng(0).integers(-(2**63), 2**63, 16)
    b = np.concatenate([counts, drawn]).astype(dtype)
    a = b[:, None]
    oracles = {sw.bitwise_and: a & b, sw.bitwise_or: a | b, sw.bitwise_xor: a ^ b}
    if dtype != "bool":
        oracles |= {sw.shift_left: a << b, sw.shift_right: a >> b}
    for function, expected in oracles.items():
        np.testing.assert_array_equal(function(a, b).numpy(), expected, strict=True)
    np.testing.assert_array_equal(sw.bitwise_not(b).numpy(), ~b, strict=True)


def test_bits_need_integers():
    for refused in (
        lambda: sw.bitwise_and(1.0, 1.0),
        lambda: sw.bitwise_not(1.0),
        lambda: sw.shift_left(True, True),
        lambda: sw.shift_right(np.int32([1]), np.int64([1])),
    ):
        with pytest.raises(sw.DtypeError):
            refused()


@trials(FLOATS, small=15)
def test_power(draw):
    base, exponent = map(draw.nonzero, pair_of_shapes(draw))
    check(draw, sw.power, torch.pow, np.abs(base), exponent)


@each([sw.minimum, sw.maximum])
@trials(NUMERIC, small=10)
def test_extremes_of_two(draw, function):
    def oracle(a, b):
        """PyTorch's own shares the gradient of a tie."""
        wins = b < a if function is sw.minimum else b > a
        return torch.where(wins | (b.isnan() & ~a.isnan()), b, a)

    check(draw, function, oracle, *map(draw.tied, pair_of_shapes(draw)), exact=True, order=1)


@each(COMPARISONS)
@trials(ALL, small=5)
def test_comparisons(draw, function):
    a, b = map(draw.tied, pair_of_shapes(draw))
    expected = getattr(np, function.__name__)(a, b)
    assert_same(function(draw.tensor(a), draw.tensor(b)), expected, "bool")


@trials(["bool"])
def test_logic(draw):
    a, b = map(draw.values, pair_of_shapes(draw))
    assert_same(sw.logical_and(draw.tensor(a), draw.tensor(b)), np.logical_and(a, b), "bool")
    assert_same(sw.logical_or(draw.tensor(a), draw.tensor(b)), np.logical_or(a, b), "bool")
    assert_same(sw.logical_not(draw.tensor(a)), np.logical_not(a), "bool")


@trials(ALL, small=10)
def test_where(draw):
    shapes = pair_of_shapes(draw)
    mask = draw.values(draw.broadcastable(np.broadcast_shapes(*shapes)), "bool")
    check(
        draw,
        lambda a, b: sw.where(draw.tensor(mask, "bool"), a, b),
        lambda a, b: torch.where(torch.tensor(mask != 0), a, b),
        *map(draw.values, shapes),
        exact=True,
    )


@each(SMOOTH)
@trials(FLOATS, small=8)
def test_smooth_functions(draw, function):
    check(draw, function, SMOOTH[function], draw.values(draw.shape()))


@trials(FLOATS, small=8)
def test_tan(draw):
    check(draw, sw.tan, torch.tan, np.clip(draw.on_grid(draw.shape()), -1.25, 1.25))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_tan_keeps_its_digits_near_poles_and_zeros(dtype):
    data = (np.arange(-6000, 6000)[:, None] * np.pi / 2 + [0, 1e-3, 0.7]).astype(dtype)
    expected = np.tan(data.astype(np.float64))
    np.testing.assert_allclose(sw.tan(data).numpy(), expected, rtol=8 * np.finfo(dtype).eps)


@each(OF_POSITIVES)
@trials(FLOATS, small=8)
def test_functions_of_positives(draw, function):
    check(draw, function, getattr(torch, function.__name__), np.abs(draw.nonzero(draw.shape())))


@trials(FLOATS, small=8)
def test_gelu_by_tanh(draw):
    data = draw.values(draw.shape())
    check(draw, lambda x: sw.gelu(x, True), lambda x: functional.gelu(x, approximate="tanh"), data)


@trials(FLOATS, small=8)
def test_piecewise_linear_functions(draw):
    data = draw.on_grid(draw.shape())
    check(draw, sw.negate, torch.neg, data)
    check(draw, sw.abs, torch.abs, data)
    check(draw, lambda x: sw.clip(x, -0.5, 1), lambda x: x.clamp(-0.5, 1), data)
    check(draw, lambda x: sw.leaky_relu(x, 0.2), lambda x: functional.leaky_relu(x, 0.2), data)


@each([sw.sign, sw.floor, sw.ceil, sw.round])
@trials(FLOATS, small=8)
def test_steps(draw, function):
    data = draw.pick(draw.tied, draw.on_grid)(draw.shape())
    assert_same(function(draw.tensor(data)), getattr(np, function.__name__)(data), draw.dtype)
    assert_same(sw.is_nan(draw.tensor(data)), np.isnan(data), "bool")


@trials(FLOATS, small=8)
def test_dropout(draw):
    def drop(data):
        sw.set_seed(7)
        return sw.dropout(data, 0.75)

    data = draw.values(draw.shape())
    factors = torch.tensor(drop(sw.full(data.shape, 1, "f64")).numpy())
    assert set(factors.flatten().tolist()) <= {0, 4}
    check(draw, drop, lambda x: x * factors, data)


def test_pythons_operators():
    ids = sw.tensor([7, -7])
    assert [at.tolist() for at in (ids // 2, ids % 2, 15 // ids, 15 % ids, abs(ids), -ids)] == [
        [3, -4],
        [1, 1],
        [2, -3],
        [1, -6],
        [7, 7],
        [-7, 7],
    ]
    assert [at.tolist() for at in (ids < 7, ids <= 7, ids > -7, ids >= 8)] == [
        [False, True],
        [True, True],
        [True, False],
        [False, False],
    ]
    assert ((sw.tensor([3.0]) ** 2).item(), (2 ** sw.tensor([3.0])).item()) == (9, 8)
