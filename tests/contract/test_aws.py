"""The `aws` adapter against moto, and against a scripted server for what moto cannot do."""

import json
import re
from urllib.parse import urlsplit

import pytest
from botocore.exceptions import EndpointConnectionError

from riel.adapters.aws.actions import Operations, find_action
from riel.adapters.aws.clients import search
from riel.adapters.aws.integrations import JOBS
from riel.adapters.testing import HttpEmulator
from riel.ports import Call
from riel.ports.errors import Kind
from tests.support.moto import ACCOUNT, KEYS
from tests.support.outbound import failure_of, opened

pytestmark = pytest.mark.usefixtures("no_other_aws")

API = "abc.execute-api.eu-west-1.amazonaws.com"


def caller(adapter):
    return lambda action, key="k", /, **args: adapter.call(Call(action, args, key))


@pytest.fixture(scope="module")
async def aws(moto, tmp_path_factory):
    async with opened(moto.port, tmp_path_factory.mktemp("aws")) as adapter:
        yield caller(adapter)


@pytest.fixture
async def scripted(tmp_path):
    async with HttpEmulator() as server:
        port = {"adapter": "aws", "endpoint_url": server.url, "allow": ["*"], "allow_hosts": [API], **KEYS}
        async with opened(port, tmp_path) as adapter:
            yield server, caller(adapter)


@pytest.mark.parametrize(
    ("action", "writes", "in_doubt"),
    [
        ("dynamodb:getItem", False, "retry"),
        ("aws-sdk:sfn:listExecutions", False, "retry"),
        ("aws-sdk:cloudwatchlogs:filterLogEvents", False, "retry"),
        ("athena:startQueryExecution:poll", False, "retry"),
        ("athena:startQueryExecution:sync", True, "retry"),
        ("s3:putObject", True, "retry"),
        ("aws-sdk:sqs:receiveMessage", True, "park"),
        ("aws-sdk:sfn:getActivityTask", True, "park"),
        ("aws-sdk:dynamodb:transactWriteItems", True, "park"),
        ("glue:startJobRun:sync", True, "park"),
        ("lambda:invoke", True, "park"),
        ("apigateway:invoke", True, "park"),
    ],
)
def test_reads_are_told_from_writes(action, writes, in_doubt):
    operation = Operations(["*"])[action]
    assert (operation.writes, operation.in_doubt) == (writes, in_doubt)


def test_a_port_has_only_the_actions_that_exist_and_that_it_allows():
    calls = Operations(["dynamodb:Get*", "aws-sdk:s3:putObject", "lambda:InvokeFunction", "glue:startJobRun.sync"])
    allowed = ["aws-sdk:dynamodb:getItem", "s3:putObject", "lambda:invoke", "glue:startJobRun:poll"]
    refused = ["dynamodb:putItem", "dynamodb:getNothing", "glue:getJobRun", "s3:putObject:sync", "send", "no:such"]
    assert [name for name in allowed + refused if name in calls] == allowed


@pytest.mark.parametrize("name", JOBS)
def test_each_job_is_followed_by_actions_arguments_and_states_that_its_api_has(name):
    job, (action, _) = JOBS[name], find_action(f"{name}:sync")
    for sibling, ids in ((job.describe, job.ids), (job.stop, job.stop_ids or job.ids)):
        if sibling and not (other := action.sibling(sibling)).alias:
            given = {key.lower() for key in re.findall(r"(\w+):", ids)}
            shape = other.model.input_shape
            assert {*map(str.lower, shape.required_members)} <= given <= {*map(str.lower, shape.members)}
    shape = action.sibling(job.describe).model.output_shape
    if name != "ecs:runTask":
        for part in re.findall(r"[A-Za-z]+|0", job.status):
            shape = shape.member if part == "0" else {n.lower(): s for n, s in shape.members.items()}[part.lower()]
        assert {*job.succeeded.split(), *job.failed.split()} <= set(shape.enum)


def test_a_stopped_container_has_failed_unless_it_exited_with_zero():
    def status(**task):
        return search(JOBS["ecs:runTask"].status, {"Tasks": [{"LastStatus": "STOPPED", **task}]})

    assert status(LastStatus="PENDING") == "RUNNING"
    assert status(Containers=[{"ExitCode": 0}]) == "SUCCEEDED"
    assert status(Containers=[{"ExitCode": 0}, {"ExitCode": 137}]) == "FAILED"
    assert status(StopCode="TaskFailedToStart", Containers=[{}]) == "FAILED"


async def test_the_two_kinds_of_integration_shape_results_and_name_errors_differently(aws, moto):
    table, key = moto.table("shapes"), {"id": {"S": "a"}}
    item = {"id": "a", "n": 7, "paid": True, "photo": {"B": "/wA="}}
    put = await aws("dynamodb:putItem", TableName=table, Item=item)
    assert put["SdkHttpMetadata"]["HttpStatusCode"] == 200
    assert moto.items(table) == [key | {"n": {"N": "7"}, "paid": {"BOOL": True}, "photo": {"B": b"\xff\0"}}]
    optimised = (await aws("dynamodb:getItem", TableName=table, Key=key))["Item"]
    assert (optimised["paid"], optimised["photo"]) == ({"BOOL": True}, {"B": "/wA="})
    plain = await aws("aws-sdk:dynamodb:getItem", TableName=table, Key=key)
    assert (plain["Item"]["paid"], "SdkHttpMetadata" in plain) == ({"Bool": True}, False)

    once = {"TableName": table, "Item": key, "ConditionExpression": "attribute_not_exists(id)"}
    names = [
        (await failure_of(aws(prefix + "dynamodb:putItem", **args))).name
        for args in (once, {"TableName": table, "Item": {"other": "x"}})
        for prefix in ("", "aws-sdk:")
    ]
    assert names == [
        "DynamoDB.ConditionalCheckFailedException",
        "DynamoDb.ConditionalCheckFailedException",
        "DynamoDB.AmazonDynamoDBException",
        "DynamoDb.DynamoDbException",
    ]


async def test_objects_are_stored_and_read_as_text(aws, moto):
    bucket = moto.bucket("shapes")
    await aws("s3:putObject", Bucket=bucket, Key="plain", Body="año")
    await aws("aws-sdk:s3:putObject", Bucket=bucket, Key="json", Body={"a": "año"})
    assert [moto.content(bucket, key).decode() for key in ("plain", "json")] == ["año", '{"a":"año"}']
    got = await aws("aws-sdk:s3:getObject", Bucket=bucket, Key="plain")
    assert got["Body"] == "año"
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", got["LastModified"])
    assert "ETag" in (await aws("s3:listObjectsV2", Bucket=bucket, MaxKeys="1"))["Contents"][0]
    for action in ("getObject", "headObject"):
        missing = await failure_of(aws(f"aws-sdk:s3:{action}", Bucket=bucket, Key="absent"))
        assert (missing.kind, missing.name) == (Kind.DATA, "S3.NoSuchKeyException")


async def test_a_misspelt_argument_is_named(aws):
    failure = await failure_of(aws("sqs:sendMessage", QueueUrl="q", MessageBdy="x"))
    assert failure.kind is Kind.DATA
    assert "MessageBdy" in failure.reason


async def test_a_fifo_queue_drops_the_repeat_of_a_call_but_not_another_call(aws, moto):
    queue = moto.queue("once.fifo", FifoQueue="true")
    for key in ("first", "first", "second"):
        await aws("sqs:sendMessage", key, QueueUrl=queue, MessageGroupId="g", MessageBody={"n": 1})
    assert moto.messages(queue) == ['{"n":1}'] * 2


async def test_a_job_is_started_and_polled_to_its_end(aws, moto):
    moto.glue.create_job(Name="nightly", Role="any", Command={"Name": "glueetl"})
    running = await aws("glue:startJobRun:sync", JobName="nightly")
    done = await aws("glue:startJobRun:poll", **running)
    assert (done["JobName"], done["JobRunState"], type(done["StartedOn"])) == ("nightly", "SUCCEEDED", int)


async def test_a_task_can_assume_a_role_only_if_the_port_allows_that(aws, moto, tmp_path):
    role = {"$role": "arn:aws:iam::999999999999:role/other"}
    assert (await aws("aws-sdk:sts:getCallerIdentity", **role))["Account"] == "999999999999"
    async with opened(moto.port | {"allow": ["sts:get*"]}, tmp_path) as adapter:
        assert ACCOUNT in await adapter.diagnose([])
        assert "sts:assumeRole" in (await failure_of(caller(adapter)("sts:getCallerIdentity", **role))).reason
        assert (await failure_of(caller(adapter)("sqs:listQueues"))).kind is Kind.CONFIG


@pytest.mark.parametrize(
    ("status", "code", "kinds"),
    [
        (500, "InternalServerError", (Kind.TRANSIENT, Kind.IN_DOUBT)),
        (400, "ProvisionedThroughputExceededException", (Kind.THROTTLED, Kind.THROTTLED)),
        (400, "UnrecognizedClientException", (Kind.CONFIG, Kind.CONFIG)),
    ],
)
async def test_an_error_is_sorted_by_kind_and_the_sdk_repeats_nothing(scripted, status, code, kinds):
    server, aws = scripted
    server.reply(body={"__type": code, "message": "about Ana"}, status=status)
    read = await failure_of(aws("dynamodb:getItem", TableName="any", Key={"id": "a"}))
    write = await failure_of(aws("dynamodb:putItem", TableName="any", Item={"id": "a"}))
    assert ((read.kind, write.kind), len(server.requests)) == (kinds, 2)
    assert "Ana" in write.detail
    assert "Ana" not in write.summary


async def test_a_lost_reply_is_in_doubt_and_a_refused_connection_is_not(scripted):
    server, aws = scripted
    server.inject("drop")
    lost = await failure_of(aws("sqs:sendMessage", QueueUrl="q", MessageBody="x"))
    assert (lost.kind, lost.name, len(server.requests)) == (Kind.IN_DOUBT, "SQS.SdkClientException", 1)
    await server.outage("refuse")
    assert (await failure_of(aws("sqs:sendMessage", QueueUrl="q", MessageBody="x"))).kind is Kind.TRANSIENT


async def test_the_idempotency_token_follows_the_effect_key(scripted):
    server, aws = scripted
    server.reply(body={"QueryExecutionId": "q"})
    for key in ("a", "a", "b"):
        await aws("athena:startQueryExecution", key, QueryString="SELECT 1")
    await aws("athena:startQueryExecution", QueryString="SELECT 1", ClientRequestToken="x" * 32)
    first, again, other, own = (json.loads(each.body)["ClientRequestToken"] for each in server.requests)
    assert (first == again, first == other, own) == (True, False, "x" * 32)


async def test_a_function_gives_its_payload_or_its_own_error(scripted):
    server, aws = scripted
    server.reply(body={"total": 3}, headers={"X-Amz-Executed-Version": "4"}, times=1)
    server.reply(body={"errorType": "OutOfStock"}, headers={"X-Amz-Function-Error": "Unhandled"}, times=1)
    server.reply(status=202, times=1)
    result = await aws("lambda:invoke", FunctionName="price", Qualifier="live", Payload={"sku": "ñ"})
    assert (result["Payload"], result["ExecutedVersion"], result["StatusCode"]) == ({"total": 3}, "4", 200)
    assert (server.requests[0].query, json.loads(server.requests[0].body)) == ({"Qualifier": "live"}, {"sku": "ñ"})
    failure = await failure_of(aws("lambda:invoke", FunctionName="price"))
    assert (failure.kind, failure.name) == (Kind.FATAL, "OutOfStock")
    event = await aws("lambda:invoke", FunctionName="price", InvocationType="Event")
    assert (event["StatusCode"], event["Payload"]) == (202, "")


async def test_refused_events_and_failed_jobs_fail_the_call(scripted):
    server, aws = scripted
    server.reply(body={"FailedEntryCount": 1, "Entries": [{"ErrorCode": "MalformedDetail"}]}, times=1)
    server.reply(body={"JobRun": {"JobRunState": "TIMEOUT", "ErrorMessage": "too slow"}}, times=1)
    assert (await failure_of(aws("events:putEvents", Entries=[{"Detail": {}}]))).name == "EventBridge.FailedEntry"
    job = await failure_of(aws("glue:startJobRun:poll", **{"$job": {"describe": {"JobName": "j", "RunId": "r"}}}))
    assert (job.name, json.loads(job.detail)["ErrorMessage"]) == ("States.TaskFailed", "too slow")


async def test_an_api_is_called_with_a_signature_and_only_on_api_gateway(scripted):
    server, aws = scripted
    server.reply("/prod/pets/7", {"name": "Tom"})
    server.reply("/prod/gone", status=404)
    api = {"ApiEndpoint": API, "Method": "POST", "Stage": "prod"}
    more = {"AuthType": "IAM_ROLE", "QueryParameters": {"q": ["a b"]}, "RequestBody": {"n": 1}}
    result = await aws("apigateway:invoke", **api, Path="pets/7", **more)
    assert (result["ResponseBody"], result["StatusCode"], result["StatusText"]) == ({"name": "Tom"}, 200, "OK")
    (sent,) = server.requests
    assert (sent.headers["Host"], sent.query, sent.body) == (api["ApiEndpoint"], {"q": "a b"}, b'{"n":1}')
    assert "/eu-west-1/execute-api/aws4_request" in sent.headers["Authorization"]
    assert (await failure_of(aws("apigateway:invoke", **api, Path="/gone"))).name == "ApiGateway.404"
    elsewhere = await failure_of(aws("apigateway:invoke", **api | {"ApiEndpoint": server.url.partition("//")[2]}))
    assert (elsewhere.kind, len(server.requests)) == (Kind.DATA, 2)


async def test_an_api_is_called_only_if_the_definition_or_the_port_names_it(scripted):
    server, aws = scripted
    server.reply("/", {})
    other = {"ApiEndpoint": API.replace("abc", "xyz"), "Method": "GET", "AuthType": "IAM_ROLE"}
    for written in ({}, {"$host": API}):
        refusal = await failure_of(aws("apigateway:invoke", **other, **written))
        assert (refusal.name, "`allow_hosts`" in refusal.reason, server.requests) == ("States.Permissions", True, [])
    assert (await aws("apigateway:invoke", **other, **{"$host": other["ApiEndpoint"]}))["StatusCode"] == 200


async def test_no_argument_chooses_the_host_of_an_action(scripted, monkeypatch):
    (server, aws), far, addresses = scripted, f"us-west-2:{ACCOUNT}", []

    def note_and_send_nothing(session, request):
        addresses.append(urlsplit(request.url).netloc)
        raise EndpointConnectionError(endpoint_url="")

    monkeypatch.setattr("botocore.httpsession.URLLib3Session.send", note_and_send_nothing)
    async with HttpEmulator() as other:
        await failure_of(aws("sqs:sendMessage", QueueUrl=f"{other.url}/1/q", MessageBody="m"))
        await failure_of(aws("lambda:invoke", FunctionName=f"arn:aws:lambda:{far}:function:f"))
        await failure_of(aws("aws-sdk:machinelearning:predict", MLModelId="m", Record={}, PredictEndpoint=other.url))
        put = await failure_of(aws("s3:putObject", Bucket=f"arn:aws:s3:{far}:accesspoint/far", Key="k", Body="b"))
    assert (addresses, put.kind) == ([urlsplit(server.url).netloc] * 2, Kind.DATA)


@pytest.mark.parametrize(
    ("action", "args", "lacking"),
    [
        ("bedrock:invokeModel", {"ModelId": "m", "Input": {"S3Uri": "s3://b/k"}}, "s3:getObject"),
        ("bedrock:invokeModel", {"ModelId": "m", "Body": {}, "Output": {"S3Uri": "s3://b/k"}}, "s3:putObject"),
        ("aws-sdk:s3:getObject:items", {}, "s3:getObject"),
        ("aws-sdk:s3:putObject:files", {}, "s3:putObject"),
        ("glue:startJobRun:poll", {}, "glue:startJobRun"),
        ("bedrock:invokeModel", {"ModelId": "m", "$role": "r"}, "sts:assumeRole"),
    ],
)
async def test_allow_holds_for_each_action_that_a_call_leads_to(tmp_path, action, args, lacking):
    async with HttpEmulator() as server:
        port = {"adapter": "aws", "endpoint_url": server.url, "allow": ["bedrock:invokeModel"], **KEYS}
        async with opened(port, tmp_path) as adapter:
            refusal = await failure_of(caller(adapter)(action, **args))
    assert (lacking in refusal.reason, "`allow`" in refusal.reason, server.requests) == (True, True, [])
