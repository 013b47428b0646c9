"""Tags, versions, aliases and activities, through boto3 against a real `riel serve` on each database."""

import asyncio
import json
from collections import Counter

import pytest
from botocore.config import Config
from botocore.exceptions import ReadTimeoutError

from tests.support.aws import REGION, ROLE, StepFunctions, machine_arn
from tests.support.process import serving, write_project

pytestmark = pytest.mark.usefixtures("no_other_aws")


def says(word):
    return {"StartAt": "Say", "States": {"Say": {"Type": "Pass", "Result": word, "End": True}}}


def works(activity, **fields):
    return {"StartAt": "Work", "States": {"Work": {"Type": "Task", "Resource": activity, "End": True, **fields}}}


def tags(**values):
    return [{"key": key, "value": value} for key, value in values.items()]


def routes(**weights):
    """`shop_2=10` sends a tenth to version 2 of the machine `shop`."""
    return [
        {"stateMachineVersionArn": machine_arn(name.replace("_", ":")), "weight": weight}
        for name, weight in weights.items()
    ]


def project(folder, database):
    (folder / "listed.asl.json").write_text(json.dumps(says("listed")))
    return write_project(folder, f"database: {database}", listed="{name: listed, machine: listed.asl.json}")


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def database(request):
    return "riel.db" if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()


@pytest.fixture(scope="module")
async def riel(tmp_path_factory, database):
    async with serving(project(tmp_path_factory.mktemp("resources"), database)) as riel:
        yield riel
        assert "Traceback" not in riel.log


@pytest.fixture(scope="module")
def sfn(riel):
    return StepFunctions(riel.url)


async def audited(riel, flow=None):
    entries = (await riel.api("audit?limit=200"))["audit"][::-1]
    return [(entry["action"], entry["detail"]) for entry in entries if entry.get("flow") == flow]


async def publish(sfn, arn, word):
    updated = await sfn.update_state_machine(stateMachineArn=arn, definition=json.dumps(says(word)), publish=True)
    return updated["stateMachineVersionArn"]


async def new_activity(sfn, name, **more):
    return (await sfn.create_activity(name=name, **more))["activityArn"]


async def test_tags_are_given_changed_and_deleted_with_their_resource(riel, sfn):
    machine = await sfn.create("tagged", says("a"), tags=tags(team="panadería", cost="7"))
    activity = await new_activity(sfn, "tagged", tags=tags(team="panadería", cost="7"))
    assert await new_activity(sfn, "tagged", tags=tags(other="ignored")) == activity
    for arn in (machine, activity):
        await sfn.tag_resource(resourceArn=arn, tags=tags(cost="8", empty=""))
        await sfn.untag_resource(resourceArn=arn, tagKeys=["team", "absent"])
        many = tags(**{f"key{number}": "" for number in range(49)})
        assert await sfn.refusal("tag_resource", resourceArn=arn, tags=many) == "TooManyTags"
        assert await sfn.refusal("tag_resource", resourceArn=arn, tags=tags(a="<\0>")) == "ValidationException"
        assert (await sfn.list_tags_for_resource(resourceArn=arn))["tags"] == tags(cost="8", empty="")
    await sfn.delete_state_machine(stateMachineArn=machine)
    await sfn.delete_activity(activityArn=activity)
    for arn in (machine, activity):
        assert await sfn.refusal("list_tags_for_resource", resourceArn=arn) == "ResourceNotFound"
        assert await sfn.refusal("tag_resource", resourceArn=arn, tags=tags(a="b")) == "ResourceNotFound"
    assert await sfn.refusal("list_tags_for_resource", resourceArn="tagged") == "InvalidArn"
    assert (await audited(riel, "tagged"))[1:3] == [("tag_machine", "cost, empty"), ("untag_machine", "team, absent")]
    assert {"create_activity", "tag_activity", "untag_activity", "delete_activity"} <= dict(await audited(riel)).keys()


async def test_a_machine_in_a_file_has_no_tags_or_versions_and_gets_none(sfn):
    arn = machine_arn("listed")
    assert (await sfn.list_tags_for_resource(resourceArn=arn))["tags"] == []
    assert (await sfn.list_state_machine_versions(stateMachineArn=arn))["stateMachineVersions"] == []
    assert await sfn.refusal("tag_resource", resourceArn=arn, tags=tags(a="b")) == "ValidationException"
    assert await sfn.refusal("publish_state_machine_version", stateMachineArn=arn) == "ValidationException"
    described = await sfn.describe_state_machine_for_execution(executionArn=await sfn.start(arn))
    assert json.loads(described["definition"]) == says("listed")


async def test_a_version_keeps_what_was_published_and_its_number_is_never_reused(riel, sfn):
    request = {"name": "kept", "definition": json.dumps(says("one")), "roleArn": ROLE, "publish": True}
    created = [await sfn.create_state_machine(**request, versionDescription="first") for _ in range(2)]
    arn = created[0]["stateMachineArn"]
    assert [each["stateMachineVersionArn"] for each in created] == [f"{arn}:1"] * 2
    assert await sfn.refusal("create_state_machine", **request, versionDescription="other") == "ConflictException"
    again = await sfn.publish_state_machine_version(stateMachineArn=arn, revisionId="INITIAL")
    assert again["stateMachineVersionArn"] == f"{arn}:1"
    unqualified = await sfn.start(arn)
    assert [await publish(sfn, arn, "two") for _ in range(2)] == [f"{arn}:2"] * 2

    revision = (await sfn.update_state_machine(stateMachineArn=arn, roleArn=ROLE + "2"))["revisionId"]
    stale = {"stateMachineArn": arn, "revisionId": "INITIAL"}
    assert await sfn.refusal("publish_state_machine_version", **stale) == "ConflictException"
    await sfn.publish_state_machine_version(stateMachineArn=arn, revisionId=revision)
    await sfn.delete_state_machine_version(stateMachineVersionArn=f"{arn}:3")
    await asyncio.gather(*(sfn.publish_state_machine_version(stateMachineArn=arn) for _ in range(4)))
    pages = [await sfn.list_state_machine_versions(stateMachineArn=arn, maxResults=2)]
    pages.append(await sfn.list_state_machine_versions(stateMachineArn=arn, nextToken=pages[0]["nextToken"]))
    listed = [[each["stateMachineVersionArn"] for each in page["stateMachineVersions"]] for page in pages]
    assert listed == [[f"{arn}:4", f"{arn}:2"], [f"{arn}:1"]]

    first = await sfn.describe_state_machine(stateMachineArn=f"{arn}:1")
    assert (first["definition"], first["description"], first["roleArn"]) == (request["definition"], "first", ROLE)
    execution = await sfn.start(f"{arn}:1")
    ended = await sfn.ended(execution)
    assert (ended["output"], ended["stateMachineArn"], ended["stateMachineVersionArn"]) == ('"one"', arn, f"{arn}:1")
    for each in (execution, unqualified):
        described = await sfn.describe_state_machine_for_execution(executionArn=each)
        assert (json.loads(described["definition"]), described["roleArn"]) == (says("one"), ROLE)
    assert await sfn.refusal("start_execution", stateMachineArn=f"{arn}:3") == "StateMachineDoesNotExist"
    assert await sfn.refusal("delete_state_machine", stateMachineArn=f"{arn}:1") == "ValidationException"
    assert [each for each in await audited(riel, "kept") if each[0].endswith("version")] == [
        ("publish_version", "version 3"),
        ("delete_version", "version 3"),
        ("publish_version", "version 4"),
    ]

    await sfn.delete_state_machine(stateMachineArn=arn)
    await sfn.create("kept", says("new"))
    assert (await sfn.list_state_machine_versions(stateMachineArn=arn))["stateMachineVersions"] == []


async def test_an_alias_routes_executions_and_holds_its_versions(riel, sfn):
    arn = await sfn.create("shop", says("one"), publish=True)
    await publish(sfn, arn, "two")
    await sfn.create("other", says("x"), publish=True)
    for _ in range(2):
        made = await sfn.create_state_machine_alias(name="live", routingConfiguration=routes(shop_1=100))
    alias = made["stateMachineAliasArn"]
    first = await sfn.start(alias)
    assert (alias, await sfn.output(first)) == (f"{arn}:live", "one")
    for name, routing, code in [
        ("live", routes(shop_2=100), "ConflictException"),
        ("12", routes(shop_1=100), "ValidationException"),
        ("new", routes(shop_1=50, shop_2=49), "ValidationException"),
        ("new", routes(shop_1=50, other_1=50), "ValidationException"),
        ("new", routes(shop_1=50) * 2, "ValidationException"),
        ("new", routes(shop_live=100), "ValidationException"),
        ("new", routes(shop_9=100), "ResourceNotFound"),
    ]:
        assert await sfn.refusal("create_state_machine_alias", name=name, routingConfiguration=routing) == code
    assert await sfn.refusal("delete_state_machine_version", stateMachineVersionArn=f"{arn}:1") == "ConflictException"

    await sfn.update_state_machine_alias(stateMachineAliasArn=alias, routingConfiguration=routes(shop_1=0, shop_2=100))
    await sfn.update_state_machine_alias(stateMachineAliasArn=alias, description="for customers")
    described = await sfn.describe_state_machine_alias(stateMachineAliasArn=alias)
    assert described["routingConfiguration"] == routes(shop_1=0, shop_2=100)
    assert described["description"] == "for customers"
    ended = await sfn.ended(second := await sfn.start(alias))
    started = (await sfn.events(second))[0]["executionStartedEventDetails"]
    for shown in (ended, started):
        assert (shown["stateMachineVersionArn"], shown["stateMachineAliasArn"]) == (f"{arn}:2", alias)
    await sfn.start(arn)
    for qualified, expected in {alias: [second, first], f"{arn}:1": [first]}.items():
        listed = (await sfn.list_executions(stateMachineArn=qualified))["executions"]
        assert [each["executionArn"] for each in listed] == expected

    await sfn.create_state_machine_alias(name="beta", routingConfiguration=routes(shop_2=100))
    pages = [await sfn.list_state_machine_aliases(stateMachineArn=arn, maxResults=1)]
    pages.append(await sfn.list_state_machine_aliases(stateMachineArn=arn, nextToken=pages[0]["nextToken"]))
    pages.append(await sfn.list_state_machine_aliases(stateMachineArn=f"{arn}:1"))
    listed = [[each["stateMachineAliasArn"] for each in page["stateMachineAliases"]] for page in pages]
    assert listed == [[f"{arn}:beta"], [alias], [alias]]
    await sfn.delete_state_machine_alias(stateMachineAliasArn=alias)
    await sfn.delete_state_machine_version(stateMachineVersionArn=f"{arn}:1")
    assert await sfn.refusal("describe_state_machine_alias", stateMachineAliasArn=alias) == "ResourceNotFound"
    assert await sfn.refusal("list_executions", stateMachineArn=alias) == "ResourceNotFound"
    assert await sfn.refusal("start_execution", stateMachineArn=alias) == "StateMachineDoesNotExist"
    assert ("update_alias", "live: 0% to version 1, 100% to version 2") in await audited(riel, "shop")


async def test_activities_are_listed_in_pages_and_a_missing_one_is_named(sfn):
    arns = [await new_activity(sfn, f"page-{number}") for number in range(3)]
    assert arns[0] == f"arn:aws:states:{REGION}:000000000000:activity:page-0"
    assert (await sfn.describe_activity(activityArn=arns[0]))["name"] == "page-0"
    pages = await sfn.pages("list_activities", "activities", PaginationConfig={"PageSize": 2})
    assert [each["activityArn"] for page in pages for each in page if each["name"].startswith("page")] == arns
    for operation in ("describe_activity", "get_activity_task"):
        assert await sfn.refusal(operation, activityArn=arns[0] + "0") == "ActivityDoesNotExist"
        assert await sfn.refusal(operation, activityArn=machine_arn("a")) == "InvalidArn"
    assert await sfn.refusal("create_activity", name="a b") == "InvalidName"


async def test_the_sample_activity_runs_with_a_worker_that_was_already_polling(riel, sfn, shared):
    activity = await new_activity(sfn, "sample")
    text = (shared / "corpora/asl-real/activity.asl.json").read_text().replace("${ActivityArn}", activity)
    arn = await sfn.create("sample", json.loads(text))
    poll = asyncio.ensure_future(sfn.get_activity_task(activityArn=activity, workerName="oven"))
    execution = await sfn.start(arn, {"pan": "año"})
    task = await poll
    assert json.loads(task["input"]) == {"pan": "año"}
    await sfn.send_task_heartbeat(taskToken=task["taskToken"])
    await sfn.send_task_success(taskToken=task["taskToken"], output='{"baked": 2}')
    assert await sfn.output(execution) == {"baked": 2}
    events = [event for event in await sfn.events(execution) if event["type"].startswith("Activity")]
    assert [event["type"] for event in events] == ["ActivityScheduled", "ActivityStarted", "ActivitySucceeded"]
    assert events[0]["activityScheduledEventDetails"]["heartbeatInSeconds"] == 200
    assert events[1]["activityStartedEventDetails"] == {"workerName": "oven"}
    assert ("take_activity_task", "sample by 'oven'") in await audited(riel, "sample")


async def test_a_silent_worker_loses_its_task_to_the_next(sfn):
    activity = await new_activity(sfn, "silent")
    retry = [{"ErrorEquals": ["States.HeartbeatTimeout"], "MaxAttempts": 1}]
    fields = {"HeartbeatSecondsPath": "$.beat", "TimeoutSeconds": 600, "Retry": retry}
    execution = await sfn.start(await sfn.create("silent", works(activity, **fields)), {"beat": 1})
    first, second = [await sfn.get_activity_task(activityArn=activity) for _ in range(2)]
    assert first["taskToken"] != second["taskToken"]
    assert await sfn.refusal("send_task_success", taskToken=first["taskToken"], output="1") == "TaskTimedOut"
    assert (await sfn.ended(execution))["error"] == "States.Timeout"


async def test_no_task_goes_to_a_worker_that_has_left_or_from_a_stopped_or_paused_machine(riel, sfn):
    activity = await new_activity(sfn, "left")
    impatient = StepFunctions(riel.url, config=Config(read_timeout=0.5))
    with pytest.raises(ReadTimeoutError):
        await impatient.get_activity_task(activityArn=activity)
    arn, paused = await sfn.create("left", works(activity)), await sfn.create("paused", works(activity))
    await riel.api("flows/paused/pause", "POST")
    await sfn.start(paused, {"n": "paused"})
    await sfn.stop_execution(executionArn=await sfn.start(arn, {"n": "stopped"}))
    await sfn.start(arn, {"n": "open"})
    assert json.loads((await sfn.get_activity_task(activityArn=activity))["input"]) == {"n": "open"}
    await riel.api("flows/paused/unpause", "POST")
    assert json.loads((await sfn.get_activity_task(activityArn=activity))["input"]) == {"n": "paused"}


async def test_each_task_goes_to_one_worker_across_replicas_and_a_kill(tmp_path, database_url):
    config, count = project(tmp_path, database_url), 24
    async with serving(config) as first, serving(config, start=database_url.startswith("postgres")) as second:
        clients = [StepFunctions(each.url) for each in (first, second) if each.process]
        activity = await new_activity(sfn := clients[0], "each")
        processor = works(activity, TimeoutSeconds=600)
        each = {"Type": "Map", "ItemsPath": "$.items", "ItemProcessor": processor, "End": True}
        arn = await sfn.create("each", {"StartAt": "Each", "States": {"Each": each}})
        execution = await sfn.start(arn, {"items": list(range(count))})

        async def take(tasks):
            polls = (clients[number % len(clients)].get_activity_task(activityArn=activity) for number in range(tasks))
            return await asyncio.gather(*polls)

        taken = await take(count // 2)
        await first.restart()
        clients[0] = sfn = StepFunctions(first.url)
        taken += await take(count // 2)
        assert Counter(int(task["input"]) for task in taken) == Counter(range(count))
        for task in taken:
            await clients[-1].send_task_success(taskToken=task["taskToken"], output=task["input"])
        assert await sfn.output(execution) == list(range(count))

        # The second request shows that the poll has had time to arrive. Stopping then ends the poll with no task.
        idle = asyncio.ensure_future(sfn.get_activity_task(activityArn=activity))
        await asyncio.sleep(0.5)
        await sfn.describe_activity(activityArn=activity)
        assert await first.stop() == 0
        assert "taskToken" not in await idle


async def test_a_backup_copied_to_postgresql_keeps_aliases_tags_and_open_tasks(tmp_path, postgres):
    async with serving(project(tmp_path, "riel.db")) as old:
        activity = await new_activity(sfn := StepFunctions(old.url), "moved", tags=tags(a="b"))
        await sfn.create("moved", works(activity), publish=True)
        await sfn.create_state_machine_alias(name="live", routingConfiguration=routes(moved_1=100))
        execution = await sfn.start(machine_arn("moved:live"), {"n": 1})
        await sfn.reached(execution, "ActivityScheduled")
        assert (await old.command("backup", tmp_path / "copy.db")).code == 0
    async with serving(project(tmp_path, postgres.new_database()), start=False) as new:
        copied = await new.command("copy", tmp_path / "copy.db")
        assert copied.code == 0, copied.err
        await new.start()
        sfn = StepFunctions(new.url)
        assert (await sfn.list_tags_for_resource(resourceArn=activity))["tags"] == tags(a="b")
        await sfn.start(machine_arn("moved:live"), {"n": 2})
        task = await sfn.get_activity_task(activityArn=activity)
        await sfn.send_task_success(taskToken=task["taskToken"], output=task["input"])
        assert await sfn.output(execution) == {"n": 1}
