"""Which language model a call may use, and on whose key."""

from ian_inference.llm import Llm, LlmSettings
from ian_memory.api.call import Call
from ian_memory.api.models import Input

_SETTINGS = LlmSettings.load()


class UsesLlm(Input):
    openai_api_key: str | None = None
    """Used for this request only, and never stored."""


async def llm_for(call: Call, request: UsesLlm) -> Llm:
    """On the request's key, or else the account's, or else the server's."""
    # A write's receipt holds a hash of the arguments, and the key is to leave no trace at all.
    call.arguments = {
        name: each for name, each in call.arguments.items() if name != "openai_api_key"
    }
    if request.openai_api_key:
        return Llm(_SETTINGS, request.openai_api_key)
    user = await call.runtime.accounts.users.get(call.caller.user_id)
    return Llm(_SETTINGS, user.profile.openai_api_key if user else None)
