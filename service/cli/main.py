"""The `riel` command. Each subcommand is the `command` of a module in `commands`, imported only when used."""

import gc
import importlib
import sys
from typing import Any

import click

from riel.ports.errors import RielError
from riel.service.cli.exiting import exit_despite_threads

_COMMANDS = [
    *("demo", "init", "serve", "validate", "test", "prove", "graph", "schema", "send"),
    *("runs", "inbox", "dlq", "breakers", "keys", "pause", "unpause", "audit", "sla", "users", "forget"),
    *("replay", "reconcile", "simulate", "import", "backup", "copy", "doctor", "connect"),
]
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Commands(click.Group):
    """Loads subcommands on demand, and turns an expected error into one line and exit code 1."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """This is the way in for the real process, which ends when the command does."""
        if sys.argv[1:2] != ["demo"]:
            # A short command, like the start of `serve`, keeps most of its objects, so collections only cost time.
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        code = 1
        try:
            return super().__call__(*args, **kwargs)
        except SystemExit as exit_:
            code = exit_.code if isinstance(exit_.code, int) else int(exit_.code is not None)
            raise
        finally:
            gc.freeze()  # Python would spend a sixth of a short command on collecting the modules as it exits.
            exit_despite_threads(code)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = "import_" if cmd_name == "import" else cmd_name
        command: click.Command = importlib.import_module(f"riel.service.cli.commands.{module}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args[:1] in (["-c"], ["--config"]):
            raise click.UsageError("-c FILE goes after the command, as in `riel serve -c FILE`", ctx)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except* BrokenPipeError:
            raise SystemExit(1) from None
        except* (RielError, OSError) as group:
            error: BaseException = group
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            named = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
            click.echo(f"Error: {named or error}", err=True)
            raise SystemExit(1) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="riel", prog_name="riel")
def main() -> None:
    """Riel turns incoming messages into reliable work."""
