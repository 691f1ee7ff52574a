"""`ianagents demo` fills a chain with the invented project of demo.toml."""

import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

import typer

from ian_cli import credentials, repository
from ian_cli.terminal import Problem, reporting
from ianagents import ApiError

if TYPE_CHECKING:
    from ianagents import IanClient

app = typer.Typer()

_AGENT = "claude-code"
_IMPORTANCE = {"Constraint": 0.9, "Decision": 0.8, "LessonLearned": 0.7, "Mistake": 0.6}


@app.command()
def demo(chain: Annotated[str, typer.Argument(help="A name that no chain has.")] = "demo") -> None:
    """Fill a new chain with an invented project, to explore in the dashboard."""
    with reporting():
        found = credentials.find(repository.bound_chain())
        with found.client(retries=1) as client:
            name = fill(client, chain)
    print(f"Made the chain {name}. Explore it at {found.url}/#/chains/{quote(name, safe='')}")


def fill(client: "IanClient", chain: str) -> str:
    """Gives the name of the chain, which must be new, so that nothing real is mixed with this."""
    story = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    try:
        made = client.create_chain(chain, description=story["description"])
    except ApiError as error:
        if error.code != "chain_exists":
            raise
        raise Problem(f"There is already a chain {chain}. Try `ianagents demo NAME`.") from None
    _work(client, chain, story["skill"], story["audit"])
    _think(client, chain, story)
    _remember(client, made["customer_uuid"], made["project_uuid"], story["generations"])
    return made["chain_key"]


def _ago(days: int) -> str:
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def _work(client: "IanClient", chain: str, skill: dict[str, Any], audit: dict[str, Any]) -> None:
    for content in skill.pop("versions"):
        client.upload_skill(chain, content=content, agent_id=_AGENT, **skill)
    session = client.start_audit_session(chain, audit["task"], _AGENT)["session_id"]
    for action in audit["actions"]:
        client.log_audit_action(chain, session, action)
    client.complete_audit_session(chain, session, summary=audit["summary"])


def _think(client: "IanClient", chain: str, story: dict[str, Any]) -> None:
    for days_ago, agent, thought_type, tags, content in story["thoughts"]:
        fields = {
            "thought_type": thought_type,
            "tags": tags.split(),
            "concepts": tags.split(),
            "importance": _IMPORTANCE.get(thought_type, 0.5),
        }
        uuid = client.append(chain, content, agent, occurred_at=_ago(days_ago), **fields)["uuid"]
        if content == story["pinned"]:
            client.pin(uuid, reason="The licence depends on it.")
        if content in story["superseded"]:
            client.revise(story["superseded"][content], uuid, **fields)


def _remember(client: "IanClient", customer: str, project: str, generations: list[Any]) -> None:
    # A batch can call only its own entries by name.
    uuids: dict[str, str] = {}
    for changes in generations:
        for relationship in changes.get("relationships", []):
            for end in ("from", "to"):
                relationship[end] = uuids.get(relationship[end], relationship[end])
        for event in changes.get("events", []):
            event["occurred_at"] = _ago(event.pop("days_ago"))
            event["related"] = [uuids.get(name, name) for name in event["related"]]
        changes["forget"] = [{"uuid": uuids[name]} for name in changes.get("forget", [])]
        saved = client.commit_batch(customer, project, **changes)["entries"]
        uuids |= zip((entry["name"] for entry in changes.get("entries", [])), saved, strict=True)
