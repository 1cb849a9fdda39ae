"""The GPU's cases: the CPU's workloads on a device, beside PyTorch, CuPy and JAX."""

from gpu.session import run
from gpu.targets import cases

__all__ = ["cases", "run"]
