import math

import numpy as np
import pytest
import torch
from torch.nn import functional

import strewn as sw
from support.compare import check
from support.draw import trials
from support.dtypes import FLOATS, rounded

POINTWISE = {
    sw.squared_loss: functional.mse_loss,
    sw.absolute_loss: functional.l1_loss,
    sw.huber_loss: functional.huber_loss,
    sw.logistic_loss: functional.binary_cross_entropy_with_logits,
    sw.poisson_loss: functional.poisson_nll_loss,
}


def any_reduction(draw):
    return draw.pick("none", "mean", "mean" if draw.large else "sum")


@pytest.mark.parametrize("loss", POINTWISE, ids=lambda loss: loss.__name__)
@trials(FLOATS, small=10)
def test_pointwise_losses(draw, loss):
    shape, reduce = draw.shape(empty=False), any_reduction(draw)
    # At Huber's bend the second derivative is a matter of convention.
    predictions = draw.on_grid(shape)
    targets = rounded(np.abs(draw.on_grid(shape)) / 2, draw.dtype)
    bent = loss is sw.huber_loss and (np.abs(predictions - targets) == 1).any()
    check(
        draw,
        lambda a, b: loss(a, b, reduce),
        lambda a, b: POINTWISE[loss](a, b, reduction=reduce),
        predictions,
        targets,
        order=1 if bent else 2,
    )


@trials(FLOATS, small=15)
def test_ranking_loss(draw):
    shape, reduce, hinge = draw.shape(empty=False), any_reduction(draw), draw.chance()

    def oracle(positives, negatives):
        if hinge:
            losses = functional.relu(0.5 - positives + negatives)
        else:
            losses = -functional.logsigmoid(positives - negatives - 0.5)
        return losses if reduce == "none" else getattr(losses, reduce)()

    scores = draw.on_grid(draw.broadcastable(shape)), draw.on_grid(shape)
    check(draw, lambda a, b: sw.ranking_loss(a, b, reduce, 0.5, hinge), oracle, *scores)


@trials(FLOATS)
def test_cross_entropy(draw):
    classes = draw.extent(empty=False)
    labels = draw.ids(draw.shape(0, 3, each=classes), classes)
    reduce, smoothing, ignored = any_reduction(draw), draw.pick(0, 0.2), draw.pick(-100, -1, 0)
    labels[draw.rng.random(labels.shape) < 0.2] = ignored
    weights = np.abs(draw.nonzero((classes,))) if draw.chance() else None
    counted = (labels != ignored).any()

    def ours(logits):
        return sw.cross_entropy(
            logits,
            draw.index_tensor(labels),
            reduce,
            class_weights=None if weights is None else draw.tensor(weights),
            smoothing=smoothing,
            ignored_label=ignored,
        )

    def oracle(logits):
        loss = functional.cross_entropy(
            logits.reshape(math.prod(labels.shape), classes),
            torch.from_numpy(labels).flatten(),
            None if weights is None else torch.from_numpy(weights),
            ignore_index=ignored,
            reduction=reduce if counted or reduce == "none" else "sum",  # its mean of none is NaN
            label_smoothing=smoothing,
        )
        return loss.reshape(labels.shape) if reduce == "none" else loss

    check(draw, ours, oracle, draw.values((*labels.shape, classes)) * draw.pick(1, 1, 1, 8))
