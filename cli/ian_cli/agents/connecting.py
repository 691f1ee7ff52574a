"""Binds a repository to a chain, and a client to both."""

import sys
from unicodedata import normalize

import regex
import typer

from ian_cli import credentials
from ian_cli.agents.edits import Edit
from ian_cli.agents.hosts import Host, Setup, binding
from ian_cli.agents.trail import audit_chain
from ian_cli.terminal import Problem, inert
from ianagents import ApiError, IanClient

_LONGEST_NAME = 128


def chain_named_after(folder: str) -> str:
    """Unrelated repositories often have one name, such as `api`, and must not share by chance."""
    # As on the server, a word has its accents and vowel signs. To `re` it would not.
    chain = regex.sub(r"[^\w.@+-]+", "-", normalize("NFC", folder)).lstrip(".@+-").rstrip(".-")
    chain = chain[:_LONGEST_NAME] or "memory"
    if credentials.server_of(chain):
        raise Problem(
            f"A folder has already been connected to the chain {chain}. "
            f"Use --chain {chain} to share its memory, or --chain with another name."
        )
    return chain


def connect(host: Host, setup: Setup, url: str | None, move: bool, dry_run: bool) -> None:
    edits = [each for each in [binding(setup), *host.edits(setup)] if each.after != each.before]
    if dry_run:
        _show(edits)
        print("This was a dry run. Nothing was changed.")
        return
    found = _working_credentials(setup.chain, url)
    earlier = credentials.server_of(setup.chain)
    # A binding may have come with a clone, so it does not show that this folder is the one meant.
    if earlier not in (None, found.url) and not move:
        raise Problem(
            f"The chain {setup.chain} is at {earlier}, and every folder that uses it would be "
            f"moved to {found.url}. Add --move to do that, or use --chain with another name."
        )
    with found.client(retries=1) as client:
        count = _ensure_chain(client, setup.chain)
        if setup.audit:
            _ensure_chain(client, audit_chain(setup.chain))
    for edit in edits:
        edit.write()
    credentials.save(setup.chain, found)
    _show(edits)
    print(inert(f"{setup.agent} is connected to the chain {setup.chain} ({count:,} thoughts)."))
    print(f"The key is in {credentials.file()}, which only you can read.\n{host.next_step}")


def _working_credentials(chain: str, url: str | None) -> credentials.Credentials:
    """Asks for a key if there is none, or if the one there is has been revoked."""
    found = credentials.find(chain, url)
    if not sys.stdin.isatty() or (found.api_key and _is_accepted(found)):
        return found
    key: str = typer.prompt(f"API key for {found.url}", hide_input=True)
    return found._replace(api_key=key.strip())


def _is_accepted(found: credentials.Credentials) -> bool:
    try:
        with found.client(retries=1) as client:
            client.list_chains(limit=1)
    except ApiError as error:
        return error.status != 401
    return True


def _ensure_chain(client: IanClient, chain: str) -> int:
    """Gives its number of thoughts."""
    try:
        return client.get_chain(chain)["thought_count"]
    except ApiError as error:
        if error.code != "chain_not_found":
            raise
    try:
        return client.create_chain(chain)["thought_count"]
    except ApiError as error:
        raise Problem(f"The chain {chain} could not be created. {error}") from None


def _show(edits: list[Edit]) -> None:
    for edit in edits:
        typer.secho(inert(str(edit.file)), bold=True)
        for line in edit.diff():
            typer.secho(inert(line), fg="green" if line.startswith("+") else "red")
        print()
