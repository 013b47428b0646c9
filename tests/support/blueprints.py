"""Builds Make blueprints in a few lines, and runs their imports on the real service."""

import json
import os
import re
from contextlib import asynccontextmanager
from dataclasses import dataclass
from unittest.mock import patch

import anyio
from click.testing import CliRunner

from riel.adapters.testing import HttpEmulator, SheetsEmulator, TwilioEmulator
from riel.adapters.testing.virtual_time import virtual_clock
from riel.ports.intake import Delivery
from riel.service.cli.main import main
from riel.service.importers.make.outputs import Output, OutputRegistry
from riel.service.importers.make.scenario import read_scenario
from riel.service.importers.make.translate import Translator
from riel.service.languages.expressions import compile_value
from riel.service.wiring import sources
from riel.service.wiring.service import Service
from tests.support.virtual import at_work, without_threads

NOW = 1_774_958_400  # Tuesday 2026-03-31T12:00:00Z


def module(id, kind, mapper=None, *, when=None, onerror=(), **parameters):
    """Returns a module as Make exports it. `when` is one condition: (a, operator, b)."""
    written = {"id": id, "module": kind, "parameters": parameters, "mapper": mapper or {}, "onerror": list(onerror)}
    return written | ({"filter": {"name": "", "conditions": [[condition(*when)]]}} if when else {})


def condition(a, operator, b=None):
    return {"a": a, "o": operator, "b": b}


def router(id, *routes, fallback=None, **options):
    written = module(id, "builtin:BasicRouter", **options, **({} if fallback is None else {"else": fallback}))
    return written | {"routes": [{"flow": route} for route in routes]}


def directive(id, name, mapper=None, **options):
    return module(id, f"builtin:{name}", mapper, **options)


def request(id, path, mapper=None, *, handleErrors=True, **options):
    fields = {"url": f"https://api.shop.example/{path}", "method": "get", "parseResponse": True} | (mapper or {})
    return module(id, "http:ActionSendData", fields, handleErrors=handleErrors, **options)


def say(id, text, **options):
    """Returns a module whose text a test can read in `Bench.said`."""
    return request(id, "say", {"qs": [{"name": "text", "value": text}]}, **options)


def blueprint(*modules, hook=True, **settings):
    """Returns a blueprint whose module 1 is a webhook, unless `hook` is false."""
    flow = [module(1, "gateway:CustomWebHook"), *modules] if hook else list(modules)
    return {"name": "Test", "flow": flow, "metadata": {"scenario": {"dlq": True} | settings}}


def translator():
    """Returns a translator for a module that follows the webhook."""
    registry = OutputRegistry(read_scenario(blueprint()))
    registry.outputs["1"] = Output((), None)
    return Translator(registry)


def evaluate(template, message, timezone="UTC"):
    scope = {"message": message, "run": {"id": "run1"}, "_now": NOW}
    return compile_value(template, timezone=timezone).render(scope)


def riel(*arguments, env=None):
    return CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)


def save(folder, data):
    path = folder / "blueprint.json"
    path.write_text(json.dumps(data, indent=1), encoding="utf-8")
    return path


def import_file(path, out):
    done = riel("import", "make", path, "--out", out, "--json")
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def imported(folder, data):
    """Imports the blueprint into `folder / "out"`, and returns the report."""
    return import_file(save(folder, data), folder / "out")


def connections(report, folder, api, sheet, twilio):
    """Returns values for the report's variables that point every connection at the emulators."""
    by_ending = {
        "SHEETS_BASE_URL": sheet.url,
        "TWILIO_BASE_URL": twilio.url,
        "URL": api.url,
        "SPREADSHEET_ID": sheet.spreadsheet_id,
        "CREDENTIALS": sheet.settings(folder)["credentials"],
        "ACCOUNT_SID": twilio.account_sid,
        "TWILIO_AUTH_TOKEN": twilio.auth_token,
        "HOST": "127.0.0.1",
    }
    values = {}
    for variable in report["variables"]:
        name = variable["name"]
        value = next((value for ending, value in by_ending.items() if name.endswith(ending)), None)
        if value or variable["default"] is None:
            values[name] = value or ("shop@example.com" if name.endswith(("_FROM", "_TO")) else f"value-of-{name}")
    return values


@dataclass
class Bench:
    """An imported scenario on the running service, with the emulators that it calls."""

    service: Service
    api: HttpEmulator
    sheet: SheetsEmulator
    twilio: TwilioEmulator

    @property
    def said(self):
        return [each.query.get("text", "") for each in self.api.accepted if each.path == "/say"]

    def calls(self, path):
        return [each for each in self.api.requests if each.path == f"/{path}"]

    async def start(self, message=None, headers=None):
        return (await self.service.intake.accept("test", Delivery(message or {}, headers or {}))).run

    async def finish(self, run):
        """Returns the run's status once the run ends or parks."""
        for _ in range(4000):
            status = (await self.service.reader.read(run)).record.status
            if status not in ("queued", "running", "waiting"):
                return status
            await anyio.sleep(1)
        raise AssertionError(f"the run is still {status}")

    async def send(self, message=None, headers=None):
        return await self.finish(await self.start(message, headers))


@asynccontextmanager
async def bench(folder, *modules, tabs=(), env=None, fill=None, **settings):
    """Runs the imported scenario on the real service in virtual time.

    `fill` is the line of YAML that takes the place of each placeholder. Without it, the import must leave none.
    """
    report = imported(folder, blueprint(*modules, **settings))
    assert bool(report["placeholders"]) == bool(fill), report["placeholders"]
    flow = folder / "out/flows/test.yaml"
    flow.write_text(re.sub("placeholder: .*", fill or "", flow.read_text(encoding="utf-8")), encoding="utf-8")
    async with (
        HttpEmulator(clock=virtual_clock) as api,
        SheetsEmulator(tabs, quota=None, clock=virtual_clock) as sheet,
        TwilioEmulator(clock=virtual_clock) as twilio,
    ):
        with (
            patch.dict(os.environ, connections(report, folder / "out", api, sheet, twilio) | (env or {})),
            without_threads(),
        ):
            async with at_work(folder / "out/riel.yaml", sources.install) as service:
                yield Bench(service, api, sheet, twilio)
