"""Commands that save and read memory, through a running server."""

import sys
from datetime import datetime
from itertools import chain as joined
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from ian_cli.credentials import client_for
from ian_cli.repository import Chain, bound_chain, require_chain
from ian_cli.terminal import inert, one_line, print_json, reporting, warn

if TYPE_CHECKING:
    from ianagents.types import RecalledThought, ThoughtDetail

app = typer.Typer()

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Types = Annotated[list[str] | None, typer.Option("--type", help="Only this type. Repeatable.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", help="Only with this tag. Repeatable.")]
Since = Annotated[str | None, typer.Option(help="A time, a date, or an age such as 3d.")]

_PAGE = 100


@app.command()
def remember(
    words: Annotated[list[str], typer.Argument(help="What to save, or - for standard input.")],
    chain: Chain = None,
    thought_type: Annotated[str, typer.Option("--type", help="Such as Decision.")] = "Insight",
    tags: Annotated[list[str] | None, typer.Option("--tag", help="Repeatable.")] = None,
    importance: Annotated[float, typer.Option(min=0, max=1, help="From 0.95, pinned.")] = 0.5,
    agent: Annotated[str, typer.Option(help="Who is writing.")] = "cli",
    as_json: AsJson = False,
) -> None:
    """Save a fact, decision or lesson."""
    with reporting(), client_for(name := require_chain(chain)) as client:
        content = sys.stdin.read().lstrip("\ufeff").strip() if words == ["-"] else " ".join(words)
        reply = client.append(
            name, content, agent, thought_type=thought_type, tags=tags or [], importance=importance
        )
    if as_json:
        print_json(reply)
        return
    saved = "Already known to" if reply.get("dedup") else "Saved in"
    new = "the new chain " if reply.get("chain_created") else ""
    print(f"{saved} {new}{one_line(name)}: {reply['uuid']}")
    if isinstance(similar := reply.get("similar_chains"), list) and similar:
        warn(f"Did you mean the chain {' or '.join(similar)}?")


@app.command()
def recall(
    words: Annotated[list[str], typer.Argument(help="The question.")],
    chain: Chain = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=_PAGE)] = 5,
    types: Types = None,
    tags: Tags = None,
    since: Since = None,
    as_json: AsJson = False,
) -> None:
    """Ask memory a question. The best answer comes first."""
    with reporting(), client_for(name := require_chain(chain)) as client:
        answer = client.recall(
            " ".join(words),
            chain_key=name,
            limit=limit,
            thought_types=types or [],
            tags_all=tags or [],
            since=since,
        )
    if as_json:
        print_json(answer)
        return
    for thought in answer["thoughts"]:
        _show(thought)
    for entry in answer["entries"]:
        print(f"Entry: {one_line(entry['name'])}  {one_line(entry['hint'] or '')}")
    for event in answer["events"]:
        print(f"Event: {one_line(event['summary'])}")
    if not (answer["thoughts"] or answer["entries"] or answer["events"]):
        warn("Nothing was found.")


@app.command()
def log(
    chain: Chain = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=0, help="0 shows all.")] = 20,
    types: Types = None,
    tags: Tags = None,
    since: Since = None,
    everything: Annotated[bool, typer.Option("--all", help="Superseded and archived too.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON each.")] = False,
) -> None:
    """Show what was saved, newest first."""
    with reporting(), client_for(name := require_chain(chain)) as client:
        pages = client.pages(
            client.traverse,
            name,
            chunk_size=min(limit or _PAGE, _PAGE),
            thought_types=types or [],
            tags_all=tags or [],
            since=since,
            include_superseded=everything,
            include_archived=everything,
        )
        for thought in islice(joined.from_iterable(p["thoughts"] for p in pages), limit or None):
            (print_json if as_json else _show)(thought)


@app.command()
def chains(as_json: AsJson = False) -> None:
    """List the chains that the key can reach."""
    with reporting(), client_for(bound_chain()) as client:
        pages = list(client.pages(client.list_chains, limit=_PAGE))
    found = [each for page in pages for each in page["chains"]]
    for uuid in joined.from_iterable(page["unreadable"] for page in pages):
        warn(f"The chain {uuid} is damaged, and cannot be read.")
    if as_json:
        print_json({"chains": found})
        return
    names = [one_line(f"{each['workspace_key']}/{each['chain_key']}") for each in found]
    width = max(map(len, ["CHAIN", *names]))
    print(f"{'CHAIN':{width}}  THOUGHTS  LAST ACTIVITY")
    for name, each in zip(names, found, strict=True):
        facts = f"{each['thought_count']:8,}  {_local(each['last_activity'])}"
        print(f"{name:{width}}  {' damaged' if each['damaged'] else facts}")


def _show(thought: "ThoughtDetail | RecalledThought") -> None:
    """Content is indented, so that none of it can pass for the heading of another thought."""
    facts = [
        (thought["occurred_at"] or thought["created_at"])[:10],
        thought["thought_type"],
        f"by {thought['agent_id']}",
        *(f"#{tag}" for tag in thought["tags"]),
        *(["(superseded)"] if thought["superseded_by"] else []),
        *(["(archived)"] if thought["archived"] else []),
    ]
    heading = typer.style("  ".join(map(one_line, facts)), fg="yellow")
    typer.echo(f"{heading}  {typer.style(thought['uuid'], dim=True)}")
    typer.echo("    " + inert(thought["content"].strip()).replace("\n", "\n    ") + "\n")


def _local(time: str) -> str:
    return datetime.fromisoformat(time).astimezone().strftime("%Y-%m-%d %H:%M")
