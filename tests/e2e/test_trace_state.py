"""A sender's `tracestate`, and OTEL_* values that Riel does not know."""

import json

import pytest

from riel.adapters.testing import HttpEmulator
from tests.support.outbound import TRACEPARENT
from tests.support.process import eventually, serving, write_project

# The kill can fall during the call, after which only a call that is safe to repeat is sent again.
FLOW = "name: f\ntrigger: {adapter: webhook, verify: none}\nsteps: {only: {call: api.put}}"


@pytest.mark.parametrize("exports", [False, True])
async def test_tracestate_is_passed_on_after_a_restart_and_unknown_values_only_warn(tmp_path, exports):
    async with HttpEmulator() as api, HttpEmulator() as collector:
        collector.reply(body=b"")
        env = {"OTEL_TRACES_EXPORTER": "carrier-pigeon", "OTEL_EXPORTER_OTLP_PROTOCOL": "smoke"}
        env |= {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url} if exports else {}
        port = {"adapter": "http", "url": api.url, "retry": {"interval": "500ms"}, "breaker": {"reset": "200ms"}}
        await api.outage(503)
        async with serving(write_project(tmp_path, f"ports: {json.dumps({'api': port})}", f=FLOW), env) as riel:
            headers = {"traceparent": TRACEPARENT, "tracestate": "shop=a b, NOT VALID,till=7"}
            await riel.request("POST", "/hooks/f", json={}, headers=headers)
            await eventually(lambda: api.requests)
            await riel.restart()
            await api.recover()
            await eventually(lambda: api.accepted)
            assert await riel.stop() == 0

    assert {request.headers["tracestate"] for request in api.requests} == {"shop=a b,till=7"}
    assert "OTEL_TRACES_EXPORTER names an unknown" in riel.log
    assert ("OTEL_EXPORTER_OTLP_PROTOCOL names an unknown" in riel.log) == exports
    assert any(b"till=7" in request.body for request in collector.requests) == exports
