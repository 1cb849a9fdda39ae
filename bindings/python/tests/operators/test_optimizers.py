import numpy as np
import pytest
import torch
from torch.nn import functional

import strewn as sw
from support.bags import Bags, bag_count, table_shape
from support.compare import assert_close
from support.draw import trials
from support.dtypes import FLOATS, HALVES, TORCH, in_strewn, wide

ALGORITHMS = ["SGD", "Adagrad", "Adam", "AdamW", "RMSprop"]
STEPS = 4


def draw_settings(draw, name):
    """Any of the algorithm's settings; the others keep their defaults."""
    choices = {"lr": 0.05, "weight_decay": 0.125}
    if name == "SGD":
        choices["momentum"] = 0.9
    elif name == "RMSprop":
        choices |= {"eps": 1e-3, "alpha": 0.8, "momentum": 0.9}
    else:
        choices["eps"] = 1e-3
        choices |= {"betas": (0.8, 0.9)} if "Adam" in name else {"initial_accumulator": 0.1}
    settings = {key: value for key, value in choices.items() if draw.chance(0.6)}
    if "weight_decay" in settings and name != "SGD":
        settings["eps"] = 1e-3  # or a gradient that the decay nearly cancels is all rounding error
    nesterov = name == "SGD" and "momentum" in settings and draw.chance()
    return settings | {"nesterov": True} if nesterov else settings


def pytorchs(name, parameters, settings):
    keywords = {key.replace("accumulator", "accumulator_value"): at for key, at in settings.items()}
    return getattr(torch.optim, name)(parameters, **keywords)


class Table:
    """A parameter, and its twin in PyTorch as f64."""

    def __init__(self, draw, shape):
        self.draw = draw
        values = draw.values(shape)
        self.ours = draw.writable(values)
        self.ours.requires_grad = True
        self.twin = torch.tensor(values, requires_grad=True)

    def backward(self, ours, theirs):
        incoming = self.draw.on_grid(ours.shape)
        ours.backward(self.draw.tensor(incoming))
        theirs.backward(torch.tensor(incoming))

    def look_up(self):
        """Leaves a row-sparse gradient pending, and returns the rows that it touches."""
        draw, (rows, width) = self.draw, self.ours.shape
        bags = Bags.draw(draw, (rows, width), bag_count(draw, width), include_last_offset=False)
        indices, style = draw.index_tensor(bags.indices), draw.between(0, 3)
        if style < 2:
            found = (sw.take, sw.embedding)[style](self.ours, indices)
            self.backward(found, self.twin[torch.from_numpy(bags.indices)])
        elif style == 2:
            found = sw.gather_nd(self.ours, bags.indices[..., None])
            self.backward(found, self.twin[torch.from_numpy(bags.indices)])
        else:
            weights = draw.rng.choice([0.5, 1, -2], bags.indices.shape)
            found = sw.embedding_bag(self.ours, indices, bags.offsets, "sum", draw.tensor(weights))
            self.backward(found, bags.pool(self.twin, torch.tensor(weights), "sum"))
        return np.bincount(bags.indices.reshape(-1), minlength=rows) > 0

    def look_up_some(self):
        """As `look_up`, with up to three lookups for the step to merge."""
        return torch.tensor(np.any([self.look_up() for _ in range(self.draw.pick(1, 1, 3))], 0))

    def assert_alike(self):
        """Compares the two, then evens out their rounding and clears the twin's gradient."""
        assert self.ours.grad is None
        dtype = self.draw.dtype
        slack = torch.finfo(TORCH[dtype]).eps if dtype in HALVES else 0
        assert_close(self.ours, self.twin.detach().numpy(), dtype, self.draw.large, slack)
        self.twin.data.copy_(torch.from_numpy(wide(self.ours)))
        self.twin.grad = None


@pytest.mark.parametrize("name", ALGORITHMS)
@trials(FLOATS, small=8)
def test_dense_steps_are_pytorchs(draw, name):
    tables = [Table(draw, draw.shape(0, 3)) for _ in range(1 if draw.large else 3)]
    settings, twins = draw_settings(draw, name), [table.twin for table in tables]
    clip_norm, clip_value = draw.pick(0, 0, 3), draw.pick(0, 0, 0.5)
    ours = getattr(sw.optim, name)(
        [table.ours for table in tables], clip_norm=clip_norm, clip_value=clip_value, **settings
    )
    theirs = pytorchs(name, twins, settings)
    for _ in range(STEPS):
        for table in tables:
            if draw.chance(0.8):
                table.backward(table.ours * 2, table.twin * 2)
        with_gradients = [twin for twin in twins if twin.grad is not None]
        if clip_norm and with_gradients:
            torch.nn.utils.clip_grad_norm_(with_gradients, clip_norm)
        if clip_value and with_gradients:
            torch.nn.utils.clip_grad_value_(with_gradients, clip_value)
        ours.step()
        theirs.step()
        for table in tables:
            table.assert_alike()


@pytest.mark.parametrize("name", ALGORITHMS)
@trials(FLOATS, small=8, large=False)
def test_the_dense_rule_is_pytorchs_step_on_the_dense_gradient(draw, name):
    table, settings = Table(draw, table_shape(draw)), draw_settings(draw, name)
    ours = getattr(sw.optim, name)(table.ours, sparse_rule="dense", **settings)
    theirs = pytorchs(name, [table.twin], settings)
    for _ in range(STEPS):
        table.look_up_some()
        ours.step()
        theirs.step()
        table.assert_alike()


@pytest.mark.parametrize("name", ALGORITHMS)
@trials(FLOATS, small=8)
def test_a_lazy_step_is_pytorchs_on_the_rows_touched(draw, name):
    table, settings = Table(draw, table_shape(draw)), draw_settings(draw, name)
    clip_norm = draw.pick(0, 0, 3)
    ours = getattr(sw.optim, name)(table.ours, clip_norm=clip_norm, **settings)
    theirs = pytorchs(name, [table.twin], settings)

    def by_row():
        state = theirs.state[table.twin]
        return {"rows": table.twin.data} | {key: at for key, at in state.items() if key != "step"}

    for _ in range(2 if draw.large else STEPS):
        untouched = ~table.look_up_some()
        before = {key: at[untouched] for key, at in by_row().items()}
        if clip_norm:
            torch.nn.utils.clip_grad_norm_(table.twin, clip_norm)
        ours.step()
        theirs.step()
        for key, at in by_row().items():
            at[untouched] = before.get(key, 0)
        assert np.array_equal(wide(table.ours)[untouched.numpy()], before["rows"])
        table.assert_alike()


@pytest.mark.parametrize("name", ["Adam", "AdamW"])
@trials(["f32", "f64"], small=8, large=False)
def test_row_steps_treat_each_row_as_a_parameter_of_its_own(draw, name):
    table, settings = Table(draw, (12, draw.extent(empty=False))), draw_settings(draw, name)
    ours = getattr(sw.optim, name)(table.ours, sparse_rule="row_steps", **settings)
    rows = [row.requires_grad_() for row in table.twin.detach()]
    theirs = pytorchs(name, rows, settings)
    for _ in range(STEPS):
        touched = table.look_up_some()
        for row, gradient, is_touched in zip(rows, table.twin.grad, touched, strict=True):
            row.grad = gradient if is_touched else None
        ours.step()
        theirs.step()
        table.assert_alike()


@trials(FLOATS, small=8)
def test_rowwise_adagrad_accumulates_each_rows_mean_square(draw):
    table = Table(draw, table_shape(draw))
    ours = sw.optim.RowwiseAdagrad(table.ours, 0.1, initial_accumulator=0.5)
    accumulator = 0.5
    for _ in range(STEPS):
        table.look_up_some()
        accumulator = accumulator + table.twin.grad.square().mean(1, keepdim=True)
        table.twin.data -= 0.1 * table.twin.grad / (accumulator.sqrt() + 1e-10)
        ours.step()
        table.assert_alike()


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_a_classifier_trains_as_it_does_in_pytorch(mode):
    rng = np.random.default_rng(0)
    start = [rng.standard_normal(shape) for shape in [(200, 8), (16, 8), (16,), (5, 16)]]
    table, *layers = ours = [in_strewn(values, "f64", requires_grad=True) for values in start]
    twin, *twin_layers = theirs = [torch.tensor(values, requires_grad=True) for values in start]
    optimizer = sw.optim.Adagrad(table, 0.2, initial_accumulator=0.1)
    optimizer.add_group(layers, 0.01, algorithm=sw.optim.Adam)
    peers = [
        torch.optim.Adagrad([twin], 0.2, initial_accumulator_value=0.1),
        torch.optim.Adam(twin_layers, 0.01),
    ]

    def loss(library, pooled, layers, labels):
        hidden = library.relu(library.linear(pooled, layers[0], layers[1]))
        return library.cross_entropy(library.linear(hidden, layers[2]), labels)

    for _ in range(25):
        ids = torch.from_numpy(rng.integers(0, 200, (32, 6)))
        labels = ids[:, 0] % 5
        loss(sw, sw.embedding_bag(table, ids, mode=mode), layers, labels).backward()
        pooled = functional.embedding_bag(ids, twin, mode=mode)
        loss(functional, pooled, twin_layers, labels).backward()
        optimizer.step()
        for peer in peers:
            peer.step()
            peer.zero_grad()
    for parameter, expected, first in zip(ours, theirs, start, strict=True):
        assert not np.allclose(parameter.numpy(), first)
        assert_close(parameter, expected.detach().numpy(), "f64", slack=1e-9)
