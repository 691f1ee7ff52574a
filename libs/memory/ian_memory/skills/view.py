"""Every version of a chain's skills, without their content."""

from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from ian_common.log.events import Event
from ian_memory.search.keywords import KeywordIndex
from ian_memory.search.terms import text_terms
from ian_memory.skills.events import SkillRetired, SkillStatus, SkillText, SkillUploaded
from ian_memory.thoughts.vocabulary import peers_among
from ian_memory.views.view import View

_VERSION_BYTES = 1000


class Version(NamedTuple):
    event: SkillUploaded
    about: SkillText
    """All but the content."""
    row: int
    """In the keyword index."""

    def is_visible_to(self, peer_tag: str | None) -> bool:
        peers = peers_among(self.about.tags)
        return peer_tag is None or not peers or peer_tag in peers


@dataclass
class Skill:
    versions: list[Version] = field(default_factory=list)
    status: SkillStatus = "active"
    reason: str | None = None

    @property
    def latest(self) -> Version:
        return self.versions[-1]


class SkillIndex(View):
    follows = (SkillUploaded, SkillRetired)

    def __init__(self) -> None:
        self.skills: dict[str, Skill] = {}
        self.keywords = KeywordIndex()
        self._versions = 0

    def apply(self, event: Event) -> None:
        if isinstance(event, SkillUploaded) and (text := event.payload):
            skill = self.skills.setdefault(event.skill_id, Skill())
            version = Version(
                replace(event, payload=None), replace(text, content=""), self._versions
            )
            skill.versions.append(version)
            skill.status, skill.reason = "active", None
            words = (event.skill_id, text.name, text.description, *text.triggers, *text.tags)
            self.keywords.add(text_terms(" ".join(words)))
            self._versions += 1
        elif isinstance(event, SkillRetired) and event.skill_id in self.skills:
            skill = self.skills[event.skill_id]
            skill.status, skill.reason = event.status, event.payload

    def nbytes(self) -> int:
        return _VERSION_BYTES * (1 + self._versions) + self.keywords.nbytes()
