"""Builds the Step Functions API, and adds it to the service."""

from functools import cache, partial
from typing import TYPE_CHECKING

from riel.adapters.store.machines import SqlMachines
from riel.adapters.store.map_items import SqlMapItems
from riel.adapters.store.queries import SqlQueries
from riel.adapters.web.step_functions.server import StatesApi
from riel.ports.records import RunRecord
from riel.service.access.policy import authorize
from riel.service.core.events import Event
from riel.service.core.run import Intent
from riel.service.operations.audit import AuditLog
from riel.service.project.model import Project
from riel.service.step_functions.replicas import follow_other_replicas
from riel.service.wiring.access import access_of
from riel.service.wiring.service import Service

if TYPE_CHECKING:
    from riel.service.step_functions.api import StepFunctionsApi


def step_functions_of(service: Service, started_at: float) -> "StepFunctionsApi":
    from riel.adapters.store.activities import SqlActivities
    from riel.service.step_functions.activities import ActivityOperations
    from riel.service.step_functions.activity_polls import ActivityPolls
    from riel.service.step_functions.aliases import AliasOperations
    from riel.service.step_functions.api import StepFunctionsApi
    from riel.service.step_functions.audit import CallerAudit
    from riel.service.step_functions.executions import ExecutionOperations
    from riel.service.step_functions.finder import Finder
    from riel.service.step_functions.histories import HistoryOperations
    from riel.service.step_functions.machines import MachineOperations
    from riel.service.step_functions.map_runs import MapRunOperations
    from riel.service.step_functions.state_tests import StateTestOperations
    from riel.service.step_functions.tags import TagOperations
    from riel.service.step_functions.tokens import TaskTokenOperations
    from riel.service.step_functions.versions import VersionOperations

    def project() -> Project:
        return service.project

    queries, stored = SqlQueries(service.database), SqlMachines(service.database)
    finder = Finder(project, stored, service.store, service.reader, started_at)
    audit = CallerAudit(AuditLog(queries, service.clock).record)
    machines = MachineOperations(
        finder=finder,
        project=project,
        machines=stored,
        worker=service.worker,
        versions=service.versions,
        queries=queries,
        audit=audit,
        clock=service.clock,
        machines_changed=service.adopt_machines,
    )
    executions = ExecutionOperations(
        finder=finder,
        project=project,
        worker=service.worker,
        reader=service.reader,
        versions=service.versions,
        intake=service.intake,
        queries=queries,
        audit=audit,
        clock=service.clock,
        random=service.overrides.random,
    )
    activities = SqlActivities(service.database)
    polls = ActivityPolls(
        activities, service.worker, service.reader, service.listeners, lambda: service.guards.paused_flows
    )
    return StepFunctionsApi(
        machines=machines,
        versions=VersionOperations(finder, stored, audit, service.clock),
        aliases=AliasOperations(finder, stored, audit, service.clock),
        tags=TagOperations(finder, activities, audit),
        executions=executions,
        histories=HistoryOperations(finder, service.store),
        tokens=TaskTokenOperations(service.worker),
        activities=ActivityOperations(activities, polls, audit, service.clock),
        map_runs=MapRunOperations(finder, SqlMapItems(service.database), service.worker, service.reader, audit),
        state_tests=StateTestOperations(
            project, service.versions, service.intake, service.reader, audit, service.clock
        ),
    )


def install(service: Service) -> None:
    started_at = service.clock()
    # The API is built at the first request, so that a service with no machines never loads the language.
    api = cache(lambda: step_functions_of(service, started_at))
    StatesApi(api, access_of(service), authorize, service.clock).add_to(service.app)

    async def make_map_call(record: RunRecord, intent: Intent) -> Event:
        from riel.service.runtime.map_calls import MapCalls

        calls = MapCalls(SqlMapItems(service.database), service.children, service.files, service.files.max_size)
        return await calls.make(record, intent)

    async def make_api_call(record: RunRecord, intent: Intent) -> Event:
        from riel.service.step_functions.own_calls import call_own_api

        return await call_own_api(api, record, intent)

    service.add_internal_call("items", make_map_call)
    service.add_internal_call("api", make_api_call)
    service.children.start_execution = lambda parent, request: api().start_child(parent, request)

    if service.store.shared:
        service.add_duty("machines", partial(follow_other_replicas, service.adopt_machines))
