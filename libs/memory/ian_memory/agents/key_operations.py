from base64 import b64decode
from typing import Annotated, ClassVar, Literal

from nacl.bindings import crypto_core_ed25519_is_valid_point, crypto_sign_PUBLICKEYBYTES
from pydantic import AfterValidator, BeforeValidator

from ian_accounts.access import MANAGE
from ian_memory.agents.events import AgentKeyAdded
from ian_memory.agents.operations import KeyDetail, describe_key
from ian_memory.agents.rules import AddAgentKey, Agent, RevokeAgentKey
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Label
from ian_memory.api.operation import operation
from ian_memory.chains.directory import Chain
from ian_memory.thoughts.appending import AgentId

_EXAMPLE = {"agent_id": "signer", "key_id": "k1"}
_EXAMPLE_KEY = "11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo="


def _public_key(text: str) -> str:
    key = b64decode(text, validate=True)
    if len(key) != crypto_sign_PUBLICKEYBYTES or not crypto_core_ed25519_is_valid_point(key):
        raise ValueError("give the 32 raw bytes of an Ed25519 public key, in base64")
    return text


class OneKey(InChain):
    agent_id: AgentId
    key_id: Label


class NewKey(OneKey):
    algorithm: Annotated[Literal["ed25519"], BeforeValidator(lambda name: str(name).lower())] = (
        "ed25519"
    )
    public_key_bytes: Annotated[Label, AfterValidator(_public_key)]
    """The 32 raw bytes, in base64."""


class AgentKey(KeyDetail):
    agent_id: str
    chain_key: str


class AddedAgentKey(AgentKey):
    creates: ClassVar[bool] = True


async def _fetch(chain: Chain, request: OneKey) -> AgentKey:
    key = (await chain.log.record(Agent, request.agent_id)).keys[request.key_id]
    detail = describe_key(request.key_id, key)
    return AgentKey(agent_id=request.agent_id, chain_key=chain.name, **dict(detail))


@operation(
    "POST /v1/agents/{agent_id}/keys", MANAGE, example=_EXAMPLE | {"public_key_bytes": _EXAMPLE_KEY}
)
async def add_agent_key(call: Call, request: NewKey) -> AddedAgentKey:
    """Register a public key. From then on, the agent must sign all that it writes in the chain."""
    chain = await call.chain_or_new(request.chain_key)
    public_key = b64decode(request.public_key_bytes)
    added = AgentKeyAdded(agent_id=request.agent_id, key_id=request.key_id, public_key=public_key)
    await call.send(chain, AddAgentKey(added=added))
    return AddedAgentKey(**dict(await _fetch(chain, request)))


@operation("DELETE /v1/agents/{agent_id}/keys/{key_id}", MANAGE, destructive=True, example=_EXAMPLE)
async def revoke_agent_key(call: Call, request: OneKey) -> AgentKey:
    """Revoke a key for good. An agent with no active key cannot write until it has a new one."""
    chain = await call.chain(request.chain_key)
    await call.send(chain, RevokeAgentKey(agent_id=request.agent_id, key_id=request.key_id))
    return await _fetch(chain, request)
