"""`connect`, and the two commands that it has clients run."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from ian_cli import repository
from ian_cli.repository import Chain
from ian_cli.terminal import Problem, reporting

app = typer.Typer()

Client = Literal["claude-code", "codex", "cursor", "vscode", "claude-desktop"]
Agent = Annotated[str, typer.Option(help="The agent id of what it saves.")]


@app.command()
def connect(
    client: Annotated[Client, typer.Argument()],
    chain: Annotated[
        str | None, typer.Option("--chain", "-c", help="By default, the repository's name.")
    ] = None,
    agent: Annotated[str | None, typer.Option(help="By default, the client's name.")] = None,
    url: Annotated[str | None, typer.Option(help="The server, if not IANAGENTS_URL.")] = None,
    move: Annotated[
        bool, typer.Option("--move", help="Point every folder that uses the chain at this server.")
    ] = False,
    command: Annotated[
        str | None, typer.Option(help="How the client runs ianagents. By default, its full path.")
    ] = None,
    hooks: Annotated[bool, typer.Option(help="Claude Code: recall without being asked.")] = True,
    audit: Annotated[bool, typer.Option(help="Claude Code: log each use of a tool.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the change.")] = False,
) -> None:
    """Give an agent this repository's memory."""
    from ian_cli.agents import connecting
    from ian_cli.agents.hosts import HOSTS, Setup

    with reporting():
        if audit and not (hooks and client == "claude-code"):
            raise Problem("--audit works through the hooks of claude-code.")
        root = repository.root()
        if root == Path.home().resolve() and client != "claude-desktop":
            raise Problem(
                "Run this in a repository. Here it would bind every project to one chain."
            )
        chain = chain or repository.bound_chain() or connecting.chain_named_after(root.name)
        # A desktop application does not have the shell's PATH.
        command = command or str(Path(sys.argv[0]).absolute())
        setup = Setup(root, chain, agent or client, command, hooks, audit)
        connecting.connect(HOSTS[client], setup, url, move, dry_run)


@app.command()
def mcp(
    chain: Chain = None,
    agent: Agent = "mcp",
    profile: Annotated[str, typer.Option(help="Which tools to show.")] = "core",
) -> None:
    """Serve MCP on standard input and output, by relaying it to the server."""
    from ian_cli import credentials
    from ian_cli.agents.bridge import relay

    with reporting():
        name = repository.require_chain(chain)
        relay(credentials.find(name), {"profile": profile, "chain": name, "agent": agent})


@app.command(hidden=True)
def hook(
    chain: Annotated[str, typer.Option()],
    agent: Agent,
    audit: bool = False,
    seconds: Annotated[float, typer.Option(envvar="IANAGENTS_HOOK_SECONDS", min=0.1)] = 3,
) -> None:
    """Answer one of Claude Code's hook events."""
    from ian_cli.agents.hooks import Hook

    with reporting():
        Hook(chain, agent, audit, seconds).answer(sys.stdin.buffer.read())
