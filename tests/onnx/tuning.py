"""Exports a PyTorch module, and trains it beside its export."""

import functools
import io
import warnings

import numpy as np
import torch
from building import assert_same, placed
from onnxscript.function_libs.torch_lib.ops import core

import strewn as sw

# Each exporter, as it is by default and with its optimisations off.
EXPORTERS = {
    "TorchScript": {"dynamo": False},
    "TorchScript, unfolded": {"dynamo": False, "do_constant_folding": False},
    "dynamo": {"dynamo": True, "verbose": False},
    "dynamo, unoptimised": {"dynamo": True, "verbose": False, "optimize": False},
}


@functools.wraps(core.aten_embedding_bag_padding_idx.func)
def translate_bag(*arguments):
    """onnxscript 0.5.6 fails on a bag with no padding row. Later versions make this choice."""
    if arguments[-1] is None:
        return core.aten_embedding_bag(*arguments[:-1])
    return core.aten_embedding_bag_padding_idx(*arguments)


BAG_TRANSLATION = {torch.ops.aten.embedding_bag.padding_idx: translate_bag}


class Module(torch.nn.Module):
    """`Module(lambda self, x: self.layer(x), layer=nn.Linear(2, 2))`."""

    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, *inputs):
        return self.function(self, *inputs)


def export(module, batch, exporter="TorchScript", **options):
    """The bytes of a model that takes the batch, and gives "y"."""
    options |= EXPORTERS[exporter] | {"input_names": list(batch), "output_names": ["y"]}
    example, file = tuple(map(torch.tensor, batch.values())), io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        if options["dynamo"]:
            options["custom_translation_table"] = BAG_TRANSLATION
            return torch.onnx.export(module, example, **options).model_proto.SerializeToString()
        torch.onnx.export(module, example, file, **options)
    return file.getvalue()


def unfreeze(graph, module):
    """Marks the module's parameters, and the matrices that the exporter folded from them."""
    names = dict(module.named_parameters(remove_duplicate=False))
    for name, tensor in graph.initializers().items():
        is_matrix = tensor.dtype == "f32" and len(tensor.shape) == 2
        if name in names or (is_matrix and name.startswith(("onnx::MatMul", "val_"))):
            graph.set_trainable(name)
    return graph


def assert_trains_alike(module, graph, batch, steps=4, rate=0.1):
    """The results are the same, and finite, before each step of SGD and after the last."""
    ours = sw.optim.SGD(graph.parameters(), rate)
    theirs = torch.optim.SGD(module.parameters(), rate)
    rng, results = np.random.default_rng(0), []
    for _ in range(steps + 1):
        got = graph.run(placed(batch))["y"]
        wanted = module(*map(torch.tensor, batch.values()))
        results.append(wanted.detach().numpy().copy())
        assert np.isfinite(results[-1]).all()
        assert_same([got.numpy()], results[-1:], 1e-4, 1e-4)
        targets = rng.standard_normal(wanted.shape, np.float32)
        theirs.zero_grad()
        torch.nn.functional.mse_loss(wanted, torch.from_numpy(targets)).backward()
        sw.squared_loss(got, sw.tensor(targets)).backward()
        ours.step()
        theirs.step()
    assert np.abs(results[-1] - results[0]).max() > 1e-3
