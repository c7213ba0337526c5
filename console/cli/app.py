"""The `qpi` command."""

import gc
import sys
from importlib import import_module

import typer

from console.model.errors import QpiError

REFUSED = 2
_GROUPS = ("serve", "demo", "checks", "definitions", "runs", "incidents", "adoption", "accounts", "store")

app = typer.Typer(
    help="Data-quality checks on a warehouse. Try `qpi demo`.\n\n"
    "Exit status: 0 nothing failed, 1 a QPI failed, 2 refused, 3 no Fail but an Error.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _group in _GROUPS:
    app.add_typer(import_module(f"console.cli.{_group}").commands)


def main() -> None:
    gc.set_threshold(50_000)  # imports make many objects and no garbage; the default spends a tenth of start-up on them
    try:
        app()
    except QpiError as error:
        typer.echo(str(error), err=True)
        sys.exit(REFUSED)
