"""Every one of ONNX's node tests that has only the manual's operators and Strewn's types."""

import copy
import re

import ml_dtypes
import numpy as np
import pytest
from building import assert_same, load, planned
from node_cases import CONVERTED, DEBIAN, MANUAL, NEWER, cases_in, claimed, within_reach
from onnx import numpy_helper

import strewn as sw

CASES = [
    pytest.param(case, id=f"{source}-{case.name}")
    for source, root in [("debian", DEBIAN), ("newer", NEWER)]
    for case in within_reach(cases_in(root))
] + [
    # The node tests have no convolution along one axis.
    pytest.param(case, id=f"converted-{case.name}")
    for case in within_reach(cases_in(CONVERTED))
    if re.search("Conv1d|MaxPool1d", case.name)
]


def tensor_of(values):
    if values.dtype == ml_dtypes.bfloat16:
        return sw.cast(sw.tensor(values.astype(np.float32)), "bf16")
    return sw.tensor(values)


def check(model, inputs, expected):
    graph = load(model)
    outputs = graph.run({name: tensor_of(values) for name, values in inputs.items()})
    assert all(name.islower() for name in planned(graph))
    for tensor, wanted in zip(outputs.values(), expected, strict=True):
        if wanted.dtype == ml_dtypes.bfloat16:
            # Some expect bf16 to be cut off, where Strewn rounds.
            assert tensor.dtype == "bf16"
            assert_same([sw.cast(tensor, "f32").numpy()], [wanted.astype(np.float32)], 2**-7)
        else:
            # The first is the suite's own tolerance.
            assert_same([tensor.numpy()], [wanted], 1e-3, 1e-3 if tensor.dtype == "f16" else 1e-6)


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize("case", CASES)
def test_as_given(case):
    for inputs, expected in case.arrays():
        check(case.model, inputs, expected)


@pytest.mark.parametrize("case", CASES)
def test_with_nothing_declared(case):
    """So that the importer must emit the most general forms."""
    model = copy.deepcopy(case.model)
    for value in model.graph.input:
        value.ClearField("type")
    for inputs, expected in case.arrays():
        check(model, inputs, expected)


@pytest.mark.parametrize("case", CASES)
def test_with_constants_after_the_first_input_and_inferred_shapes(case):
    """So that the importer can do its most. It also works out the Shape of each output."""
    for inputs, expected in case.arrays():
        model = copy.deepcopy(case.model)
        graph = model.graph
        for name in list(inputs)[1:]:
            graph.initializer.append(numpy_helper.from_array(inputs.pop(name), name))
        for output in list(graph.output):
            shape = graph.output.add(name=f"shape of {output.name}")
            graph.node.add(op_type="Shape", input=[output.name], output=[shape.name])
        check(model, inputs, expected + [np.array(x.shape, np.int64) for x in expected])


def test_the_manual_gives_the_count():
    count = len(within_reach(cases_in(DEBIAN)))
    assert f"{count} of the {len(cases_in(DEBIAN))} node tests" in " ".join(
        MANUAL.read_text().split()
    )


def test_each_claimed_operator_has_a_case():
    tested = set().union(*(case.values[0].operators() for case in CASES))
    assert claimed() - tested == {"GlobalLpPool"}  # which test_operators.py has


@pytest.mark.parametrize("root", [DEBIAN, NEWER])
def test_no_gather_or_scatter_case_is_left_out(root):
    cases = [case for case in cases_in(root) if re.search("gather|scatter", case.name)]
    assert len(cases) >= 19
    assert within_reach(cases) == cases


@pytest.mark.parametrize("root", [DEBIAN, NEWER])
def test_every_other_case_is_refused_with_all_that_it_lacks(root):
    for case in cases_in(root):
        missing = sorted(case.operators() - claimed())
        if missing:
            with pytest.raises(sw.FormatError) as refusal:
                load(case.model)
            assert str(refusal.value).endswith(f"that Strewn lacks: {', '.join(missing)}")
        elif case.is_of_images():
            with pytest.raises(sw.Error, match="image models are out of its scope"):
                check(case.model, *next(case.arrays()))
        elif case.generates_text():
            with pytest.raises(sw.FormatError, match=r"it uses (softcap|qk_matmul_output), which"):
                load(case.model)
        elif not case.has_our_types() and re.match("test_(equal|greater|less).*int", case.name):
            # Such integers are widened, which a comparison cannot tell.
            for inputs, expected in case.arrays():
                check(case.model, inputs, expected)
        elif not case.has_our_types():
            with pytest.raises(sw.FormatError, match=r"Strewn has (no \S+ type|only tensors)"):
                load(case.model)
