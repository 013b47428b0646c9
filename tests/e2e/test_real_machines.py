"""Definitions from AWS's own samples, run by a real `riel serve` against moto.

moto runs functions only in Docker, and has no model or deployed API, so a scripted server answers for those three.
"""

import asyncio
import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from ruamel.yaml import YAML

from riel.adapters.testing import HttpEmulator
from tests.support.aws import StepFunctions, machine_arn
from tests.support.moto import ACCOUNT, REGION, queue_arn
from tests.support.process import TOKEN, eventually, serving

pytestmark = pytest.mark.usefixtures("no_other_aws")

ROLE = f"arn:aws:iam::{ACCOUNT}:role/batch"


def topic(name):
    return f"arn:aws:sns:{REGION}:{ACCOUNT}:{name}"


def queue(name):
    return f"https://sqs.{REGION}.amazonaws.com/{ACCOUNT}/{name}"


# Every other `${Name}` is filled with its own name, which then names a function, a table or the like.
VALUES = {
    "partition": "aws",
    "AWSPartition": "aws",
    "SNSTopicPublishAction": "arn:aws:states:::sns:publish",
    "SQSSendMessageAction": "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
    "ActivityArn": "arn:aws:states:eu-west-1:000000000000:activity:work",
    "NestingPatternAnotherStateMachineArn": machine_arn("nested-child"),
    "SagemakerAPIExecutionRole": ROLE,
    "ReminderTimeout": 1,
    "SF_ConcurrentAccessLimit": 1,
    **{name: topic(name) for name in ("SNSTopicARN", "snsTopicArn", "topicArn", "topic_athena_updates")},
    **{name: topic(name) for name in ("SNSCustomer", "SNSBackend")},
    "TopicArn": topic("reminders"),
    **{name: queue(name) for name in ("SQSQueueURL", "SQSQueue", "SQSPick", "billingSubstitution")},
}


@pytest.fixture(scope="module")
def files(shared):
    return {file.name.partition(".")[0]: file for file in sorted((shared / "corpora/asl-real").glob("*.asl.*"))}


class Scripted(HttpEmulator):
    def function(self, name, handler, **options):
        def answer(request):
            return json.dumps(handler(json.loads(request.body)))

        self.reply(f"/2015-03-31/functions/{name}/invocations", answer, **options)

    def events(self, name):
        return [json.loads(each.body) for each in self.requests if f"/functions/{name}/" in each.path]


@pytest.fixture(scope="module")
async def scripted():
    async with Scripted() as server:
        yield server


@pytest.fixture(scope="module")
async def riel(tmp_path_factory, files, moto, scripted):
    flows = []
    for name, file in files.items():
        if name != "fallback-jsonata":
            names = re.findall(r"\$\{(\w+)\}", file.read_text())
            flows.append({"machine": str(file), "substitutions": {each: VALUES.get(each, each) for each in names}})
    own_api = {"endpoint_url": "http://${RIEL_LISTEN}", "access_key_id": "riel", "secret_access_key": TOKEN}
    ports = {
        "scripted": moto.port | {"endpoint_url": scripted.url, "allow": ["lambda:*", "bedrock:*", "apigateway:invoke"]},
        "riel": moto.port | own_api | {"allow": ["sfn:*"]},
        "aws": moto.port,
    }
    config = tmp_path_factory.mktemp("real") / "riel.yaml"
    config.write_text(json.dumps({"listen": "${RIEL_LISTEN}", "admin_token": TOKEN, "flows": flows, "ports": ports}))
    async with serving(config) as riel:
        yield riel
        assert "Traceback" not in riel.log


@pytest.fixture(scope="module")
def sfn(riel):
    return StepFunctions(riel.url)


async def run(sfn, machine, message=None, **more):
    return await sfn.output(await sfn.start(machine_arn(machine), message, **more))


async def next_message(moto, address):
    return json.loads((await eventually(lambda: asyncio.to_thread(moto.messages, address, 5)))[0])


async def test_every_sound_definition_is_created_with_its_substitutions_left(sfn, files):
    refused = []
    for name, file in files.items():
        text = file.read_text() if file.suffix == ".json" else json.dumps(YAML(typ="safe").load(file))
        try:
            await sfn.create_state_machine(name=f"left-{name}", definition=text, roleArn=ROLE)
        except sfn.client.exceptions.InvalidDefinition:
            refused.append(name)
    assert (len(files), refused) == (30, ["fallback-jsonata"])


async def test_chain(sfn, scripted):
    for number in range(1, 5):
        scripted.function(f"Handler{number}FunctionArn", lambda event, number=number: {"by": [*event["by"], number]})
    assert await run(sfn, "chain", {"by": []}) == {"by": [1, 2, 3, 4]}


async def test_saga(sfn, scripted, moto):
    _, told = moto.topic("snsTopicArn")
    for name in ("reserveFlight", "reserveCarRental", "refundPayment", "cancelCarRental", "cancelFlight"):
        scripted.function(f"{name}Function", lambda event: "done")
    failed = {"X-Amz-Function-Error": "Unhandled"}
    scripted.function("processPaymentFunction", lambda event: {"errorType": "Declined"}, headers=failed)
    ended = await sfn.ended(await sfn.start(machine_arn("saga")))
    assert (ended["error"], moto.messages(told)) == ("Job Failed", ["Your Travel Reservation Failed"])
    assert [event["ProcessPaymentError"]["Error"] for event in scripted.events("cancelFlightFunction")] == ["Declined"]


async def test_cqrs(sfn, moto):
    table, heard = moto.table("DynamoDBTableName", "orderid"), moto.queue("bus")
    bus = {"EventBusName": "EventBridgeBusName"}
    moto.events.create_event_bus(Name=bus["EventBusName"])
    moto.events.put_rule(Name="all", EventPattern='{"source": ["orderPipeline"]}', **bus)
    moto.events.put_targets(Rule="all", Targets=[{"Id": "q", "Arn": queue_arn("bus")}], **bus)
    detail = {"orderId": "o1", "command": "create", "items": [{"itemid": "pan", "quantity": 2}]}
    await run(sfn, "cqrs", {"detail-type": "orderCommand", "time": "noon", "detail": detail})
    assert moto.items(table)[0]["items"] == {"L": [{"M": {"itemid": {"S": "pan"}, "quantity": {"N": "2"}}}]}
    assert (await next_message(moto, heard))["detail"] == {"orderid": "o1", "commandStatus": "orderCreated"}


async def test_dynamodb_transfer(sfn, scripted, moto):
    source, target = moto.table("SourceTableName"), moto.table("TargetTableName")
    items = [{"id": {"S": f"{number:02}"}, "paid": {"BOOL": True}} for number in range(54)]
    for at in range(0, 54, 18):
        moto.dynamodb.batch_write_item(
            RequestItems={source: [{"PutRequest": {"Item": i}} for i in items[at : at + 18]]}
        )
    scripted.function("TransferFunctionArn", lambda item: item)
    await run(sfn, "dynamodb-transfer")
    assert sorted(moto.items(target), key=lambda item: item["id"]["S"]) == items


async def test_scatter_gather(sfn, scripted, moto):
    table = moto.table("ScatterGatherStack-Quotes4DCFF1CF-M5K0TUIFX7XN", "requestId")
    scripted.function("cheap", lambda event: {"quote": 1})
    scripted.function("dear", lambda event: {"quote": 9})
    await run(sfn, "scatter-gather", {"requestDescription": "bread", "quoteProviders": ["cheap", "dear"]})
    assert [json.loads(item["quotes"]["S"]) for item in moto.items(table)] == [[{"quote": 1}, {"quote": 9}]]


async def test_semaphore(sfn, scripted, moto):
    table = moto.table("SF_TableSemaphore", "LockName")
    scripted.function("SF_LambdaARN", lambda event: "worked")
    await run(sfn, "semaphore")
    assert moto.items(table) == [{"LockName": {"S": "SF_LockName"}, "currentlockcount": {"N": "0"}}]
    assert len(scripted.events("SF_LambdaARN")) == 1


async def test_wait_for_callback(sfn, moto):
    asked, (_, told) = moto.queue("SQSQueue"), moto.topic("topicArn")
    execution = await sfn.start(machine_arn("wait-for-callback"))
    await sfn.send_task_failure(taskToken=(await next_message(moto, asked))["TaskToken"], error="No")
    await sfn.output(execution)
    assert moto.messages(told) == ["Task started by Step Functions failed."]


async def test_async_callback(sfn, moto):
    asked, (_, told) = moto.queue("SQSQueueURL"), moto.topic("SNSTopicARN")
    execution = await sfn.start(machine_arn("async-callback"), {"n": 1})
    request = await next_message(moto, asked)
    await sfn.send_task_success(taskToken=request["taskToken"], output='{"status": 200}')
    assert "MessageId" in await sfn.output(execution)
    assert (request["payload"], (await next_message(moto, told))["message"]) == ({"n": 1}, "API Executed Successfully")


async def test_task_reminder_and_curbside_pickup(sfn, moto):
    table, (_, told) = moto.table("DDBTable"), moto.topic("reminders")
    execution, heard = await sfn.start(machine_arn("task-reminder")), {}

    async def is_reminded():
        heard.update({(m := json.loads(each))["Title"]: m for each in await asyncio.to_thread(moto.messages, told, 5)})
        return len(heard) == 2

    await eventually(is_reminded)
    await sfn.send_task_success(taskToken=heard["Please Complete Task"]["token"], output="{}")
    await sfn.output(execution)
    assert [item["taskComplete"] for item in moto.items(table)] == [{"S": "true"}]

    pick, (_, customer), (_, staff) = moto.queue("SQSPick"), moto.topic("SNSCustomer"), moto.topic("SNSBackend")
    order = dict.fromkeys(("id", "name", "email", "customer_id", "store_id"), "7") | {"products": ["pan"]}
    execution = await sfn.start(machine_arn("curbside-pickup"), order)
    done = json.dumps({"id": "7", "taskComplete": True, "location": "bay 2"})
    await sfn.send_task_success(taskToken=(await next_message(moto, pick))["taskToken"], output=done)
    link = (await next_message(moto, customer))["url"]
    await sfn.send_task_success(taskToken=parse_qs(urlsplit(link).query)["token"][0], output=done)
    await sfn.send_task_success(taskToken=(await next_message(moto, staff))["taskToken"], output=done)
    await sfn.output(execution)
    item = moto.dynamodb.get_item(TableName=table, Key={"id": {"S": "7"}})["Item"]
    assert (item["order_status"], item["cust_location"]) == ({"S": "curbside-complete"}, {"S": "bay 2"})


async def test_human_approval(sfn, scripted):
    scripted.function("SendApprovalEmailFunction", lambda event: None)
    scripted.function("ProcessingLambda", lambda event: event["result"])
    execution = await sfn.start(machine_arn("human-approval"))
    (asked,) = await eventually(lambda: scripted.events("SendApprovalEmailFunction"))
    await sfn.send_task_success(taskToken=asked["taskToken"], output='{"result": true}')
    assert (await sfn.output(execution))["Payload"] == "approved"


async def test_api_gateway(sfn, scripted, moto, files):
    _, told = moto.topic(re.search(r":(StepFunctionsSample[^\"]+)", files["api-gateway"].read_text())[1])
    scripted.reply("/", {"ok": True}, method="GET")
    await run(sfn, "api-gateway")
    assert moto.messages(told) == ["Call was successful"]


async def test_categorization(sfn, scripted, moto):
    billing = moto.queue("billingSubstitution")
    scripted.reply("/model/anthropic.claude-3-haiku-20240307-v1:0/invoke", {"content": [{"text": "BILLING"}]})
    await run(sfn, "categorization", {"message": "I paid twice"})
    assert await next_message(moto, billing) == {"message": "I paid twice"}


async def test_athena_query(sfn, moto):
    _, told = moto.topic("topic_athena_updates")
    moto.control(
        "state-manager/set-transition", {"model_name": "glue::crawl", "transition": {"progression": "immediate"}}
    )
    moto.glue.create_crawler(Name="glue_crawler_name", Role="any", Targets={"S3Targets": [{"Path": "s3://data"}]})
    moto.athena.create_work_group(Name="aws_athena_workgroup")
    rows = [{"Data": [{"VarCharValue": "42"}]}]
    moto.control("static/athena/query-results", {"region": REGION, "results": [{"rows": rows, "column_info": []}]})
    await run(sfn, "athena-query")
    assert await next_message(moto, told) == {"Input": rows}


async def test_train_model_across_a_kill(sfn, scripted, moto, riel):
    scripted.function("DataGenerationJobArn", lambda event: {})
    execution = await sfn.start(machine_arn("train-model"), name="xgboost")
    await sfn.reached(execution, "TaskSubmitted")
    await riel.restart()
    assert (await sfn.output(execution))["TransformJobStatus"] == "Completed"
    assert [job["TrainingJobName"] for job in moto.sagemaker.list_training_jobs()["TrainingJobSummaries"]] == [
        "xgboost"
    ]
    assert moto.sagemaker.describe_model(ModelName="xgboost")["PrimaryContainer"]["ModelDataUrl"].startswith("s3://")


async def test_batch_job(sfn, scripted, moto):
    moto.control("config", {"batch": {"use_docker": False}})
    moto.iam.create_role(RoleName="batch", AssumeRolePolicyDocument="{}")
    made = moto.batch.create_compute_environment(computeEnvironmentName="own", type="UNMANAGED", serviceRole=ROLE)
    order = [{"order": 1, "computeEnvironment": made["computeEnvironmentArn"]}]
    moto.batch.create_job_queue(jobQueueName="jobQueueArn", state="ENABLED", priority=1, computeEnvironmentOrder=order)
    container = {"image": "none", "vcpus": 1, "memory": 128}
    moto.batch.register_job_definition(
        jobDefinitionName="jobDefinitionArn", type="container", containerProperties=container
    )
    scripted.function("GenerateBatchJobArn", lambda event: {"size": "7"})
    job = await run(sfn, "batch-job")
    assert (job["JobName"], job["Status"]) == ("BatchJobWithLambda", "SUCCEEDED")
    assert len(moto.batch.list_jobs(jobQueue="jobQueueArn", jobStatus="SUCCEEDED")["jobSummaryList"]) == 1


async def test_pagination_lists_riels_own_executions(sfn):
    await run(sfn, "pagination", name="first")
    (listed,) = (await run(sfn, "pagination"))["executions"]["Executions"]
    assert (listed["Name"], listed["Status"], listed["StartDate"][-1]) == ("first", "SUCCEEDED", "Z")


async def test_nested_parent_and_child(sfn, scripted):
    scripted.function("NestingPatternCallbackLambdaFunction", lambda event: None)
    execution = await sfn.start(machine_arn("nested-parent"))
    (called,) = await eventually(lambda: scripted.events("NestingPatternCallbackLambdaFunction"))
    await sfn.send_task_success(taskToken=called["TaskToken"], output='"called back"')
    whole = "The whole execution is completed including both long-running jobs"
    assert await sfn.output(execution) == [whole, "called back"]


async def test_monte_carlo(sfn, scripted, moto):
    bucket = moto.bucket("samples", **{f"in/{number}": b"x" * number for number in range(1, 6)}, other=b"x")
    scripted.function("SamplingFunctionArn", lambda event: {"bucket_name": bucket, "inputprefix": "in/"})
    scripted.function("CalculatorFunctionArn", lambda item: item["Size"])
    scripted.function("AggregatorFunctionArn", lambda event: event["MapOutput"])
    assert await run(sfn, "monte-carlo") == [1, 2, 3, 4, 5]


async def test_gif_generator(sfn, scripted, moto):
    bucket, chunks = moto.bucket("videos"), [{"start": 0}, {"start": 30}]
    scripted.function("snippets", lambda event: chunks)
    scripted.function("generate", lambda chunk: None)
    await run(sfn, "gif-generator", {"detail": {"requestParameters": {"key": "cat.mp4", "bucketName": bucket}}})
    assert json.loads(moto.content(bucket, "Chunks-cat.mp4.json")) == chunks
    assert sorted(scripted.events("generate"), key=lambda chunk: chunk["start"]) == chunks
