"""Checks a model's gradients against central differences of its own results, in f64."""

import numpy as np
import onnx
from building import load, placed, run
from onnx import helper

import strewn as sw


def single_node(operator, inputs, outputs, opset=22, **attributes):
    """A model of one node. `inputs` maps names to examples, or to None for those left out."""
    domain, _, name = operator.rpartition(".")
    names = [name if values is not None else "" for name, values in inputs.items()]
    while not names[-1]:
        names.pop()
    node = helper.make_node(name, names, outputs, domain=domain, **attributes)
    declared = [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(values.dtype), [None] * values.ndim
        )
        for name, values in given(inputs).items()
    ]
    results = [onnx.ValueInfoProto(name=name) for name in outputs if name]
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph([node], "one", declared, results)
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def given(inputs):
    return {name: values for name, values in inputs.items() if values is not None}


def assert_gradients_are_right(made, inputs):
    """For each floating-point input, along a random direction."""
    for value in made.graph.input:
        value.ClearField("type")
    inputs = {k: x.astype(np.float64) if x.dtype.kind == "f" else x for k, x in inputs.items()}
    names = [name for name, values in inputs.items() if values.dtype.kind == "f"]
    graph, tensors, rng = load(made), placed(inputs), np.random.default_rng(1)
    for name in names:
        tensors[name].requires_grad = True
    outputs = list(graph.run(tensors).values())
    factors = {i: rng.standard_normal(y.shape) for i, y in enumerate(outputs) if y.dtype == "f64"}
    loss = sum(sw.sum(outputs[i] * sw.tensor(factor)) for i, factor in factors.items())
    for name, gradient in zip(names, sw.grad(loss, [tensors[x] for x in names]), strict=True):
        step = 1e-6 * rng.standard_normal(inputs[name].shape)
        above, below = (run(graph, inputs | {name: inputs[name] + x}) for x in (step, -step))
        change = sum(((above[i] - below[i]) * factor).sum() for i, factor in factors.items())
        np.testing.assert_allclose((gradient.numpy() * step).sum(), change / 2, 1e-5, 1e-13)
