"""The OpenAPI document for a Custom GPT's actions, cut down to fit ChatGPT's limits."""

from typing import Any

from ian_ingest_api import openapi
from ian_memory.catalogue import BY_TOOL

# ChatGPT takes 30 operations. None of these erases anything or makes a key.
_TOOLS = (
    "recent_context search recall append supersede get_thought head versions archive unarchive "
    "set_ttl list_chains list_tags verify_integrity"
).split()
_MAX_DESCRIPTION = 300
_KEY = {
    "name": "key",
    "in": "query",
    "required": False,
    "description": "The API key, unless the action's authentication sends it.",
    "schema": {"type": "string"},
}


def document(server_url: str) -> dict[str, Any]:
    whole = openapi.document([BY_TOOL[f"ianagents_{name}"] for name in _TOOLS], server_url)
    for methods in whole["paths"].values():
        for operation in methods.values():
            operation["description"] = operation["description"][:_MAX_DESCRIPTION]
            operation["parameters"].append(_KEY)
            # Otherwise ChatGPT asks before every POST, a search included, with no "always allow".
            operation["x-openai-isConsequential"] = False
    return whole
