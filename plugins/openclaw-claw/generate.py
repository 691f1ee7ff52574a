"""Writes src/operations.json from the server's declarations, for the tools in the manifest."""

import json
from pathlib import Path

from ian_mcp_gateway.schemas import Schema, input_schema
from ian_memory.api.operation import Operation
from ian_memory.catalogue import BY_TOOL

FOLDER = Path(__file__).parent
TARGET = FOLDER / "src" / "operations.json"

# The plugin fills these in, and the model has no say.
_SUPPLIED = "peer_id agent_id signing_key_id thought_signature idempotency_key".split()
# A chat has little use for these, and each costs tokens.
_LEFT_OUT = (
    "agent_ids agent_name confidence_min expected_head reinforce session_id thought_role "
    "thought_roles"
).split()


def _described(operation: Operation) -> Schema:
    schema = input_schema(operation.input)
    fields, hidden = schema["properties"], {*_SUPPLIED, *_LEFT_OUT}
    required = [name for name in schema.get("required", ()) if name not in {*hidden, "chain_key"}]
    return {
        "name": operation.tool,
        "description": " ".join(operation.description.split()),
        "route": f"{operation.method} {operation.path}",
        "readsOnly": operation.reads_only,
        "takesPeer": "peer_id" in fields,
        "properties": {name: field for name, field in fields.items() if name not in hidden},
        "required": required,
    }


def operations() -> str:
    manifest = json.loads((FOLDER / "openclaw.plugin.json").read_text(encoding="utf-8"))
    lines = (json.dumps(_described(BY_TOOL[tool])) for tool in manifest["contracts"]["tools"])
    return "[\n" + ",\n".join(lines) + "\n]\n"


if __name__ == "__main__":
    TARGET.write_text(operations(), encoding="utf-8")
