"""Pooled tasks, and the timer that each keeps for its calls."""

import asyncio
import gc
import math
import weakref
from contextlib import closing

import anyio
import pytest

from riel.ports.dispatch import call_deadline
from riel.service.runtime.resilience.call_timer import CallTimer
from riel.service.runtime.task_pool import TaskPool
from tests.support.virtual import in_virtual_time


async def lasts(timer, limit, work):
    """Returns how long a call of `work` seconds took under the limit."""
    began = anyio.current_time()
    with timer.limit(limit):
        assert call_deadline.get()() == pytest.approx(began + limit)
        await anyio.sleep(work)
    return anyio.current_time() - began


@in_virtual_time
async def test_each_call_has_its_own_limit_whatever_came_before():
    calls = [(30, 20), (30, 20), (1, 20), (30, 99), (60, 45), (5, 0), (100, 500)]
    with closing(CallTimer()) as timer:
        assert [await lasts(timer, *call) for call in calls] == pytest.approx([min(call) for call in calls], abs=0.01)


@in_virtual_time
async def test_no_limit_reaches_past_its_call():
    with closing(CallTimer()) as timer:
        for work in (1, 9):
            await lasts(timer, 5, work)
            began = anyio.current_time()
            await anyio.sleep(60)
            assert anyio.current_time() - began == pytest.approx(60) and not asyncio.current_task().cancelling()


@in_virtual_time
async def test_a_task_that_a_call_starts_has_no_deadline_of_the_caller():
    async def deadline():
        return call_deadline.get()()

    with closing(CallTimer()) as timer, timer.limit(5):
        assert await deadline() < await asyncio.create_task(deadline()) == math.inf


@in_virtual_time
async def test_a_late_call_may_clean_up_behind_a_shield_and_raise_its_own_error():
    with closing(CallTimer()) as timer:
        began = anyio.current_time()
        with pytest.raises(LookupError), timer.limit(5):
            try:
                await anyio.sleep(9)
            finally:
                with anyio.CancelScope(shield=True):
                    await anyio.sleep(2)
                raise LookupError
        assert anyio.current_time() - began == pytest.approx(7)
        assert await lasts(timer, 5, 1) == pytest.approx(1)


@in_virtual_time
async def test_a_stop_is_not_taken_for_a_time_out():
    went_on = []
    with anyio.move_on_after(5) as stop, closing(CallTimer()) as timer:
        went_on.append(await lasts(timer, 6, 9))
    assert stop.cancelled_caught and not went_on


@in_virtual_time
async def test_jobs_start_in_order_never_wait_for_each_other_and_share_tasks():
    started, used = [], set()

    async def work(timer, number):
        started.append(number)
        used.add(asyncio.current_task())
        await anyio.sleep(10)

    async with anyio.create_task_group() as tasks:
        pool = TaskPool(tasks, work)
        for burst in (range(3), range(3, 8)):
            for number in burst:
                pool.start_soon(number)
            await anyio.sleep(1)
            assert started == list(range(burst.stop))
            await anyio.sleep(60)
        tasks.cancel_scope.cancel()
    assert len(used) == 5


@in_virtual_time
async def test_a_job_in_a_new_task_begins_before_a_later_job_in_an_idle_task():
    started = []

    async def work(timer, name):
        started.append(name)
        if name == "first":
            pool.start_soon("in a new task")

    async with anyio.create_task_group() as tasks:
        pool = TaskPool(tasks, work)
        pool.start_soon("first")
        asyncio.get_running_loop().call_soon(pool.start_soon, "in an idle task")
        await anyio.sleep(1)
        tasks.cancel_scope.cancel()
    assert started == ["first", "in a new task", "in an idle task"]


@in_virtual_time
async def test_a_pool_that_has_stopped_says_that_it_drops_a_job():
    async with anyio.create_task_group() as tasks:
        pool = TaskPool(tasks, lambda timer: anyio.sleep(0))
        assert pool.start_soon()
        await anyio.sleep(1)
        tasks.cancel_scope.cancel()
    assert [pool.start_soon() for _ in range(2)] == [False, False]


@in_virtual_time
async def test_an_idle_task_keeps_nothing_of_its_job():
    class Large:
        pass

    async def work(timer, value):
        await anyio.sleep(1)

    async with anyio.create_task_group() as tasks:
        pool = TaskPool(tasks, work)
        for _ in range(2):
            pool.start_soon(value := Large())
            kept = weakref.ref(value)
            del value
            await anyio.sleep(2)
            gc.collect(0)
            assert kept() is None
        tasks.cancel_scope.cancel()
