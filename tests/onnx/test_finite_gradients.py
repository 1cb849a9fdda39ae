"""Where PyTorch's results and gradients are finite, its export's are the same."""

import numpy as np
import pytest
import torch
from building import assert_same, floats, load, model, planned, run
from torch import nn
from torch.nn import functional
from tuning import Module, assert_trains_alike, export, unfreeze

import strewn as sw

BOTH = ["TorchScript", "dynamo"]
# Each takes rows of which the first is zero, and stays so.
AT_ZERO = {
    "norm": lambda x: x.norm(dim=1),
    "3-norm": lambda x: x.norm(p=3, dim=1),
    "std": lambda x: x.std(1),
    "normalize": lambda x: functional.normalize(x),
    "cosine": lambda x: functional.cosine_similarity(x, x.flip(0) + 1),
    "distance": lambda x: functional.pairwise_distance(x, 2 * x, eps=0),
}
# Each takes numbers whose exponentials overflow.
FAR_OUT = {
    "logsigmoid": functional.logsigmoid,
    "logistic loss": lambda x: functional.binary_cross_entropy_with_logits(
        x, torch.ones(3, 4) / 4, reduction="none"
    ),
}


@pytest.mark.parametrize(
    ("exporter", "functions"),
    [
        ("TorchScript", AT_ZERO | {"cdist": lambda x: torch.cdist(x, x)}),
        ("dynamo", AT_ZERO | {"sinc": torch.sinc}),
    ],
)
def test_functions_of_a_zero_vector(exporter, functions):
    def forward(self, x):
        return torch.cat([each(self.layer(x)).flatten() for each in functions.values()])

    torch.manual_seed(0)
    module = Module(forward, layer=nn.Linear(4, 4, bias=False)).eval()
    batch = {"x": floats(3, 4) * np.float32([[0], [1], [1]])}
    graph = sw.Graph.load_bytes(export(module, batch, exporter))
    assert_trains_alike(module, unfreeze(graph, module), batch)


@pytest.mark.parametrize(
    ("exporter", "functions"),
    [
        ("TorchScript", FAR_OUT),
        ("dynamo", FAR_OUT | {"logaddexp": lambda x: torch.logaddexp(x, x.flip(0))}),
    ],
)
def test_logarithms_of_what_overflows(exporter, functions):
    def forward(self, x):
        return torch.cat([each(x + self.shift) for each in functions.values()]) / 100

    module = Module(forward, shift=nn.Parameter(torch.tensor([1.0, 2, 3, 4]))).eval()
    batch = {"x": np.float32([[-200], [0], [200]])}
    graph = sw.Graph.load_bytes(export(module, batch, exporter))
    assert_trains_alike(module, unfreeze(graph, module), batch, rate=100)


@pytest.mark.parametrize("exporter", BOTH)
def test_attention_whose_rows_are_wholly_masked(exporter):
    def forward(self, ids):
        state, future = self.items(ids), torch.ones(4, 4, dtype=torch.bool).triu(1)
        masks = {"key_padding_mask": ids == 0, "attn_mask": future, "need_weights": False}
        state = state + self.attention(state, state, state, **masks)[0]
        allowed = (~future & (ids != 0)[:, None])[:, None]
        heads = state[:, None]
        return functional.scaled_dot_product_attention(heads, heads, heads, allowed)[:, 0] + state

    torch.manual_seed(0)
    attention = nn.MultiheadAttention(4, 2, batch_first=True)
    for bias in (attention.in_proj_bias, attention.out_proj.bias):
        nn.init.normal_(bias)
    module = Module(forward, items=nn.Embedding(9, 4, padding_idx=0), attention=attention).eval()
    batch = {"ids": np.array([[0, 0, 3, 4], [1, 2, 3, 4], [0, 0, 0, 0]])}
    unfolded = {"TorchScript": "TorchScript, unfolded", "dynamo": "dynamo, unoptimised"}[exporter]
    graph = sw.Graph.load_bytes(export(module, batch, unfolded))
    assert_trains_alike(module, unfreeze(graph, module), batch)


def gradient_of(nodes, x, **initializers):
    graph = load(model(f"(float[n, m] x) => (float[] y) {{ {nodes} }}", **initializers))
    x = sw.tensor(np.float32(x), requires_grad=True)
    y = graph.run({"x": x})["y"]
    return y.numpy(), sw.grad(y, [x])[0].numpy()


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize(
    "norm",
    [
        "y = ReduceL2(x, axes)",
        "s = ReduceSumSquare(x, axes)  y = Sqrt(s)",
        "q = Mul(x, x)  s = ReduceSum(q, axes)  y = Pow(s, half)",
    ],
)
def test_the_norm_of_a_zero_row_has_no_gradient(norm):
    found = gradient_of(norm, [[0, 0], [3, 4]], axes=[1], half=np.float32(0.5))
    assert_same(found, [np.float32([[0], [5]]), np.float32([[0, 0], [0.6, 0.8]])])


def test_the_first_power_of_zero_keeps_its_gradient():
    assert gradient_of("y = Pow(x, one)", [[0, 2]], one=np.float32(1))[1].tolist() == [[1, 1]]


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize(
    ("branch", "derivative"),
    [
        ("b = Sqrt(x)", 0.25),
        ("b = Div(one, x)", -1 / 16),
        ("l = Log(x)  b = Mul(x, l)", np.log(4) + 1),
        ("n = Neg(x)  e = Exp(n)  b = Sub(e, one)", -np.exp(-4)),
    ],
)
@pytest.mark.parametrize(
    "choice", ["c = Greater(x, one)  y = Where(c, b, x)", "c = Less(x, one)  y = Where(c, x, b)"]
)
def test_a_branch_that_is_not_taken_gives_no_gradient(branch, derivative, choice):
    _, gradient = gradient_of(f"{branch}  {choice}", [[-200, 0, 4]], one=np.float32(1))
    assert_same([gradient], [np.float32([[1, 1, derivative]])])


@pytest.mark.usefixtures("_each_device")
def test_only_attention_makes_zeros_of_a_masked_row_and_a_nan_stays():
    x = [[-np.inf, -np.inf], [0, -np.inf], [np.nan, 0]]
    rows = np.float32([[2], [3]])
    attended, gradient = gradient_of("p = Softmax(x)  y = MatMul(p, rows)", x, rows=rows)
    assert_same([attended, gradient[:2]], [np.float32([[0], [2], [np.nan]]), np.zeros((2, 2), "f")])
    assert np.isnan(gradient_of("y = Softmax(x)", x)[0][0]).all()
    cleaned = "p = Softmax(x)  n = IsNaN(p)  y = Where(n, zero, p)"
    found = gradient_of(cleaned, x, zero=np.float32(0))
    assert_same(found, [np.float32([[0, 0], [1, 0], [0, 0]]), np.zeros((3, 2), "f")])


def test_the_logarithm_of_a_softmax_does_not_underflow():
    graph = load(model("(float[n] x) => (float[] y) { p = Softmax(x)  y = Log(p) }"))
    assert run(graph, {"x": np.float32([500, -500])})[0].tolist() == [0, -1000]
    assert planned(graph) == ["log_softmax"]
