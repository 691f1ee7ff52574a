"""The prompts that set a chat platform up to use a chain."""

from functools import cache
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlencode

from pydantic import StringConstraints

from ian_accounts import api_keys
from ian_accounts.access import MANAGE, READ, WRITE, AccessMode, Caller, Permission, Reach
from ian_common.errors import Forbidden, Invalid, Unauthenticated
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Output
from ian_memory.api.operation import operation
from ian_memory.chains.directory import Chain, qualified_name
from ian_memory.pages.addresses import Addresses

if TYPE_CHECKING:
    from jinja2 import Environment

_PLACEHOLDER = "YOUR_KEY"


class WantPrompts(InChain):
    api_key: Annotated[str, StringConstraints(max_length=256, strip_whitespace=True)] | None = None
    """The key to put in them, best the chain's own. By default, the key that makes this request."""


class ByPlatform(Output):
    claude: str
    """For a Claude.ai project, which runs curl."""
    chatgpt: str
    """For ChatGPT, which opens links to read, and shows links to save."""
    gemini: str
    """For Gemini, which reads the memory page if it is on, and shows links to save."""
    mcp: str
    """For Claude Code, Cursor and other MCP clients."""


class Prompts(Output):
    chain_key: str
    access_mode: AccessMode
    can_save: bool
    prompts: ByPlatform
    warnings: list[str]


@operation("POST /v1/chains/{chain_key}/prompts", READ, reads_only=True)
async def platform_prompts(call: Call, request: WantPrompts) -> Prompts:
    """Prompts for Claude, ChatGPT, Gemini and MCP clients, fitted to what their key may do."""
    chain = await call.chain(request.chain_key)
    key, holder = await _key_and_holder(call, chain, request.api_key)
    # The address outlives any key, so only those who could revoke it are told it.
    manages = _allows(call.caller, chain, MANAGE)
    page_url = await call.runtime.part(Addresses).of(chain) if manages else None
    can_save = _allows(holder, chain, WRITE)
    name = chain.name if holder.reach <= Reach.workspace else qualified_name(holder, chain)
    url, secret = call.runtime.platform.settings.url, key or _PLACEHOLDER
    facts = {
        "chain": name,
        "can_save": can_save,
        "page_url": page_url,
        "memo_url": url("/memo?" + urlencode({"k": secret, "c": name})),
        "mcp_url": url("/mcp?" + urlencode({"key": secret, "profile": "core", "chain": name})),
    }
    prompts = {
        platform: _templates().get_template(f"{platform}.txt").render(facts)
        for platform in ByPlatform.model_fields
    }
    return Prompts(
        chain_key=chain.name,
        access_mode=chain.settings.access_mode,
        can_save=can_save,
        prompts=ByPlatform(**prompts),
        warnings=_warnings(key, holder),
    )


async def _key_and_holder(call: Call, chain: Chain, given: str | None) -> tuple[str | None, Caller]:
    """Keys are stored only as hashes, so it comes from the request. A session token never does."""
    if given is None:
        return None if call.caller.reach is Reach.session else call.origin.credential, call.caller
    useless = Invalid("api_key: this is not a live key that reaches the chain.", field="api_key")
    try:
        holder = await call.runtime.authenticator.caller(given)
    except Unauthenticated:
        raise useless from None
    if not (given.startswith(api_keys.PREFIX) and holder.reaches(chain.workspace_id, chain.id)):
        raise useless
    return given, holder


def _allows(caller: Caller, chain: Chain, permission: Permission) -> bool:
    try:
        caller.require(permission)
        caller.require_in(chain.workspace_id, permission)
        caller.require_mode(chain.settings.access_mode, permission)
    except Forbidden:
        return False
    return True


def _warnings(key: str | None, holder: Caller) -> list[str]:
    if key is None:
        return [f"Replace {_PLACEHOLDER} with the chain's key, or send that as api_key."]
    if holder.reach > Reach.chain:
        return [f"This key reaches a whole {holder.reach.name}. Send the chain's own as api_key."]
    return []


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("ian_memory.simple", "prompts")
    return Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True)
