from typing import Literal, TypeAlias

import msgspec

from ian_common.log.events import Event

SkillStatus: TypeAlias = Literal["active", "deprecated", "revoked"]


class SkillText(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    content: str
    name: str
    description: str = ""
    format: str = "markdown"
    tags: tuple[str, ...] = ()
    triggers: tuple[str, ...] = ()
    signing_key_id: str | None = None
    thought_signature: str | None = None


class SkillUploaded(Event, kw_only=True, tag="skill.uploaded"):
    """It makes a deprecated skill active again."""

    payload: SkillText | None = None
    skill_id: str
    version: int
    agent_id: str
    content_hash: str


class SkillRetired(Event, kw_only=True, tag="skill.retired"):
    payload: str | None = None
    """The reason."""
    skill_id: str
    status: Literal["deprecated", "revoked"]
