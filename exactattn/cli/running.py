"""Building a command from a package of modules, and turning every way it can end into an exit status."""

import functools
import importlib
import os
import pkgutil
import sys
import traceback
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Annotated, Any

import typer

from exactattn._options import naming_flags
from exactattn.cli.output import spell_for_any_terminal
from exactattn.cli.overwriting import inputs_protected
from exactattn.errors import ExactAttnError, RecoveryError, Undecided

_TRACEBACK_VARIABLE = "EXACTATTN_TRACEBACK"


class Status(IntEnum):
    """What a command returns. The last three are the shell's conventions, and never an answer."""

    DONE = 0
    NEGATIVE = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    INTERNAL_ERROR = 70
    INTERRUPTED = 130
    BROKEN_PIPE = 141


def application(name: str, description: str, package: str | None = None) -> typer.Typer:
    """A Typer application with --version, and a command for each public module of `package`."""
    app = typer.Typer(
        name=name,
        help=description,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    def show_version(asked: bool) -> None:
        if asked:
            from importlib.metadata import version

            print(f"{name} {version('exactattn')}")
            raise typer.Exit

    option = typer.Option(
        "--version", callback=show_version, is_eager=True, help="Show the version and exit."
    )

    @app.callback()
    def options(version: Annotated[bool, option] = False) -> None:
        pass

    for found in pkgutil.iter_modules(importlib.import_module(package).__path__) if package else ():
        if not found.name.startswith("_"):
            module = importlib.import_module(f"{package}.{found.name}")
            app.command(found.name.replace("_", "-"))(_with_shared_rules(module.command))
    return app


def _with_shared_rules(command: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(command)
    def run(**arguments: Any) -> Any:
        with inputs_protected(arguments), naming_flags(arguments):
            return command(**arguments)

    return run


def run_application(app: typer.Typer, arguments: Sequence[str]) -> int:
    """Run `app` and return its exit status. Errors become one message on standard error."""
    name = str(app.info.name)
    spell_for_any_terminal()
    try:
        status = _invoke(app, name, list(arguments) or ["--help"])
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        _discard_output()
        return Status.BROKEN_PIPE
    except (KeyboardInterrupt, typer.Abort):
        print(f"{name}: interrupted", file=sys.stderr)
        return Status.INTERRUPTED
    except Exception as error:
        if os.environ.get(_TRACEBACK_VARIABLE):
            traceback.print_exc()
        if hasattr(error, "show") and hasattr(error, "exit_code"):  # Typer does not export its usage error.
            error.show()
            return Status.BAD_INPUT
        status, message = _explained(error)
        print(f"{name}: {message}", file=sys.stderr)
        return status


def _invoke(app: typer.Typer, name: str, arguments: list[str]) -> int:
    # Typer's own main loop would report a broken pipe as status 1, which here means "no".
    command = typer.main.get_command(app)
    try:
        with command.make_context(name, arguments) as context:
            return int(command.invoke(context) or Status.DONE)
    except typer.Exit as stop:
        return stop.exit_code


def _explained(error: Exception) -> tuple[Status, str]:
    if isinstance(error, RecoveryError):
        return Status.NEGATIVE, f"not recovered: {error}"
    if isinstance(error, Undecided):
        return Status.UNDECIDED, f"undecided: {error}"
    if isinstance(error, ExactAttnError):
        return Status.BAD_INPUT, f"error: {error}"
    if isinstance(error, MemoryError):
        return Status.BAD_INPUT, "error: out of memory; try a smaller problem"
    if isinstance(error, OSError):
        if error.filename is None:  # such as a full disk behind standard output
            _discard_output()
        place = f"{error.filename}: " if error.filename else ""
        return Status.BAD_INPUT, f"error: {place}{error.strerror or error}"
    return Status.INTERNAL_ERROR, (
        f"internal error: {type(error).__name__}: {error} (set {_TRACEBACK_VARIABLE}=1 to see where)"
    )


def _discard_output() -> None:
    """Python flushes standard output again as it exits, and would complain a second time."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
