"""Serves `/metrics`. The gauges are read at each scrape, and also on a timer when metrics are exported."""

import anyio
from aiohttp import web

from riel.adapters.store.queries import SqlQueries
from riel.adapters.telemetry.metrics import Metrics
from riel.adapters.web.api.access import ChecksAccess, require
from riel.service.access.policy import authorize
from riel.service.operations.gauges import Gauges
from riel.service.wiring.access import access_of
from riel.service.wiring.operations import operations_of
from riel.service.wiring.service import Service

_READ_EVERY = 15.0
_PROMETHEUS_TEXT = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}


def serve_metrics(service: Service, metrics: Metrics) -> None:
    database = service.database
    gauges = Gauges(
        lambda: service.project,
        operations_of(service),
        SqlQueries(database),
        lambda: database.write_error is None,
        service.clock,
    )

    async def scrape(request: web.Request) -> web.Response:
        await require(request, "read", access_of(service), authorize)
        metrics.readings = await gauges.read()
        return web.Response(body=metrics.instruments().prometheus_text(), headers=_PROMETHEUS_TEXT)

    async def read_for_export() -> None:
        while metrics.exported:
            metrics.readings = await gauges.read()
            await anyio.sleep(_READ_EVERY)

    service.app.router.add_get("/metrics", ChecksAccess(scrape))
    service.add_duty("gauges", read_for_export)
