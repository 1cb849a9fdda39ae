"""Key maps, beside Python's dict."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy
import torch

import strewn as sw


def drawn_keys(key_type, count, seed):
    draw = random.Random(seed)
    numbers = [draw.randrange(count) << draw.choice((0, 32, 44)) for _ in range(count)]
    return numbers if key_type is int else [str(number) * (number % 7) for number in numbers]


def test_keys_take_rows_in_their_order_after_the_unknown_row():
    words = sw.KeyMap(str, ["cat", "dog", "cat", "", "Cat", "é", "a\0b"])
    assert (len(words), words.row_count, words.unknown_row) == (6, 7, 0)
    assert words.find([["dog", "bird"], ["", "a\0b"]]).tolist() == [[2, 0], [3, 6]]
    assert words.contains(["a", "é".encode(), "é"]).tolist() == [False, True, True]
    assert words.keys() == ["cat", "dog", "", "Cat", "é", "a\0b"]
    assert words.keys([[2], [1]]) == [["dog"], ["cat"]]
    assert (words.find("dog").shape, words.keys(2), "dog" in words) == ((), "dog", True)
    assert words.find([]).shape == (0,)


@pytest.mark.parametrize("key_type", [int, str])
@pytest.mark.parametrize("count", [1, 33, 30_000])
def test_a_map_agrees_with_a_dict(key_type, count):
    key_map, rows = sw.KeyMap(key_type, reserved_rows=2), {}
    for seed in range(3):
        keys = drawn_keys(key_type, count, seed)
        assert key_map.find(keys).tolist() == [rows.get(key, 0) for key in keys]
        key_map.add(keys)
        for key in keys:
            rows.setdefault(key, len(rows) + 2)
        assert key_map.find(keys).tolist() == [rows[key] for key in keys]
    assert key_map.keys() == list(rows)


def test_every_way_to_hold_integers_gives_the_same_rows():
    ids = sw.KeyMap(int, [7, 2**64 - 5, -(2**63), 0, 2**32 - 1])
    assert ids.keys() == [7, -5, -(2**63), 0, 2**32 - 1]
    assert ids.find(np.array([2**64 - 5, 2**63], np.uint64)).tolist() == [2, 3]
    assert ids.find(np.array([2**32 - 1], np.uint32)).tolist() == [5]
    assert ids.find(sw.tensor([2**32 - 1], dtype="u32")).tolist() == [5]
    strided = np.array([[7, -5], [0, 1]]).T
    for keys in (strided, strided.astype(">i2"), strided.astype(object), torch.tensor(strided)):
        assert ids.find(keys).tolist() == [[1, 4], [2, 0]]
    assert ids.find(key for key in (np.int32(7), 0)).tolist() == [1, 4]


def test_every_way_to_hold_strings_gives_the_same_rows():
    words = sw.KeyMap(str, {"a": 0, "bc": 1, b"\xff": 2})
    for dtype in (str, bytes, object):
        assert words.find(np.array([["bc"], ["a"]], dtype)).tolist() == [[2], [1]]
    assert words.find(words.keys()).tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("key_type", "keys", "message"),
    [
        (int, [1, 2.0], "holds 2.0, and the map's keys are integers"),
        (int, np.array([1.5]), "holds 1.5, and the map's keys are integers"),
        (int, torch.tensor([1.0]), "keys is f32"),
        (int, ["12"], "holds '12', and the map's keys are integers"),
        (int, [2**64], "does not fit in 64 bits"),
        (int, [[1], [2, 3]], "unequal length along axis 1"),
        (str, ["a", None], "holds None, and the map's keys are strings"),
        (str, np.array([12]), "holds 12, and the map's keys are strings"),
        (str, ["\ud800"], "not Unicode text"),
    ],
)
def test_what_is_no_key_is_refused_and_adds_nothing(key_type, keys, message):
    key_map = sw.KeyMap(key_type)
    with pytest.raises(sw.Error, match=message):
        key_map.add(keys)
    assert len(key_map) == 0


def test_the_unknown_row_may_be_any_row_or_none():
    words = sw.KeyMap(str, ["[PAD]", "[UNK]", "cat"], reserved_rows=0)
    assert words.unknown_row is None
    with pytest.raises(sw.NotFoundError, match=r'keys\[1\] is "dog", which the map lacks'):
        words.find(["cat", "dog"])
    words.unknown_row = words.find("[UNK]").item()
    assert words.find(["cat", "dog"]).tolist() == [2, 1]
    with pytest.raises(sw.Error, match=r"row is 3, neither -1 nor in \[0, 3\)"):
        words.unknown_row = 3


def test_rows_count_from_the_index_base():
    ids = sw.KeyMap(int, [10, 20])
    sw.set_index_base(1)
    assert (ids.unknown_row, ids.find([20, 30]).tolist(), ids.keys([2])) == (1, [3, 1], [10])
    with pytest.raises(sw.Error, match=r"rows\[2\] is 1, outside \[2, 4\), the rows that have"):
        ids.keys([2, 1])
    ids.unknown_row = None
    with pytest.raises(sw.NotFoundError) as caught:
        ids.find([20, 30])
    assert (caught.value.position, caught.value.value) == (2, 30)
    ids.unknown_row = 3
    sw.set_index_base(0)
    assert ids.unknown_row == 2


def test_a_copy_goes_its_own_way():
    ids = sw.KeyMap(int, [10])
    copy = ids.copy()
    ids.add([20])
    copy.add([30])
    assert (ids.keys(), copy.keys()) == ([10, 20], [10, 30])


def test_lookups_see_all_of_a_change_or_none_of_it():
    ids, done = sw.KeyMap(int), threading.Event()
    keys = np.arange(40_000).reshape(80, 500)

    def serve():
        while True:
            last = done.is_set()
            rows = ids.find(keys).numpy()
            known = np.count_nonzero(rows[:, 0])
            assert np.array_equal(rows[:known], keys[:known] + 1)
            assert not rows[known:].any()
            if last:
                return known

    with ThreadPoolExecutor(3) as pool:
        readers = [pool.submit(serve) for _ in range(3)]
        try:
            for batch in keys:
                ids.add(batch)
        finally:
            done.set()
        assert [reader.result() for reader in readers] == [80, 80, 80]


@pytest.mark.parametrize("key_type", [int, str])
@pytest.mark.parametrize("count", [0, 500])
def test_a_saved_map_loads_from_a_file_that_other_programs_read(tmp_path, key_type, count):
    key_map = sw.KeyMap(key_type, drawn_keys(key_type, count, 0), reserved_rows=3)
    key_map.unknown_row = 2
    keys = key_map.keys()
    archive = sw.Archive()
    key_map.save(archive, "users.")
    key_map.add(drawn_keys(key_type, 50, 1))
    archive.save(tmp_path / "model.safetensors")

    loaded = sw.KeyMap.load(sw.Archive.map(tmp_path / "model.safetensors"), "users.")
    assert (loaded.key_type, loaded.reserved_rows, loaded.unknown_row) == (key_type, 3, 2)
    assert loaded.find(keys).tolist() == list(range(3, 3 + len(keys)))
    stored = safetensors.numpy.load_file(tmp_path / "model.safetensors")["users.keys"]
    assert stored.tolist() == (keys if key_type is int else list("".join(keys).encode()))


@pytest.mark.parametrize("keys", [[5, 6, 7], ["ab", "c", "def"]])
def test_any_damage_to_a_stored_map_is_refused(keys):
    archive = sw.Archive()
    sw.KeyMap(type(keys[0]), keys).save(archive)
    whole = {name: tensor.numpy() for name, tensor in archive.tensors().items()}
    damaged = [whole | {name: array[:-1]} for name, array in whole.items()]
    damaged += [whole | {name: array.astype(np.float32)} for name, array in whole.items()]
    damaged += [{name: whole[name] for name in whole if name != "keys.keys"}]
    damaged += [whole | {name: array[::-1]} for name, array in whole.items()]
    for name, array in whole.items():
        for bit in range(array.nbytes * 8):
            flipped = array.copy()
            flipped.view(np.uint8)[bit // 8] ^= 1 << bit % 8
            damaged.append(whole | {name: flipped})
    for tensors in damaged:
        with pytest.raises(sw.FormatError, match=r'the key map under "keys\." is damaged'):
            sw.KeyMap.load(sw.Archive(tensors))
    with pytest.raises(sw.NotFoundError, match=r'no key map under "users\."'):
        sw.KeyMap.load(archive, "users.")
