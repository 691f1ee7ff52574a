from base64 import b64encode
from typing import Annotated, Literal

from pydantic import Field

from ian_accounts.access import MANAGE, READ, WRITE
from ian_memory.agents.events import AgentDescribed
from ian_memory.agents.rules import Agent, DescribeAgent, SigningKey, SwitchAgent, no_such_agent
from ian_memory.api.call import Call
from ian_memory.api.models import Description, InChain, Input, Instant, Label, Offset, Output
from ian_memory.api.operation import operation
from ian_memory.chains.directory import Chain
from ian_memory.lifecycle.scope import in_each_chain
from ian_memory.thoughts.appending import AgentId

EXAMPLE = {"agent_id": "claude-code"}


class KeyDetail(Output):
    key_id: str
    algorithm: Literal["ed25519"] = "ed25519"
    public_key_bytes: str
    status: Literal["active", "revoked"]
    added_at: Instant
    revoked_at: Instant | None


def describe_key(key_id: str, key: SigningKey) -> KeyDetail:
    return KeyDetail(
        key_id=key_id,
        public_key_bytes=b64encode(key.public_key).decode(),
        status="active" if key.revoked_at is None else "revoked",
        added_at=key.added_at,
        revoked_at=key.revoked_at,
    )


class AgentDetail(Output):
    agent_id: str
    chain_key: str
    display_name: str
    description: str
    status: Literal["active", "disabled"]
    signing_required: bool
    keys: list[KeyDetail]
    registered_at: Instant


def _describe(chain: Chain, agent_id: str, agent: Agent) -> AgentDetail:
    return AgentDetail(
        agent_id=agent_id,
        chain_key=chain.name,
        display_name=agent.display_name or agent_id,
        description=agent.description,
        status="disabled" if agent.disabled else "active",
        signing_required=bool(agent.keys),
        keys=[describe_key(*each) for each in agent.keys.items()],
        registered_at=agent.registered_at,
    )


async def _fetch(chain: Chain, agent_id: str) -> AgentDetail:
    agent = await chain.log.record(Agent, agent_id)
    if not agent.registered_at:
        raise no_such_agent(agent_id)
    return _describe(chain, agent_id, agent)


class UpsertAgent(InChain):
    agent_id: AgentId
    display_name: Label | None = None
    description: Description | None = None


@operation("POST /v1/agents", WRITE, tool="ianagents_upsert_agent", example=EXAMPLE)
async def upsert_agent(call: Call, request: UpsertAgent) -> AgentDetail:
    """Register an agent in a chain, or change its name or description."""
    chain = await call.chain_or_new(request.chain_key)
    described = AgentDescribed(**request.model_dump(exclude={"chain_key"}))
    await call.send(chain, DescribeAgent(described=described))
    return await _fetch(chain, request.agent_id)


class ListAgents(Input):
    chain_key: Label | None = None
    """By default, every chain."""
    limit: Annotated[int, Field(ge=1, le=1000)] = 200
    offset: Offset = 0


class AgentList(Output):
    agents: list[AgentDetail]
    total: int


@operation("GET /v1/agents", READ, tool="ianagents_list_agents")
async def list_agents(call: Call, request: ListAgents) -> AgentList:
    """List the agents of a chain, or of all chains."""

    async def agents_of(chain: Chain) -> list[tuple[Chain, str, Agent]]:
        return [(chain, *each) for each in sorted((await chain.log.records_of(Agent)).items())]

    by_chain = await in_each_chain(call, request.chain_key, agents_of)
    found = [each for agents in by_chain for each in agents]
    page = found[request.offset : request.offset + request.limit]
    return AgentList(agents=[_describe(*each) for each in page], total=len(found))


class GetAgent(InChain):
    agent_id: Label


@operation("GET /v1/agents/{agent_id}", READ, example=EXAMPLE)
async def get_agent(call: Call, request: GetAgent) -> AgentDetail:
    """One agent, with its public keys."""
    return await _fetch(await call.chain(request.chain_key), request.agent_id)


class Switch(Input):
    agent_id: AgentId
    chain_key: Label | None = None
    """By default, every chain that has this agent and that this key can change."""


class Switched(Output):
    agent_id: str
    status: Literal["active", "disabled"]
    chain_keys: list[str]
    """The chains where this now holds."""


@operation(
    "POST /v1/agents/{agent_id}/disable", WRITE, tool="ianagents_disable_agent", example=EXAMPLE
)
async def disable_agent(call: Call, request: Switch) -> Switched:
    """Refuse all that an agent writes from now on. Its thoughts stay. Only an admin can undo it."""
    return await _switch(call, request, disabled=True)


@operation("POST /v1/agents/{agent_id}/enable", MANAGE, example=EXAMPLE)
async def enable_agent(call: Call, request: Switch) -> Switched:
    """Let a disabled agent write again."""
    return await _switch(call, request, disabled=False)


async def _switch(call: Call, request: Switch, disabled: bool) -> Switched:
    agent_id, names = request.agent_id, []

    async def switch(chain: Chain) -> None:
        if (await chain.log.record(Agent, agent_id)).registered_at:
            await call.send(chain, SwitchAgent(agent_id=agent_id, disabled=disabled))
            names.append(chain.name)

    await in_each_chain(call, request.chain_key, switch)
    if not names:
        raise no_such_agent(agent_id)
    status: Literal["active", "disabled"] = "disabled" if disabled else "active"
    return Switched(agent_id=agent_id, status=status, chain_keys=names)
