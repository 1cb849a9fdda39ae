"""Runs a function of any kind inside a `with` block, which is open only while its own code runs."""

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

Decorated = TypeVar("Decorated", bound=Callable[..., Any])


def inside(block: Callable[[], AbstractContextManager[Any]], function: Decorated) -> Decorated:
    def plain(*arguments: Any, **keywords: Any) -> Any:
        with block():
            return function(*arguments, **keywords)

    async def coroutine(*arguments: Any, **keywords: Any) -> Any:
        with block():
            return await function(*arguments, **keywords)

    def generator(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
        inner = function(*arguments, **keywords)
        resume, given = inner.send, None
        while True:
            try:
                with block():
                    item = resume(given)
            except StopIteration as end:
                return end.value
            try:
                resume, given = inner.send, (yield item)
            except BaseException as error:  # GeneratorExit too, so that it cleans up inside
                resume, given = inner.throw, error

    async def async_generator(*arguments: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        inner = function(*arguments, **keywords)
        resume, given = inner.asend, None
        while True:
            try:
                with block():
                    item = await resume(given)
            except StopAsyncIteration:
                return
            try:
                resume, given = inner.asend, (yield item)
            except BaseException as error:
                resume, given = inner.athrow, error

    wrapper: Callable[..., Any] = plain
    if inspect.iscoroutinefunction(function):
        wrapper = coroutine
    elif inspect.isgeneratorfunction(function):
        wrapper = generator
    elif inspect.isasyncgenfunction(function):
        wrapper = async_generator
    return cast("Decorated", functools.wraps(function)(wrapper))
