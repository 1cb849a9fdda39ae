"""Reading ONNX files."""

from . import _api
from ._graph import Graph
from ._values import FilePath, file_path

__all__ = ["load_graph"]


def load_graph(path: FilePath, *, mapped: bool = False) -> Graph:
    """An ONNX model, with its initializers on the context's device.

    On the CPU, mapped ones are read-only, and read as they are used.
    """
    graph = Graph._open(_api.stw_graph_map if mapped else _api.stw_graph_load, file_path(path))
    graph.move()
    return graph
