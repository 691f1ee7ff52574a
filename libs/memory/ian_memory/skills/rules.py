from typing import Literal

import msgspec

from ian_common.errors import Conflict, NotFound
from ian_common.log.commands import Command, Decision
from ian_common.log.state import Record, State, evolves
from ian_memory.agents.signing import admit
from ian_memory.skills.events import SkillRetired, SkillStatus, SkillText, SkillUploaded
from ian_memory.thoughts.events import ThoughtText
from ianagents import proofs


class SkillTip(Record, frozen=True):
    """Under the skill's id."""

    version: int = 0
    status: SkillStatus = "active"


@evolves(SkillUploaded)
def _advance(state: State, event: SkillUploaded) -> None:
    state.put(SkillTip(event.version), event.skill_id)


@evolves(SkillRetired)
def _retire(state: State, event: SkillRetired) -> None:
    version = state.record(SkillTip, event.skill_id).version
    state.put(SkillTip(version, event.status), event.skill_id)


class Uploaded(msgspec.Struct, frozen=True):
    version: int
    content_hash: str
    at: int
    position: int


class UploadSkill(Command[Uploaded]):
    skill_id: str
    agent_id: str
    text: SkillText

    def decide(self, state: State) -> Decision[Uploaded]:
        tip = state.record(SkillTip, self.skill_id)
        if tip.status == "revoked":
            raise skill_revoked()
        text = self.text
        signed = ThoughtText(
            text.content,
            signing_key_id=text.signing_key_id,
            thought_signature=text.thought_signature,
        )
        admit(state, self.agent_id, signed)
        event = SkillUploaded(
            payload=text,
            skill_id=self.skill_id,
            version=tip.version + 1,
            agent_id=self.agent_id,
            content_hash=proofs.content_hash(text.content),
        )
        yield event
        return Uploaded(event.version, event.content_hash, event.at, event.position)


class RetireSkill(Command[None]):
    skill_id: str
    status: Literal["deprecated", "revoked"]
    reason: str | None = None

    def decide(self, state: State) -> Decision[None]:
        tip = state.record(SkillTip, self.skill_id)
        if not tip.version:
            raise no_such_skill(self.skill_id)
        if tip.status == self.status:
            return
        if tip.status == "revoked":
            raise skill_revoked()
        yield SkillRetired(payload=self.reason, skill_id=self.skill_id, status=self.status)


def no_such_skill(skill_id: str) -> NotFound:
    return NotFound(
        f"There is no skill {skill_id!r} here. POST /v1/skills/search lists them.",
        code="skill_not_found",
        field="skill_id",
    )


def skill_revoked() -> Conflict:
    return Conflict(
        "This skill was revoked for good. Do not follow it; a replacement needs a new skill_id.",
        code="skill_revoked",
        field="skill_id",
    )
