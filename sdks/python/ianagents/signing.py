"""Signs thoughts as they are sent."""

import os
from base64 import b64encode
from collections.abc import Mapping
from typing import Any, Self


class AgentKey:
    """An agent's Ed25519 key. Keep its 32-byte `seed` secret, and register its `public_key`."""

    def __init__(self, agent_id: str, key_id: str, seed: bytes) -> None:
        from nacl.signing import SigningKey

        self.agent_id, self.key_id, self.seed = agent_id, key_id, seed
        self._key = SigningKey(seed)
        self.public_key = b64encode(bytes(self._key.verify_key)).decode()

    @classmethod
    def generate(cls, agent_id: str, key_id: str) -> Self:
        return cls(agent_id, key_id, os.urandom(32))

    def sign(self, content: str) -> str:
        return b64encode(self._key.sign(content.encode()).signature).decode()


def signed(
    request: Mapping[str, Any], keys: Mapping[str, AgentKey], agent_id: str = ""
) -> dict[str, Any]:
    """A thought or a batch, with a signature on each thought whose agent's key is here."""
    agent_id = request.get("agent_id") or agent_id
    if "thoughts" in request:
        return {**request, "thoughts": [signed(t, keys, agent_id) for t in request["thoughts"]]}
    key, content = keys.get(agent_id), request.get("content")
    if key is None or not isinstance(content, str) or request.get("thought_signature"):
        return dict(request)
    return {**request, "signing_key_id": key.key_id, "thought_signature": key.sign(content)}
