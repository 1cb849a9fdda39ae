"""Strewn as a guest in a process of PyTorch's, on a real GPU."""

import pytest
import torch

import strewn as sw

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def test_a_tensor_of_pytorchs_is_shared_with_its_values():
    sw.set_device("cuda")
    table = torch.arange(12, dtype=torch.float32, device="cuda").reshape(4, 3)
    assert sw.take(sw.from_dlpack(table), [3, 0]).tolist() == [[9, 10, 11], [0, 1, 2]]
