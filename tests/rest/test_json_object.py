import pytest
from pydantic import ValidationError

from ian_memory.api.failures import invalid
from ian_memory.api.models import Input, JsonObject


class Request(Input):
    payload: JsonObject | None = None


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    "payload", [{}, nested(16), {"é": ["\0", None, True, -(2**63), 1e308]}, {"a": "x" * 65_528}]
)
def test_json_within_the_limits_is_kept_as_sent(payload):
    assert Request(payload=payload).payload == payload


@pytest.mark.parametrize(
    ("payload", "problem"),
    [
        (nested(17), "16 deep"),
        ({"a": "x" * 65_529}, "64 KiB"),
        ({"a": [0] * 1_000_000}, "64 KiB"),
        ({"a": ["\ud83d"]}, "surrogate"),
        ({"a": {"\ud83d": 1}}, "surrogate"),
        ({"\ud83d": 1}, "unicode"),
        ({"a": [float("nan")]}, "finite"),
        ('{"a": 1e999}', "finite"),
        ({"a": 2**63}, "64 bits"),
    ],
    ids=range(9),
)
def test_other_json_is_refused_by_name(payload, problem):
    with pytest.raises(ValidationError) as caught:
        Request(payload=payload)
    refusal = invalid(caught.value)
    assert refusal.details["field"].startswith("payload")
    assert problem in refusal.message.encode().decode()
