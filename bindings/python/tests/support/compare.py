"""Compares an operator with an oracle: its values, first and second derivatives, and forms."""

import math

import numpy as np
import torch

import strewn as sw
from support.dtypes import FLOATS, HALVES, TORCH, rounded, wide

# The error of the arithmetic, as a share of the largest value. Half types compute in f32.
ARITHMETIC_ERROR = {"f64": 1e-11, "f32": 2e-5, "f16": 2e-5, "bf16": 2e-5}
LONG_SUM_FACTOR = 20  # a large trial's sums and products are that much less exact
GRADIENT_ROUNDINGS = 4  # a gradient rule rounds its intermediate results to the tensor's type
MOST_GROWTH = 4  # or a half type's tolerance would swallow the values


def assert_same(actual, expected, dtype):
    """`actual` has this type and exactly these values."""
    assert (actual.dtype, actual.shape) == (dtype, np.shape(expected))
    ours, theirs = wide(actual), rounded(expected, dtype)
    if not np.array_equal(ours, theirs):
        np.testing.assert_array_equal(ours, theirs)


def assert_close(actual, expected, dtype, large=False, slack=0.0):
    """As `assert_same`, within one rounding to `dtype`, the arithmetic's error and `slack`."""
    if dtype not in FLOATS:
        assert_same(actual, expected, dtype)
        return
    assert (actual.dtype, actual.shape) == (dtype, np.shape(expected))
    scale = np.abs(expected).max(where=np.isfinite(expected), initial=0.01 if large else 1)
    error = ARITHMETIC_ERROR[dtype] * (LONG_SUM_FACTOR if large else 1) + slack
    bounds = {"rtol": torch.finfo(TORCH[dtype]).eps, "atol": error * scale}
    ours, theirs = wide(actual), rounded(expected, dtype)
    if not np.allclose(ours, theirs, **bounds):
        np.testing.assert_allclose(ours, theirs, **bounds)


def assert_same_bits_on_one_thread(compute):
    """`compute` returns a list of tensors."""
    threads = sw.num_threads()
    together = [tensor.numpy().tobytes() for tensor in compute()]
    sw.set_num_threads(1)
    alone = [tensor.numpy().tobytes() for tensor in compute()]
    sw.set_num_threads(threads)
    same = together == alone
    assert same, f"{threads} threads and 1 give different bits"


def check(draw, ours, oracle, *operands, exact=False, dtype=None, order=2, form=None):
    """Checks `ours` on Strewn tensors against `oracle` on wide PyTorch tensors.

    `operands` are wide arrays of the draw's type, and `dtype` is the result's if it differs.
    `order` is the highest derivative to compare. `form` is "into" or "inplace".
    """
    dtype = dtype or draw.dtype
    order = order if {dtype, draw.dtype} <= set(FLOATS) else 0
    tensors = [draw.tensor(operand) for operand in operands]
    twins = [torch.from_numpy(np.array(operand)).requires_grad_(order > 0) for operand in operands]
    reference = oracle(*twins)
    expected = reference.detach().numpy()

    def assert_right(result):
        if exact:
            assert_same(result, expected, dtype)
        else:
            assert_close(result, expected, dtype, draw.large)

    assert_right(ours(*tensors))
    if form == "into":
        out = draw.writable(draw.values(expected.shape, dtype), dtype)
        assert ours(*tensors, out=out) is out
        assert_right(out)
    if form == "inplace":
        data = draw.writable(operands[0])
        assert ours(data, *tensors[1:], inplace=True) is data
        assert_right(data)
    if order == 0:
        if draw.large:
            assert_same_bits_on_one_thread(lambda: [ours(*tensors)])
        return

    recorded = _in_place_on_a_copy(ours) if form == "inplace" and draw.chance(0.3) else ours
    wanted = [position for position in range(len(operands)) if draw.chance(0.85)] or [0]
    for position in wanted:
        tensors[position].requires_grad = True
    result = recorded(*tensors)
    assert_right(result)
    pairs = [(tensors[position], twins[position]) for position in wanted]
    _check_derivatives(draw, result, reference, pairs, order)


def _in_place_on_a_copy(operator):
    return lambda data, *others: operator(sw.copy(data), *others, inplace=True)


def _check_derivatives(draw, result, reference, pairs, order):
    inputs, twins = map(list, zip(*pairs, strict=True))
    work = max(tensor.size for tensor in (result, *inputs))
    coarsest = max(torch.finfo(TORCH[dtype]).eps for dtype in (result.dtype, draw.dtype))

    def assert_right(gradients, references, tensors):
        for actual, expected, tensor in zip(gradients, references, tensors, strict=True):
            # The terms of an element may cancel, while their errors add up like a random walk.
            growth = math.sqrt(max(work / max(actual.size, 1), 1))
            slack = GRADIENT_ROUNDINGS * coarsest * min(growth, MOST_GROWTH)
            slack += 0 if draw.large else ARITHMETIC_ERROR[tensor.dtype] * growth
            assert_close(actual, expected.numpy(force=True), tensor.dtype, draw.large, slack)

    values = draw.values(result.shape, result.dtype)
    incoming, incoming_twin = draw.tensor(values, result.dtype), torch.tensor(values)
    twice = order == 2 and draw.dtype not in HALVES and (draw.dtype == "f64" or not draw.large)
    references = _torch_grad(reference, twins, incoming_twin.requires_grad_(), twice)
    assert_right(sw.grad(result, inputs, incoming), references, inputs)
    if draw.large:
        assert_same_bits_on_one_thread(lambda: sw.grad(result, inputs, incoming))
    else:
        result.backward(incoming)
        assert_right([_pending(tensor) for tensor in inputs], references, inputs)
        sw.clear_grad()
    if not twice:
        return

    incoming.requires_grad = True
    gradients = sw.grad(result, inputs, incoming, differentiable=True)
    assert_right(gradients, references, inputs)
    probes = [draw.values(tensor.shape) for tensor in inputs]
    ours = sum(sw.sum(at * draw.tensor(by)) for at, by in zip(gradients, probes, strict=True))
    theirs = sum((at * torch.tensor(by)).sum() for at, by in zip(references, probes, strict=True))
    second = _torch_grad(theirs, [*twins, incoming_twin], None, False)
    if ours.requires_grad:
        assert_right(sw.grad(ours, [*inputs, incoming]), second, [*inputs, incoming])
    else:
        assert not any(expected.any() for expected in second), "the gradients were not recorded"


def _pending(tensor):
    gradient = tensor.grad
    return sw.full(tensor.shape, 0, tensor.dtype) if gradient is None else gradient


def _torch_grad(output, inputs, incoming, differentiable):
    if not output.requires_grad:
        return [torch.zeros_like(tensor) for tensor in inputs]
    return torch.autograd.grad(
        output, inputs, incoming, create_graph=differentiable, materialize_grads=True
    )
