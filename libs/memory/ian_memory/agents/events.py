from ian_common.log.events import Event


class AgentEvent(Event, kw_only=True):
    agent_id: str


class AgentDescribed(AgentEvent, kw_only=True, tag="agent.described"):
    """None leaves a field as it was. An agent that only ever appended has no such event."""

    display_name: str | None = None
    description: str | None = None


class AgentDisabled(AgentEvent, kw_only=True, tag="agent.disabled"):
    pass


class AgentEnabled(AgentEvent, kw_only=True, tag="agent.enabled"):
    pass


class AgentKeyAdded(AgentEvent, kw_only=True, tag="agent.key_added"):
    key_id: str
    public_key: bytes


class AgentKeyRevoked(AgentEvent, kw_only=True, tag="agent.key_revoked"):
    key_id: str
