import gc
import weakref

import numpy as np
import pytest
import torch

import strewn as sw
from support.compare import assert_same
from support.dtypes import ALL, NUMPY, TORCH

VIEWS = {
    "packed": lambda array: array,
    "transposed": lambda array: array.T,
    "stepped": lambda array: array[1:, ::2],
    "reversed": lambda array: array[::-1, ::-1],
    "scalar": lambda array: array[1, 2, ...],
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("dtype", NUMPY)
def test_numpy_shares_memory_both_ways(dtype, view):
    array = VIEWS[view](np.eye(3, 4, 1, NUMPY[dtype]))
    tensor = sw.from_dlpack(array)
    assert_same(tensor, array, dtype)
    back = np.from_dlpack(tensor)
    assert (back.ctypes.data, back.strides) == (array.ctypes.data, array.strides)
    assert (back.dtype, back.shape, back.flags.writeable) == (array.dtype, array.shape, True)


@pytest.mark.parametrize("dtype", ALL)
def test_pytorch_shares_memory_both_ways(dtype):
    source = torch.eye(3, 4).to(TORCH[dtype]).T[1:]
    tensor = sw.from_dlpack(source)
    assert_same(tensor, np.eye(3, 4).T[1:], dtype)
    back = torch.from_dlpack(tensor)
    assert (back.data_ptr(), back.stride()) == (source.data_ptr(), source.stride())
    assert (back.dtype, back.shape) == (source.dtype, source.shape)


@pytest.mark.parametrize("library", [np, torch])
def test_empty_arrays_cross(library):
    tensor = sw.from_dlpack(library.zeros((0, 3)))
    assert tensor.shape == library.from_dlpack(tensor).shape == (0, 3)


def test_the_older_protocol_works_both_ways():
    class Older:
        def __dlpack__(self):
            return np.arange(3).__dlpack__()

    capsule = sw.from_dlpack(Older()).__dlpack__()
    assert '"dltensor"' in repr(capsule)
    assert torch.from_dlpack(capsule).tolist() == [0, 1, 2]


def test_an_optimizer_trains_a_shared_array():
    weights = torch.zeros(3, 1)
    table = sw.from_dlpack(weights, requires_grad=True)
    sw.embedding(table, [2, 2]).backward()
    sw.optim.SGD([table], 1).step()
    assert weights.tolist() == [[0], [0], [-2]]


def test_a_refilled_index_buffer_does_not_change_the_gradient():
    table, indices, incoming = sw.full(3, 0, requires_grad=True), np.array([0, 0]), np.ones(2, "f4")
    rows = sw.take(table, indices)
    indices[:] = 2
    rows.backward(incoming)
    incoming[:] = 9
    assert table.grad.tolist() == [2, 0, 0]


def test_read_only_memory_stays_read_only():
    tensor = sw.from_dlpack(np.frombuffer(bytes(16)))
    assert tensor.is_read_only
    assert not np.from_dlpack(tensor).flags.writeable
    assert sw.from_dlpack(tensor).is_read_only
    assert np.from_dlpack(tensor, copy=True).flags.writeable


def test_a_producer_that_cannot_say_read_only_is_never_written():
    array = np.ones(2)

    class Immutable:
        def __dlpack__(self, **_):
            return array.__dlpack__()

    for write in (lambda at: sw.fill(at, 9), lambda at: sw.take([9], [0, 0], out=at)):
        for source in (Immutable(), sw.from_dlpack(Immutable()), array.__dlpack__()):
            with pytest.raises(sw.ReadOnlyError):
                write(source)
    assert array.tolist() == [1, 1]


@pytest.mark.parametrize("array", [np.ones(2), torch.ones(2)], ids=["numpy", "torch"])
def test_older_releases_of_numpy_and_pytorch_are_still_written(array):
    class Older(type(array)):
        def __dlpack__(self):
            return array.__dlpack__()

    older = array.view(Older) if isinstance(array, np.ndarray) else array.as_subclass(Older)
    sw.fill(older, 9)
    assert array.tolist() == [9, 9]


@pytest.mark.parametrize("kind", ["mapped", "broadcast", "reversed"])
def test_pytorch_gets_a_copy_of_what_it_would_harm_and_numpy_a_view(kind, tmp_path):
    sw.save(tmp_path / "table.npy", [[1.0, 2.0], [3.0, 4.0]])
    table = sw.load(tmp_path / "table.npy", mapped=kind == "mapped")
    if kind != "mapped":
        table = sw.expand(table, [3, 2, 2]) if kind == "broadcast" else sw.slice(table, step=-1)
    expected = table.tolist()
    for source in (table, table.__dlpack__(), table.__dlpack__(max_version=(1, 0))):
        twin = torch.from_dlpack(source)
        assert twin.tolist() == expected
        twin.zero_()
    assert table.tolist() == expected
    for keywords in ({}, {"device": "cpu"}):
        with pytest.raises(BufferError):
            torch.from_dlpack(table, copy=False, **keywords)
    view = np.from_dlpack(table, copy=False)
    assert np.shares_memory(view, np.from_dlpack(table))
    assert view.flags.writeable == (kind == "reversed")


def test_an_array_lives_as_long_as_any_view_of_it():
    array = np.arange(4.0)
    alive = weakref.ref(array)
    view = sw.slice(sw.from_dlpack(array), 2)
    del array
    assert alive() is not None
    assert view.tolist() == [2, 3]
    del view
    assert alive() is None


@pytest.mark.parametrize("library", [np, torch])
def test_lent_memory_lives_as_long_as_the_borrower(library):
    gc.collect()
    before = sw.memory_counters().live_bytes
    array = library.from_dlpack(sw.full(1000, 3))
    assert sw.memory_counters().live_bytes >= before + 4000
    assert array.sum() == 3000
    del array
    assert sw.memory_counters().live_bytes == before


@pytest.mark.parametrize("max_version", [None, (1, 0)])
def test_a_capsule_that_nobody_takes_frees_its_tensor(max_version):
    array = np.zeros(4)
    alive = weakref.ref(array)
    capsule = sw.from_dlpack(array).__dlpack__(max_version=max_version)
    del array
    sw.trim_memory()
    assert alive() is not None
    del capsule
    sw.trim_memory()
    assert alive() is None


def test_a_capsule_is_taken_once():
    capsule = np.arange(2).__dlpack__()
    assert sw.from_dlpack(capsule).tolist() == [0, 1]
    with pytest.raises(sw.ExchangeError, match="unused DLPack capsule"):
        sw.from_dlpack(capsule)


def test_a_refused_array_stays_with_its_owner():
    array = np.zeros(2, np.complex64)
    alive = weakref.ref(array)
    with pytest.raises(sw.DtypeError):
        sw.from_dlpack(array)
    del array
    assert alive() is None


def test_refusals_by_the_other_side_name_their_cause():
    with pytest.raises(sw.ExchangeError, match="detach"):
        sw.from_dlpack(torch.ones(2, requires_grad=True))
    with pytest.raises((BufferError, RuntimeError), match="dtype"):
        np.from_dlpack(sw.full(2, 1, "bf16"))
