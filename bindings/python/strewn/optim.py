"""Optimizers, with PyTorch's formulas and defaults. A step costs what the rows touched cost."""

from collections.abc import Iterable, Mapping
from ctypes import byref, sizeof
from typing import Any, ClassVar, Literal, TypedDict, Unpack

from . import _api
from ._archive import Archive
from ._context import call
from ._errors import ArgumentError, refusal
from ._handles import OptimizerHandle, Resource, handle_array
from ._library import Function
from ._locks import new_lock
from ._operands import several, tensor_handles
from ._tensor import Tensor
from ._values import choice, integer, real, text

__all__ = ["SGD", "Adagrad", "Adam", "AdamW", "Optimizer", "RowwiseAdagrad", "Settings"]

_SPARSE_RULES = {"lazy": 0, "row_steps": 1, "dense": 2}
_SHARED_SETTINGS = ("weight_decay", "clip_value", "sparse_rule")


class Settings(TypedDict, total=False):
    """The settings of a group of parameters, beside its learning rate."""

    weight_decay: float
    clip_value: float  # clamps each element of the gradient
    sparse_rule: Literal["lazy", "row_steps", "dense"]  # for the rows that a step does not touch
    momentum: float  # SGD
    nesterov: bool  # SGD
    initial_accumulator: float  # Adagrad
    betas: tuple[float, float]  # Adam
    eps: float  # Adagrad and Adam


class Optimizer(Resource):
    """What the algorithms below share. `params` becomes group 0.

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
    def _options(cls, lr: float | None, settings: Mapping[str, Any]) -> _api.OptimizerOptions:
        options = _api.OptimizerOptions()
        _api.stw_optimizer_options_init(byref(options), sizeof(options), cls._algorithm)
        if lr is not None:
            options.learning_rate = real(lr, "lr")
        known = _SHARED_SETTINGS + cls._own_settings
        for name, value in settings.items():
            if name not in known:
                problem = f"is no setting of {cls.__name__}, which has {', '.join(known)}"
                raise refusal(ArgumentError, name, problem)
            if name == "betas":
                betas = [real(beta, name) for beta in several(value, name)]
                if len(betas) != 2:
                    raise refusal(ArgumentError, name, f"has {len(betas)} entries, not 2")
                options.beta1, options.beta2 = betas
            elif name == "sparse_rule":
                options.sparse_rule = choice(value, name, _SPARSE_RULES)
            elif name == "nesterov":
                options.nesterov = bool(value)
            else:
                setattr(options, "epsilon" if name == "eps" else name, real(value, name))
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


class SGD(Optimizer):
    _algorithm = 1
    _own_settings = ("momentum", "nesterov")


class Adagrad(Optimizer):
    _algorithm = 2
    _own_settings = ("initial_accumulator", "eps")


class RowwiseAdagrad(Adagrad):
    """Adagrad with one accumulator a row, of the mean squared gradient."""

    _algorithm = 3


class Adam(Optimizer):
    _algorithm = 4
    _own_settings = ("betas", "eps")


class AdamW(Adam):
    """Adam with weight decay applied to the parameter, not to the gradient."""

    _algorithm = 5
