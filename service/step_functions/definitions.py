"""Reads a definition's text, and says what is wrong with it as AWS's diagnostics."""

import json
from collections import Counter

from msgspec.structs import replace

from riel.ports.values import Json
from riel.service.config.json_nodes import quote_placeholders
from riel.service.core.faults import Fault
from riel.service.languages.states.checks import check_machine, describe_fault, location
from riel.service.languages.states.errors import NO_PORT, UNSUPPORTED
from riel.service.languages.states.substitutions import substitute, unfilled
from riel.service.languages.states.values import from_text
from riel.service.project.model import Project
from riel.service.step_functions.requests import Reply

_CODES = {
    UNSUPPORTED: "NOT_SUPPORTED",
    "there is no state ": "MISSING_TRANSITION_TARGET",
    "it cannot be reached": "MISSING_TRANSITION_TARGET",
    "no state ends": "MISSING_END_STATE",
    "another state has this name": "DUPLICATE_STATE_NAME",
    "a state's name has": "INVALID_STATE_NAME",
    "`functions` does not map": "FUNCTION_NOT_MAPPED",
    f"{NO_PORT}:": "RESOURCE_NOT_MAPPED",
    "`substitutions`": "SUBSTITUTION_NOT_FILLED",
    " is filled in": "SUBSTITUTION_NOT_FILLED",
}
"""Each diagnostic code is chosen by words in the fault's message."""


def read_definition(text: str, project: Project) -> tuple[Json, list[Reply]]:
    """Returns the parsed definition and its diagnostics, with the errors before the warnings."""
    text, settings = quote_placeholders(text), project.settings
    try:
        definition, repeated = from_text(text), _repeated_states(text)
    except (ValueError, RecursionError) as error:
        return None, [{"severity": "ERROR", "code": "INVALID_JSON_DESCRIPTION", "message": str(error)}]
    faults = [Fault((), f"state {name!r}: another state has this name") for name in repeated]
    # AWS's API takes any `${Name}` as text, so one with no value is never an error here.
    faults += [replace(fault, warning=True) for fault in unfilled(definition, settings.substitutions)]
    if settings.substitutions is not None:
        definition = substitute(definition, settings.substitutions, lambda place, value: None)
    faults += check_machine(definition, settings.functions, project.policies)
    return definition, [_diagnostic(fault) for fault in sorted(faults, key=lambda fault: fault.warning)]


def _diagnostic(fault: Fault) -> Reply:
    return {
        "severity": "WARNING" if fault.warning else "ERROR",
        "code": next((code for words, code in _CODES.items() if words in fault.message), "SCHEMA_VALIDATION_FAILED"),
        "message": describe_fault(fault),
        "location": location(fault),
    }


def _repeated_states(text: str) -> list[str]:
    """Finds the states that share a name in one object, of which ordinary parsing would keep only the last."""
    repeated: list[str] = []

    def names(members: list[tuple[str, object]]) -> Counter[str]:
        fields = dict(members)
        if "StartAt" in fields and isinstance(states := fields.get("States"), Counter):
            repeated.extend(name for name, count in states.items() if count > 1)
        return Counter(name for name, _ in members)

    json.loads(text, object_pairs_hook=names)
    return repeated
