"""Commands for whoever runs a server. With IANAGENTS_DATABASE_URL set, they act on that cluster."""

from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from ian_cli.server import DEFAULT_DATA_DIR, DataDir, run_to_end

app = typer.Typer()

ExistingFile = Annotated[Path, typer.Argument(exists=True, dir_okay=False)]


@app.command()
def owner(data_dir: DataDir = DEFAULT_DATA_DIR) -> None:
    """Make the owner a new API key and sign-in link."""
    from ian_server.operator.access import on_platform
    from ian_server.owner import announce_new_credentials

    print(run_to_end(on_platform(data_dir, announce_new_credentials)))


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(dir_okay=False)],
    with_master_key: Annotated[
        bool, typer.Option(help="Whoever then has the file can read everything in it.")
    ] = False,
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Save everything to one file, while the server runs."""
    from ian_server.operator.access import on_platform
    from ian_server.operator.backup import back_up

    run_to_end(on_platform(data_dir, back_up, file, with_master_key))
    if with_master_key:
        print(f"Saved {file}. It holds the master key: guard it as you would the data itself.")
    else:
        print(
            f"Saved {file}. It does NOT hold the master key, and cannot be restored without it. "
            "Keep a copy of master.key (or IANAGENTS_MASTER_KEY) somewhere else."
        )


@app.command()
def restore(
    file: ExistingFile,
    master_key_file: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="The key of the backup.")
    ] = None,
    replace: Annotated[bool, typer.Option(help="Discard the data that is there now.")] = False,
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Restore a backup, into a new or a stopped server of either mode."""
    from ian_server.operator import backup
    from ian_server.operator.access import on_site
    from ian_server.operator.archive import Archive

    async def restoring() -> None:
        arguments = (Archive(file), master_key_file, replace)
        _report(*await on_site(data_dir, backup.restore, *arguments, new=True))

    run_to_end(restoring())


@app.command()
def mark_restored(
    backed_up_at: Annotated[datetime, typer.Argument(help="The time restored to, in UTC.")],
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Finish a restore that was made with other tools, such as Postgres's own."""
    from ian_server.operator import backup
    from ian_server.operator.access import on_site

    _report(*run_to_end(on_site(data_dir, backup.mark_restored, backed_up_at)))


def _report(applied: Counter[str], warnings: list[str]) -> None:
    print("Restored. Each chain has begun a new epoch, and every session and invitation has ended.")
    for kind, count in sorted(applied.items()):
        print(f"Applied again: {count} × {kind}")
    if not applied:
        print(
            "No record of a later erasure or revocation was found here. Repeat any that you made."
        )
    for warning in warnings:
        print(warning)


@app.command()
def rotate_master_key(data_dir: DataDir = DEFAULT_DATA_DIR) -> None:
    """Replace the master key of a stopped server."""
    from ian_server.operator import rotation
    from ian_server.operator.access import on_site

    print(*run_to_end(on_site(data_dir, rotation.rotate_master_key)), sep="\n")


@app.command()
def replay(
    projections: Annotated[
        list[str] | None,
        typer.Argument(help="state, vectors, qdrant, graph, webhooks or views. By default, all."),
    ] = None,
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Rebuild what is derived from the log, while the server runs. No webhook is sent again."""
    from rich.progress import Progress

    from ian_server.operator import replay
    from ian_server.operator.access import on_platform

    with Progress() as bar:
        task = bar.add_task("Replaying", total=None)

        def report(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)

        run_to_end(on_platform(data_dir, replay.replay, projections or [], report, print))
