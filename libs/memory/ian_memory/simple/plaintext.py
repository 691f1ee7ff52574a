"""Writes a reply for /memo. Stored text never starts a line, so it cannot pose as the reply."""

from collections.abc import Mapping

from ian_common import clock
from ian_memory.api.failures import Failure
from ian_memory.api.models import Output, Text
from ian_memory.chains.operations import ChainList
from ian_memory.context.rendering import bullet, contained, inline
from ian_memory.integrity.operations import Broken, Verified
from ian_memory.search.operations import Found
from ian_memory.thoughts.appending import Appended, Deduplicated
from ian_memory.thoughts.reading import ThoughtDetail

_DONE = {"archive": "ARCHIVED", "unarchive": "UNARCHIVED", "ttl": "EXPIRY SET"}


def reply(action: str, given: Mapping[str, str], output: Output) -> str:
    if isinstance(output, Text):
        return output.text
    return "".join(f"{line}\n" for line in _lines(action, given, output))


def refusal(failed: Failure) -> str:
    return f"ERROR {failed.status} ({failed.error}): {contained(failed.message)}\n"


def _lines(action: str, given: Mapping[str, str], output: Output) -> list[str]:
    match output:
        case Found():
            heading = "FOUND" if action == "find" else "MEMORY"
            entries = [_entry(thought) for thought in output.thoughts]
            return _page(heading, "thoughts", entries, output.offset, output.total)
        case ChainList():
            entries = [
                f"- {chain.chain_key} (workspace {inline(chain.workspace_key)}): "
                f"{chain.thought_count} thoughts, {chain.access_mode}"
                for chain in output.chains
            ]
            return _page("CHAINS", "chains", entries, output.offset, output.total)
        case ThoughtDetail():
            return [f"THOUGHT #{output.id} of {output.chain_key}", "", _entry(output)]
        case Appended():
            return _saved(output, given["m"])
        case Deduplicated():
            return [
                f"ALREADY EXISTS (similarity {output.similarity:.2f}): "
                "content was not saved again.",
                f"id: {output.uuid}",
            ]
        case Verified():
            erased = f", {output.erased} of them erased" if output.erased else ""
            return [f"VERIFIED: {output.chain_key} has {output.total_thoughts} thoughts{erased}."]
        case Broken(broken_at=at):
            return [f"BROKEN: {output.chain_key} has {at.issue} at position {at.position}."]
    expiry = output.model_dump(mode="json").get("expires_at")
    return [f"{_DONE[action]}: {inline(given['id'])}", *([f"expires: {expiry}"] if expiry else [])]


def _page(heading: str, noun: str, entries: list[str], offset: int, total: int) -> list[str]:
    lines = [f"{heading}: {len(entries)} of {total} {noun}", "", *entries]
    if offset + len(entries) < total:
        lines += ["", f"For more, add &offset={offset + len(entries)}"]
    return lines


def _entry(thought: ThoughtDetail) -> str:
    facts = {
        "id": thought.uuid,
        "type": thought.thought_type,
        "superseded by": thought.superseded_by,
        "archived": "yes" if thought.archived else None,
        "expires": clock.iso_date(thought.expires_at) if thought.expires_at else None,
        "tags": ", ".join(thought.tags),
    }
    shown = (f"{name}: {inline(value)}" for name, value in facts.items() if value)
    return f"{bullet(thought)}\n  {'; '.join(shown)}"


def _saved(saved: Appended, content: str) -> list[str]:
    """Repeats the text, because a browser drops all that follows an unescaped `#`."""
    lines = [
        f"SAVED: {inline(saved.thought_type)} #{saved.id} in {saved.chain_key}",
        f"id: {saved.uuid}",
        f"text: {contained(content)}",
    ]
    if saved.supersedes:
        lines.append(f"supersedes: {saved.supersedes}")
    if saved.similar_to:
        lines.append(f"similar to: {saved.similar_to.uuid}")
    if saved.chain_created:
        near = f" Did you mean {' or '.join(saved.similar_chains)}?" if saved.similar_chains else ""
        lines.append(f"This chain is new.{near}")
    return lines
