"""Recording, seeds, the index base and the process's settings."""

import numpy as np
import pytest

import strewn as sw


def test_no_grad_nests_and_restores_after_an_error():
    x = sw.tensor([1.0], requires_grad=True)
    with sw.no_grad():
        with sw.no_grad():
            pass
        assert not (x * 2).requires_grad
    with pytest.raises(sw.Error), sw.no_grad():
        sw.take(x, [1])
    assert (x * 2).requires_grad
    assert not sw.no_grad()(sw.relu)(x).requires_grad


def test_gradients_add_up_until_they_are_dropped():
    x, y = (sw.tensor([1.0, 2.0], requires_grad=True) for _ in range(2))
    assert [at.tolist() for at in sw.grad(x * 3, [x, y])] == [[3, 3], [0, 0]]
    assert x.grad is None
    (x * y).backward()
    sw.take(x, [1]).backward([10])
    assert x.grad.tolist() == [1, 12]
    x.grad = None
    assert (x.grad, y.grad.tolist()) == (None, [1, 2])
    sw.clear_grad()
    assert y.grad is None


def test_a_context_keeps_its_own_state():
    x, other = sw.tensor([1.0], requires_grad=True), sw.Context()
    sw.set_seed(0)
    with other:
        (x * 2).backward()
        sw.set_seed(5)
        sw.set_index_base(1)
        sw.set_recording(False)
    assert (x.grad, sw.seed(), sw.index_base(), sw.recording()) == (None, 0, 0, True)
    with other:
        assert (x.grad.tolist(), sw.seed(), sw.index_base(), sw.recording()) == ([2], 5, 1, False)


def test_a_seed_read_earlier_repeats_what_followed():
    sw.random_uniform(3)
    state, numbers = sw.seed(), sw.random_normal(5).tolist()
    sw.set_seed(state)
    assert sw.random_normal(5).tolist() == numbers


def test_index_base_one_shifts_indices_offsets_padding_and_positions():
    sw.set_index_base(1)
    table = [[1.0], [2.0], [4.0]]
    assert sw.take(table, [3, 1]).tolist() == [[4], [1]]
    assert sw.embedding_bag(table, [1, 3, 2], [1, 3], padding_index=-1).tolist() == [[1], [2]]
    assert sw.argsort([5, 3, 4]).tolist() == [2, 3, 1]
    with pytest.raises(sw.OutOfRangeError):
        sw.take(table, [0])


def test_the_processs_settings_read_back():
    sw.set_num_threads(5)
    sw.set_simd_target(sw.simd_targets()[-1])
    assert (sw.num_threads(), sw.simd_target()) == (5, sw.simd_targets()[-1])
    sw.set_device("cpu")
    sw.synchronize()
    assert sw.device() == sw.backends()[0] == "cpu"
    with pytest.raises(sw.ArgumentError):
        sw.set_num_threads(-1)


@pytest.mark.parametrize("provider", sorted({"cpu", "onednn", "openblas"} & set(sw.backends())))
def test_a_forced_provider_does_the_work(provider):
    sw.set_provider(provider)
    sw.matmul(np.eye(200, dtype="f"), np.eye(200, dtype="f"))
    assert sw.last_provider() == provider


def test_a_missing_backend_module_is_named(tmp_path):
    with pytest.raises(sw.BackendError, match=r"absent\.so"):
        sw.load_backend(tmp_path / "absent.so")
