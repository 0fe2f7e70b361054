"""The `horace` command. Each subcommand imports heavy libraries only when it runs."""

import signal
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from textwrap import shorten
from typing import Annotated

import typer

from horace.cli import demo, export, inspect, live, maintenance, photos, precompute, serve, status, template
from horace.core.errors import HoraceError

MAX_SUMMARY_CHARACTERS = 200  # of an unexpected exception's message; the log file has all of it

COMMANDS: dict[str, Callable[..., None]] = {
    "demo": demo.run_demo,
    "precompute": precompute.run_precompute,
    "inspect": inspect.inspect_columns,
    "photos": photos.load_photographs,
    "serve": serve.serve_dashboard,
    "live": live.run_live,
    "export": export.export_table,
    "status": status.print_status,
    "template": template.write_template,
    "publish": maintenance.publish_cache,
    "history": maintenance.print_history,
    "undo": maintenance.restore_snapshot,
    "forget": maintenance.forget_races,
    "tidy": maintenance.prune_snapshots,
    "verify": maintenance.verify_blobs,
}

app = typer.Typer(
    help="How a horse race was run, and how well it was ridden.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"HORACE {version('horace')}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    pass


for _name, _function in COMMANDS.items():
    app.command(_name)(_function)


def main(arguments: list[str] | None = None) -> None:
    try:
        with _exit_on_sigterm():
            app(arguments, prog_name="horace")
    except (HoraceError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except Exception as error:  # Python would exit 1, which means that the other files were loaded
        _report_unexpected_error(error)
        sys.exit(2)


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """Unwind the stack on SIGTERM, so that context managers remove temporary directories and workers."""
    exit_code = 0

    def handle_signal(signal_number: int, _frame: object) -> None:
        nonlocal exit_code
        if not exit_code:  # a second signal must not interrupt the cleanup
            exit_code = 128 + signal_number
            sys.exit(exit_code)

    previous_handler = signal.signal(signal.SIGTERM, handle_signal)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
        if exit_code:  # native code, such as CatBoost's, replaces SystemExit with its own exception
            sys.exit(exit_code)


def _report_unexpected_error(error: Exception) -> None:
    summary = shorten(f"{type(error).__name__}: {error}", MAX_SUMMARY_CHARACTERS)
    typer.echo(f"Error: HORACE failed unexpectedly with {summary}", err=True)
    try:
        with tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", errors="replace", prefix="horace-error-", suffix=".log", delete=False
        ) as log_file:
            traceback.print_exception(error, file=log_file)
    except OSError:
        traceback.print_exception(error)
    else:
        typer.echo(f"To report the bug, send the traceback in {log_file.name}", err=True)
