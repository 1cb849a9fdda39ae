"""Pickling and copying that keep ties, also between two objects that stand for one tensor."""

import copyreg
from weakref import WeakValueDictionary

from ._archive import _pickled
from ._library import Function
from ._tensor import Tensor


class _Values:
    """One for each tensor of the library, so that `pickle` and `deepcopy` copy it only once."""

    def __init__(self, tensor: Tensor) -> None:
        self._tensor = Tensor(tensor._live())

    def __reduce__(self) -> tuple[Function, tuple[bytes, bool]]:
        return _pickled(self._tensor)


_by_address: WeakValueDictionary[int | None, _Values] = WeakValueDictionary()


def _tied(values: Tensor | _Values) -> Tensor:
    if isinstance(values, Tensor):
        return Tensor(values._live())
    restore, arguments = values.__reduce__()  # `copy.copy` passes its arguments on as they are
    return _tied(restore(*arguments))


def _reduced(tensor: Tensor) -> tuple[Function, tuple[_Values]]:
    return _tied, (_by_address.setdefault(tensor._live().value, _Values(tensor)),)


copyreg.pickle(Tensor, _reduced)
