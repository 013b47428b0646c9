"""Emulators of outside services, and contract suites for adapters. The names below are public and stay compatible."""

import importlib
from typing import TYPE_CHECKING, Any

from riel.adapters.common.extras import missing_extra

if TYPE_CHECKING:
    from riel.adapters.google.sheets_emulator import SheetsEmulator
    from riel.adapters.testing.contracts import NotifierContract, SheetsContract
    from riel.adapters.testing.http import HttpEmulator
    from riel.adapters.testing.source_contract import SourceContract
    from riel.adapters.twilio.emulator import TwilioEmulator

__all__ = ["HttpEmulator", "NotifierContract", "SheetsContract", "SheetsEmulator", "SourceContract", "TwilioEmulator"]

_MODULES = {
    "HttpEmulator": "testing.http",
    "NotifierContract": "testing.contracts",
    "SheetsContract": "testing.contracts",
    "SheetsEmulator": "google.sheets_emulator",
    "SourceContract": "testing.source_contract",
    "TwilioEmulator": "twilio.emulator",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return getattr(importlib.import_module(f"riel.adapters.{_MODULES[name]}"), name)
    except ModuleNotFoundError as error:
        if error.name != "pytest":
            raise
        raise ModuleNotFoundError(missing_extra("testing", name), name="pytest") from None
