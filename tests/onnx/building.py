"""Writes small models in ONNX's text form, and runs them in Strewn and in ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

import strewn as sw

IR_VERSION = 10


def model(text, opset=18, **initializers):
    made = onnx.parser.parse_model(
        f'<ir_version: {IR_VERSION}, opset_import: ["": {opset}, "strewn": 1]> graph {text}'
    )
    if "com.microsoft." in text:
        made.opset_import.add(domain="com.microsoft", version=1)
    for name, values in initializers.items():
        made.graph.initializer.append(numpy_helper.from_array(np.asarray(values), name))
    return made


def load(made):
    return sw.Graph.load_bytes(made.SerializeToString())


def placed(inputs):
    return {name: sw.tensor(values) for name, values in inputs.items()}


def run(graph, inputs):
    return [tensor.numpy() for tensor in graph.run(placed(inputs)).values()]


def run_reference(made, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(made.SerializeToString(), options).run(None, inputs)


def assert_same(results, expected, rtol=1e-5, atol=1e-6):
    for result, wanted in zip(results, expected, strict=True):
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(result, wanted, rtol, atol, strict=True)
        else:
            np.testing.assert_array_equal(result, wanted, strict=True)


def agrees(made, **inputs):
    """Checks the results against ONNX Runtime's, and gives the operators of the plan."""
    graph = load(made)
    assert_same(run(graph, inputs), run_reference(made, inputs))
    return planned(graph)


def planned(graph):
    return [node.operator for node in graph.plan()]


def floats(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def integers(values):
    return np.array(values, np.int64)
