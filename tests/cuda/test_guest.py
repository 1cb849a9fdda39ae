"""Strewn as a guest in a process of PyTorch's and CuPy's, on a real GPU."""

import contextlib
import gc

import pytest
import torch

import strewn as sw

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

# Of the GPU's clock: long enough for the host to get far ahead.
CYCLES = 400_000_000


@pytest.fixture(autouse=True)
def _own_stream():
    sw.set_device("cuda")


@contextlib.contextmanager
def capturing(stream=None):
    """Checks afterwards that the graph has survived, and holds PyTorch's work alone."""
    counter = torch.zeros(1, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        counter += 1
        yield
        counter += 1
    graph.replay()
    assert counter.item() == 2


def hold_up(stream):
    with torch.cuda.stream(stream):
        torch.cuda._sleep(CYCLES)


def own_stream():
    return torch.cuda.ExternalStream(sw.stream())


def test_a_tensor_of_pytorchs_is_shared_with_its_values():
    table = torch.arange(12, dtype=torch.float32, device="cuda").reshape(4, 3)
    assert sw.take(sw.from_dlpack(table), [3, 0]).tolist() == [[9, 10, 11], [0, 1, 2]]


def test_a_context_on_its_own_stream_works_during_a_capture():
    lent = torch.from_dlpack(sw.full(1000, 1))
    borrowed = sw.from_dlpack(torch.ones(3, device="cuda"))
    with capturing():
        del lent, borrowed
        gc.collect()
        sw.trim_memory()
        sw.set_device("cuda")
        ones = sw.full((600, 600), 1)
        assert sw.matmul(ones, ones).numpy().min() == 600
        assert sw.argsort(sw.range(2_000_000, 0, -1)).numpy()[0] == 1_999_999


def test_a_stream_that_captures_is_refused_and_its_tensors_may_be_released():
    stream = torch.cuda.Stream()
    sw.set_device("cuda", stream.cuda_stream)
    kept, small, large = sw.tensor([1.0, 2.0]), sw.full(10, 1), sw.full(1 << 30, 1)
    with capturing(stream):
        for call in (kept.tolist, lambda: -kept, lambda: sw.set_device("cuda", stream.cuda_stream)):
            with pytest.raises(sw.Error, match="is capturing a CUDA graph"):
                call()
        del small, large
        sw.trim_memory()
    assert (-kept).tolist() == [-1, -2]


def test_an_export_during_a_capture_is_ready():
    hold_up(own_stream())
    data = sw.full(4, 3)
    with capturing():
        lent = torch.from_dlpack(data)
    assert lent.tolist() == [3] * 4


@pytest.mark.parametrize("on_side_stream", [False, True])
def test_an_export_makes_the_consumer_wait_and_not_the_host(on_side_stream):
    torch.from_dlpack(sw.full(4, 0)).clone()  # loading a kernel may wait
    with torch.cuda.stream(torch.cuda.Stream() if on_side_stream else None):
        hold_up(own_stream())
        data = sw.full(4, 7)
        data.__dlpack__(stream=-1)
        copy = torch.from_dlpack(data).clone()
        assert not own_stream().query()
        assert copy.tolist() == [7] * 4


def test_exported_memory_is_not_reused_under_the_consumers_work():
    size = 100 << 20
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        torch.zeros(size, device="cuda").sum()
        sw.full(4, 0)
        lent = torch.from_dlpack(sw.full(size, 0))
        hold_up(side)
        total = lent.sum()
        del lent
        others = [sw.full(size, 1) for _ in range(3)]
        assert total.item() == 0
    assert sw.take(others[0], 0).item() == 1


def test_cupy_may_destroy_its_stream_before_it_releases_an_export():
    import cupy

    with cupy.cuda.Stream(non_blocking=True) as stream:
        hold_up(own_stream())
        lent = cupy.from_dlpack(sw.full(4, 5))
        assert lent.tolist() == [5] * 4
    del stream
    gc.collect()
    del lent
    sw.trim_memory()
    assert sw.full(1, 2).item() == 2


def test_a_bad_index_fails_the_export():
    table = sw.full((4, 2), 1)
    hold_up(own_stream())
    with pytest.raises(sw.Error, match=r"indices\[0\] is 9"):
        torch.from_dlpack(sw.take(table, [9]))


def test_on_a_shared_stream_nobody_need_wait_and_a_bad_index_fails_a_later_export():
    sw.set_device("cuda", torch.cuda.current_stream().cuda_stream)
    table = sw.full((4, 2), 1)
    sw.exp(sw.take(table, [0]))  # loading a kernel may wait
    hold_up(torch.cuda.current_stream())
    rows = torch.from_dlpack(sw.exp(sw.take(table, [9])).__dlpack__(stream=-1))
    assert not torch.cuda.current_stream().query()
    assert rows.tolist() == [[0, 0]]
    with pytest.raises(sw.Error, match=r"indices\[0\] is 9"):
        table.__dlpack__(stream=-1)
