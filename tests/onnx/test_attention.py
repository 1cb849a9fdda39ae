"""Attention and layer norms that a file spells out run as one operator each."""

import io

import numpy as np
import pytest
import torch
from building import agrees, assert_same, floats, load, model, planned, run
from torch.nn import functional

import strewn as sw

pytestmark = pytest.mark.usefixtures("_each_device")

LOWEST = np.finfo(np.float32).min


def attending(scores, mask="float[B, 1, 1, K] mask", **initializers):
    return model(
        f"""(float[B, 2, Q, 8] q, float[B, 2, K, 8] k, float[B, 2, K, 5] v, {mask})
            => (float[B, 2, Q, 5] y) {{
            columns = Transpose <perm = [0, 1, 3, 2]> (k)
            {scores}
            weights = Softmax <axis = -1> (scores)
            y = MatMul(weights, v)
        }}""",
        c=np.float32(0.3),
        **initializers,
    )


def operands(queries=70, keys=37):
    return {
        "q": floats(3, 2, queries, 8),
        "k": floats(3, 2, keys, 8, seed=1),
        "v": floats(3, 2, keys, 5, seed=2),
    }


def padding(hidden, keys=37):
    """One text is padded on the right, one on the left, and one is all padding."""
    mask = np.zeros((3, 1, 1, keys), np.float32)
    mask[0, ..., 20:] = mask[1, ..., :19] = mask[2] = hidden
    return mask


@pytest.mark.parametrize("hidden", [-2, LOWEST])
@pytest.mark.parametrize(
    "scores",
    [
        "dots = MatMul(q, columns) scaled = Div(dots, c) scores = Add(scaled, mask)",
        "dots = MatMul(q, columns) scaled = Mul(c, dots) scores = Add(mask, scaled)",
        "a = Mul(q, c) b = Mul(columns, c) dots = MatMul(a, b) scores = Add(dots, mask)",
        "scores = MatMul(q, columns)",
    ],
)
def test_each_spelling_of_the_scores_is_found(scores, hidden):
    made = attending(scores)
    inputs = operands() | {"mask": padding(hidden)}
    inputs["q"] /= 8
    plan = agrees(made, **inputs)
    assert plan.count("attention") == 1
    assert "matmul" not in plan


@pytest.mark.parametrize("choice", ["Where(mask, dots, never)", "Where(mask, never, dots)"])
def test_a_choice_of_minus_infinity_is_a_mask(choice):
    made = attending(
        f"dots = MatMul(q, columns) scores = {choice}", "bool[Q, K] mask", never=np.float32("-inf")
    )
    inputs = operands() | {"mask": floats(70, 37) > 0}
    inputs["q"] /= 8
    assert "attention" in agrees(made, **inputs)


def test_a_choice_of_a_finite_number_is_no_mask():
    made = attending("dots = MatMul(q, columns) scores = Where(mask, dots, c)", "bool[Q, K] mask")
    assert "attention" not in agrees(made, **operands(), mask=floats(70, 37) > 0)


def test_a_query_that_sees_no_key_gives_zeros_and_finite_gradients():
    graph = load(attending("dots = MatMul(q, columns) scores = Add(dots, mask)"))
    inputs = operands() | {"mask": padding(-np.inf)}
    (served,) = run(graph, inputs)
    assert not served[2].any()
    ours = {name: sw.tensor(values, requires_grad=True) for name, values in inputs.items()}
    theirs = {name: torch.tensor(values, requires_grad=True) for name, values in inputs.items()}
    expected = functional.scaled_dot_product_attention(*theirs.values(), scale=1)
    expected.sum().backward()
    assert_same([served], [expected.detach().numpy()], 1e-4, 1e-5)
    gradients = sw.grad(sw.sum(graph.run(ours)["y"]), [ours[name] for name in "qkv"])
    wanted = [theirs[name].grad.numpy() for name in "qkv"]
    assert_same([gradient.numpy() for gradient in gradients], wanted, 1e-4, 1e-4)


class Heads(torch.nn.Module):
    def __init__(self, causal):
        super().__init__()
        self.project, self.causal = torch.nn.Linear(16, 48), causal

    def forward(self, x, seen):
        parts = self.project(x).chunk(3, -1)
        heads = [part.view(*x.shape[:2], 4, 4).transpose(1, 2) for part in parts]
        mask = None if self.causal else seen[:, None, None]
        out = functional.scaled_dot_product_attention(*heads, mask, is_causal=self.causal)
        return out * seen[:, None, :, None]


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("dynamo", [False, True])
@pytest.mark.filterwarnings("ignore")
def test_pytorchs_attention_is_found_in_either_export(dynamo, causal):
    torch.manual_seed(0)
    heads, file = Heads(causal).eval(), io.BytesIO()
    sample = (torch.randn(2, 5, 16), torch.ones(2, 5, dtype=torch.bool))
    names, axes = ["x", "seen"], {0: "batch", 1: "length"}
    if dynamo:
        program = torch.onnx.export(heads, sample, dynamic_shapes=[axes, axes], verbose=False)
        file.write(program.model_proto.SerializeToString())
    else:
        sizes = dict.fromkeys(names, axes)
        torch.onnx.export(heads, sample, file, dynamo=False, input_names=names, dynamic_axes=sizes)
    graph = sw.Graph.load_bytes(file.getvalue())
    x, seen = torch.randn(3, 9, 16), torch.arange(9) < torch.tensor([[9], [4], [0]])
    expected = heads(x, seen).detach().numpy()
    assert_same(run(graph, {"x": x.numpy(), "seen": seen.numpy()}), [expected])
    assert planned(graph).count("attention") == 1


def normalizing(axis, square="Pow(centred, two)"):
    return model(
        f"""(float[B, 6, 6] x) => (float[B, 6, 6] y) {{
            mean = ReduceMean <axes = [{axis}]> (x)
            centred = Sub(x, mean)
            squares = {square}
            variance = ReduceMean <axes = [{axis}]> (squares)
            padded = Add(variance, epsilon)
            deviation = Sqrt(padded)
            normal = Div(centred, deviation)
            scaled = Mul(normal, scale)
            y = Add(scaled, bias)
        }}""",
        opset=13,
        two=np.float32(2),
        epsilon=np.float32(0.25),
        scale=floats(6, seed=1),
        bias=floats(6, seed=2),
    )


@pytest.mark.parametrize("square", ["Pow(centred, two)", "Mul(centred, centred)"])
@pytest.mark.parametrize("axis", [-1, 2])
def test_a_layer_norm_is_found_with_its_scale_and_bias(axis, square):
    assert agrees(normalizing(axis, square), x=floats(3, 6, 6)) == ["layer_norm"]


def test_a_norm_along_another_axis_is_left_as_it_is():
    assert "layer_norm" not in agrees(normalizing(1), x=floats(3, 6, 6))
