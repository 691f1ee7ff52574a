from typing import Annotated, ClassVar
from urllib.parse import urlencode

from pydantic import AfterValidator, Field

from ian_accounts.access import MANAGE, READ, READ_WORKSPACE, Grant, Reach, Tier, TierName
from ian_accounts.accounts import Accounts
from ian_accounts.api_keys import Scope, keys_with
from ian_accounts.connectors import Connector, ConnectorProfile
from ian_common.errors import Conflict, Invalid, NotFound
from ian_memory.api.call import Call
from ian_memory.api.models import Description, Input, Instant, Label, Labels, Nothing, Output, RowId
from ian_memory.api.operation import DECLARED, operation
from ian_memory.chains.directory import Chain
from ian_memory.chains.events import ChainConfigured
from ian_memory.chains.names import Slug, place_for
from ian_memory.chains.rules import ConfigureChain
from ian_memory.connectors.presets import PRESETS, preset_named
from ian_memory.thoughts.appending import AgentId
from ian_memory.thoughts.vocabulary import SERVER_AGENT

_EXAMPLE = {"connector_key": "ariana-bot"}


class PresetDetail(Output):
    connector_type: str
    description: str
    instructions: str
    tools: list[str] | None
    """Null means every tool."""


class PresetList(Output):
    presets: list[PresetDetail]


@operation("GET /v1/connectors/presets", READ)
async def list_presets(call: Call, request: Nothing) -> PresetList:
    """List the presets. Each serves as a connector's type, and as an MCP profile."""
    return PresetList(
        presets=[
            PresetDetail(connector_type=name, **preset._asdict())
            for name, preset in PRESETS.items()
        ]
    )


class ConnectorDetail(Output):
    id: int
    connector_key: str
    connector_type: str
    display_name: str
    workspace_id: int
    tier: str
    default_chain_key: str
    chain_keys: list[str]
    """Less any that were deleted, or moved to another workspace."""
    agent_id: str
    tools: list[str] | None
    identity: str
    created_at: Instant


async def _detail(call: Call, connector: Connector) -> ConnectorDetail:
    profile = connector.profile
    chains = [await call.runtime.directory.get(chain_id) for chain_id in profile.chain_ids]
    return ConnectorDetail(
        id=connector.id,
        connector_key=profile.connector_key,
        connector_type=profile.connector_type,
        display_name=profile.display_name,
        workspace_id=connector.workspace_id,
        tier=profile.tier.name,
        default_chain_key=profile.default_chain_key,
        chain_keys=[c.name for c in chains if c and c.workspace_id == connector.workspace_id],
        agent_id=profile.agent_id,
        tools=None if profile.tools is None else list(profile.tools),
        identity=profile.identity,
        created_at=connector.created_at,
    )


def _not_reserved(key: str) -> str:
    """It stands in a path beside /presets, and is also the default agent id."""
    if key.casefold() in ("presets", SERVER_AGENT):
        raise ValueError("this key is reserved. Choose another")
    return key


class NewConnector(Input):
    connector_key: Annotated[Slug, AfterValidator(_not_reserved)]
    connector_type: Label = "core"
    """A preset."""
    display_name: Label | None = None
    workspace_id: RowId | None = None
    """By default, that of its default chain."""
    default_chain_key: Label | None = None
    """Created if it is missing. By default, the connector's key."""
    chain_keys: Labels = Field(default_factory=list)
    """Other chains of the workspace that it may reach."""
    agent_id: AgentId | None = None
    """By default, the connector's key."""
    tier: TierName = "editor"
    tools: Labels | None = None
    """In place of the preset's."""
    identity: Description | None = None
    """Told to the model when it connects, before the preset's instructions."""


class ConnectorKey(Output):
    connector: ConnectorDetail
    api_key: str
    """Shown once."""
    mcp_url: str


class CreatedConnector(ConnectorKey):
    creates: ClassVar[bool] = True


@operation("POST /v1/connectors", MANAGE, example=_EXAMPLE)
async def create_connector(call: Call, request: NewConnector) -> CreatedConnector:
    """Make a key for one agent, held to some chains and tools, with defaults and an identity."""
    key = request.connector_key
    preset = preset_named(request.connector_type, "connector_type")
    tools = preset.tools if request.tools is None else _known_tools(request.tools)
    grant, default_name = await _home_of(call, request)
    await _require_room(call.runtime.accounts, grant, key)
    others = [await call.chain(f"{grant.workspace_id}/{name}") for name in request.chain_keys]
    default = await call.chain_or_new(f"{grant.workspace_id}/{default_name}")
    if not default.exists:
        await call.send(default, ConfigureChain(settings=ChainConfigured()))
    display_name, agent_id = request.display_name or key, request.agent_id or key
    profile = ConnectorProfile(
        connector_key=key,
        connector_type=request.connector_type,
        display_name=display_name,
        tier=Tier[request.tier],
        default_chain_key=default.name,
        agent_id=agent_id,
        chain_ids=tuple(dict.fromkeys(chain.id for chain in (default, *others))),
        tools=tools,
        identity=request.identity or _identity(display_name, agent_id, default),
        instructions=preset.instructions,
    )
    async with call.changing_accounts(grant.workspace_id) as accounts:
        await _require_room(accounts, grant, key)
        connector = await accounts.connectors.create(grant.workspace_id, profile)
        secret = await _replace_key(call, accounts, connector)
    return CreatedConnector(**dict(await _with_key(call, connector, secret)))


def _known_tools(tools: list[str]) -> tuple[str, ...]:
    known = {"ianagents_run", *(each.tool for each in DECLARED)}
    for tool in tools:
        if tool not in known:
            raise Invalid(f"tools: there is no {tool!r}. GET /v1/info lists them.", field="tools")
    return tuple(dict.fromkeys(tools))


async def _home_of(call: Call, request: NewConnector) -> tuple[Grant, str]:
    """The connector's workspace, and the bare name of its default chain."""
    caller, chain_key = call.caller, request.default_chain_key or request.connector_key
    if request.workspace_id is not None:
        caller = caller.within(call.workspace(str(request.workspace_id)))
    if chain := await call.runtime.directory.find(caller, chain_key):
        return call.workspace(str(chain.workspace_id)), chain.name
    grant, name = place_for(caller, chain_key)
    return call.workspace(str(grant.workspace_id)), name


async def _require_room(accounts: Accounts, grant: Grant, connector_key: str) -> None:
    if await accounts.connectors.within([grant.workspace_id], connector_key):
        raise Conflict(
            "This workspace already has a connector of this key. Choose another.",
            code="connector_exists",
            field="connector_key",
        )
    workspace = await accounts.workspaces.get(grant.workspace_id)
    workspace.plan.allow("connectors", workspace.connectors + 1)


def _identity(display_name: str, agent_id: str, chain: Chain) -> str:
    return (
        f"You are {display_name}. You write as the agent {agent_id}, and your memory is the chain "
        f"{chain.name}: leave out agent_id and chain_key, and they are filled in."
    )


class ConnectorList(Output):
    connectors: list[ConnectorDetail]


@operation("GET /v1/connectors", READ_WORKSPACE)
async def list_connectors(call: Call, request: Nothing) -> ConnectorList:
    """List the connectors of the workspaces that this key can reach."""
    connectors = await call.runtime.accounts.connectors.within(list(call.caller.grants))
    return ConnectorList(connectors=[await _detail(call, each) for each in connectors])


class OneConnector(Input):
    connector_key: Label
    workspace_id: RowId | None = None
    """Needed only where two workspaces use the same key."""


async def _find(call: Call, request: OneConnector) -> Connector:
    workspace_ids = [each for each in call.caller.grants if request.workspace_id in (None, each)]
    found = await call.runtime.accounts.connectors.within(workspace_ids, request.connector_key)
    if not found:
        raise NotFound("No such connector is within this key's reach.", field="connector_key")
    if len(found) > 1:
        raise Conflict(
            "Several workspaces have a connector of this key. Give workspace_id.",
            code="ambiguous_connector",
            field="workspace_id",
            choices=[each.workspace_id for each in found],
        )
    call.workspace(str(found[0].workspace_id))
    return found[0]


@operation("GET /v1/connectors/{connector_key}", READ_WORKSPACE, example=_EXAMPLE)
async def get_connector(call: Call, request: OneConnector) -> ConnectorDetail:
    """A connector's chains, tools and identity."""
    return await _detail(call, await _find(call, request))


@operation(
    "POST /v1/connectors/{connector_key}/regenerate-key", MANAGE, destructive=True, example=_EXAMPLE
)
async def regenerate_connector_key(call: Call, request: OneConnector) -> ConnectorKey:
    """Revoke a connector's key, and make a new one."""
    connector = await _find(call, request)
    async with call.changing_accounts(connector.workspace_id) as accounts:
        secret = await _replace_key(call, accounts, connector)
    return await _with_key(call, connector, secret)


async def _replace_key(call: Call, accounts: Accounts, connector: Connector) -> str:
    profile = connector.profile
    scope = Scope(Reach.connector, profile.tier, connector.workspace_id, connector_id=connector.id)
    await accounts.keys.revoke(keys_with(connector_id=connector.id))
    return (await accounts.keys.issue(call.caller.user_id, profile.connector_key, scope))[1]


async def _with_key(call: Call, connector: Connector, secret: str) -> ConnectorKey:
    query = {"key": secret}
    if connector.profile.connector_type == "chatgpt":
        query["profile"] = "chatgpt"  # Only the profile gives its tools ChatGPT's names.
    mcp_url = call.runtime.platform.settings.url(f"/mcp?{urlencode(query)}")
    return ConnectorKey(connector=await _detail(call, connector), api_key=secret, mcp_url=mcp_url)


class DeletedConnector(Output):
    connector_key: str
    deleted: bool = True


@operation("DELETE /v1/connectors/{connector_key}", MANAGE, destructive=True, example=_EXAMPLE)
async def delete_connector(call: Call, request: OneConnector) -> DeletedConnector:
    """Delete a connector and its key. Its chains stay."""
    connector = await _find(call, request)
    async with call.changing_accounts(connector.workspace_id) as accounts:
        await accounts.connectors.delete(connector.id)
    return DeletedConnector(connector_key=request.connector_key)
