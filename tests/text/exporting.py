"""Gives a sentence-transformers folder its ONNX file."""

import torch

INPUTS = ("input_ids", "attention_mask", "token_type_ids")


class TokenVectors(torch.nn.Module):
    def __init__(self, model, inputs):
        super().__init__()
        self.model, self.inputs = model, inputs

    def forward(self, *tensors):
        return self.model(**dict(zip(self.inputs, tensors, strict=True))).last_hidden_state


def export(model, path, inputs=INPUTS, axes=("batch", "length"), dtype=torch.int64):
    """An axis is a name, or a size that is fixed."""
    shape = [axis if isinstance(axis, int) else 2 + place for place, axis in enumerate(axes)]
    named = {place: axis for place, axis in enumerate(axes) if isinstance(axis, str)}
    example = torch.ones(shape, dtype=dtype)
    example[-1, -1] = 0  # or the exporter leaves the mask out
    path.parent.mkdir(exist_ok=True)
    torch.onnx.export(
        TokenVectors(model[0].auto_model, inputs).eval(),
        tuple(example.clone() for _ in inputs),
        path,
        input_names=list(inputs),
        output_names=["last_hidden_state"],
        dynamic_axes=dict.fromkeys([*inputs, "last_hidden_state"], named),
        dynamo=False,
    )
