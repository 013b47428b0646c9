"""Finds the port that carries a Task which `functions` does not map: an `aws` port, or an `http` port."""

from collections.abc import Mapping
from typing import TypeAlias

from riel.ports.integrations import SDK, START
from riel.service.core.policy import PortPolicy
from riel.service.languages.states.resources import Resource

Ports: TypeAlias = Mapping[str, PortPolicy | None]
INVOKE = "lambda:invoke"
NO_BRANCH = "$stop"
"""Takes the place of a branch's id in the id of a call that stops a job, because no Task waits for that call."""


def aws_call(resource: Resource) -> str:
    """Returns the name that a resource has as a call on an `aws` port."""
    return (resource.action or INVOKE) + (START if resource.waits_for_job else "")


def aws_port(ports: Ports, call: str) -> str | None:
    """Returns the first port that allows a call such as `s3:getObject`."""
    return next((name for name, policy in ports.items() if policy and call in policy.operations), None)


def http_port(ports: Ports, url: str) -> str | None:
    """Returns the port that fits an address most closely."""
    fits = {name: policy.ownership(url) for name, policy in ports.items() if policy and policy.ownership}
    return max((name for name in fits if fits[name]), key=fits.__getitem__, default=None)


def carrier(ports: Ports, resource: Resource, request: tuple[str, str] | None) -> tuple[str, str] | None:
    """Returns the port and the operation that carry a resource. `request` is an HTTP Task's method and address."""
    if resource.invokes_http:
        port = request and http_port(ports, request[1])
        return (port, request[0].lower()) if port and request else None
    port = aws_port(ports, aws_call(resource))
    return (port, aws_call(resource)) if port else None


def aws_remedy(ports: Ports, resource: Resource) -> str:
    """Says what to do about an integration that no port carries."""
    action = resource.action or INVOKE
    mapping = f"map {action!r} to a port's call under `functions`"
    if resource.waits_for_job and aws_port(ports, action):
        return f"Riel cannot wait for {action}; take `{resource.mode}` away and poll in a loop, or {mapping}"
    allow = f"an `aws` port whose `allow` has {action.removeprefix(SDK)}"
    return f"no port carries {action}; if AWS has that action, give riel.yaml {allow}, or else {mapping}"


def http_remedy(url: str) -> str:
    origin = "/".join(url.split("/")[:3]).partition("?")[0][:200]
    return f"no `http` port owns {origin}; add one with that `base_url`, or put the host in a port's `allow_hosts`"
