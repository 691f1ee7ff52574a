"""Whether an agent may write a text. Its first key makes signing mandatory, for good."""

from base64 import b64decode

from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey

from ian_common.errors import Forbidden
from ian_common.log.state import State
from ian_memory.agents.rules import Agent
from ian_memory.thoughts.events import ThoughtText


def admit(state: State, agent_id: str, text: ThoughtText) -> bool:
    """Raises `Forbidden`, or says whether a signature was checked."""
    agent = state.record(Agent, agent_id)
    if agent.disabled:
        raise Forbidden(
            "This agent is disabled in this chain. An admin can enable it.",
            code="agent_disabled",
            field="agent_id",
        )
    if not agent.keys:
        return False
    if not (text.signing_key_id and text.thought_signature):
        raise Forbidden(
            "This agent must sign what it writes. Send signing_key_id and thought_signature.",
            code="signature_required",
            field="thought_signature" if text.signing_key_id else "signing_key_id",
        )
    key = agent.keys.get(text.signing_key_id)
    if key is None or key.revoked_at is not None:
        raise Forbidden(
            "This agent has no such key, or it was revoked. Sign with a key that is active.",
            code="unknown_signing_key" if key is None else "signing_key_revoked",
            field="signing_key_id",
        )
    try:
        signature = b64decode(text.thought_signature, validate=True)
        VerifyKey(key.public_key).verify(text.content.encode(), signature)
    except (ValueError, BadSignatureError):
        raise Forbidden(
            "The signature does not match. Sign the content's UTF-8 bytes, and send it in base64.",
            code="invalid_signature",
            field="thought_signature",
        ) from None
    return True
