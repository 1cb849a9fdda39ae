"""Groups, learning rates and checkpoints. operators/test_optimizers.py has the formulas."""

import numpy as np
import pytest

import strewn as sw


def test_groups_inherit_settings_unless_they_name_an_algorithm():
    first, second, third = tensors = [sw.tensor([1.0], requires_grad=True) for _ in range(3)]
    optimizer = sw.optim.SGD(first, 0.25, weight_decay=1)
    optimizer.add_group(second, 0.5)
    optimizer.add_group(third, algorithm=sw.optim.Adagrad)
    assert optimizer.learning_rates == (0.25, 0.5, 0.01)
    optimizer.set_learning_rate(0.125, group=2)
    (first + second + third).backward()
    optimizer.step()
    assert [tensor.item() for tensor in tensors] == [0.5, 0, 0.875]
    optimizer.set_learning_rate(2)
    assert optimizer.learning_rates == (2, 2, 2)


@pytest.mark.parametrize("name", ["SGD", "Adagrad", "RowwiseAdagrad", "Adam", "AdamW"])
def test_training_resumes_from_a_file_bit_for_bit(tmp_path, name):
    batches = np.random.default_rng(0).integers(0, 50, (10, 4, 3))
    settings = {"momentum": 0.9} if name == "SGD" else {}

    def train(table, optimizer, batches):
        for ids in batches:
            sw.cross_entropy(sw.embedding_bag(table, ids), ids[:, 0] % 4).backward()
            optimizer.step()

    table = sw.random_normal((50, 4), requires_grad=True)
    optimizer = getattr(sw.optim, name)(table, 0.1, **settings)
    train(table, optimizer, batches[:5])
    archive = sw.Archive({"table": table})
    optimizer.save_state(archive)
    archive.save(tmp_path / "checkpoint")
    train(table, optimizer, batches[5:])

    checkpoint = sw.Archive.load(tmp_path / "checkpoint")
    resumed = sw.tensor(checkpoint.tensor("table"), requires_grad=True)
    optimizer = getattr(sw.optim, name)(resumed, **settings)
    optimizer.load_state(checkpoint)
    assert resumed.tolist() != table.tolist()
    train(resumed, optimizer, batches[5:])
    assert resumed.tolist() == table.tolist()
