"""Contestants in PyTorch, CuPy and JAX on the GPU, which queue their calls without waiting.

In a rehearsal PyTorch and JAX run on the CPU, and NumPy stands in for CuPy.
"""

import importlib.util
import os
from typing import Any

from harness.cases import UnavailableError
from harness.contestant import Contestant, Function, convert, rotating
from harness.inputs import Array
from harness.peers import LazyModule, jax, to_jax, torch

PACKAGES = {"PyTorch": "torch", "CuPy": "cupy", "JAX": "jax"}

_cupy: Any = LazyModule("cupy")
_on_gpu = True


def cupy() -> Any:
    """CuPy, or its stand-in."""
    return _cupy if _on_gpu else importlib.import_module("numpy")


def configure(rehearsal: bool) -> None:
    """Raises UnavailableError unless every peer is there, and on the GPU."""
    global _on_gpu
    _on_gpu = not rehearsal
    wanted = {name: package for name, package in PACKAGES.items() if _on_gpu or name != "CuPy"}
    if missing := [name for name, at in wanted.items() if not importlib.util.find_spec(at)]:
        raise UnavailableError(f"not installed: {', '.join(missing)}")
    # JAX would take most of the memory, and without a GPU it would quietly use the CPU.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["JAX_PLATFORMS"] = "cuda" if _on_gpu else "cpu"
    torch.sparse.check_sparse_tensor_invariants.disable()
    if _on_gpu and not torch.cuda.is_available():
        raise UnavailableError("PyTorch finds no GPU")
    jax.devices()


def description() -> str:
    """The GPU's name and the peers' versions."""
    libraries = {"PyTorch": torch, "CuPy" if _on_gpu else "NumPy for CuPy": cupy(), "JAX": jax}
    versions = ", ".join(f"{name} {module.__version__}" for name, module in libraries.items())
    return f"{torch.cuda.get_device_name() if _on_gpu else 'the CPU'}: {versions}"


def release_memory() -> None:
    """Hands back what PyTorch and CuPy keep for reuse. JAX has no such call."""
    if _on_gpu:
        torch.cuda.empty_cache()
        _cupy.get_default_memory_pool().free_all_blocks()


def _wait_for_gpu(_: object) -> None:
    """For every stream, and so for CuPy's too."""
    if _on_gpu:
        torch.cuda.synchronize()


def to_torch(array: Array) -> Any:
    """A copy on the GPU."""
    return torch.from_numpy(array).to("cuda" if _on_gpu else "cpu", copy=True)


def in_torch(name: str, function: Function, *operands: Any) -> Contestant:
    """`function(*operands)` on PyTorch tensors."""
    stage = rotating(function, convert(list(operands), to_torch))
    return Contestant(f"PyTorch {name}", stage, wait=_wait_for_gpu)


def in_cupy(name: str, function: Function, *operands: Any) -> Contestant:
    """`function(*operands)` on CuPy arrays."""
    stage = rotating(function, convert(list(operands), cupy().array))
    return Contestant(f"CuPy {name}", stage, wait=_wait_for_gpu)


def in_jax(name: str, function: Function, *operands: Any, jit: bool = True) -> Contestant:
    """`function(*operands)`, jitted. Calls run in order, so the last result is the one to await."""
    ready = convert(list(operands), lambda array: to_jax(array).block_until_ready())
    stage = rotating(jax.jit(function) if jit else function, ready)
    return Contestant(f"JAX {name}", stage, wait=jax.block_until_ready)
