"""Lets the tasks that are ready together do their work in stages."""

import asyncio
from collections.abc import Awaitable


def end_stage() -> Awaitable[None]:
    """Lets every other ready task run before this one goes on.

    Under load, many tasks then run the same stretch of code one after another, which keeps that code in the
    processor's cache. Measure before adding a use: those that exist save 2% to 5% each, and others cost time.
    """
    return asyncio.sleep(0)
