"""A new run's first turn is the worker's, whatever becomes of the task that delivered the message."""

import asyncio
import json

import anyio
import pytest

from riel.ports.errors import Unavailable
from riel.service.core.events import Discard
from riel.service.core.keys import hash_key
from tests.support.virtual import accept, at_work, in_virtual_time


@pytest.fixture
def config(tmp_path):
    flow = {"name": "f", "key": "{{ message.id }}", "steps": {"say": {"call": "out.send", "with": {"text": "hi"}}}}
    (tmp_path / "riel.yaml").write_text(json.dumps({"ports": {"out": {"adapter": "log"}}, "flows": [flow]}))
    return tmp_path / "riel.yaml"


async def passes_of_the_loop(count):
    for _ in range(count):
        await asyncio.sleep(0)


@in_virtual_time
async def test_a_run_goes_on_whenever_its_sender_is_cancelled(config):
    async with at_work(config) as service:
        for passes in range(1, 12):
            delivering = asyncio.create_task(accept(service, "f", id=passes))
            await passes_of_the_loop(passes)
            delivering.cancel()
            await anyio.sleep(1)
            run = await service.store.run_with_key("f", hash_key(passes))
            assert await service.reader.wait_for(run, lambda state: state.head.outcome, 60) == "succeeded"


@pytest.mark.parametrize("passes", range(4))
@in_virtual_time
async def test_a_sender_is_refused_and_not_left_waiting_when_the_service_crashes(config, passes):
    with anyio.CancelScope() as crash:
        async with at_work(config) as service:
            delivering = asyncio.create_task(accept(service, "f", id=1))
            await passes_of_the_loop(passes)
            crash.cancel()
            await anyio.sleep(1)
    with anyio.fail_after(1):
        with pytest.raises(Unavailable):
            await delivering
        with pytest.raises(Unavailable):
            await accept(service, "f", id=2)
        with pytest.raises(Unavailable):
            await service.worker.apply("a run", Discard())
