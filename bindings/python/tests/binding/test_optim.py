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


@pytest.mark.parametrize("name", ["SGD", "Adagrad", "RowwiseAdagrad", "Adam", "AdamW", "RMSprop"])
def test_training_resumes_from_a_file_bit_for_bit(tmp_path, name):
    batches = np.random.default_rng(0).integers(0, 50, (10, 4, 3))
    settings = {"momentum": 0.9} if name in ("SGD", "RMSprop") else {}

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


def saved_state(optimizer):
    archive = sw.Archive()
    optimizer.save_state(archive, "")
    return archive


def test_a_later_setting_is_saved_only_where_a_group_takes_it():
    first, second = (sw.tensor([1.0], requires_grad=True) for _ in range(2))
    optimizer = sw.optim.Adam(first)
    assert saved_state(optimizer).tensor("settings").shape == (1, 9)
    optimizer.add_group(second, algorithm=sw.optim.RMSprop, alpha=0.5)
    archive = saved_state(optimizer)
    assert archive.tensor("settings").numpy()[:, 9].tolist() == [0, 0.5]

    def resumed(**settings):
        again = sw.optim.Adam(first)
        again.add_group(second, algorithm=sw.optim.RMSprop, **settings)
        again.load_state(archive, "")
        return saved_state(again).tensor("settings").tolist()

    assert resumed() == archive.tensor("settings").tolist()
    with pytest.raises(sw.FormatError, match=r"alpha of group 1 is 0\.9, and was 0\.5"):
        resumed(alpha=0.9)
    with pytest.raises(sw.FormatError, match="momentum"):
        resumed(momentum=0.9)


def test_rmsprops_first_move_of_ten_times_its_rate_is_checked_for_overflow():
    weight = sw.tensor([65504.0], dtype="f16", requires_grad=True)
    optimizer = sw.optim.RMSprop(weight, 4)
    (-weight).backward()
    with pytest.raises(sw.AutogradError, match="overflow"):
        optimizer.step()
    assert weight.item() == 65504
