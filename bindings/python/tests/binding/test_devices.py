"""The binding on a second device: the mock, or STREWN_TEST_DEVICE of STREWN_TEST_BACKEND."""

import copy
import ctypes
import os
from pathlib import Path

import numpy as np
import pytest
import torch

import strewn as sw
from strewn import _api
from support.dtypes import NUMPY

BUILD = Path(os.environ.get("STREWN_BUILD_DIR", Path(__file__).resolve().parents[4] / "build"))
MODULE = os.environ.get("STREWN_TEST_BACKEND", BUILD / "tests/device/libstrewn-mock.so")
NAME = os.environ.get("STREWN_TEST_DEVICE", "mock")
DEVICE = f"{NAME}:0"
HOST, CUDA = (1, 0), (2, 0)
CODE = {"cuda": CUDA, "mock": (12, 0)}[NAME]
TABLE = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]


@pytest.fixture(scope="module", autouse=True)
def _module():
    sw.load_backend(MODULE)


def table_on_device(**options):
    sw.set_device(NAME)
    return sw.tensor(TABLE, **options)


def flags_of(capsule):
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return ctypes.c_uint64.from_address(pointer(capsule, b"dltensor_versioned") + 24).value


def test_lists_numbers_and_index_arrays_go_to_the_device():
    table = table_on_device()
    rows = sw.add(sw.take(table, np.array([2, 0])), np.float32(1)) * [1, 10] - 1
    assert repr(rows) == f"Tensor([[5.0, 69.0], [1.0, 29.0]], dtype='f32', device='{DEVICE}')"
    assert sw.take(TABLE, torch.tensor([1])).device == DEVICE


@pytest.mark.parametrize("dtype", NUMPY)
def test_arrays_are_copied_there_and_back(dtype):
    sw.set_device(NAME)
    array = np.eye(3, 4, 1, NUMPY[dtype]).T[::-1]
    tensor = sw.tensor(array)
    assert (tensor.device, tensor.dtype) == (DEVICE, dtype)
    assert sw.tensor(array, dtype="f64").tolist() == array.tolist()
    sw.set_device("cpu")
    np.testing.assert_array_equal(tensor.numpy(), array, strict=True)
    assert sw.tensor(tensor).device == "cpu"


def test_other_arrays_never_change_device_unasked():
    table, array = table_on_device(), np.zeros((1, 2), "f")
    assert sw.from_dlpack(array).device == "cpu"
    with pytest.raises(sw.BackendError, match=f"b is on cpu, and the context is on {DEVICE}"):
        table + array
    with pytest.raises(sw.BackendError, match="out is on cpu"):
        sw.take(table, [0], out=array)


def test_a_bad_index_is_raised_at_the_next_wait():
    table = table_on_device()
    sw.take(table, sw.tensor([1, 4]))
    with pytest.raises(sw.OutOfRangeError) as raised:
        sw.synchronize()
    assert (raised.value.function, raised.value.position, raised.value.value) == ("take", 1, 4)
    assert sw.take(table, [1]).tolist() == [[3, 4]]


@pytest.mark.parametrize("mapped", [False, True])
def test_files_load_onto_the_contexts_device(tmp_path, mapped):
    table = table_on_device()
    tensors = {"table": table, "packed": sw.quantize_rows(table, 8), "host": np.arange(2)}
    sw.save(tmp_path / "file", tensors)
    loaded = sw.load(tmp_path / "file", mapped=mapped)
    assert {tensor.device for tensor in loaded.values()} == {DEVICE}
    assert sw.take(loaded["table"], loaded["host"]).tolist() == TABLE[:2]
    assert sw.embedding(loaded["packed"], [2]).tolist() == [pytest.approx([5, 6])]
    sw.set_device("cpu")
    on_host = sw.load(tmp_path / "file", mapped=mapped)["table"]
    assert (on_host.device, on_host.is_read_only, on_host.tolist()) == ("cpu", mapped, TABLE)


def test_a_copy_is_a_parameter_on_the_device():
    twin = copy.deepcopy(table_on_device(requires_grad=True))
    sw.embedding(twin, [1]).backward()
    assert (twin.grad.device, twin.grad.tolist()) == (DEVICE, [[0, 0], [1, 1], [0, 0]])


@pytest.mark.parametrize("algorithm", ["SGD", "Adagrad", "RowwiseAdagrad", "Adam", "AdamW"])
def test_training_goes_on_from_a_checkpoint_of_the_other_device(tmp_path, algorithm):
    def trained(*devices):
        sw.save(tmp_path / "file", {"table": TABLE})
        for number, device in enumerate(devices):
            sw.set_device(device)
            table = sw.load(tmp_path / "file")["table"]
            table.requires_grad = True
            optimizer = getattr(sw.optim, algorithm)([table], 0.1)
            if number > 0:
                optimizer.load_state(sw.Archive.load(tmp_path / "file"))
            sw.square(sw.embedding_bag(table, [0, 2, 2], [0, 1])).backward()
            optimizer.step()
            checkpoint = sw.Archive({"table": table})
            optimizer.save_state(checkpoint)
            checkpoint.save(tmp_path / "file")
        return table.numpy()

    expected = trained("cpu", "cpu", "cpu")
    assert expected[0, 0] < 0.9
    np.testing.assert_allclose(trained(NAME, "cpu", NAME), expected, rtol=1e-5)


def test_dlpack_shares_device_memory():
    table = table_on_device()
    assert table.__dlpack_device__() == CODE
    for stream in (None, -1, sw.stream()):
        sw.index_add(sw.from_dlpack(table.__dlpack__(stream=stream)), [0], [[1, 1]], inplace=True)
    assert sw.from_dlpack(table).tolist() == [[4, 5], *TABLE[1:]]
    assert flags_of(table.__dlpack__(max_version=(1, 0), dl_device=CODE, copy=False)) == 0


def test_a_consumer_may_ask_for_a_copy_on_the_host():
    table = table_on_device()
    assert np.from_dlpack(table, device="cpu").tolist() == TABLE
    assert flags_of(table.__dlpack__(max_version=(1, 0), dl_device=HOST)) == 2
    with pytest.raises(BufferError, match=f"copy is False, but the tensor is on {DEVICE}"):
        np.from_dlpack(table, device="cpu", copy=False)
    with pytest.raises(BufferError, match=r"dl_device is \(10, 0\)"):
        table.__dlpack__(dl_device=(10, 0))


def test_a_dlpack_copy_stays_where_the_tensor_is_whatever_the_context():
    on_host, table = sw.tensor(TABLE), table_on_device()
    assert np.from_dlpack(on_host, copy=True).tolist() == TABLE
    with sw.Context():
        capsule = table.__dlpack__(copy=True)
    twin = sw.from_dlpack(capsule)
    sw.index_copy(twin, [0], [[0, 0]], inplace=True)
    assert (twin.device, twin.tolist(), table.tolist()) == (DEVICE, [[0, 0], *TABLE[1:]], TABLE)


@pytest.mark.parametrize("older", [False, True])
@pytest.mark.parametrize("claimed", [HOST, CUDA])
def test_only_a_cuda_producer_is_told_our_stream(claimed, older):
    table, told = table_on_device(), []

    class Producer:
        def __dlpack_device__(self):
            return claimed

        def __dlpack__(self, stream=None, **newer):
            if older and newer:
                raise TypeError
            told.append(stream)
            return table.__dlpack__(**newer)

    assert sw.take(Producer(), [1]).tolist() == [[3, 4]]
    assert sw.stream() > 0
    assert told == [sw.stream() if claimed == CUDA else None]


@pytest.mark.parametrize(
    ("device", "stream", "passed"),
    [("cuda", 0, 1), ("cuda:1", 0, 1), ("cuda", None, None), ("cuda", 2, 2), ("other", 0, 0)],
)
def test_stream_zero_is_cudas_legacy_default_stream(monkeypatch, device, stream, passed):
    calls = []
    monkeypatch.setattr(_api, "stw_context_set_device", lambda _, *rest: calls.append(rest))
    sw.set_device(device, stream)
    assert calls == [(device.encode(), passed)]


def test_the_stream_and_determinism_belong_to_the_context():
    sw.set_device(NAME)
    sw.set_deterministic(False)
    with sw.Context():
        assert (sw.device(), sw.stream(), sw.deterministic()) == ("cpu", None, True)
    with pytest.raises(sw.ArgumentError, match="stream is -1"):
        sw.set_device(NAME, -1)
    assert (sw.device(), sw.deterministic()) == (DEVICE, False)
    assert sw.index_add(TABLE, [1, 1], [[1, 1], [2, 2]]).tolist() == [[1, 2], [6, 7], [5, 6]]


@pytest.mark.parametrize("stream", ["x", 1.5, -2])
def test_an_export_refuses_what_is_no_stream(stream):
    with pytest.raises(sw.Error, match="stream is"):
        table_on_device().__dlpack__(stream=stream)


def test_an_export_to_a_stream_reports_a_bad_index():
    rows = sw.embedding(table_on_device(), [9])
    with pytest.raises(sw.Error, match="is 9"):
        rows.__dlpack__(stream=1)
