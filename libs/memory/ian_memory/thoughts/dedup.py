"""Compares a new thought with the recent ones."""

from collections.abc import Iterable
from typing import NamedTuple

from ian_common.log.state import State
from ian_memory.chains.events import DedupMode
from ian_memory.thoughts.draft import Draft
from ian_memory.thoughts.thought import TagRenames, Thought
from ian_memory.thoughts.vocabulary import peers_among
from ian_memory.thoughts.wording import same_statement, words_of

WINDOW = 30
THRESHOLD = 0.8
# Articles count as words, so a restatement of a short text can be far less alike than THRESHOLD.
_ARTICLES = 3


class Match(NamedTuple):
    is_duplicate: bool
    similarity: float
    thought: Thought


def closest(state: State, recent: Iterable[str], draft: Draft, mode: DedupMode) -> Match | None:
    """The live thought of the same peer that the draft duplicates, or else most resembles."""
    words, sketch = words_of(draft.text.content)
    # Two texts that differ in more words than this are neither alike nor restatements.
    most_differing = max(_ARTICLES, int(len(words) * (1 / THRESHOLD - 1)))
    may_skip = draft.dedup and draft.thought_type != "Correction"
    best = None
    for thought in state.subjects(Thought, recent):
        if (sketch ^ thought.words.sketch).bit_count() > most_differing:
            continue
        if thought.peers != peers_among(draft.text.tags) or not thought.status.is_live(state.now):
            continue
        differing = len(words ^ thought.words.distinct)
        similarity = len(words & thought.words.distinct) / len(words | thought.words.distinct)
        is_similar = similarity >= THRESHOLD
        is_duplicate = may_skip and (
            (mode == "jaccard" and is_similar)
            or (mode != "off" and differing <= _ARTICLES and _restates(state, draft, thought))
        )
        if (is_duplicate or is_similar) and (
            best is None or (is_duplicate, similarity) >= (best.is_duplicate, best.similarity)
        ):
            best = Match(is_duplicate, similarity, thought)
    return best


def _restates(state: State, draft: Draft, thought: Thought) -> bool:
    """Whether the draft says the same and brings nothing new."""
    new, old, event = draft.text, thought.text, thought.event
    return (
        draft.thought_type == event.thought_type
        and draft.occurred_at in (None, event.occurred_at)
        and draft.expires_at in (None, thought.status.expires_at)
        and new.details in (None, old.details)
        and new.thought_signature in (None, old.thought_signature)
        and (thought.status.pinned or not draft.pins)
        and set(draft.refs) <= set(event.refs)
        and set(new.concepts) <= set(old.concepts)
        and set(new.tags) <= set(state.record(TagRenames).tags_of(thought))
        and same_statement(new.content, old.content)
    )
