from ian_common.log.commands import Command, Decision
from ian_common.log.state import State
from ian_memory.agents.events import AgentDescribed, AgentDisabled, AgentKeyAdded, AgentKeyRevoked
from ian_memory.agents.rules import Agent
from ian_memory.thoughts.draft import Draft
from ian_memory.thoughts.events import ThoughtArchived, ThoughtPinned
from ian_memory.thoughts.rules import store


class CopyThoughts(Command[None]):
    """They were admitted once, so neither dedup nor a key revoked since then may refuse them."""

    drafts: list[Draft]
    verified: set[str]
    """The drafts whose signatures were checked."""
    changes: list[ThoughtArchived | ThoughtPinned]

    def decide(self, state: State) -> Decision[None]:
        for draft in self.drafts:
            yield from store(state, draft, draft.uuid in self.verified)
        yield from self.changes


class CopyAgents(Command[None]):
    """So that an agent who must sign, or may not write, gains nothing by a fork."""

    agents: dict[str, Agent]

    def decide(self, state: State) -> Decision[None]:
        for agent_id, agent in self.agents.items():
            if agent.display_name or agent.description:
                yield AgentDescribed(
                    agent_id=agent_id,
                    display_name=agent.display_name,
                    description=agent.description,
                )
            for key_id, key in agent.keys.items():
                yield AgentKeyAdded(agent_id=agent_id, key_id=key_id, public_key=key.public_key)
                if key.revoked_at is not None:
                    yield AgentKeyRevoked(agent_id=agent_id, key_id=key_id)
            if agent.disabled:
                yield AgentDisabled(agent_id=agent_id)
