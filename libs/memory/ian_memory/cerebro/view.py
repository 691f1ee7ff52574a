"""The thoughts that Cerebro reads, without their content. Their status is the thought index's."""

from collections import defaultdict
from dataclasses import dataclass

from msgspec.structs import replace

from ian_common.log.events import Event
from ian_memory.cerebro.facts import SELF_TYPES, Facts, Outcome, Relief, Situation, facts_in
from ian_memory.search.cues import FUNCTION_TERMS
from ian_memory.search.terms import text_terms
from ian_memory.thoughts.events import ThoughtAppended
from ian_memory.views.view import View

MAX_SITUATION_CHARACTERS = 1024
_TYPES = frozenset((*SELF_TYPES, "Drive", "Prediction", "Rupture", "Repair", "Procedure"))
_ENTRY_BYTES = 1200
_TERM_BYTES = 100


def situation_terms(text: str) -> frozenset[str]:
    return frozenset(text_terms(text)) - FUNCTION_TERMS


@dataclass(frozen=True, slots=True)
class Entry:
    event: ThoughtAppended
    facts: Facts | None
    """None for a thought that was saved by a plain append."""
    notes: list["Entry"]
    """Its satisfactions or outcomes. The versions of a drive share one list."""
    began_at: int
    """When it happened; for a drive, when its first version did."""
    terms: frozenset[str]

    @property
    def uuid(self) -> str:
        return self.event.subject

    @property
    def row(self) -> int:
        return self.event.id - 1


class CerebroIndex(View):
    follows = (ThoughtAppended,)

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.by_type: dict[str, list[Entry]] = defaultdict(list)
        self._terms = 0
        self.corrected = set[str]()
        """The Corrections of Identity and Belief thoughts, which are listed as those."""
        self._self_types: dict[str, str] = {}
        """Also of erased thoughts, whose corrections still stand."""

    def apply(self, event: Event) -> None:
        if not isinstance(event, ThoughtAppended):
            return
        if event.thought_type == "Correction" and event.supersedes in self._self_types:
            event = replace(event, thought_type=self._self_types[event.supersedes])
            self.corrected.add(event.subject)
        if event.thought_type in SELF_TYPES:
            self._self_types[event.subject] = event.thought_type
        if (text := event.payload) is None:
            return
        facts = facts_in(text.details)
        if facts is None and event.thought_type not in _TYPES:
            return
        notes = list[Entry]()
        began_at = event.at if event.occurred_at is None else event.occurred_at
        earlier = self.entries.get(event.supersedes or "")
        if earlier and earlier.event.thought_type == event.thought_type == "Drive":
            notes, began_at = earlier.notes, earlier.began_at
        terms = frozenset[str]()
        if event.thought_type == "Procedure":
            situation = facts.situation if isinstance(facts, Situation) else text.content
            terms = situation_terms(situation[:MAX_SITUATION_CHARACTERS])
        entry = Entry(replace(event, payload=None), facts, notes, began_at, terms)
        self.entries[entry.uuid] = entry
        self.by_type[event.thought_type].append(entry)
        self._terms += len(terms)
        about = self.entries.get(event.refs[0].uuid) if event.refs else None
        if about and isinstance(facts, Relief | Outcome):
            about.notes.append(entry)

    def nbytes(self) -> int:
        return _ENTRY_BYTES * (1 + len(self.entries)) + _TERM_BYTES * self._terms
