"""A linear layer with its bias and a relu. Nobody uses TF32."""

from collections.abc import Iterator
from typing import Any

import strewn as sw
from gpu.peers import in_jax, in_torch
from harness import inputs
from harness.contest import Workload
from harness.contestant import Contestant
from harness.ours import in_strewn
from harness.peers import jax, jnp, torch


def _in_jax(data: Any, weight: Any, bias: Any) -> Any:
    return jax.nn.relu(jnp.matmul(data, weight.T, precision="highest") + bias)


def forward(rows: int, depth: int, outputs: int) -> Workload:
    """PyTorch also gets cuBLASLt's own epilogue, which its compiler would choose."""
    data, weight = inputs.values(rows, depth), inputs.values(outputs, depth)
    bias = inputs.values(1, outputs)[0]

    def peers() -> Iterator[Contestant]:
        linear = torch.nn.functional.linear
        yield in_torch("linear, relu_", lambda *given: linear(*given).relu_(), data, weight, bias)
        yield in_torch(
            "fused addmm", lambda x, w, b: torch._addmm_activation(b, x, w.T), data, weight, bias
        )
        yield in_jax("matmul, relu", _in_jax, data, weight, bias)

    return Workload(in_strewn(sw.linear, data, weight, bias, "relu"), peers)
