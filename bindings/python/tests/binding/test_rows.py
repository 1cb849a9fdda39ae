"""Tables that gain and lose rows, on the CPU and on a second device."""

import itertools
import os
from pathlib import Path

import numpy as np
import pytest

import strewn as sw

BUILD = Path(os.environ.get("STREWN_BUILD_DIR", Path(__file__).resolve().parents[4] / "build"))
TABLE = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]
OPTIMIZERS = {
    "sgd": lambda tables: sw.optim.SGD(tables, 0.1, momentum=0.9),
    "adagrad": lambda tables: sw.optim.Adagrad(tables, 0.1, initial_accumulator=0.5),
    "rowwise": lambda tables: sw.optim.RowwiseAdagrad(tables, 0.1, initial_accumulator=0.5),
    "adam": lambda tables: sw.optim.Adam(tables, 0.1),
    "rmsprop": lambda tables: sw.optim.RMSprop(tables, momentum=0.5),
    "row steps": lambda tables: sw.optim.AdamW(tables, 0.1, sparse_rule="row_steps"),
}


@pytest.fixture(params=["cpu", os.environ.get("STREWN_TEST_DEVICE", "mock")])
def device(request):
    sw.load_backend(os.environ.get("STREWN_TEST_BACKEND", BUILD / "tests/device/libstrewn-mock.so"))
    return request.param


def train(tables, optimizer, rows):
    vectors, biases = tables
    sw.square(sw.sum(sw.embedding(vectors, rows), 1) + sw.take(biases, rows)).backward()
    optimizer.step()


def state_of(optimizer):
    archive = sw.Archive()
    optimizer.save_state(archive)
    return {name: tensor.tolist() for name, tensor in archive.tensors().items()}


@pytest.mark.parametrize("algorithm", OPTIMIZERS)
@pytest.mark.parametrize("dtype", ["f32", "bf16"])
def test_rows_that_come_and_go_train_as_if_they_had_always_been_there(device, algorithm, dtype):
    sw.set_device(device)
    draw = np.random.default_rng(0)
    start = [sw.tensor(draw.normal(size=shape), dtype=dtype) for shape in ((200, 3), (200,))]
    whole = [sw.tensor(table, True) for table in start]
    tables = [sw.tensor(sw.take(table, [0]), True) for table in start]
    for_whole, optimizer = OPTIMIZERS[algorithm](whole), OPTIMIZERS[algorithm](tables)
    ids, gone = sw.KeyMap(int), set()
    for step in range(30):
        batch = [key for key in draw.integers(1, 200, 12).tolist() if key not in gone]
        values = [sw.take(table, batch) for table in start]
        tables = sw.add_rows(tables, values, optimizer=optimizer, key_map=ids, keys=batch)
        train(tables, optimizer, ids.find(batch))
        train(whole, for_whole, batch)
        if step % 7 == 6:
            gone.update(batch[:3])
            tables = sw.drop_rows(tables, ids.find(batch[:3]), optimizer=optimizer, key_map=ids)
    assert len(ids) > 100
    assert gone.isdisjoint(ids.keys())
    for table, reference in zip(tables, whole, strict=True):
        # Stochastic rounding draws by a row's place, which differs.
        slack = 0.05 if dtype == "bf16" else 0
        expected = sw.take(reference, [0, *ids.keys()]).tolist()
        np.testing.assert_allclose(table.tolist(), expected, rtol=slack, atol=slack)


def test_known_and_repeated_keys_keep_their_rows(device):
    sw.set_device(device)
    words = sw.KeyMap(str, ["a", "b"])
    keys = ["c", "a", "c", "d"]
    table = sw.add_rows(sw.tensor(TABLE), [[7], [8], [9], [10]], key_map=words, keys=keys)
    table = sw.add_rows(table, key_map=words, keys="e")
    table = sw.add_rows(table, [0.5, 1.5], key_map=words, keys=["f", "e"])
    assert table.tolist() == [*TABLE, [7, 7], [10, 10], [0, 0], [0.5, 1.5]]
    assert words.keys() == list("abcdef")
    assert words.find("f").device == table.device


def test_dropping_follows_the_index_base_and_moves_the_unknown_row(device):
    sw.set_device(device)
    sw.set_index_base(1)
    words = sw.KeyMap(str, ["a", "[UNK]", "b"], reserved_rows=0)
    words.unknown_row = 2
    table = sw.drop_rows(sw.tensor(TABLE), [1, 1], key_map=words)
    assert (table.tolist(), words.find(["a", "b"]).tolist()) == (TABLE[1:], [1, 2])
    assert sw.drop_rows([], [2], key_map=words) == []
    assert words.keys() == ["[UNK]"]
    assert sw.add_rows(sw.drop_rows(table, [1, 2]), [[9, 9]]).tolist() == [[9, 9]]


def test_rows_added_one_at_a_time_rarely_move_the_table():
    table, moves = sw.full([1000, 4], 1.0), 0
    for _ in range(1000):
        before = np.from_dlpack(table).ctypes.data
        table = sw.add_rows(table, [[2, 2, 2, 2]])
        moves += np.from_dlpack(table).ctypes.data != before
    assert (moves, sw.sum(table).item()) == (4, 12_000)


def test_old_tables_and_views_keep_their_rows(device):
    sw.set_device(device)
    table = sw.add_rows(sw.tensor(TABLE[:2]), TABLE[2:])
    first, second = sw.add_rows(table, [[7, 7]]), sw.add_rows(table, [[8, 8]])
    top = sw.add_rows(sw.slice(first, 0, 1), [[9, 9]])
    columns = sw.add_rows(sw.transpose(first), [[0, 0, 0, 0]])
    assert (table.tolist(), top.tolist()) == (TABLE, [TABLE[0], [9, 9]])
    assert (first.tolist(), second.tolist()) == ([*TABLE, [7, 7]], [*TABLE, [8, 8]])
    assert columns.tolist() == [[1, 3, 5, 7], [2, 4, 6, 7], [0, 0, 0, 0]]


def test_a_mapped_table_is_copied_and_its_file_left_alone(tmp_path):
    sw.save(tmp_path / "table.safetensors", {"table": TABLE})
    mapped = sw.load(tmp_path / "table.safetensors", mapped=True)["table"]
    for table in (sw.add_rows(mapped, [[7, 8]]), sw.drop_rows(mapped, [0])):
        sw.fill(table, 0)
    assert mapped.tolist() == TABLE


@pytest.mark.parametrize("bits", [8, 4])
def test_a_quantised_table_quantises_its_new_rows(device, bits):
    sw.set_device(device)
    rows = sw.tensor(np.random.default_rng(0).normal(size=(6, 5)), dtype="f32")
    table = sw.quantize_rows(sw.slice(rows, 0, 3), bits)
    table = sw.drop_rows(sw.add_rows(table, sw.slice(rows, 3, 6)), [1])
    assert (table.quantized_bits, table.quantized_width) == (bits, 5)
    assert table.tolist() == sw.quantize_rows(sw.take(rows, [0, 2, 3, 4, 5]), bits).tolist()
    zeros = sw.add_rows(table, key_map=sw.KeyMap(int, range(4)), keys=[9])
    assert sw.embedding(zeros, 5).tolist() == [0] * 5


def test_nothing_trains_a_replaced_table_unnoticed():
    table = sw.tensor(TABLE, True)
    left_out = sw.optim.SGD([table], 1)
    recorded = sw.embedding(table, [0])
    assert sw.add_rows(table, [[7, 8]]).requires_grad
    for call in (recorded.backward, left_out.step, lambda: sw.drop_rows(table, [0])):
        with pytest.raises(sw.AutogradError, match=r"shape \[3, 2\] was replaced"):
            call()
    assert sw.embedding(table, [2]).tolist() == [[5, 6]]


def test_a_call_that_changes_no_row_replaces_nothing():
    table, ids = sw.tensor(TABLE, True), sw.KeyMap(int, [1, 2])
    same = sw.drop_rows(sw.add_rows(table, key_map=ids, keys=[2, 1]), [], key_map=ids)
    sw.embedding(same, [0]).backward()
    assert table.grad.tolist() == [[1, 1], [0, 0], [0, 0]]


class Model:
    def __init__(self):
        self.tables = [sw.tensor(TABLE, True), sw.tensor([1.0, 2.0, 3.0], True)]
        self.optimizer = OPTIMIZERS["row steps"](self.tables)
        self.words = sw.KeyMap(str, ["a", "b"])
        self.owners = {"optimizer": self.optimizer, "key_map": self.words}
        self.train()

    def train(self):
        train(self.tables, self.optimizer, self.words.find(["b", "c"]))

    def add(self, values=None, tables=None):
        keys = ["c", *map(str, range(500))]
        self.tables = sw.add_rows(tables or self.tables, values, keys=keys, **self.owners)

    def drop(self, rows=(1,)):
        self.tables = sw.drop_rows(self.tables, rows, **self.owners)

    def after_a_step(self):
        self.train()
        return [table.tolist() for table in self.tables], state_of(self.optimizer), len(self.words)


def with_a_gradient_pending(model):
    sw.take(model.tables[1], [1]).backward()
    try:
        model.add()
    finally:
        model.tables[1].grad = None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.add([None, [1, 2]]), r"values has shape \[2\], which does not"),
        (lambda model: model.add([None, sw.tensor(1)]), "values is i64"),
        (lambda model: model.add(tables=[sw.full([2], 0.0)]), "2 rows, and the key map has 3"),
        (lambda model: model.add(tables=[sw.tensor(TABLE, True)]), "no parameter of the optimizer"),
        (lambda model: model.add(tables=model.tables * 2), r"tables\[2\] is given twice"),
        (lambda model: model.add(tables=[model.tables[0] * 2]), "result of a recorded operator"),
        (with_a_gradient_pending, r"tables\[1\] has a gradient pending"),
        (lambda model: model.drop([1, 3]), r"rows\[1\] is 3, outside \[1, 3\)"),
        (lambda model: model.drop([0]), "the rows that have keys"),
        (lambda model: sw.add_rows(model.tables, [[[1, 2]], [1, 2]]), r"values has shape \[2\]"),
        (lambda model: sw.add_rows(model.tables), "values is null"),
    ],
)
def test_a_refused_call_changes_nothing(device, call, message):
    sw.set_device(device)
    model = Model()
    with pytest.raises(sw.Error, match=message):
        call(model)
    assert model.after_a_step() == Model().after_a_step()


def test_the_unknown_row_cannot_be_dropped():
    ids = sw.KeyMap(int, [1, 2])
    ids.unknown_row = 2
    with pytest.raises(sw.Error, match=r"rows\[1\] is 2, the unknown row"):
        sw.drop_rows([], ids.find([1, 99]), key_map=ids)
    assert ids.keys() == [1, 2]


@pytest.mark.parametrize("change", [Model.add, Model.drop])
def test_running_out_of_memory_anywhere_changes_nothing(change):
    untouched, changed = Model().after_a_step(), Model()
    change(changed)
    for attempt in itertools.count():
        model = Model()
        sw.set_memory_limit(sw.memory_counters().live_bytes + 256 * attempt)
        try:
            change(model)
            break
        except sw.OutOfMemoryError:
            pass
        finally:
            sw.set_memory_limit(0)
        assert model.after_a_step() == untouched
    assert attempt > 10
    assert model.after_a_step() == changed.after_a_step()


def test_an_earlier_fault_on_a_device_stops_the_change(device):
    sw.set_device(device)
    model = Model()

    def bad_lookup_then_add():
        sw.take(sw.tensor(TABLE), sw.tensor([9]))
        model.add()

    with pytest.raises(sw.Error, match="is 9, outside"):
        bad_lookup_then_add()
    assert model.after_a_step() == Model().after_a_step()
