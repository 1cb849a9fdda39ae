"""Graphs: running, training and listing them."""

from collections.abc import Mapping
from ctypes import Array, byref, c_double, c_void_p
from threading import RLock
from typing import Literal, NamedTuple, Self

from . import _api
from ._context import call, produce
from ._errors import ArgumentError, refusal
from ._handles import GraphHandle, Handle, Resource, TensorHandle, handle_array
from ._key_map import KeyMap
from ._library import Function
from ._lists import to_bytes
from ._locks import new_lock
from ._operands import TensorLike, operand
from ._optimizer import Optimizer
from ._tensor import Tensor
from ._values import (
    DTYPE_NAMES,
    F32,
    FilePath,
    choice,
    file_bytes,
    file_path,
    integer,
    listed_names,
    options,
    text,
)

__all__ = ["Declaration", "Graph", "Node"]

_SCHEDULES = {"automatic": 0, "in_order": 1, "side_by_side": 2}


class Declaration(NamedTuple):
    """What a graph says of an input or an output. None is unknown; a name or -1 is any extent."""

    dtype: str | None
    shape: tuple[int | str, ...] | None


class Node(NamedTuple):
    """One call. An optional value that is left out is ""."""

    operator: str
    name: str
    inputs: list[str]
    outputs: list[str]


class Graph(Resource):
    """Operator calls with named inputs, outputs and initializers. Threads may share one.

    `capture` and `load_graph` make one.
    """

    __slots__ = ("_input_types", "_lock", "_output_names")
    _input_types: dict[str, int | None]
    _lock: RLock
    _output_names: list[str]

    def __init__(self) -> None:
        raise refusal(ArgumentError, "Graph", "is made by capture or load_graph, not by the class")

    @classmethod
    def _open(cls, function: Function, *arguments: object) -> Self:
        graph = cls.__new__(cls)
        graph._lock = new_lock()  # for the metadata and the key maps, which a change would free
        graph._handle = handle = GraphHandle()
        call(function, *arguments, byref(handle))
        graph._input_types = {
            name: _api.stw_graph_dtype(handle, name.encode()) or None
            for name in listed_names(_api.stw_graph_input_name, handle)
        }
        graph._output_names = listed_names(_api.stw_graph_output_name, handle)
        return graph

    @classmethod
    def load_bytes(cls, data: bytes | bytearray | memoryview) -> Self:
        """As `load_graph`, from the bytes of a model that has no external data."""
        graph = cls._open(_api.stw_graph_load_bytes, *file_bytes(data))
        graph.move()
        return graph

    def run(self, inputs: Mapping[str, TensorLike]) -> dict[str, Tensor]:
        """The outputs by name. Lists take the declared types. In a capture, the graph joins it."""
        return self._run(_api.stw_graph_run, inputs)

    def step(self, optimizer: Optimizer, inputs: Mapping[str, TensorLike]) -> dict[str, Tensor]:
        """A whole training step, which lowers the loss. It gives the outputs before it."""
        if not isinstance(optimizer, Optimizer):
            problem = f"is a {type(optimizer).__name__}, not an Optimizer"
            raise refusal(ArgumentError, "optimizer", problem)
        with optimizer._lock:
            return self._run(_api.stw_graph_step, inputs, optimizer._live())

    def _run(
        self, function: Function, inputs: Mapping[str, TensorLike], *extra: Handle
    ) -> dict[str, Tensor]:
        given = self._operands(inputs)
        results = (c_void_p * len(self._output_names))()
        call(function, self._live(), *extra, given, len(given), results, len(results))
        return dict(zip(self._output_names, map(Tensor, map(TensorHandle, results)), strict=True))

    def _operands(self, inputs: Mapping[str, TensorLike]) -> Array[c_void_p]:
        if not isinstance(inputs, Mapping):
            raise refusal(ArgumentError, "inputs", f"is a {type(inputs).__name__}, not a dict")
        if inputs.keys() != self._input_types.keys():
            problem = f"has {list(inputs)}, and the graph takes {list(self._input_types)}"
            raise refusal(ArgumentError, "inputs", problem)
        types = self._input_types.items()
        return handle_array([operand(inputs[name], name, dtype, F32) for name, dtype in types])

    def set_schedule(self, schedule: Literal["automatic", "in_order", "side_by_side"]) -> None:
        """How a batch's tiles run on the CPU. The bits of the results are the same."""
        call(_api.stw_graph_set_schedule, self._live(), choice(schedule, "schedule", _SCHEDULES))

    @property
    def index_base(self) -> int:
        """What its indices count from: 1 for a graph that R or Julia captured, and otherwise 0."""
        base: int = _api.stw_graph_index_base(self._live())
        return base

    def inputs(self) -> dict[str, Declaration]:
        return {name: self._declaration(name.encode()) for name in self._input_types}

    def outputs(self) -> dict[str, Declaration]:
        return {name: self._declaration(name.encode()) for name in self._output_names}

    def _declaration(self, name: bytes) -> Declaration:
        handle = self._live()
        ndim = _api.stw_graph_ndim(handle, name)
        shape = tuple(
            _api.stw_graph_extent_name(handle, name, axis).decode()
            or _api.stw_graph_extent(handle, name, axis)
            for axis in range(ndim)
        )
        dtype = DTYPE_NAMES.get(_api.stw_graph_dtype(handle, name))
        return Declaration(dtype, None if ndim < 0 else shape)

    def initializer(self, name: str) -> Tensor:
        """The graph's own tensor: later runs see what is written to it."""
        return Tensor(produce(_api.stw_graph_initializer, self._live(), text(name, "name")))

    def initializers(self) -> dict[str, Tensor]:
        names = listed_names(_api.stw_graph_initializer_name, self._live())
        return {name: self.initializer(name) for name in names}

    def parameters(self) -> list[Tensor]:
        """The trainable initializers, for an optimizer. A loaded graph serves until this call."""
        found = {name: at for name, at in self.initializers().items() if at.requires_grad}
        for name, tensor in found.items():
            if not tensor.is_read_only:
                self.set_trainable(name)
        return list(found.values())

    def set_initializer(self, name: str, tensor: TensorLike) -> None:
        """Replaces it by a tensor of the same type and number of axes, which the graph shares."""
        entry = text(name, "name"), operand(tensor, "tensor")
        call(_api.stw_graph_set_initializer, self._live(), *entry)

    def set_trainable(self, name: str, trainable: bool = True) -> None:
        """One that is read-only, as a mapped one is, is first replaced by a copy."""
        call(_api.stw_graph_set_trainable, self._live(), text(name, "name"), bool(trainable))

    def copy(self) -> Self:
        """With initializers of its own on the context's device, to train while this one serves."""
        with self._lock:
            return self._open(_api.stw_graph_copy, self._live())

    def with_padding_row(self, table: str, row: int | None) -> Self:
        """A graph that shares the initializers, whose lookups give that row no gradient."""
        if row is not None and integer(row, "row") < 0:
            raise refusal(ArgumentError, "row", f"is {row}, and must count from 0 or be None")
        entry = text(table, "table"), -1 if row is None else integer(row, "row")
        return self._revised(_api.stw_graph_with_padding_row, *entry)

    def with_tied(self, name: str, source: str) -> Self:
        """Likewise, with the initializer `source`, or its transpose, in the place of `name`."""
        return self._revised(_api.stw_graph_with_tied, text(name, "name"), text(source, "source"))

    def with_untied(self, name: str) -> Self:
        """Likewise, with an initializer of its own for the tied weight `name`."""
        return self._revised(_api.stw_graph_with_untied, text(name, "name"))

    def _revised(self, function: Function, *arguments: object) -> Self:
        with self._lock:
            return self._open(function, self._live(), *arguments)

    def move(self) -> None:
        """Brings the initializers to the context's device."""
        call(_api.stw_graph_move, self._live())

    def set_metadata(self, key: str, value: str) -> None:
        entry = text(key, "key"), text(value, "value")
        with self._lock:
            call(_api.stw_graph_set_metadata, self._live(), *entry)

    def metadata(self) -> dict[str, str]:
        with self._lock:
            handle = self._live()
            keys = listed_names(_api.stw_graph_metadata_key, handle)
            return {key: _api.stw_graph_metadata(handle, key.encode()).decode() for key in keys}

    def set_key_map(self, name: str, key_map: KeyMap) -> None:
        """Stores the map, to be saved with the graph. It gains and loses keys with its tables."""
        if not isinstance(key_map, KeyMap):
            raise refusal(ArgumentError, "key_map", f"is a {type(key_map).__name__}, not a KeyMap")
        with self._lock:
            call(_api.stw_graph_set_key_map, self._live(), text(name, "name"), key_map._live())

    def key_map(self, name: str) -> KeyMap:
        """Builds a new map from the stored one, so keep the result."""
        with self._lock:
            stored = self._live(), text(name, "name")
            return KeyMap.__new__(KeyMap)._open(_api.stw_graph_key_map, *stored)

    def key_map_names(self) -> list[str]:
        with self._lock:
            return listed_names(_api.stw_graph_key_map_name, self._live())

    def save(self, path: FilePath, *, most_inline_bytes: int | None = None) -> None:
        """Writes an ONNX model atomically. Weights beyond that size, 1 GiB, go to a second file."""
        settings = None
        if most_inline_bytes is not None:
            settings = options(
                _api.GraphSaveOptions, integer(most_inline_bytes, "most_inline_bytes")
            )
        with self._lock:
            call(_api.stw_graph_save, self._live(), file_path(path), settings)

    def save_bytes(self) -> bytes:
        with self._lock:
            return to_bytes(produce(_api.stw_graph_save_bytes, self._live()))

    def nodes(self) -> list[Node]:
        """As they were captured or loaded."""
        handle = self._live()
        return [
            Node(
                operator,
                _api.stw_graph_node_name(handle, node).decode(),
                listed_names(_api.stw_graph_node_input, handle, node),
                listed_names(_api.stw_graph_node_output, handle, node),
            )
            for node, operator in enumerate(listed_names(_api.stw_graph_node_operator, handle))
        ]

    def plan(self) -> list[Node]:
        """The nodes that would now run, after the rewrites."""
        return self._open(_api.stw_graph_plan, self._live()).nodes()

    def profile(self, inputs: Mapping[str, TensorLike]) -> list[tuple[Node, float]]:
        """Runs the graph, and gives the seconds that each node of its plan took."""
        given, nodes = self._operands(inputs), self.plan()
        seconds = (c_double * len(nodes))()
        call(_api.stw_graph_profile, self._live(), given, len(given), seconds, len(nodes))
        return list(zip(nodes, seconds, strict=True))
