"""The `ianagents` command. Each command imports what it needs when it runs, to start quickly."""

import gc
import os
import sys
from typing import Annotated

import typer

from ian_cli import bundles, demo, doctor, everyday, operating, server
from ian_cli.agents import commands as agents
from ian_cli.importing import command as importing

app = typer.Typer(
    help="Memory for AI agents, on an encrypted log that anyone can verify.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(server.app)
app.add_typer(agents.app)
app.add_typer(everyday.app)
app.add_typer(importing.app)
app.add_typer(demo.app)
app.add_typer(operating.app)
app.add_typer(doctor.app)
app.add_typer(bundles.app, name="bundle")


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(version("ianagents-server"))
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
]


@app.callback()
def _before_any_import(_: Version = False) -> None:
    # httpx would load its own optional command line, with click, rich and pygments.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    # numpy's threads would spin on every core after each small product.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make little garbage, and a request's dies by reference count.
    gc.set_threshold(50_000, 20, 100)
