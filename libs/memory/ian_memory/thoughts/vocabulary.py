"""The names of types, roles and relations."""

import difflib
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator

from ian_common.clock import DAY
from ian_memory.api.models import MAX_LABEL_CHARACTERS, Label

TYPES = {
    "cognitive": (
        "Decision Constraint Insight LessonLearned Correction Mistake Plan TaskComplete Handoff "
        "PreferenceUpdate Summary Fact Hypothesis Question Idea Experiment"
    ).split(),
    "body": ["BodyState"],
    "emotional": ["Emotion", "Mood", "EmotionalTrigger"],
    "intimate": ["Attraction", "Desire", "Intimacy", "IntimateBoundary"],
    "relational": (
        "Affection Bond Trust Promise Gratitude Longing Rupture Repair SharedMoment"
    ).split(),
    "identity": ["Identity", "Belief"],
    "reflective": ["Prediction", "Reflection", "Drive"],
    "work": ["Procedure", "Blocker", "Review", "Milestone"],
}
AUTO_TTL = {"BodyState": 2 * DAY, "Mood": 7 * DAY, "Handoff": 30 * DAY}
"""The types that describe a passing moment, and would mislead if they stayed."""
AFFECTS = (
    "joy pride gratitude affection trust relief hope curiosity surprise desire longing sadness "
    "loneliness guilt shame anxiety fear frustration anger jealousy disgust aversion"
).split()
"""What is suggested after `affect:`. Any other word is stored as sent."""
RELATIONS = (
    "references corrects supersedes invalidates supports contradicts caused_by derived_from "
    "continues_from summarizes related_to"
).split()

PEER_PREFIX = "peer:"
AFFECT_PREFIX = "affect:"
SERVER_AGENT = "ianagents"
"""The author of text that the server writes. No caller may use it."""


class Vocabulary:
    """An open set of names. Case and separators do not matter, and only a typo is refused."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {_bare(name): name for name in names}
        self.canonical = lru_cache(maxsize=1024)(self._canonical)

    def _canonical(self, name: str) -> str:
        bare = _bare(name)
        if bare in self._names:
            return self._names[bare]
        for near in difflib.get_close_matches(bare, self._names, n=1, cutoff=0.75):
            if _is_typo(bare, near):
                raise ValueError(f"unknown name {name!r}. Did you mean {self._names[near]}?")
        return name


def _bare(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def _is_typo(word: str, known: str) -> bool:
    """One letter added, dropped or changed, or two swapped. Short words have real neighbours."""
    start = 0
    while start < min(len(word), len(known)) and word[start] == known[start]:
        start += 1
    a, b = word[start:], known[start:]
    if len(known) <= 5:
        return a[:2] == b[1::-1] and a[2:] == b[2:]
    swapped = sorted(a) == sorted(b) and sum(map(str.__ne__, a, b)) == 2
    return swapped or a[1:] in (b, b[1:]) or a == b[1:]


_types = Vocabulary(name for names in TYPES.values() for name in names)

ThoughtType = Annotated[Label, AfterValidator(_types.canonical)]
Relation = Annotated[Label, AfterValidator(Vocabulary(RELATIONS).canonical)]
Role = Annotated[
    Literal["Memory", "Checkpoint", "Retrospective", "Summary"],
    BeforeValidator(lambda role: role.strip().capitalize() if isinstance(role, str) else role),
]


def _peer_tag(peer: str) -> str:
    tag = PEER_PREFIX + peer.removeprefix(PEER_PREFIX)
    if len(tag) > MAX_LABEL_CHARACTERS:
        raise ValueError(f"with {PEER_PREFIX} before it, this is longer than a tag can be")
    return tag


PeerTag = Annotated[Label, AfterValidator(_peer_tag)]
"""A peer's id, read as the tag that marks that peer's thoughts."""


def topics_among(tags: Iterable[str]) -> frozenset[str]:
    """The tags that say what a thought is about, not whose it is or how it felt."""
    return frozenset(tag for tag in tags if not tag.startswith((PEER_PREFIX, AFFECT_PREFIX)))


def peers_among(tags: Iterable[str]) -> frozenset[str]:
    return frozenset(tag for tag in tags if tag.startswith(PEER_PREFIX))
