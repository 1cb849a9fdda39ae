"""What may stand for a tensor, and how values come back."""

import array
import copy
import pickle

import numpy as np
import pytest
import torch

import strewn as sw
from support.compare import assert_same
from support.dtypes import ALL, NUMPY, TORCH


@pytest.mark.parametrize(
    ("data", "dtype", "shape"),
    [
        (1.5, "f32", ()),
        (True, "bool", ()),
        ([2**63 - 1, -(2**63)], "i64", (2,)),
        ([1, 2.5], "f32", (2,)),
        ([[True], [False]], "bool", (2, 1)),
        ([], "f32", (0,)),
        ([[], []], "f32", (2, 0)),
    ],
)
def test_lists_make_a_round_trip(data, dtype, shape):
    tensor = sw.tensor(data)
    assert (tensor.dtype, tensor.shape, tensor.tolist()) == (dtype, shape, data)


def test_lists_may_hold_tuples_ranges_arrays_and_numpys_numbers():
    tensor = sw.tensor([(0, 1), range(2, 4), np.array([4, 5]), [np.int8(6), torch.tensor(7)]])
    assert_same(tensor, np.arange(8).reshape(4, 2), "i64")


@pytest.mark.parametrize("dtype", ALL)
def test_every_spelling_of_a_type_is_taken(dtype):
    spellings = [dtype, TORCH[dtype]]
    if dtype in NUMPY:
        spellings += [NUMPY[dtype], NUMPY[dtype].name, NUMPY[dtype].type]
    for spelling in spellings:
        assert_same(sw.tensor([1, 0], dtype=spelling), [1, 0], dtype)
        assert_same(sw.tensor(np.array([1.0, 0.0]), dtype=spelling), [1, 0], dtype)


@pytest.mark.parametrize("dtype", NUMPY)
def test_tensor_and_numpy_both_copy_and_keep_the_type(dtype):
    source = np.eye(2, 3, dtype=NUMPY[dtype])
    tensor = sw.tensor(source)
    source[:] = 0
    tensor.numpy()[:] = 0
    assert tensor.numpy().dtype == source.dtype
    assert_same(tensor, np.eye(2, 3), dtype)


def test_arrays_that_dlpack_cannot_describe_are_copied():
    values = np.arange(4, dtype=np.float32)
    records = np.zeros(4, [("flag", "u1"), ("value", "f4")])
    records["value"] = values
    unaligned = np.frombuffer(b"\0" + values.tobytes(), np.float32, offset=1)
    for source in (values.astype(">f4"), records["value"], unaligned, array.array("f", values)):
        assert_same(sw.take(source, [3, 1]), [3, 1], "f32")


def test_numbers_take_the_type_of_the_tensor_that_they_meet():
    precise = sw.tensor(np.array([1.0, 2.0]))
    assert_same(precise * 0.1, [0.1, 0.2], "f64")
    assert_same(np.float32(2) - precise, [1, 0], "f64")
    assert_same(sw.index_add(precise, [0], [0.1]), [1.1, 2], "f64")
    assert_same(sw.index_copy([0, 0], [1], [0.5]), [0, 0.5], "f32")
    assert_same(sw.index_fill(np.zeros(2, np.uint8), [1], 255), [0, 255], "u8")
    assert_same(sw.concat([[0.1], precise, [3]]), [0.1, 1, 2, 3], "f64")
    assert_same(sw.concat([[1], [0.5]]), [1, 0.5], "f32")


def test_integers_become_f32_where_only_floating_point_suits():
    assert sw.tensor([1, 2], requires_grad=True).dtype == "f32"
    assert_same(sw.embedding_bag([[1, 2], [3, 4]], [[0, 1]], mode="mean"), [[2, 3]], "f32")
    assert_same(sw.divide([1, 3], 2), [0.5, 1.5], "f32")
    assert_same(sw.softmax([4, 4]), [0.5, 0.5], "f32")
    assert_same(sw.take([10, 20, 30], [-1]), [30], "i64")


@pytest.mark.parametrize("library", [np.array, torch.from_numpy])
@pytest.mark.parametrize("dtype", ["int16", "uint16", "uint64"])
def test_narrow_and_unsigned_ids_are_widened_exactly(dtype, library):
    largest = min(np.iinfo(dtype).max, 2**63 - 1)
    ids, offsets, extreme = (library(np.array(at, dtype)) for at in ([2, 0], [0, 1], [largest]))
    assert sw.embedding_bag([[1], [2], [3]], ids, offsets).tolist() == [[3], [1]]
    assert sw.tensor(extreme).tolist() == sw.KeyMap(int, extreme).keys() == [largest]
    graph = sw.capture(lambda ids: sw.take([5, 6, 7], ids), {"ids": [0]})
    assert graph.run({"ids": ids})["output"].tolist() == [7, 5]
    with pytest.raises(sw.DtypeError):
        sw.fill(ids, 0)  # a widened copy would take the write


@pytest.mark.parametrize("library", [np.array, torch.from_numpy])
def test_u64_beyond_i64_is_a_key_and_no_index(library):
    huge = library(np.array([2**64 - 1], "uint64"))
    assert sw.KeyMap(int, [5, 2**64 - 1]).find(huge).tolist() == [2]
    with pytest.raises(sw.DtypeError, match=str(2**64 - 1)):
        sw.take([1, 2], huge)


def test_an_empty_list_serves_as_indices_or_a_mask():
    assert sw.take([[1.0, 2.0]], []).shape == (0, 2)
    assert sw.mask_select(sw.full((0, 2), 1), []).shape == (0, 2)


def test_shapes_and_axes_take_one_integer_or_several():
    for shape in (3, np.int32(3), np.array(3), [3], np.array([3]), torch.Size([3])):
        assert sw.full(shape, 0).shape == (3,)


def test_pythons_operators():
    x = sw.tensor([2.0, 4.0])
    ones = np.ones(2, np.float32)
    results = [x + 1, 1 + x, x - 1, 1 - x, x * x, 3 * x, x / 2, 2 / x, -x, ones + x]
    expected = [
        [3, 5],
        [3, 5],
        [1, 3],
        [-1, -3],
        [4, 16],
        [6, 12],
        [1, 2],
        [1, 0.5],
        [-2, -4],
        [3, 5],
    ]
    assert [result.tolist() for result in results] == expected
    assert (x @ [[1, 0], [1, 1]]).tolist() == [6, 4]
    assert ([[1, 0], [1, 1]] @ x).tolist() == [2, 6]


def test_a_tensor_describes_itself():
    view = sw.transpose(sw.tensor([[1, 2, 3], [4, 5, 6]]))
    assert (view.shape, view.strides, view.ndim, view.size, len(view)) == ((3, 2), (1, 3), 2, 6, 3)
    assert (view.device, view.is_read_only, view.quantized_bits) == ("cpu", False, 0)
    assert repr(view) == "Tensor([[1, 4], [2, 5], [3, 6]], dtype='i64')"
    large = sw.full((9, 9), 0, requires_grad=True)
    assert repr(large) == "Tensor(shape=(9, 9), dtype='f32', requires_grad=True)"
    one = sw.tensor([[2.5]])
    assert (one.item(), float(one), int(one), bool(one)) == (2.5, 2.5, 2, True)


def test_out_and_inplace_write_the_callers_array():
    table, out = np.arange(6.0).reshape(3, 2), torch.zeros(2, 2, dtype=torch.float64)
    sw.take(table, [2, 0], out=out)
    sw.index_add(table, [1, 1], 10, inplace=True)
    assert out.tolist() == [[4, 5], [0, 1]]
    assert table.tolist() == [[0, 1], [22, 23], [4, 5]]


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]
)
def test_copying_and_pickling_carry_a_tensors_values(duplicate):
    original = sw.tensor([[1, 2]], requires_grad=True, dtype="bf16")
    twin = duplicate(original)
    sw.fill(sw.detach(original), 0)
    assert_same(twin, [[1, 2]], "bf16")
    assert twin.requires_grad
    assert duplicate(sw.quantize_rows([[1, 2, 3]], 4)).quantized_width == 3


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]
)
def test_copying_and_pickling_keep_tied_weights_tied(duplicate):
    table = sw.tensor([[1, 2]], requires_grad=True)
    graph = sw.capture(lambda ids: sw.embedding(table, ids), {"ids": [0]}, {"table": table})
    first, same, tied = duplicate((table, table, graph.initializer("table")))
    later = duplicate(table)
    assert first is same
    tied.backward()
    sw.optim.SGD([first], lr=1).step()
    assert [at.tolist() for at in (first, tied, table, later)] == [[[0, 1]]] * 2 + [[[1, 2]]] * 2


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickle.dumps])
def test_no_handle_is_ever_duplicated(duplicate):
    graph = sw.capture(lambda x: -x, {"x": [1]})
    for holder in (graph, sw.Archive(), sw.optim.SGD(sw.tensor([1], True))):
        with pytest.raises(sw.ArgumentError, match="only tensors can be pickled"):
            duplicate(holder)
    with pytest.raises(sw.ArgumentError, match="only tensors can be pickled"):
        pickle.dumps(sw.Context())


def test_a_copied_key_map_has_keys_of_its_own():
    original = sw.KeyMap(str, ["a"])
    twin = copy.copy(original)
    twin.add(["b"])
    assert (original.keys(), twin.keys()) == (["a"], ["a", "b"])


def test_tensors_in_a_list_keep_their_gradients():
    x = sw.tensor([1, 2], requires_grad=True)
    losses = [sw.sum(x * x), sw.sum(x)]
    assert_same(sw.grad(sw.mean(losses) + sw.sum(x), x)[0], [2.5, 3.5], "f32")
    mixed = sw.tensor([[1, 2], [3, 4], [5, 6]], dtype="f64") * [x, np.ones(2), (7, losses[1])]
    assert_same(mixed, [[1, 4], [3, 4], [35, 18]], "f64")
    assert_same(sw.grad(mixed, x)[0], [7, 8], "f32")
    assert not sw.tensor(losses).requires_grad


def test_a_tensor_with_gradients_is_not_taken_for_a_plain_number():
    slope = sw.tensor(0.5, requires_grad=True)
    with pytest.raises(sw.AutogradError, match="slope is a plain number"):
        sw.leaky_relu([-1.0], slope)
    assert_same(sw.leaky_relu([-1.0], sw.detach(slope)), [-0.5], "f32")
