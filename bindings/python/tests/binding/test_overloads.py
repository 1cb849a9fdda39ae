"""Python's operators mean what they do in PyTorch."""

import operator

import numpy as np
import pytest
import torch

import strewn as sw

COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
ARITHMETIC = ["add", "sub", "mul", "truediv", "pow"]
OPERANDS = {
    **dict.fromkeys(ARITHMETIC, ([1.0, 2.0, 4.0], [2.0, 1.0, 0.5])),
    **dict.fromkeys(["floordiv", "mod"], ([7, -7, 3], [2, 2, -2])),
    **dict.fromkeys(["and", "or", "xor"], ([True, True, False, False], [True, False] * 2)),
}


@pytest.mark.parametrize("compare", COMPARISONS)
@pytest.mark.parametrize("other", [2, np.int16(2), np.array(2), np.array([1, 2, 0])])
def test_comparisons_are_elementwise_from_either_side(compare, other):
    ids = np.array([1, 2, 3])
    for given in (other, sw.tensor(other, dtype="i64")):
        assert compare(sw.tensor(ids), given).tolist() == compare(ids, other).tolist()
        reflected = compare(given, sw.tensor(ids))
        assert (type(reflected), reflected.tolist()) == (sw.Tensor, compare(other, ids).tolist())


def test_what_holds_no_numbers_is_unequal_and_tensors_hash_by_identity():
    a, b = sw.tensor([1, 2]), sw.tensor([1, 2])
    assert (operator.eq(a, None), a != "a") == (False, True)
    assert ({a: 1, b: 2}[b], len({a, b, a}), a in [None, a]) == (2, 2, True)
    with pytest.raises(sw.ShapeError):
        bool(a == b)
    with pytest.raises(sw.DtypeError):
        operator.eq(a, 1.5)


@pytest.mark.parametrize("name", OPERANDS)
def test_each_operator_and_its_in_place_form(name):
    left, right = OPERANDS[name]
    plain, in_place = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")
    expected = plain(torch.tensor(left), torch.tensor(right)).tolist()
    for first in (sw.tensor(left), left, sw.tensor(left).numpy()):
        assert plain(first, sw.tensor(right)).tolist() == expected
    tensor, array = sw.tensor(left), sw.tensor(left).numpy()
    view = sw.reshape(tensor, -1)
    assert in_place(tensor, right) is tensor
    assert in_place(array, sw.tensor(right)) is array
    assert view.tolist() == array.tolist() == expected


def test_logic_takes_only_bool():
    assert (~sw.tensor([True, False])).tolist() == [False, True]
    ids = sw.tensor([1, 2])
    for call in (operator.and_, operator.or_, operator.xor, operator.ixor, lambda a, _: ~a):
        with pytest.raises(sw.DtypeError):
            call(ids, ids)
    with pytest.raises(sw.DtypeError):
        np.array([1, 2]) ^ ids


def test_a_parameter_is_updated_only_without_recording():
    weight = sw.tensor([4.0], requires_grad=True)
    with pytest.raises(sw.AutogradError, match="no_grad"):
        weight -= 1
    for _ in range(2):
        (weight * weight).backward()
        with sw.no_grad():
            for parameter in [weight]:
                parameter -= 0.25 * parameter.grad
        weight.grad = None
    assert (weight.tolist(), weight.requires_grad) == ([1], True)


@pytest.mark.parametrize("name", ARITHMETIC)
@pytest.mark.parametrize("start", ["constant", "result", "itself"])
def test_a_change_in_place_keeps_its_gradients(name, start):
    def gradients(library, change):
        a, b = (library.tensor(values, requires_grad=True) for values in OPERANDS[name])
        total = library.tensor([3.0, 2.0, 1.0]) if start == "constant" else a * 2
        total = change(total, total if start == "itself" else b)
        library.sum(total + a + b).backward()
        return np.array([total.tolist(), a.grad.tolist(), b.grad.tolist()])

    expected = gradients(torch, getattr(operator, name))
    np.testing.assert_allclose(gradients(sw, getattr(operator, f"i{name}")), expected, rtol=1e-5)


def test_losses_add_up_in_place():
    logits = sw.tensor([[0.0, 0.0]], requires_grad=True)
    loss = same = sw.cross_entropy(logits, [0])
    loss += sw.sum(logits)
    loss /= 2
    same.backward()
    assert logits.grad.tolist() == [[0.25, 0.75]]


def test_a_refused_change_in_place_changes_nothing():
    weight = sw.tensor([1.0, 2.0], requires_grad=True)
    result, constant, array = weight * 1, sw.tensor([1.0, 2.0]), np.float32([1, 2])
    for kind, target, other in [
        (sw.ShapeError, constant, [[1, 1], [1, 1]]),
        (sw.ShapeError, weight * 1, [[1, 1]]),
        (sw.DtypeError, constant, np.ones(2)),
        (sw.ReadOnlyError, sw.from_dlpack(np.frombuffer(array.tobytes(), "f4")), 1),
        (sw.AutogradError, sw.reshape(result, -1), 1),
        (sw.AutogradError, sw.reshape(weight, -1), 1),
        (sw.AutogradError, array, weight),
    ]:
        with pytest.raises(kind):
            target += other
        assert target.tolist() == [1, 2]


def test_overwriting_what_a_gradient_needs_fails_the_backward_pass():
    weight, batch = sw.tensor([1.0], requires_grad=True), sw.tensor([2.0])
    loss = weight * batch
    batch += 1
    with pytest.raises(sw.AutogradError, match="changed in place"):
        loss.backward()


def test_a_captured_change_in_place_updates_state_and_can_be_trained_later():
    weight, seen = sw.tensor([2.0]), sw.tensor([0])

    def model(x):
        count = seen
        count += 1
        y = x + 1
        y *= weight
        y += weight
        return sw.sum(y)

    captured = sw.capture(model, {"x": [1.0]}, {"weight": weight, "seen": seen})
    for graph in (sw.Graph.load_bytes(captured.save_bytes()), captured):
        graph.set_trainable("weight")
        optimizer = sw.optim.SGD(graph.parameters(), 1)
        assert graph.step(optimizer, {"x": [1.0, 2.0]})["output"].item() == 14
        assert graph.run({"x": [0.0]})["output"].item() == -10
        assert graph.initializer("seen").tolist() == [3]


def test_a_tensor_is_a_collection_of_rows():
    table = sw.tensor([[1.0, 2.0], [3.0, 4.0]], requires_grad=True)
    first, second = table
    (first * second).backward()
    assert (first.tolist(), table.grad.tolist()) == ([1, 2], [[3, 4], [1, 2]])
    assert (3 in table, 5 in table, 1 in sw.full(0, 1)) == (True, False, False)
    with pytest.raises(TypeError):
        iter(sw.tensor(1))


def test_one_element_serves_as_a_number():
    assert (f"{sw.tensor(0.5):.2f}", abs(+sw.tensor(-2)).item()) == ("0.50", 2)
    assert ["abc"[at] for at in sw.tensor([2, 0])] == ["c", "a"]
    with pytest.raises(TypeError):
        range(sw.tensor(2.0))


def test_numpys_functions_read_a_tensor_and_never_write_a_copy_of_it():
    tensor = sw.tensor([1.0, 4.0])
    assert (np.sqrt(tensor).tolist(), np.sum(tensor), np.max(tensor)) == ([1, 2], 5, 4)
    for write in (lambda: np.sqrt(tensor, out=tensor), lambda: np.add.at(tensor, [0], 1)):
        with pytest.raises(TypeError):
            write()
