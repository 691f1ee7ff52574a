"""The OpenAPI document, from the declarations."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from ian_ingest_api.routes import PARAMETER
from ian_memory.api.failures import Failure
from ian_memory.api.models import Stream, Text
from ian_memory.api.operation import Operation
from ian_memory.server.operations import VERSION

_Schema = dict[str, Any]


def document(operations: Sequence[Operation], server_url: str) -> _Schema:
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [(Failure, "serialization")]
    for each in operations:
        models += [(each.input, "validation"), *((out, "serialization") for out in each.outputs)]
    refs, definitions = models_json_schema(models, ref_template="#/components/schemas/{model}")
    schemas = definitions["$defs"]
    paths: defaultdict[str, _Schema] = defaultdict(dict)
    for each in operations:
        request = schemas[refs[each.input, "validation"]["$ref"].rpartition("/")[2]]
        outputs = {output: refs[output, "serialization"] for output in each.outputs}
        failed = _json("The request was refused or failed.", refs[Failure, "serialization"])
        paths[each.path][each.method.lower()] = {
            "operationId": each.name,
            "tags": [each.feature],
            "description": each.description,
            "security": [{"bearer": []}] if each.permission else [],
            **_request(each, request),
            "responses": {**_responses(outputs), "default": failed},
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "ianagents", "version": VERSION},
        "servers": [{"url": server_url}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    }


def _request(operation: Operation, schema: _Schema) -> _Schema:
    in_path = PARAMETER.findall(operation.path)
    has_body = operation.method not in ("GET", "DELETE")
    properties, required = schema.get("properties", {}), schema.get("required", [])
    described: _Schema = {
        "parameters": [
            {
                "name": name,
                "in": "path" if name in in_path else "query",
                "required": name in in_path or name in required,
                "schema": field,
            }
            for name, field in properties.items()
            if name in in_path or not has_body
        ]
    }
    if has_body:
        body = {
            **schema,
            "properties": {name: each for name, each in properties.items() if name not in in_path},
            "required": [name for name in required if name not in in_path],
        }
        content = {"application/json": {"schema": body}}
        described["requestBody"] = {"required": bool(body["required"]), "content": content}
    return described


def _responses(outputs: dict[Any, _Schema]) -> _Schema:
    by_status = defaultdict(list)
    for output, ref in outputs.items():
        if output not in (Text, Stream):
            by_status["201" if output.creates else "200"].append(ref)
    responses = {
        status: _json("Success.", refs[0] if len(refs) == 1 else {"anyOf": refs})
        for status, refs in by_status.items()
    }
    if Text in outputs or Stream in outputs:
        content = responses.setdefault("200", {"description": "Success.", "content": {}})["content"]
        content["*/*" if Stream in outputs else "text/*"] = {"schema": {"type": "string"}}
    return responses


def _json(description: str, schema: _Schema) -> _Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
