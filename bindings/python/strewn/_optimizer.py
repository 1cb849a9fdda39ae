"""What the algorithms of optim.py share."""

from collections.abc import Iterable, Mapping
from ctypes import byref, sizeof
from typing import Any, ClassVar, Unpack

from . import _api, _raw
from ._archive import Archive
from ._context import call
from ._errors import ArgumentError, refusal
from ._handles import OptimizerHandle, Resource, handle_array
from ._library import Function
from ._locks import new_lock
from ._operands import several, tensor_handles
from ._optimizer_settings import FIELDS, SHARED_SETTINGS, Settings
from ._tensor import Tensor
from ._values import choice, integer, real, text


class Optimizer(Resource):
    """What all algorithms share. `params` becomes group 0.

    `clip_norm` bounds the L2 norm of the gradients of all groups together; 0 turns that off.
    """

    _algorithm: ClassVar[int] = 0
    _own_settings: ClassVar[tuple[str, ...]] = ()

    def __init__(
        self,
        params: Tensor | Iterable[Tensor],
        lr: float | None = None,
        *,
        clip_norm: float = 0,
        **settings: Unpack[Settings],
    ) -> None:
        self._lock = new_lock()  # the library's getters take no lock
        self._handle = OptimizerHandle()
        self._first_lr, self._first_settings = lr, settings
        handles = handle_array(tensor_handles(params, "params"))
        options = self._options(lr, settings)
        call(_api.stw_optimizer_create, handles, len(handles), byref(options), byref(self._handle))
        self.set_clip_norm(clip_norm)

    @classmethod
    def _options(cls, lr: float | None, settings: Mapping[str, Any]) -> _raw.OptimizerOptions:
        options = _raw.OptimizerOptions()
        _api.stw_optimizer_options_init(byref(options), sizeof(options), cls._algorithm)
        if lr is not None:
            options.learning_rate = real(lr, "lr")
        known = SHARED_SETTINGS + cls._own_settings
        for name, value in settings.items():
            if name not in known:
                problem = f"is no setting of {cls.__name__}, which has {', '.join(known)}"
                raise refusal(ArgumentError, name, problem)
            kind, fields = FIELDS[name]
            values = several(value, name) if len(fields) > 1 else [value]
            if len(values) != len(fields):
                raise refusal(ArgumentError, name, f"has {len(values)} entries, not {len(fields)}")
            for field, item in zip(fields, values, strict=True):
                setattr(options, field, _field_value(item, name, kind))
        return options

    def _call(self, function: Function, *arguments: object) -> None:
        with self._lock:
            call(function, self._live(), *arguments)

    def add_group(
        self,
        params: Tensor | Iterable[Tensor],
        lr: float | None = None,
        *,
        algorithm: type["Optimizer"] | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        """Adds the next group. It starts from the settings that this optimizer was made with, or
        from the defaults of `algorithm`, such as `Adam`, if one is given.
        """
        if algorithm is None:
            lr = self._first_lr if lr is None else lr
            options = self._options(lr, {**self._first_settings, **settings})
        elif isinstance(algorithm, type) and issubclass(algorithm, Optimizer):
            options = algorithm._options(lr, settings)
        else:
            raise refusal(ArgumentError, "algorithm", f"is {algorithm!r}, not a class such as Adam")
        handles = handle_array(tensor_handles(params, "params"))
        self._call(_api.stw_optimizer_add_group, handles, len(handles), byref(options))

    @property
    def learning_rates(self) -> tuple[float, ...]:
        """One for each group."""
        with self._lock:
            handle = self._live()
            groups = range(_api.stw_optimizer_group_count(handle))
            return tuple(_api.stw_optimizer_learning_rate(handle, group) for group in groups)

    def set_learning_rate(self, lr: float, group: int | None = None) -> None:
        """Sets the rate of one group, or of all."""
        groups = range(len(self.learning_rates)) if group is None else [integer(group, "group")]
        for number in groups:
            self._call(_api.stw_optimizer_set_learning_rate, number, real(lr, "lr"))

    def set_clip_norm(self, max_norm: float) -> None:
        self._call(_api.stw_optimizer_set_clip_norm, real(max_norm, "max_norm"))

    def step(self) -> None:
        """Applies the pending gradients of all contexts, and clears them.

        If one is not finite, it drops them all, changes nothing and raises `AutogradError`.
        """
        self._call(_api.stw_optimizer_step)

    def save_state(self, archive: Archive, prefix: str = "optimizer.") -> None:
        """Puts the state and the settings, as they are now, into `archive`."""
        self._call_with(_api.stw_optimizer_save_state, archive, prefix)

    def load_state(self, archive: Archive, prefix: str = "optimizer.") -> None:
        """Copies back the state of an optimizer with the same groups, algorithms and shapes.

        Rates, the clip norm and settings left at their defaults become the saved ones. Any other
        setting that differs is an error.
        """
        self._call_with(_api.stw_optimizer_load_state, archive, prefix)

    def _call_with(self, function: Function, archive: Archive, prefix: str) -> None:
        if not isinstance(archive, Archive):
            problem = f"is a {type(archive).__name__}, not an Archive"
            raise refusal(ArgumentError, "archive", problem)
        with archive._lock:
            self._call(function, archive._live(), text(prefix, "prefix"))


def _field_value(value: Any, name: str, kind: str) -> float:
    if kind == "sparse_rule":
        return choice(value, name, _raw.SPARSE_RULE)
    return bool(value) if kind == "bool" else real(value, name)
