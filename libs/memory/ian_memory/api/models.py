"""The bases of requests and replies, and the field types that they share."""

import contextlib
import json
import math
import re
import types
from collections.abc import AsyncGenerator, Iterable
from datetime import date, datetime
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Union, get_args, get_origin
from uuid import UUID

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    SkipValidation,
    StringConstraints,
    WithJsonSchema,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import PydanticCustomError

from ian_common import clock

MAX_TEXT_CHARACTERS = 256 * 1024
MAX_LABEL_CHARACTERS = 256
MAX_LIST_ITEMS = 100
MAX_PAGE = 100
MAX_JSON_DEPTH = 16
MAX_JSON_BYTES = 64 * 1024


class Input(BaseModel):
    """A request, or a part of one. A field's docstring is its description."""

    # Any length limit also makes pydantic refuse lone surrogates, which UTF-8 cannot hold.
    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        str_max_length=MAX_TEXT_CHARACTERS,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _as_clients_send_it(cls, data: Any) -> Any:
        """Some clients send null for what they leave out, and lists as strings of JSON."""
        if not isinstance(data, dict):
            return data
        shapes = field_shapes(cls)
        tidy = {}
        for name, value in data.items():
            shape = shapes.get(name)
            if shape is None:
                raise _unknown_field(name, cls)
            if shape.is_structured and isinstance(value, str):
                with contextlib.suppress(ValueError, RecursionError):
                    value = json.loads(value)
            if value is not None or shape.is_nullable:
                tidy[name] = value
        return tidy


class Shape(NamedTuple):
    is_list: bool
    is_structured: bool
    is_nullable: bool


@cache
def field_shapes(model: type[Input]) -> dict[str, Shape]:
    """By each name that a request may use."""
    shapes = {}
    for name, field in model.model_fields.items():
        kinds = list(_alternatives(field.annotation))
        is_structured = str not in kinds and any(
            isinstance(kind, type) and issubclass(kind, list | dict | BaseModel) for kind in kinds
        )
        aliases = getattr(field.validation_alias, "choices", [field.validation_alias or name])
        for alias in aliases:
            shapes[str(alias)] = Shape(list in kinds, is_structured, types.NoneType in kinds)
    return shapes


def _alternatives(annotation: Any) -> Iterable[Any]:
    origin = get_origin(annotation)
    if origin is Annotated:
        yield from _alternatives(get_args(annotation)[0])
    elif origin in (Union, types.UnionType):
        for option in get_args(annotation):
            yield from _alternatives(option)
    else:
        yield str if origin is Literal else origin or annotation


def _unknown_field(name: str, model: type[Input]) -> PydanticCustomError:
    """A body can hold thousands, so the nearest name is found only for those that are reported."""
    context = {"name": name[:64].encode(errors="replace").decode(), "model": model}
    return PydanticCustomError("unknown_field", "unknown field.", context)


class Nothing(Input):
    pass


class Output(BaseModel):
    model_config = ConfigDict(
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    creates: ClassVar[bool] = False
    """Whether this reply says that something new was stored."""


class Text(Output):
    """A reply that is sent as it is, not as JSON."""

    text: str
    media_type: str = "text/plain"
    next_cursor: str | None = None
    """Set when the text was cut short."""


class Stream(Output):
    """A reply that is sent as it is made. Refuse before returning one: its status is 200.

    As server-sent events, each part is one event, named by its `event` field if it has one. With
    any other media type, strings are sent as they are and models as lines of JSON.
    """

    parts: SkipJsonSchema[SkipValidation[AsyncGenerator[Output | str]]] = Field(exclude=True)
    """Closed when the client goes away."""
    media_type: str = "text/event-stream"
    filename: str | None = None
    """Makes a browser save the reply."""

    model_config = ConfigDict(arbitrary_types_allowed=True)


_RELATIVE = re.compile(r"([0-9]{1,4}) ?([mhdw])")
_UNITS = {"m": clock.MINUTE, "h": clock.HOUR, "d": clock.DAY, "w": 7 * clock.DAY}


def _parse_time(value: object, end_of_day: bool = False) -> int:
    text = value.strip() if isinstance(value, str) else ""
    if relative := _RELATIVE.fullmatch(text):
        return clock.now() - int(relative[1]) * _UNITS[relative[2]]
    try:
        # An offset's plus sign arrives as a space when a query string was not escaped.
        moment = datetime.fromisoformat(re.sub(r"(?<=:\d\d)(\.\d+)? (?=\d)", r"\1+", text.upper()))
        instant = clock.from_datetime(moment)
        for showable in (instant, instant + clock.DAY):
            clock.to_datetime(showable)
    except (ValueError, OverflowError):
        raise ValueError(
            "give a time such as 2026-03-21T14:30:00Z, a date, or an age: 30m, 6h, 3d, 1w"
        ) from None
    with contextlib.suppress(ValueError):
        date.fromisoformat(text)
        return instant + (clock.DAY - 1 if end_of_day else 0)
    return instant


def parse_uuid(text: str) -> str:
    try:
        return str(UUID(text))
    except ValueError:
        raise ValueError("this is not a UUID") from None


def _not_blank(text: str) -> str:
    if text.isspace():
        raise ValueError("this cannot be blank")
    return text


def _storable(document: dict[str, Any]) -> dict[str, Any]:
    """Walks a level at a time, and stops as soon as a limit is passed."""
    too_large = ValueError(f"this is over {MAX_JSON_BYTES // 1024} KiB as JSON")
    level: list[Any] = [document]
    depth = seen = 0
    while level:
        depth, seen, inner = depth + 1, seen + len(level), list[Any]()
        if seen > MAX_JSON_BYTES:
            raise too_large
        for value in level:
            if isinstance(value, dict | list):
                if depth > MAX_JSON_DEPTH:
                    raise ValueError(f"this is nested more than {MAX_JSON_DEPTH} deep")
                inner += value.values() if isinstance(value, dict) else value
            elif isinstance(value, float) and not math.isfinite(value):
                raise ValueError("numbers must be finite")
            elif isinstance(value, int) and not -(2**63) <= value < 2**63:
                raise ValueError("whole numbers must fit in 64 bits. Send larger ones as strings")
        level = inner
    try:
        encoded = json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode()
    except UnicodeEncodeError:
        raise ValueError("this holds half of a surrogate pair, which is not text") from None
    if len(encoded) > MAX_JSON_BYTES:
        raise too_large
    return document


_TIME_SCHEMA = WithJsonSchema({"type": "string", "examples": ["2026-03-21T14:30:00Z", "3d"]})
When = Annotated[int, BeforeValidator(lambda value: _parse_time(value)), _TIME_SCHEMA]
Until = Annotated[int, BeforeValidator(lambda value: _parse_time(value, True)), _TIME_SCHEMA]
"""A time at which a bare date means the end of that day."""
Instant = Annotated[
    int, PlainSerializer(clock.iso), WithJsonSchema({"type": "string", "format": "date-time"})
]

Uuid = Annotated[str, AfterValidator(parse_uuid)]
RowId = Annotated[int, Field(ge=1, lt=2**63)]
Label = Annotated[
    str, StringConstraints(min_length=1, max_length=MAX_LABEL_CHARACTERS, strip_whitespace=True)
]
Labels = Annotated[list[Label], Field(max_length=MAX_LIST_ITEMS)]
Description = Annotated[str, StringConstraints(max_length=4096)]
Content = Annotated[
    str, StringConstraints(min_length=1, max_length=MAX_TEXT_CHARACTERS), AfterValidator(_not_blank)
]
Query = Annotated[str, StringConstraints(max_length=16 * 1024)]
Fraction = Annotated[float, Field(ge=0, le=1)]
PageSize = Annotated[int, Field(ge=1, le=MAX_PAGE)]
Offset = Annotated[int, Field(ge=0, lt=2**31)]
JsonObject = Annotated[dict[str, Any], AfterValidator(_storable)]
"""Free-form JSON that is safe to store and to send back."""


class InChain(Input):
    chain_key: Label
    """The chain's name, or workspace/chain."""


class Idempotent(Input):
    idempotency_key: Label | None = None
    """Repeating a request under the same key returns the first result."""
