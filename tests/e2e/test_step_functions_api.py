"""The Step Functions API of a real `riel serve`, through boto3 and the `aws` command."""

import json
import time

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from riel.adapters.testing import HttpEmulator
from tests.support.aws import REGION, ROLE, StepFunctions, aws, machine_arn
from tests.support.machines import LAMBDA
from tests.support.process import TOKEN, serving, write_project

pytestmark = pytest.mark.usefixtures("no_other_aws")


def machine(**states):
    return {"StartAt": next(iter(states)), "States": states}


def task(function, **fields):
    return {"Type": "Task", "Resource": LAMBDA + function, "End": True, **fields}


def calls_a_missing_function(**catcher):
    catch = [{"ErrorEquals": ["States.ALL"], "Next": "Caught", **catcher}]
    return machine(Work=task("absent", Catch=catch), Caught={"Type": "Pass", "End": True})


ECHO = machine(Echo={"Type": "Pass", "End": True})
WAIT = machine(Pause={"Type": "Wait", "SecondsPath": "$.seconds", "End": True})
SETTINGS = """
ports:
  web: {adapter: http, base_url: "${WEB}", breaker: {failures: 100}}
functions:
  price: {call: web.post, with: {path: /price}}
  ask: {call: web.post, with: {path: /ask}}
"""


@pytest.fixture(scope="module")
async def web():
    async with HttpEmulator() as emulator:
        yield emulator


@pytest.fixture(scope="module")
async def riel(tmp_path_factory, web):
    folder = tmp_path_factory.mktemp("states")
    (folder / "echo.asl.json").write_text(json.dumps(ECHO))
    flow = "{name: listed, machine: echo.asl.json, trigger: {adapter: webhook, verify: none}}"
    config = write_project(folder, SETTINGS, listed=flow, native="{name: native, steps: {one: {set: 1}}}")
    async with serving(config, {"WEB": web.url}) as riel:
        yield riel
        assert "Traceback" not in riel.log


@pytest.fixture(scope="module")
def sfn(riel):
    return StepFunctions(riel.url)


async def test_a_missing_function_is_caught_with_boto3(sfn):
    keeps = await sfn.create("keeps", calls_a_missing_function(ResultPath="$.error"))
    loses = await sfn.create("loses", calls_a_missing_function())
    error = {"Error": "Lambda.ResourceNotFoundException", "Cause": f"Function not found: {LAMBDA}absent"}
    assert await sfn.output(await sfn.start(keeps, {"pedido": "año"})) == {"pedido": "año", "error": error}
    assert await sfn.output(await sfn.start(loses, {"pedido": "año"})) == error


@pytest.mark.parametrize(
    ("name", "catcher", "fields"), [("cli-a", {"ResultPath": "$.error"}, ["id", "error"]), ("cli-b", {}, None)]
)
async def test_a_missing_function_is_caught_with_the_aws_command(riel, sfn, name, catcher, fields):
    definition = json.dumps(calls_a_missing_function(**catcher))
    made = await aws(riel.url, "create-state-machine", "--name", name, "--role-arn", ROLE, "--definition", definition)
    arn = made.json["stateMachineArn"]
    started = await aws(riel.url, "start-execution", "--state-machine-arn", arn, "--input", '{"id": 7}')
    await sfn.ended(started.json["executionArn"])
    ended = (await aws(riel.url, "describe-execution", "--execution-arn", started.json["executionArn"])).json
    output = json.loads(ended["output"])
    assert ended["status"] == "SUCCEEDED"
    assert list(output["error"] if fields else output) == ["Error", "Cause"]
    assert output.get("id") == (7 if fields else None)


async def test_wrong_credentials_are_refused(riel):
    wrong_secret, wrong_key = StepFunctions(riel.url, secret="wrong"), StepFunctions(riel.url, key="other")
    assert await wrong_secret.refusal("list_state_machines") == "InvalidSignatureException"
    assert await wrong_key.refusal("list_state_machines") == "UnrecognizedClientException"
    refused = await aws(riel.url, "list-state-machines", secret="wrong")
    assert refused.code != 0 and "InvalidSignatureException" in refused.err


def signed(riel, body, operation="ListStateMachines", service="states"):
    request = AWSRequest("POST", riel.url + "/", {"X-Amz-Target": f"AWSStepFunctions.{operation}"}, body)
    SigV4Auth(Credentials("riel", TOKEN), service, REGION).add_auth(request)
    return dict(request.headers)


async def post(riel, headers, body=b"{}"):
    status, text = await riel.request("POST", "/", headers=headers, data=body)
    return status, json.loads(text).get("__type")


async def test_a_signature_covers_the_body_the_operation_and_the_time(riel):
    good, target = signed(riel, b"{}"), {"X-Amz-Target": "AWSStepFunctions.DeleteStateMachine"}
    assert await post(riel, good) == (200, None)
    assert await post(riel, good, b"{ }") == (403, "InvalidSignatureException")
    assert await post(riel, good | target) == (403, "InvalidSignatureException")
    assert await post(riel, signed(riel, b"{}", service="s3")) == (403, "IncompleteSignatureException")
    assert await post(riel, target | {"Authorization": f"Bearer {TOKEN}"}) == (403, "IncompleteSignatureException")
    assert await post(riel, target) == (403, "MissingAuthenticationTokenException")
    assert await post(riel, {}) == (404, "UnknownOperationException")
    stale = good | {"X-Amz-Date": time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(time.time() - 1000))}
    assert "Signature expired" in (await riel.request("POST", "/", headers=stale, data=b"{}"))[1]


@pytest.mark.parametrize(
    ("operation", "body", "expected"),
    [
        ("ListStateMachines", b"{", (400, "SerializationException")),
        ("ListStateMachines", b"[]", (400, "SerializationException")),
        ("ListStateMachines", b'{"maxResults": 1001}', (400, "ValidationException")),
        ("ListStateMachines", '{"nextToken": "ñ"}'.encode(), (400, "InvalidToken")),
        ("StartExecution", b"{}", (400, "ValidationException")),
        ("CreateNothing", b"{}", (400, "UnknownOperationException")),
        ("ListStateMachines", b" " * (4 * 2**20 + 1), (413, "RequestEntityTooLargeException")),
    ],
    ids=range(7),
)
@pytest.mark.filterwarnings("ignore:Sending a large body")
async def test_a_bad_request_gets_a_named_error(riel, operation, body, expected):
    assert await post(riel, signed(riel, body, operation), body) == expected


async def test_the_api_is_off_without_an_admin_token(tmp_path):
    (tmp_path / "riel.yaml").write_text("listen: ${RIEL_LISTEN}\n")
    async with serving(tmp_path / "riel.yaml") as riel:
        assert await post(riel, signed(riel, b"{}")) == (404, "UnknownOperationException")


async def test_a_machines_life(riel, sfn):
    text = json.dumps(WAIT, indent=3)
    made = await sfn.create_state_machine(name="life(1)", definition=text, roleArn=ROLE)
    again = await sfn.create_state_machine(name="life(1)", definition=text, roleArn=ROLE + "2")
    arn = made["stateMachineArn"]
    assert (arn, made["creationDate"]) == (machine_arn("life(1)"), again["creationDate"])
    other = {"name": "life(1)", "definition": json.dumps(ECHO), "roleArn": ROLE}
    assert await sfn.refusal("create_state_machine", **other) == "StateMachineAlreadyExists"
    described = await sfn.describe_state_machine(stateMachineArn=arn)
    assert (described["definition"], described["roleArn"], described["type"]) == (text, ROLE, "STANDARD")

    before = await sfn.start(arn, {"seconds": 600}, name="one")
    assert await sfn.refusal("update_state_machine", stateMachineArn=arn) == "MissingRequiredParameter"
    updated = await sfn.update_state_machine(stateMachineArn=arn, definition=json.dumps(ECHO))
    assert (await sfn.describe_state_machine(stateMachineArn=arn))["revisionId"] == updated["revisionId"]
    assert await sfn.output(await sfn.start(arn, {"seconds": 600})) == {"seconds": 600}
    assert (await sfn.describe_execution(executionArn=before))["status"] == "RUNNING"
    assert "life(1)" in [flow["name"] for flow in (await riel.api("flows"))["flows"]]

    for _ in range(2):
        await sfn.delete_state_machine(stateMachineArn=arn)
    assert await sfn.refusal("describe_state_machine", stateMachineArn=arn) == "StateMachineDoesNotExist"
    assert [run["status"] for run in (await riel.api("runs?flow=life(1)"))["runs"]] == ["succeeded", "discarded"]
    assert "life(1)" not in [flow["name"] for flow in (await riel.api("flows"))["flows"]]
    await sfn.create("life(1)", ECHO)
    assert (await sfn.list_executions(stateMachineArn=arn))["executions"] == []
    assert await sfn.refusal("describe_execution", executionArn=before) == "ExecutionDoesNotExist"
    assert await sfn.output(await sfn.start(arn, {"new": 1}, name="one")) == {"new": 1}


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"name": "two words"}, "InvalidName"),
        ({"name": "x" * 81}, "ValidationException"),
        ({"name": "native"}, "StateMachineAlreadyExists"),
        ({"roleArn": "admin"}, "InvalidArn"),
        ({"definition": "{"}, "InvalidDefinition"),
        ({"definition": "[" * 100_000}, "InvalidDefinition"),
        ({"definition": json.dumps(machine(A={"Type": "Pass", "Next": "B"}))}, "InvalidDefinition"),
        ({"versionDescription": "first"}, "ValidationException"),
        ({"encryptionConfiguration": {"type": "CUSTOMER_MANAGED_KMS_KEY"}}, "InvalidEncryptionConfiguration"),
    ],
    ids=range(9),
)
async def test_a_machine_is_refused(sfn, change, code):
    request = {"name": "refused", "definition": json.dumps(ECHO), "roleArn": ROLE} | change
    assert await sfn.refusal("create_state_machine", **request) == code


async def test_validation_names_the_state_and_the_field(sfn):
    async def check(definition, **more):
        text = definition if isinstance(definition, str) else json.dumps(definition)
        reply = await sfn.validate_state_machine_definition(definition=text, **more)
        return reply["result"], [(each["code"], each.get("location")) for each in reply["diagnostics"]]

    unmapped, queue = machine(A=task("absent")), machine(A=task("", Resource="arn:aws:states:::sqs:sendMessage"))
    twice = '{"StartAt": "A", "States": {"A": {"Type": "Fail"}, "A": {"Type": "Succeed"}}}'
    slow = machine(A=task("price", Retry=[{"ErrorEquals": ["E"], "BackoffRate": 0.5}]))
    assert await check(unmapped) == ("OK", [])
    assert await check(unmapped, severity="WARNING") == ("OK", [("FUNCTION_NOT_MAPPED", "/States/A/Resource")])
    assert await check(queue, severity="WARNING") == ("OK", [("RESOURCE_NOT_MAPPED", "/States/A/Resource")])
    assert await check(slow) == ("FAIL", [("SCHEMA_VALIDATION_FAILED", "/States/A/Retry[0]/BackoffRate")])
    assert await check(twice) == ("FAIL", [("DUPLICATE_STATE_NAME", "/")])
    assert await check("nope") == ("FAIL", [("INVALID_JSON_DESCRIPTION", None)])


async def test_starting_is_idempotent_by_name_while_the_execution_runs(sfn):
    arn = await sfn.create("once", WAIT)
    request = {"stateMachineArn": arn, "name": "order-7", "input": '{"seconds": 600}'}
    first, second = await sfn.start_execution(**request), await sfn.start_execution(**request)
    assert (first["executionArn"], first["startDate"]) == (second["executionArn"], second["startDate"])
    assert await sfn.refusal("start_execution", **request | {"input": "{}"}) == "ExecutionAlreadyExists"
    stopped = await sfn.stop_execution(executionArn=first["executionArn"], error="Manual", cause="enough")
    ended = await sfn.describe_execution(executionArn=first["executionArn"])
    assert (ended["status"], ended["error"], ended["stopDate"]) == ("ABORTED", "Manual", stopped["stopDate"])
    assert await sfn.refusal("start_execution", **request) == "ExecutionAlreadyExists"
    for change, code in [
        ({"input": "{"}, "InvalidExecutionInput"),
        ({"input": json.dumps("ñ" * 2**17, ensure_ascii=False)}, "ValidationException"),
        ({"name": "a/b"}, "InvalidName"),
        ({"stateMachineArn": arn + ":1"}, "StateMachineDoesNotExist"),
        ({"stateMachineArn": machine_arn("native")}, "StateMachineDoesNotExist"),
    ]:
        assert await sfn.refusal("start_execution", **request | change) == code


async def test_listings_page_and_filter(sfn):
    arn = await sfn.create("paged", WAIT | {"TimeoutSeconds": 1})
    inputs = {"a": {"seconds": 0}, "b": {}, "c": {"seconds": 9}, "d": {"seconds": 0}, "e": {}}
    for execution in [await sfn.start(arn, message, name=name) for name, message in inputs.items()]:
        await sfn.ended(execution)

    async def names(**request):
        pages = await sfn.pages("list_executions", "executions", stateMachineArn=arn, **request)
        return ["".join(each["name"] for each in page) for page in pages]

    assert await names(maxResults=2) == ["ed", "cb", "a"]
    assert await names(maxResults=1, statusFilter="FAILED") == ["e", "b"]
    assert await names(statusFilter="TIMED_OUT") == ["c"]
    assert await names(statusFilter="SUCCEEDED") == ["da"]
    assert await names(statusFilter="RUNNING") == [""]
    (whole,) = await sfn.pages("list_state_machines", "stateMachines")
    assert await sfn.pages("list_state_machines", "stateMachines", maxResults=1) == [[each] for each in whole]
    foreign = (await sfn.list_state_machines(maxResults=1))["nextToken"]
    assert await sfn.refusal("list_executions", stateMachineArn=arn, nextToken=foreign) == "InvalidToken"


async def test_the_history_pages_both_ways_and_can_leave_data_out(sfn, web):
    web.reply("/price", lambda request: {"total": request.json * 2})
    each = {"Type": "Map", "ItemProcessor": machine(Price=task("price")), "Assign": {"n": 1}, "Next": "Bad"}
    bad = {"Type": "Pass", "QueryLanguage": "JSONata", "Output": "{% $n + 'a' %}", "End": True}
    execution = await sfn.start(await sfn.create("told", machine(Each=each, Bad=bad)), [21])
    await sfn.ended(execution)
    events = await sfn.events(execution)
    assert " ".join(event["type"] for event in events) == (
        "ExecutionStarted MapStateEntered MapStateStarted MapIterationStarted TaskStateEntered LambdaFunctionScheduled "
        "LambdaFunctionStarted LambdaFunctionSucceeded TaskStateExited MapIterationSucceeded MapStateSucceeded "
        "MapStateExited PassStateEntered EvaluationFailed ExecutionFailed"
    )
    exited = events[11]["stateExitedEventDetails"]
    assert (exited["output"], exited["assignedVariables"]) == ('[{"total":42}]', {"n": "1"})
    for reverse in (False, True):
        request = {"executionArn": execution, "maxResults": 4, "reverseOrder": reverse, "includeExecutionData": False}
        pages = await sfn.pages("get_execution_history", "events", **request)
        assert [event["id"] for page in pages for event in page] == sorted(range(1, 16), reverse=reverse)
        assert "total" not in str(pages)


async def test_a_failure_keeps_its_name_is_a_dead_letter_and_is_redriven(riel, sfn, web):
    web.reply("/price", {"total": 5})
    web.reply("/price", {"errorType": "OutOfStock", "errorMessage": "none left"}, status=500, times=1)
    execution = await sfn.start(await sfn.create("redriven", machine(Price=task("price"))))
    failed = await sfn.ended(execution)
    assert (failed["status"], failed["error"], failed["redriveStatus"]) == ("FAILED", "OutOfStock", "REDRIVABLE")
    assert [letter["step"] for letter in (await riel.api("dlq?flow=redriven"))["dead_letters"]] == ["Price"]
    await sfn.redrive_execution(executionArn=execution)
    assert await sfn.output(execution) == {"total": 5}
    assert len(await sfn.reached(execution, "ExecutionRedriven")) == 1
    assert (await riel.api("dlq?flow=redriven"))["dead_letters"] == []
    assert await sfn.refusal("redrive_execution", executionArn=execution) == "ExecutionNotRedrivable"


async def test_a_task_times_out_and_is_caught(sfn, web):
    web.inject("hang")
    catch = [{"ErrorEquals": ["States.Timeout"], "Next": "Late"}]
    arn = await sfn.create(
        "slow", machine(Price=task("price", TimeoutSeconds=1, Catch=catch), Late={"Type": "Succeed"})
    )
    assert await sfn.output(await sfn.start(arn)) == {"Error": "States.Timeout", "Cause": "timed out after 1s"}


async def test_task_tokens(sfn, web):
    parameters = {"FunctionName": "ask", "Payload": {"token.$": "$$.Task.Token"}}
    ask = task("", Resource="arn:aws:states:::lambda:invoke.waitForTaskToken", Parameters=parameters)
    arn = await sfn.create("approval", machine(Ask=ask | {"HeartbeatSeconds": 600}))

    async def asked():
        execution = await sfn.start(arn)
        await sfn.reached(execution, "TaskSubmitted")
        return execution, web.accepted[-1].json["token"]

    execution, token = await asked()
    await sfn.send_task_heartbeat(taskToken=token)
    assert await sfn.refusal("send_task_success", taskToken=token, output="yes") == "InvalidOutput"
    await sfn.send_task_success(taskToken=token, output='{"approved": true}')
    assert await sfn.output(execution) == {"approved": True}
    assert await sfn.refusal("send_task_heartbeat", taskToken=token) == "TaskTimedOut"
    assert await sfn.refusal("send_task_heartbeat", taskToken="nonsense") == "InvalidToken"
    assert await sfn.refusal("send_task_heartbeat", taskToken="f" + token[1:]) == "TaskDoesNotExist"

    execution, token = await asked()
    await sfn.send_task_failure(taskToken=token, error="Rejected", cause="too dear")
    ended = await sfn.ended(execution)
    assert (ended["status"], ended["error"], ended["cause"]) == ("FAILED", "Rejected", "too dear")
    assert len(await sfn.reached(execution, "TaskFailed")) == 1


async def test_a_synchronous_execution_answers_with_its_ending(sfn):
    arn = await sfn.create("express", WAIT, type="EXPRESS")
    good = await sfn.start_sync_execution(stateMachineArn=arn, name="same", input='{"seconds": 1}')
    bad = await sfn.start_sync_execution(stateMachineArn=arn, name="same")
    assert (good["status"], json.loads(good["output"])) == ("SUCCEEDED", {"seconds": 1})
    assert (bad["status"], bad["error"]) == ("FAILED", "States.Runtime")
    assert good["executionArn"] != bad["executionArn"]
    refusal = await sfn.refusal("start_sync_execution", stateMachineArn=machine_arn("listed"))
    assert refusal == "StateMachineTypeNotSupported"


async def test_a_machine_in_a_file_is_served_but_not_changed(riel, sfn):
    arn, run = machine_arn("listed"), await riel.send("listed", {"by": "hook"})
    assert await sfn.output(await sfn.start(arn, {"by": "api"}, name="direct")) == {"by": "api"}
    direct, hooked = (await sfn.list_executions(stateMachineArn=arn))["executions"]
    assert (direct["name"], hooked["name"]) == ("direct", run)
    assert await sfn.output(hooked["executionArn"]) == {"by": "hook"}
    assert json.loads((await sfn.describe_state_machine(stateMachineArn=arn))["definition"]) == ECHO
    assert await sfn.refusal("delete_state_machine", stateMachineArn=arn) == "ValidationException"
    assert await sfn.refusal("update_state_machine", stateMachineArn=arn, roleArn=ROLE) == "ValidationException"


async def test_a_command_resumes_a_dead_letter_on_the_updated_machine(riel, sfn):
    arn = await sfn.create("mended", machine(Work=task("absent")))
    await sfn.ended(execution := await sfn.start(arn))
    await sfn.update_state_machine(
        stateMachineArn=arn, definition=json.dumps(machine(Work={"Type": "Pass", "Result": 1, "End": True}))
    )
    (letter,) = (await riel.api("dlq?flow=mended"))["dead_letters"]
    resumed = await riel.command("dlq", "resume", letter["id"], "--newest")
    assert resumed.code == 0, resumed
    assert await sfn.output(execution) == 1


async def test_a_placeholder_with_no_value_stays_text(sfn):
    arn = await sfn.create("unfilled", machine(Say={"Type": "Pass", "Result": "${Greeting}", "End": True}))
    assert await sfn.output(await sfn.start(arn, {})) == "${Greeting}"
