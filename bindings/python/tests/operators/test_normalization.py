from torch.nn import functional

import strewn as sw
from support.compare import check
from support.draw import trials
from support.dtypes import FLOATS


@trials(FLOATS)
def test_softmax(draw):
    data = draw.values(draw.shape(1)) * draw.pick(1, 1, 1, 64)
    axis = draw.axis(data.ndim)
    check(draw, lambda x: sw.softmax(x, axis), lambda x: x.softmax(axis), data)


@trials(FLOATS)
def test_log_softmax(draw):
    data = draw.values(draw.shape(1))
    axis = draw.axis(data.ndim)
    check(draw, lambda x: sw.log_softmax(x, axis), lambda x: x.log_softmax(axis), data)


@trials(FLOATS)
def test_layer_norm(draw):
    shape = draw.shape(1, empty=False)
    check(
        draw,
        lambda *operands: sw.layer_norm(*operands, epsilon=0.1),
        lambda x, *affine: functional.layer_norm(x, shape[-1:], *affine, eps=0.1),
        *map(draw.values, [shape, shape[-1:], shape[-1:]][: draw.between(1, 3)]),
    )


@trials(FLOATS)
def test_l2_normalize(draw):
    data = draw.nonzero(draw.shape(1))
    axis, epsilon = draw.axis(data.ndim), draw.pick(1e-12, 0.9)
    check(
        draw,
        lambda x: sw.l2_normalize(x, axis, epsilon),
        lambda x: functional.normalize(x, dim=axis, eps=epsilon),
        data,
    )
