"""Contestants in the peer libraries. Each gets its operands as its own tensors, ahead of time."""

import ctypes
import functools
import importlib
import importlib.util
import os
import re
import warnings
from typing import Any

import numpy as np

from harness.cases import UnavailableError
from harness.contestant import Call, Contestant, Function, arguments, convert, cycling, rotating
from harness.inputs import Array, aligned


class LazyModule:
    """A module that is imported on first use, so that timing Strewn alone loads no peer."""

    def __init__(self, name: str) -> None:
        self._module_name = name

    def __getattr__(self, attribute: str) -> Any:
        module = importlib.import_module(self._module_name)
        # All at once, since `torch.compile` cannot trace an import.
        vars(self).update(vars(module))
        return getattr(module, attribute)


torch: Any = LazyModule("torch")
jax: Any = LazyModule("jax")
jnp: Any = LazyModule("jax.numpy")
onnx_parser: Any = LazyModule("onnx.parser")
onnxruntime: Any = LazyModule("onnxruntime")

# JAX's fastest indexing mode. Strewn is timed with its bounds checks on all the same.
UNCHECKED = {"mode": "promise_in_bounds", "wrap_negative_indices": False}

ONNX_TYPES = {"float32": "float", "float64": "double"}
# Large enough for PyTorch to fill it in parallel.
OPENMP_WAKING_SIZE = 1 << 18


def optional_module(name: str) -> Any:
    """A module of a peer that is installed only for the cases that need it."""
    package = name.partition(".")[0]
    if not importlib.util.find_spec(package):
        raise UnavailableError(f"{package} is missing; ./dev bench installs it")
    return importlib.import_module(name)


def configure(threads: int) -> None:
    """Gives the peers Strewn's thread count. JAX takes its own from the affinity mask."""
    torch.set_num_threads(threads)
    # Off is PyTorch's default; saying so keeps its sparse optimizers from warning.
    torch.sparse.check_sparse_tensor_invariants.disable()
    warnings.filterwarnings("ignore", r"index_reduce\(\) is in beta")
    jax.config.update("jax_enable_x64", val=True)
    # Every call is waited for, so handing it to another thread would only add to JAX's time.
    jax.config.update("jax_cpu_enable_async_dispatch", val=False)


@functools.cache
def _openmp() -> tuple[ctypes.CDLL, Any]:
    return ctypes.CDLL(torch._C.__file__), torch.empty(OPENMP_WAKING_SIZE, dtype=torch.uint8)


def rest_openmp() -> None:
    """Sends PyTorch's workers to sleep now, and leaves them set to spin again in its next turn.

    LLVM's OpenMP spins for 200 ms, which would be most of a run's time if it were waited out.
    """
    runtime, tensor = _openmp()
    if hasattr(runtime, "kmp_set_blocktime"):
        spin_time = runtime.kmp_get_blocktime()
        runtime.kmp_set_blocktime(0)
        tensor.fill_(1)
        runtime.kmp_set_blocktime(spin_time)


def in_numpy(name: str, function: Function, *operands: Any) -> Contestant:
    """`function(*operands)` on the arrays themselves."""
    return Contestant(f"NumPy {name}", rotating(function, operands))


def in_torch(name: str, function: Function, *operands: Any) -> Contestant:
    """`function(*operands)` on PyTorch tensors."""
    stage = rotating(function, convert(list(operands), torch.from_numpy))
    return Contestant(f"PyTorch {name}", stage, rest=rest_openmp)


def torch_backward(name: str, function: Function, gradient: Array, *operands: Any) -> Contestant:
    """Autograd's gradient of `function(*operands)` for the first operand, the forward untimed."""
    incoming, *inputs = convert([gradient, *operands], torch.from_numpy)
    inputs[0] = convert(operands[0], lambda array: torch.from_numpy(array).requires_grad_())

    def stage(call: int) -> Call:
        data, *others = arguments(inputs, call)
        output = function(data, *others)
        return functools.partial(torch.autograd.grad, output, data, incoming, retain_graph=True)

    return Contestant(f"PyTorch {name} backward", cycling(stage, inputs), rest=rest_openmp)


def to_jax(array: Array) -> Any:
    """Indices become i32, as they do by default in JAX."""
    return jax.device_put(aligned(array, np.int32) if array.dtype == np.int64 else array)


def _waiting(function: Function) -> Function:
    jitted = jax.jit(function)

    def call(*operands: Any) -> Any:
        result = jitted(*operands)
        many = isinstance(result, tuple | list)
        return jax.block_until_ready(result) if many else result.block_until_ready()

    return call


def jax_take(data: Any, indices: Any) -> Any:
    """`data[indices]` in JAX's fastest mode."""
    return data.at[indices].get(**UNCHECKED)


def in_jax(name: str, function: Function, *operands: Any) -> Contestant:
    """`function(*operands)`, jitted."""
    stage = rotating(_waiting(function), convert(list(operands), to_jax))
    return Contestant(f"JAX {name}", stage)


def jax_in_place(name: str, function: Function, data: Array, *operands: Any) -> Contestant:
    """`data = function(data, *operands)`, jitted and allowed to reuse the memory of `data`."""
    jitted = jax.jit(function, donate_argnums=0)
    current = jnp.array(data)

    def call(*others: Any) -> Any:
        nonlocal current
        current = jitted(current, *others).block_until_ready()
        return current

    return Contestant(f"JAX {name}", rotating(call, convert(list(operands), to_jax)))


def jax_backward(name: str, function: Function, gradient: Array, *operands: Any) -> Contestant:
    """The jitted gradient of `function(*operands)` for the first operand, the forward untimed."""
    incoming, *inputs = convert([gradient, *operands], to_jax)
    forward = jax.jit(lambda data, *others: jax.vjp(lambda x: function(x, *others), data)[1])
    backward = _waiting(lambda pullback, cotangent: pullback(cotangent))

    def stage(call: int) -> Call:
        pullback = jax.block_until_ready(forward(*arguments(inputs, call)))
        return functools.partial(backward, pullback, incoming)

    return Contestant(f"JAX {name} backward", cycling(stage, inputs))


def in_onnx(name: str, nodes: str, **operands: Any) -> Contestant:
    """ONNX Runtime on a graph in ONNX's text syntax, from the operands to each value named out*."""
    outputs = list(dict.fromkeys(re.findall(r"\bout\w*", nodes)))
    declared = ", ".join(
        f"{ONNX_TYPES.get(array.dtype.name, array.dtype.name)}{list(array.shape)} {key}"
        for key, array in zip(operands, arguments(list(operands.values()), 0), strict=True)
    )
    model = onnx_parser.parse_model(
        '<ir_version: 10, opset_import: ["": 18]>'
        f" graph ({declared}) => ({', '.join(outputs)}) {{ {nodes} }}"
    )
    options = onnxruntime.SessionOptions()
    # On several threads, its ScatterND loses some of the updates that meet in one place.
    racy = "ScatterND<reduction" in nodes
    options.intra_op_num_threads = 1 if racy else len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def stage(call: int) -> Call:
        feed = dict(zip(operands, arguments(list(operands.values()), call), strict=True))
        return functools.partial(session.run, outputs, feed)

    return Contestant(f"ONNX Runtime {name}", cycling(stage, list(operands.values())))
