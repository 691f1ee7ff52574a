"""`ianagents doctor`."""

import typer

from ian_cli.server import DEFAULT_DATA_DIR, DataDir, run_to_end

app = typer.Typer()

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@app.command()
def doctor(data_dir: DataDir = DEFAULT_DATA_DIR) -> None:
    """Check a server's settings, keys and outside services. Exits with 1 if any has failed."""
    from ian_server.doctor.examination import examine

    async def report() -> bool:
        has_failed = False
        async for subject, (verdict, detail) in examine(data_dir):
            typer.echo(f"{typer.style(f'{verdict:<8}', _COLOURS[verdict])}{subject}: {detail}")
            has_failed |= verdict == "failed"
        return has_failed

    raise typer.Exit(run_to_end(report()))
