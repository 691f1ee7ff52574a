"""`ianagents import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ian_cli import credentials
from ian_cli.repository import Chain, require_chain
from ian_cli.terminal import Problem, one_line, print_json, reporting

if TYPE_CHECKING:
    from ian_cli.importing.importer import Importer

app = typer.Typer()


@app.command("import")
def import_(
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False)],
    chain: Chain = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what is new.")] = False,
    form: Annotated[
        Literal["markdown", "csv", "json", "jsonl", "zip"] | None,
        typer.Option("--format", help="By default, as the file's name says."),
    ] = None,
    columns: Annotated[
        list[str] | None, typer.Option("--column", help="Such as content=Summary. Repeatable.")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="How to read 01/02/2026.")
    ] = None,
    encoding: str = "utf-8-sig",
    tags: Annotated[list[str] | None, typer.Option("--tag", help="Added to each thought.")] = None,
    agent: Annotated[str, typer.Option(help="For records that name none.")] = "import",
    as_json: Annotated[bool, typer.Option("--json", help="Print lines of JSON.")] = False,
) -> None:
    """Add notes, tables, chats or another memory's export to a chain. It is safe to run again."""
    from ian_cli.importing.importer import Importer
    from ian_cli.importing.records import Mapper

    with reporting():
        _require_encoding(encoding)
        if pipe := next((file for file in files if not file.is_file()), None):
            raise Problem(f"{pipe} can be read only once. Save it as a file, and import that.")
        name = require_chain(chain)
        mapper = Mapper(agent, tags or [], date_order, _columns(columns or []))
        preview = (print_json if as_json else _preview) if dry_run else None
        with credentials.find(name).client() as client:
            importer = Importer(client, name, mapper, preview)
            try:
                importer.run(files, form, encoding)
            finally:
                _summarise(importer, as_json)
    raise typer.Exit(1 if importer.tally.failed else 0)


def _require_encoding(encoding: str) -> None:
    try:
        "text".encode(encoding)
    except LookupError:
        raise Problem(f"--encoding: {encoding} is unknown. Try cp1252 or utf-16.") from None


def _columns(given: list[str]) -> dict[str, str]:
    from ian_cli.importing.records import ALIASES

    columns = {target: name for target, _, name in (each.partition("=") for each in given)}
    if not (columns.keys() <= ALIASES.keys() and all(columns.values())):
        raise Problem(f"--column takes FIELD=NAME. The fields are: {', '.join(ALIASES)}.")
    return columns


def _preview(thought: dict[str, Any]) -> None:
    print(f"{thought.get('occurred_at', 'no date')[:10]:10}  {one_line(thought['content'][:200])}")


def _summarise(importer: "Importer", as_json: bool) -> None:
    tally, unused = importer.tally, sorted(importer.mapper.unused)
    if as_json:
        print_json({**vars(tally), "unused_fields": unused, "dry_run": bool(importer.preview)})
        return
    print(
        f"{'Would add' if importer.preview else 'Added'} {tally.added:,} to "
        f"{one_line(importer.chain)}. Already there: {tally.already_there:,}. "
        f"Could not take: {tally.failed:,}."
    )
    for reason, count in tally.left_out.items():
        print(f"Left out {reason}: {count:,}.")
    if unused:
        print(f"Fields that were not imported: {one_line(', '.join(unused))}.")
