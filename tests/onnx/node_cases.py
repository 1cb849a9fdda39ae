"""ONNX's own node tests: those in Debian's package, and the newer ones in its Python package."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import onnx
from onnx import TensorProto, numpy_helper

DEBIAN = Path("/usr/share/libonnx-testdata/data/node")
CONVERTED = DEBIAN.parent / "pytorch-converted"
NEWER = Path(onnx.__file__).parent / "backend/test/data/node"
MANUAL = Path(__file__).resolve().parents[2] / "docs/onnx.md"
TYPE_NAMES = "FLOAT DOUBLE FLOAT16 BFLOAT16 INT8 UINT8 INT32 UINT32 INT64 BOOL"
TYPES = {getattr(TensorProto, name) for name in TYPE_NAMES.split()}


@dataclass
class Case:
    name: str
    model: onnx.ModelProto
    sets: list  # of the paths of inputs and of outputs

    def operators(self):
        return {".".join(filter(None, [n.domain, n.op_type])) for n in nodes_of(self.model.graph)}

    def has_our_types(self):
        graph = self.model.graph
        return all(v.type.tensor_type.elem_type in TYPES for v in [*graph.input, *graph.output])

    def is_of_images(self):
        """A kernel slides along more than one axis."""
        kernels = [
            x for n in self.model.graph.node for x in n.attribute if x.name == "kernel_shape"
        ]
        return any(len(kernel.ints) > 1 for kernel in kernels)

    def generates_text(self):
        return self.operators() == {"Attention"} and re.search("softcap|qk_matmul", self.name)

    def is_random(self):
        """Its expected mask is the one that NumPy's generator draws."""
        return "training_dropout" in self.name and "zero_ratio" not in self.name

    def wraps_around(self):
        """Its expected codes overflow, where the operator's definition saturates."""
        return re.match("test_qlinearmatmul_.D_int8", self.name) is not None

    def arrays(self):
        for inputs, outputs in self.sets:
            graph = self.model.graph
            weights = {tensor.name for tensor in graph.initializer}
            fed = [v for v in graph.input if v.name not in weights]
            yield (
                {v.name: array(x, v) for v, x in zip(fed, inputs, strict=True)},
                [array(x, v) for v, x in zip(graph.output, outputs, strict=True)],
            )


def array(path, declared):
    values = numpy_helper.to_array(onnx.load_tensor(path))
    # Older cases store bf16 as the bits of a u16.
    return values.view(onnx.helper.tensor_dtype_to_np_dtype(declared.type.tensor_type.elem_type))


def model_in(folder):
    model = onnx.load(folder / "model.onnx")
    # Four of Debian's cases give this input another shape than they declare.
    if folder.parent == DEBIAN and re.match("test_castlike.*BFLOAT16", folder.name):
        model.graph.input[1].type.tensor_type.ClearField("shape")
    return model


def number_of(path):
    return int(path.stem.split("_")[1])


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from nodes_of(attribute.g)


@cache
def claimed():
    """The standard operators in the manual's tables, each the first under "Operators" on its page.

    Other domains have no node tests. Their operators are named in full, or in a row that names the
    domain.
    """
    names = set()
    for page in [MANUAL, *MANUAL.parent.glob("encoders.md")]:
        section = page.read_text().partition("\n## Operators\n")[2]
        table = next((part for part in section.split("\n\n") if part.lstrip().startswith("|")), "")
        for row in table.splitlines():
            if not re.search(r"com\.microsoft(?!\.\w)", row):
                names.update(re.findall(r"`([A-Z]\w+)`", row))
    return names


@cache
def cases_in(root):
    return [
        Case(
            folder.name,
            model_in(folder),
            [
                (
                    sorted(data.glob("input_*"), key=number_of),
                    sorted(data.glob("output_*"), key=number_of),
                )
                for data in sorted(folder.glob("test_data_set_*"))
            ],
        )
        for folder in sorted(root.iterdir())
    ]


def within_reach(cases):
    return [
        case
        for case in cases
        if case.operators() <= claimed()
        and case.has_our_types()
        and not case.is_random()
        and not case.is_of_images()
        and not case.wraps_around()
        and not case.generates_text()
    ]
