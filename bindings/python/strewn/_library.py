"""Finds and loads libstrewn."""

import os
import sys
from collections.abc import Callable
from ctypes import CDLL, c_char_p, c_double, c_int32, c_int64, c_void_p
from pathlib import Path
from typing import Any

STATUS = c_int32
INT = c_int64
FLOAT = c_double
POINTER = c_void_p
TEXT = c_char_p

Function = Callable[..., Any]

_OLDEST = "0.2.0"
_FILE_NAME = {"darwin": "libstrewn.dylib", "win32": "libstrewn.dll"}.get(
    sys.platform, "libstrewn.so"
)


def _locate() -> str:
    if chosen := os.environ.get("STREWN_LIBRARY"):
        return os.path.abspath(chosen)
    package = Path(__file__).resolve().parent
    built = package.parent.parent.parent / "build" / _FILE_NAME
    return str(built) if package.parent.name == "python" and built.exists() else _FILE_NAME


_path = _locate()
_ADVICE = f"Run ./dev build in the checkout, install Strewn, or set STREWN_LIBRARY to {_FILE_NAME}."
try:
    # CDLL drops the GIL for each call. A DLPack deleter takes it, on any thread.
    _library = CDLL(_path)
except OSError as error:
    raise ImportError(f"cannot load Strewn's library: {error}. {_ADVICE}") from None


def declare(name: str, result: Any, *arguments: Any) -> Function:
    try:
        function = _library[name]
    except AttributeError:
        raise ImportError(f"{_path} lacks {name}, so it is not this version. {_ADVICE}") from None
    function.restype = result
    function.argtypes = arguments
    return function


def _numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]


_version: str = declare("stw_version", TEXT)().decode()
if _numbers(_version) < _numbers(_OLDEST):
    raise ImportError(f"{_path} is Strewn {_version}, and this package needs {_OLDEST}. {_ADVICE}")
