"""Commands that run a server."""

from collections.abc import Coroutine
from pathlib import Path
from typing import Annotated, Any, TypeVar

import platformdirs
import typer

T = TypeVar("T")

app = typer.Typer()

DEFAULT_DATA_DIR = platformdirs.user_data_path("ianagents")
DataDir = Annotated[
    Path, typer.Option(envvar="IANAGENTS_DATA_DIR", resolve_path=True, help="Where the data lives.")
]
Host = Annotated[str, typer.Option(envvar="IANAGENTS_HOST", help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")]


@app.command()
def serve(
    data_dir: DataDir = DEFAULT_DATA_DIR, host: Host = "127.0.0.1", port: Port = 8470
) -> None:
    """Run the whole server in one process, with its own Postgres."""
    from ian_server.data_folder import DataFolder
    from ian_server.modes import serve_embedded

    run_to_end(serve_embedded(DataFolder(data_dir), host, port))


@app.command()
def run(service: str, host: Host = "127.0.0.1", port: Port = 8470) -> None:
    """Run one service of a cluster.

    One of ingest-api, mcp-gateway, chain-writer, embedder, graph-worker and webhooks.
    """
    from ian_server.modes import run_in_cluster

    run_to_end(run_in_cluster(service, host, port))


@app.command()
def migrate() -> None:
    """Bring a cluster's database and topics up to date. Each service also does so as it starts."""
    from ian_server.modes import migrate_cluster

    run_to_end(migrate_cluster())


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """Run server code, showing an operator's mistake as a message and not a traceback."""
    import uvloop

    from ian_common.errors import CannotStart, Refusal

    try:
        return uvloop.run(work)
    except (CannotStart, Refusal, OSError) as error:
        typer.echo(f"ianagents: {error}", err=True)
        raise typer.Exit(1) from None
