"""One exception for each status of the C API."""

import sys
import traceback
from ctypes import c_void_p

from . import _api

__all__ = [
    "ArgumentError",
    "AutogradError",
    "BackendError",
    "DtypeError",
    "Error",
    "ExchangeError",
    "FileError",
    "FormatError",
    "InternalError",
    "NotFoundError",
    "OutOfMemoryError",
    "OutOfRangeError",
    "ReadOnlyError",
    "ShapeError",
]


class Error(Exception):
    """The base of every error. `value`, `position` and `limit` describe a bad index."""

    status: int = 12
    function: str = ""
    argument: str = ""
    value: int = 0
    position: int = -1
    limit: int = 0


class ArgumentError(Error, ValueError):
    status = 1


class ExchangeError(ArgumentError, BufferError):
    """Memory that cannot be shared through DLPack."""


class ShapeError(Error, ValueError):
    status = 2


class DtypeError(Error, TypeError):
    status = 3


class OutOfRangeError(Error, IndexError):
    status = 4


class OutOfMemoryError(Error, MemoryError):
    status = 5


class FileError(Error, OSError):
    status = 6


class FormatError(Error, ValueError):
    status = 7


class ReadOnlyError(Error, BufferError):
    status = 8


class AutogradError(Error, RuntimeError):
    status = 9


class BackendError(Error, RuntimeError):
    status = 10


class NotFoundError(Error, LookupError):
    status = 11


class InternalError(Error, RuntimeError):
    status = 12


_BY_STATUS = {kind.status: kind for kind in Error.__subclasses__()}


def last_error(context: c_void_p) -> Error:
    kind = _BY_STATUS.get(_api.stw_error_status(context), Error)
    error = kind(_api.stw_error_message(context).decode(errors="replace"))
    error.function = _api.stw_error_function(context).decode()
    error.argument = _api.stw_error_argument(context).decode(errors="replace")
    error.value = _api.stw_error_value(context)
    error.position = _api.stw_error_position(context)
    error.limit = _api.stw_error_limit(context)
    return error


def refusal(kind: type[Error], argument: str, problem: str) -> Error:
    """An error that the binding finds itself, worded like the library's."""
    # The function that the user called is read off the stack, so good calls need not pass it down.
    function = ""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_globals.get("__name__", "").startswith("strewn."):
            function = frame.f_code.co_qualname.removesuffix(".__init__")
        elif function:
            break
    error = kind(f"{function}: {argument} {problem}")
    error.function = function
    error.argument = argument
    return error
