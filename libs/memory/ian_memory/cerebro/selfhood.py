"""Identity and belief thoughts, and the links that were declared between them."""

from collections.abc import Iterator

from pydantic import Field

from ian_memory.api.models import Output
from ian_memory.cerebro.facts import SELF_TYPES, Link
from ian_memory.cerebro.reading import Mind, Shown


class SelfNode(Shown):
    thought_type: str
    importance: float
    anchor: bool
    """Whether it is pinned, and so goes into an assembled persona."""


class SelfEdge(Output):
    from_: str = Field(serialization_alias="from")
    to: str
    relation: str
    declared_by: str
    """The link, or the thought whose ref this is."""


def nodes_in(mind: Mind) -> list[SelfNode]:
    """Anchors first, and then by importance."""
    nodes = (
        SelfNode(
            uuid=entry.uuid,
            thought_type=entry.event.thought_type,
            importance=entry.event.importance,
            anchor=mind.is_pinned(entry),
        )
        for entry in mind.live(*SELF_TYPES)
    )
    return sorted(nodes, key=lambda each: (not each.anchor, -each.importance))


def edges_among(mind: Mind, uuids: set[str]) -> list[SelfEdge]:
    """One for each pair and relation, however often it was declared."""
    edges = {
        (start, end, relation): declared_by
        for start, end, relation, declared_by in _declared(mind)
        if start in uuids and end in uuids
    }
    return [
        SelfEdge(from_=start, to=end, relation=relation, declared_by=declared_by)
        for (start, end, relation), declared_by in edges.items()
    ]


def _declared(mind: Mind) -> Iterator[tuple[str, str, str, str]]:
    for entry in mind.live(*SELF_TYPES, "SelfLink"):
        refs = entry.event.refs
        if not isinstance(entry.facts, Link):
            yield from ((entry.uuid, ref.uuid, ref.relation, entry.uuid) for ref in refs)
        # A fork drops the ref to an end that it did not copy.
        elif len(refs) == 2:
            yield refs[0].uuid, refs[1].uuid, entry.facts.relation, entry.uuid
