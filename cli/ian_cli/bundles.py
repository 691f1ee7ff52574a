"""Commands for bundles: a chain in one file, with the proof that it is whole."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ian_cli.operating import ExistingFile
from ian_cli.server import DEFAULT_DATA_DIR, DataDir, run_to_end
from ian_cli.terminal import one_line

if TYPE_CHECKING:
    from ianagents.proofs.bundles import Bundle

app = typer.Typer(help="Export, verify and import whole chains.", no_args_is_help=True)

Vkey = Annotated[str | None, typer.Option(help="The key that must have signed it.")]


@app.command()
def export(
    chain: str,
    file: Annotated[Path, typer.Argument(dir_okay=False)],
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Write one of the owner's chains to a file. The file is not encrypted."""
    from ian_server.operator.access import on_platform
    from ian_server.operator.transfer import export_chain

    run_to_end(on_platform(data_dir, export_chain, chain, file))
    print(f"Saved {file}. It is not encrypted.")


@app.command()
def verify(
    file: ExistingFile,
    vkey: Vkey = None,
    checkpoint: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="An earlier one, which it must extend."),
    ] = None,
) -> None:
    """Check a bundle. This needs no server."""
    earlier = None if checkpoint is None else checkpoint.read_text("utf-8-sig", errors="replace")
    bundle = _verified(file, vkey, earlier)
    signed = bundle.checkpoint
    print(f"Verified: {bundle.thoughts} thoughts, {bundle.erased} of them erased.")
    if session := bundle.session:
        whole = "complete" if session.is_complete else "not completed, so more may follow"
        print(f"They are audit session {session.session_id!r}: {session.actions} actions, {whole}.")
    print(f"Chain {signed.chain_uuid}, epoch {signed.epoch}, at {signed.size} events.")
    if earlier:
        print("It extends the earlier checkpoint.")
    if vkey is None:
        print(f"Signed by {one_line(bundle.vkey)}")
        print("That key is from the bundle. Check it against yours.")


@app.command("import")
def import_(
    file: ExistingFile,
    chain: Annotated[str | None, typer.Option(help="Another name, or workspace/name.")] = None,
    vkey: Vkey = None,
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Add a bundle's chain to the owner's, with its UUIDs, hashes and history."""
    from ian_server.operator.access import on_platform
    from ian_server.operator.transfer import import_chain

    bundle = _verified(file, vkey, None)
    name = chain or bundle.chain_key
    run_to_end(on_platform(data_dir, import_chain, file, bundle, name))
    print(f"Imported {bundle.thoughts} thoughts as {one_line(name)}.")


def _verified(file: Path, vkey: str | None, earlier: str | None) -> "Bundle":
    from ianagents.proofs import ProofError
    from ianagents.proofs.bundles import verify_bundle

    try:
        with file.open("rb") as lines:
            return verify_bundle(lines, vkey, earlier)
    except ProofError as error:
        typer.echo(f"NOT verified. {error}", err=True)
        raise typer.Exit(1) from None
