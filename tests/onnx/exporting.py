"""What the tests of export share."""

import numpy as np
import onnx
import onnxruntime

import strewn as sw

onnxruntime.set_default_logger_severity(3)


def checked(graph):
    """The graph's file, which the official checker has passed, types and shapes included."""
    model = onnx.load_from_string(graph.save_bytes())
    onnx.checker.check_model(model, full_check=True)
    return model


def own_operators(model):
    return {node.op_type for node in model.graph.node if node.domain}


def in_onnx_runtime(model, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    session = onnxruntime.InferenceSession(source, options)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))


def in_strewn(graph, inputs):
    if isinstance(graph, onnx.ModelProto):
        graph = sw.Graph.load_bytes(graph.SerializeToString())
    sw.set_seed(1)
    outputs = graph.run({name: sw.tensor(array) for name, array in inputs.items()})
    return {name: tensor.numpy() for name, tensor in outputs.items()}


def assert_close(found, expected, tolerance=2e-5):
    assert list(found) == list(expected)
    for name, array in expected.items():
        allowed = tolerance if array.dtype.kind == "f" else 0
        np.testing.assert_allclose(found[name], array, allowed, allowed, err_msg=name, strict=True)


def assert_same_bits(found, expected):
    def bits(arrays):
        return [(name, at.dtype, at.shape, at.tobytes()) for name, at in arrays.items()]

    assert bits(found) == bits(expected)
