"""What a client offers, in no particular language."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, models_json_schema

from ian_ingest_api.routes import PARAMETER
from ian_memory.api.models import Input, Output, Stream, Text
from ian_memory.api.operation import Operation
from ianagents.calls import Effect

Schema = dict[str, Any]
Model = type[BaseModel]

_RENAMED = {"fork_chain": "fork"}
# These write only through the log, which honours the Idempotency-Key header.
_LOGGED_FEATURES = {"agents", "lifecycle", "skills", "tags"}
# The clients' own names, and those that their languages need.
_TAKEN = set(
    "AgentKey Any Checkpoint Error Literal Mapping Omit Operations Part Pin Promise Record "
    "Sequence".split()
)
_PROJECT = {"customer_uuid": {"type": "string"}, "project_uuid": {"type": "string"}}
# Smaller bases would cost more lines than they save.
_LEAST_SHARED_FIELDS = 4


class Field(NamedTuple):
    name: str
    schema: Schema
    required: bool


class Shape(NamedTuple):
    name: str
    feature: str
    is_input: bool
    fields: list[Field]
    """Inherited ones included."""
    base: "Shape | None" = None

    @property
    def own_fields(self) -> list[Field]:
        return [each for each in self.fields if not self.base or each not in self.base.fields]


class Method(NamedTuple):
    name: str
    description: str
    route: str
    effect: Effect
    request: Shape
    reply: Schema | None
    """None if it is streamed."""
    traits: list[str]


class Surface:
    def __init__(self, operations: Sequence[Operation]) -> None:
        ends = [model for each in operations for model in (each.input, *each.outputs)]
        bases = [base for model in _declared(ends) for base in _declared(model.__mro__)]
        self._schemas, self._models = _schemas(dict.fromkeys(bases))
        self._uses = Counter(model.__name__ for model in self._schemas)
        self._shapes: dict[Model, Shape] = {}
        self.methods = {
            feature: [m for each in operations if each.feature == feature for m in self._for(each)]
            for feature in sorted({each.feature for each in operations})
        }

    def named(self, reference: Schema) -> Shape:
        return self._shape(self._models[reference["$ref"]])

    def within(self, schemas: Iterable[Schema], shapes: Iterable[Shape] = ()) -> list[Shape]:
        """These shapes, and all that they or the schemas refer to. Bases come before heirs."""
        found: dict[str, Shape] = {}

        def follow(schema: Schema) -> None:
            for each in parts_of(schema):
                if "$ref" in each:
                    add(self.named(each))

        def add(shape: Shape) -> None:
            if shape.base:
                add(shape.base)
            if shape.name not in found:
                found[shape.name] = shape
                for field in shape.fields:
                    follow(field.schema)
            assert found[shape.name] is shape, f"Two models of one feature are named {shape.name}."

        for shape in shapes:
            add(shape)
        for schema in schemas:
            follow(schema)
        return list(found.values())

    def _shape(self, model: Model) -> Shape:
        if model not in self._shapes:
            feature, name, fields = model.__module__.split(".")[1], model.__name__, self._of(model)
            if self._uses[name] > 1 or name in _TAKEN:
                name = feature.title() + name
            shared = [
                base
                for base in model.__mro__[1:]
                if base in self._schemas
                and len(inherited := self._of(base)) >= _LEAST_SHARED_FIELDS
                and all(each in fields for each in inherited)
            ]
            base = self._shape(max(shared, key=lambda b: len(b.model_fields))) if shared else None
            self._shapes[model] = Shape(name, feature, issubclass(model, Input), fields, base)
        return self._shapes[model]

    def _of(self, model: Model) -> list[Field]:
        """The fields, less those that a client fills in itself."""
        schema = self._schemas[model]
        properties, required = schema.get("properties", {}), set(schema.get("required", ()))
        hidden = set()
        if issubclass(model, Input):
            hidden = {"idempotency_key", "stream"}
            if "project_uuid" in properties:  # Only a tool can name a project by its chain.
                hidden.add("chain_key")
                required |= _PROJECT.keys()
                properties = properties | _PROJECT
            if model.__name__ == "NewThought":  # Its batch can name the agent.
                required.remove("agent_id")
        return [
            Field(name, {key: each[key] for key in each if key != "default"}, name in required)
            for name, each in properties.items()
            if name not in hidden
        ]

    def _for(self, operation: Operation) -> Iterator[Method]:
        given, request = operation.input.model_fields, self._shape(operation.input)
        required = {each.name for each in request.fields if each.required}
        assert required >= set(PARAMETER.findall(operation.path)), operation.name
        names = {field.name for shape in self.within([], [request]) for field in shape.fields}
        traits = {"signed": "thought_signature" in names, "paged": {"offset", "anchor"} & {*given}}
        references = {model: reference for reference, model in self._models.items()}
        replies = [
            {"type": "string"} if each is Text else {"$ref": references[each]}
            for each in operation.outputs
            if each is not Stream
        ]
        method = Method(
            _RENAMED.get(operation.name, operation.name),
            " ".join(operation.description.split()),
            f"{operation.method} {operation.path}",
            _effect(operation),
            request,
            {"anyOf": replies},
            [name for name, holds in traits.items() if holds],
        )
        if replies:
            yield method
        if Stream in operation.outputs:
            asks = ["asks_for_stream"] if "stream" in given else []
            yield method._replace(name=f"{method.name}_stream", reply=None, traits=asks)


def _effect(operation: Operation) -> Effect:
    fields = operation.input.model_fields
    if operation.reads_only:
        return "read"
    return (
        "keyed" if "idempotency_key" in fields or operation.feature in _LOGGED_FEATURES else "once"
    )


def parts_of(schema: Schema) -> Iterator[Schema]:
    """A schema and those inside it, without following references."""
    yield schema
    for each in (*alternatives(schema), schema.get("items"), schema.get("additionalProperties")):
        if isinstance(each, dict):
            yield from parts_of(each)


def alternatives(schema: Schema) -> list[Schema]:
    return [*schema.get("anyOf", ()), *schema.get("oneOf", ())]


def _declared(classes: Iterable[type]) -> list[Model]:
    return [
        each
        for each in classes
        if issubclass(each, Input | Output) and each not in (Input, Output, Text, Stream)
    ]


def _schemas(roots: Iterable[Model]) -> tuple[dict[Model, Schema], dict[str, Model]]:
    """Each model's schema, nested models' too, and the model behind each reference."""
    seen: dict[Model, None] = {}

    class Noting(GenerateJsonSchema):
        def model_schema(self, schema: Any) -> Schema:
            seen[schema["cls"]] = None
            return super().model_schema(schema)

    def with_modes(models: Iterable[Model]) -> list[tuple[Model, JsonSchemaMode]]:
        return [(m, "validation" if issubclass(m, Input) else "serialization") for m in models]

    models_json_schema(with_modes(roots), schema_generator=Noting)
    references, schemas = models_json_schema(with_modes(seen), ref_template="{model}")
    models = {references[model, mode]["$ref"]: model for model, mode in with_modes(seen)}
    return {model: schemas["$defs"][name] for name, model in models.items()}, models
