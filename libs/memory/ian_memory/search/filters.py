"""The one filter that every read of many thoughts uses."""

from typing import Annotated

from pydantic import Field

from ian_common import clock
from ian_memory.api.models import MAX_LIST_ITEMS, Fraction, Label, Labels, Until, When
from ian_memory.search.view import LabelKind, Mask, ThoughtIndex
from ian_memory.thoughts.reading import ForPeer
from ian_memory.thoughts.vocabulary import Role, ThoughtType

ThoughtTypes = Annotated[list[ThoughtType], Field(max_length=MAX_LIST_ITEMS)]


class Filters(ForPeer):
    thought_types: ThoughtTypes = []
    thought_roles: list[Role] = Field([], max_length=MAX_LIST_ITEMS)
    agent_ids: Labels = []
    tags_any: Labels = []
    tags_all: Labels = []
    concepts_any: Labels = []
    session_id: Label | None = None
    importance_min: Fraction | None = None
    confidence_min: Fraction | None = None
    since: When | None = None
    """A time, a date, or an age such as 3d. Compared with occurred_at, or else created_at."""
    until: Until | None = None
    include_superseded: bool = False
    include_archived: bool = False

    def mask(self, index: ThoughtIndex, as_of: int | None = None) -> Mask:
        """The rows that pass, now or as things stood at `as_of`. The array is the caller's."""
        mask, superseded, archived = index.standing(
            clock.now() if as_of is None else as_of, in_the_past=as_of is not None
        )
        if not self.include_superseded:
            mask &= ~superseded
        if not self.include_archived:
            mask &= ~archived
        if self.peer_id is not None:
            mask &= ~index.has_peer.values | index.labelled("tag", [self.peer_id])
        for kind, values in self._any_of():
            if values:
                mask &= index.labelled(kind, values)
        if self.importance_min:
            mask &= index.importance.values >= self.importance_min
        if self.confidence_min:
            mask &= index.confidence.values >= self.confidence_min
        if self.since is not None:
            mask &= index.occurred_at.values >= self.since
        if self.until is not None:
            mask &= index.occurred_at.values <= self.until
        return mask

    def _any_of(self) -> list[tuple[LabelKind, list[str]]]:
        return [
            ("type", self.thought_types),
            ("role", list(self.thought_roles)),
            ("agent", self.agent_ids),
            ("session", [self.session_id] if self.session_id else []),
            ("concept", self.concepts_any),
            ("tag", self.tags_any),
            *(("tag", [tag]) for tag in self.tags_all),
        ]
