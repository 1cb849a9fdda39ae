import pickle

import numpy as np
import pytest

import strewn as sw

W = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]]


def test_a_bad_index_is_described_in_text_and_in_fields():
    with pytest.raises(sw.OutOfRangeError) as caught:
        sw.take(W, [1, 4])
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert str(error) == "take: indices[1] is 4, outside [-4, 4) for axis 0 of shape [4, 2]"
        assert (error.status, error.function, error.argument) == (4, "take", "indices")
        assert (error.value, error.position, error.limit) == (4, 1, 4)
    assert sw.take(W, [1]).tolist() == [[3, 4]]


@pytest.mark.parametrize(
    ("kind", "builtin", "call"),
    [
        (sw.ArgumentError, ValueError, lambda: sw.slice(W, step=0)),
        (sw.ShapeError, ValueError, lambda: sw.matmul(W, W)),
        (sw.DtypeError, TypeError, lambda: sw.add(np.ones(1, "f4"), np.ones(1, "f8"))),
        (sw.OutOfRangeError, IndexError, lambda: sw.embedding(W, [-1])),
        (sw.OutOfMemoryError, MemoryError, lambda: sw.full(2**55, 0)),
        (sw.FileError, OSError, lambda: sw.load(f"{__file__}/absent")),
        (sw.FormatError, ValueError, lambda: sw.load(__file__)),
        (sw.ReadOnlyError, BufferError, lambda: sw.fill(np.frombuffer(bytes(8)), 1)),
        (sw.AutogradError, RuntimeError, lambda: sw.tensor(W).backward()),
        (sw.BackendError, RuntimeError, lambda: sw.set_device("absent")),
        (sw.NotFoundError, LookupError, lambda: sw.Archive().tensor("absent")),
    ],
)
def test_each_status_has_its_own_exception(kind, builtin, call):
    with pytest.raises(sw.Error) as caught:
        call()
    assert type(caught.value) is kind
    assert isinstance(caught.value, builtin)
    assert str(caught.value).startswith(f"{caught.value.function}: ")


def parameter():
    return sw.tensor(W, requires_grad=True)


REFUSALS = {
    "take: mode is 'Clip', not one of 'raise', 'clip', 'wrap', 'fill'": (
        lambda: sw.take(W, [0], mode="Clip")
    ),
    "take: axis is 0.5, not an integer": lambda: sw.take(W, [0], axis=0.5),
    "take: axis does not fit in 64 bits": lambda: sw.take(W, [0], axis=2**64),
    "take: indices has a number that i64 cannot hold": lambda: sw.take(W, [2**64]),
    "take: data is a NoneType, not a tensor, an array or a list": lambda: sw.take(None, [0]),
    "take: data has type complex64, which Strewn lacks": lambda: sw.take(np.ones(1, "c8"), [0]),
    "take: out is a list, not an array or an unused DLPack capsule": (
        lambda: sw.take(W, [0], out=[[0, 0]])
    ),
    "tensor: data has lists of unequal length along axis 1": lambda: sw.tensor([[1], [2, 3]]),
    "tensor: data has more than 8 axes": lambda: sw.tensor([[[[[[[[[1]]]]]]]]]),
    "tensor: data holds a str, not a number": lambda: sw.tensor([1, "2"]),
    "tensor: data has a number that u8 cannot hold": lambda: sw.tensor([256], dtype="u8"),
    "add: b has a number that i64 cannot hold": lambda: sw.add(np.arange(2), 0.5),
    "full: value is 9007199254740993, which would be rounded on its way as f64": (
        lambda: sw.full(1, 2**53 + 1, "i64")
    ),
    "embedding: padding_index is -5, outside [-4, 4)": lambda: sw.embedding(W, [0], -5),
    "multi_embedding_bag: indices has 1 entries for 2 tables": (
        lambda: sw.multi_embedding_bag([W, W], [[[0]]])
    ),
    "Tensor.item: tensor has 8 elements, not one": lambda: sw.tensor(W).item(),
    "Tensor: data goes to strewn.tensor, not to the class": lambda: sw.Tensor(W),
    "Optimizer: params holds a list, not a Tensor": lambda: sw.optim.SGD(W, 0.1),
    "Optimizer: momentum is no setting of Adam, which has weight_decay, clip_value, sparse_rule, "
    "betas, eps": lambda: sw.optim.Adam(parameter(), momentum=0.9),
    "load: path holds a zero byte": lambda: sw.load("a\0b"),
    "Archive: name holds a zero byte": lambda: sw.Archive({"a\0b": W}),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_the_binding_refuses_what_c_could_not_be_told(message):
    with pytest.raises(sw.Error) as caught:
        REFUSALS[message]()
    assert str(caught.value) == message


def test_a_failed_call_leaves_the_callers_arrays_as_they_were():
    data, out = np.array(W), np.zeros((3, 2))
    with pytest.raises(sw.OutOfRangeError):
        sw.index_add(data, [0, 1, 4], 1, inplace=True)
    with pytest.raises(sw.OutOfRangeError):
        sw.take(data, [0, 1, 4], out=out)
    assert (data.tolist(), out.any()) == (W, False)


def test_out_must_have_the_results_shape_and_type():
    with pytest.raises(sw.ShapeError):
        sw.take(W, [0], out=np.zeros((2, 2), np.float32))
    with pytest.raises(sw.DtypeError):
        sw.take(W, [0], out=np.zeros((1, 2), np.float64))


def test_forms_that_would_lose_a_gradient_are_refused():
    table, out = parameter(), np.zeros((1, 2), np.float32)
    shared = sw.copy(table)
    view = sw.transpose(shared)
    calls = [
        lambda: sw.take(table, [3], out=out),
        lambda: sw.index_fill(table, [0], 0, inplace=True),
        lambda: sw.index_fill(shared, [0], 0, inplace=True),
    ]
    for call in calls:
        with pytest.raises(sw.AutogradError):
            call()
    assert (out.any(), table.tolist(), shared.tolist()) == (False, W, W)
    with sw.no_grad():
        for call in calls:
            call()
    assert (out.tolist(), table.tolist()[0], view.tolist()[0]) == ([[7, 8]], [0, 0], [0, 3, 5, 7])
