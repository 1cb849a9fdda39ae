"""`no_grad` and `with context:` hold for the task that opened them, and for no other."""

import asyncio
import contextvars
from concurrent.futures import ThreadPoolExecutor

import pytest

import strewn as sw


def records():
    recorded = (sw.tensor([1.0], requires_grad=True) * 2).requires_grad
    assert recorded == sw.recording()
    return recorded


def together(*coroutines):
    async def main():
        return await asyncio.wait_for(asyncio.gather(*coroutines), 60)

    return asyncio.run(main())


async def watch(read, turns):
    seen = set()
    for _ in range(turns):
        await asyncio.sleep(0)
        seen.add(read())
    return seen


def test_tasks_that_interleave_keep_their_own_flag():
    async def serve(turns):
        with sw.no_grad():
            inside = await watch(records, turns)
        return inside, await watch(records, 2)

    served = ({False}, {True})
    assert together(serve(2), watch(records, 9), serve(5)) == [served, {True}, served]
    assert records()


def test_tasks_that_interleave_keep_their_own_context():
    async def count_from(base, turns):
        with sw.Context():
            sw.set_index_base(base)
            return await watch(lambda: sw.argmax([5, 0]).item(), turns)

    results = together(count_from(1, 2), count_from(0, 3), count_from(1, 5))
    assert results == [{1}, {0}, {1}]


def test_new_tasks_and_to_thread_start_inside_their_callers_blocks():
    context, x = sw.Context(), sw.tensor([0.0], requires_grad=True)

    def train():
        for _ in range(100):
            (x * 2).backward()
            with context, sw.no_grad():
                assert not records()

    async def main():
        with sw.no_grad():
            assert not await asyncio.to_thread(records)
            assert await asyncio.create_task(watch(records, 1)) == {False}
        assert await asyncio.to_thread(records)
        with context:
            await asyncio.gather(*(asyncio.to_thread(train) for _ in range(4)))
            return x.grad.tolist()

    assert together(main()) == [[800]]


def test_setting_the_flag_inside_no_grad_lasts_for_that_block_and_task():
    async def enable():
        sw.set_recording(True)
        return await watch(records, 3)

    with sw.no_grad():
        assert together(enable(), watch(records, 3)) == [{True}, {False}]
        with sw.Context():
            assert records()
        assert not records()
    assert records()


def test_the_decorator_covers_each_stretch_of_a_generator_and_not_its_caller():
    ended = []

    @sw.no_grad()
    def echo():
        try:
            given = yield records()
            yield given, records()
        except KeyError:
            return records()
        finally:
            ended.append(records())

    first, second = echo(), echo()
    assert (next(first), records(), first.send(7), records()) == (False, True, (7, False), True)
    first.close()
    next(second)
    with pytest.raises(StopIteration, match="False"):
        second.throw(KeyError())
    assert ended == [False, False]


def test_the_decorator_covers_coroutines_and_async_generators():
    @sw.no_grad()
    async def stream():
        for _ in range(2):
            yield await watch(records, 2)

    async def consume():
        return [(inside, records()) async for inside in stream()]

    results = together(consume(), sw.no_grad()(watch)(records, 3), watch(records, 6))
    assert results == [[({False}, True)] * 2, {False}, {True}]


@pytest.mark.parametrize("block", [sw.no_grad, sw.Context])
def test_blocks_in_generators_end_in_any_order_and_in_any_task(block):
    def batches():
        with block():
            sw.set_recording(False)
            yield

    for close in (lambda at: at.close(), lambda at: contextvars.Context().run(at.close)):
        first, second = batches(), batches()
        next(first), next(second)
        close(first)
        assert not records()
        close(second)
        assert records()


def test_a_context_is_left_on_the_thread_that_entered_it():
    with sw.Context() as context, ThreadPoolExecutor(1) as pool:
        assert isinstance(pool.submit(context.__exit__).exception(), RuntimeError)
