"""Reads the examples out of the manual's pages."""

import re


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def command_lines(page):
    """What follows `riel` in each command that the page shows."""
    return re.findall(r"^(?:\$ )?riel (.*)", "".join(blocks(page, "(?:sh|console)")), re.MULTILINE)
