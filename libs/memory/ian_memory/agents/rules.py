import msgspec
from msgspec.structs import replace

from ian_common.errors import Conflict, NotFound
from ian_common.log.commands import Command, Decision
from ian_common.log.state import Record, State, evolves
from ian_memory.agents.events import (
    AgentDescribed,
    AgentDisabled,
    AgentEnabled,
    AgentEvent,
    AgentKeyAdded,
    AgentKeyRevoked,
)
from ian_memory.thoughts.events import ThoughtAppended

# Revoked keys stay in the agent's record, to check old signatures with.
MAX_KEYS = 256


class SigningKey(msgspec.Struct, frozen=True, omit_defaults=True):
    public_key: bytes
    added_at: int
    revoked_at: int | None = None


class Agent(Record, frozen=True):
    """Under the agent's id."""

    registered_at: int = 0
    display_name: str = ""
    description: str = ""
    disabled: bool = False
    keys: dict[str, SigningKey] = {}


class Roster(Record, frozen=True):
    count: int = 0


def _register(state: State, event: ThoughtAppended | AgentEvent) -> None:
    if not state.record(Agent, event.agent_id).registered_at:
        state.put(Agent(registered_at=event.at), event.agent_id)
        state.put(Roster(state.record(Roster).count + 1))


evolves(ThoughtAppended)(_register)


@evolves(AgentEvent)
def _change(state: State, event: AgentEvent) -> None:
    _register(state, event)
    agent = state.record(Agent, event.agent_id)
    match event:
        case AgentDescribed(display_name=name, description=about):
            agent = replace(
                agent,
                display_name=name or agent.display_name,
                description=agent.description if about is None else about,
            )
        case AgentDisabled() | AgentEnabled():
            agent = replace(agent, disabled=isinstance(event, AgentDisabled))
        case AgentKeyAdded():
            added = SigningKey(event.public_key, event.at)
            agent = replace(agent, keys=agent.keys | {event.key_id: added})
        case AgentKeyRevoked() if event.key_id in agent.keys:
            revoked = replace(agent.keys[event.key_id], revoked_at=event.at)
            agent = replace(agent, keys=agent.keys | {event.key_id: revoked})
    state.put(agent, event.agent_id)


def no_such_agent(agent_id: str) -> NotFound:
    return NotFound(
        f"No agent {agent_id!r} is within this key's reach. GET /v1/agents lists them.",
        code="agent_not_found",
        field="agent_id",
    )


class DescribeAgent(Command[None]):
    described: AgentDescribed

    def decide(self, state: State) -> Decision[None]:
        yield self.described


class SwitchAgent(Command[None]):
    agent_id: str
    disabled: bool

    def decide(self, state: State) -> Decision[None]:
        agent = state.record(Agent, self.agent_id)
        if not agent.registered_at:
            raise no_such_agent(self.agent_id)
        if agent.disabled != self.disabled:
            yield (AgentDisabled if self.disabled else AgentEnabled)(agent_id=self.agent_id)


class AddAgentKey(Command[None]):
    added: AgentKeyAdded

    def decide(self, state: State) -> Decision[None]:
        added = self.added
        keys = state.record(Agent, added.agent_id).keys
        if known := keys.get(added.key_id):
            if known.public_key == added.public_key and known.revoked_at is None:
                return
            raise Conflict(
                "This key_id has been used. Choose a new one.", code="key_exists", field="key_id"
            )
        if any(key.revoked_at and key.public_key == added.public_key for key in keys.values()):
            raise Conflict(
                "This key was revoked. Generate a new one.",
                code="key_revoked",
                field="public_key_bytes",
            )
        if len(keys) >= MAX_KEYS:
            raise Conflict(
                f"An agent can have {MAX_KEYS} keys, revoked ones included. Use a new agent_id.",
                code="too_many_keys",
            )
        yield added


class RevokeAgentKey(Command[None]):
    """Revokes the key under every id that the agent has it under."""

    agent_id: str
    key_id: str

    def decide(self, state: State) -> Decision[None]:
        keys = state.record(Agent, self.agent_id).keys
        if self.key_id not in keys:
            raise NotFound("This agent has no such key.", code="key_not_found", field="key_id")
        for key_id, key in keys.items():
            if key.public_key == keys[self.key_id].public_key and key.revoked_at is None:
                yield AgentKeyRevoked(agent_id=self.agent_id, key_id=key_id)
