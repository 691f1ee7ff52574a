from collections import Counter
from dataclasses import replace

import pytest
from pydantic import create_model

from ian_common.errors import WrongMethod
from ian_ingest_api import openapi
from ian_ingest_api.routes import PARAMETER, Routes
from ian_memory.api.models import Input, Output
from ian_memory.catalogue import BY_NAME, OPERATIONS


def declared(route, **changes):
    method, path = route.split()
    changes = {"reads_only": method == "GET", **changes}
    return replace(BY_NAME["info"], name=route, method=method, path=path, **changes)


ROUTES = Routes(
    [
        declared("GET /chains/{chain_key}"),
        declared("DELETE /chains/{chain_key}"),
        declared("POST /chains/fork"),
        declared("GET /chains/{chain_key}/status"),
        declared("GET /thoughts/{uuid}"),
        declared("POST /thoughts/search"),
        declared("GET /agents/{agent_id}"),
        declared("DELETE /agents/{id}"),
        declared("GET /agents/{agent_id}/{part}"),
        declared("GET /agents/{zone}/keys"),
        declared("GET /touch", reads_only=False),
    ]
)


@pytest.mark.parametrize(
    ("request_line", "route", "arguments"),
    [
        ("GET /chains/team/a/", "GET /chains/{chain_key}", {"chain_key": "team/a"}),
        ("HEAD /chains/caf%C3%A9", "GET /chains/{chain_key}", {"chain_key": "café"}),
        ("GET /chains/fork", "GET /chains/{chain_key}", {"chain_key": "fork"}),
        ("GET /chains/a/status", "GET /chains/{chain_key}/status", {"chain_key": "a"}),
        ("GET /chains/team/a/status", "GET /chains/{chain_key}/status", {"chain_key": "team/a"}),
        ("GET /chains/work%2Fstatus", "GET /chains/{chain_key}", {"chain_key": "work/status"}),
        ("GET /agents/a", "GET /agents/{agent_id}", {"agent_id": "a"}),
        ("DELETE /agents/a", "DELETE /agents/{id}", {"id": "a"}),
        ("GET /agents/a/keys", "GET /agents/{zone}/keys", {"zone": "a"}),
    ],
)
def test_the_most_specific_route_wins(request_line, route, arguments):
    operation, found = ROUTES.match(*request_line.split())
    assert (operation.name, found) == (route, arguments)


@pytest.mark.parametrize(
    ("request_line", "allowed"),
    [
        ("DELETE /chains/a/status", "GET HEAD"),
        ("GET /thoughts/search", "POST"),
        ("PUT /chains/fork", "DELETE GET HEAD POST"),
        ("HEAD /touch", "GET"),
    ],
)
def test_a_wrong_method_is_told_the_right_ones(request_line, allowed):
    with pytest.raises(WrongMethod) as caught:
        ROUTES.match(*request_line.split())
    assert caught.value.details["allowed"] == allowed.split()


def test_every_operation_is_reached_by_its_own_route_and_has_its_own_name():
    routes = Routes(OPERATIONS)
    for each in OPERATIONS:
        assert routes.match(each.method, PARAMETER.sub("x", each.path))[0] is each, each.path
    names = Counter(name for each in OPERATIONS for name in (each.name, each.tool) if name)
    assert [name for name, count in names.items() if count > 1] == []


def test_models_of_one_name_keep_their_own_schemas():
    operations = [
        declared(
            f"POST /{field}",
            input=create_model("Same", __base__=Input, **{field: int}),
            outputs=(create_model("Same", __base__=Output, **{field: str}),),
        )
        for field in "ab"
    ]
    document = openapi.document(operations, "")
    for field in "ab":
        described = document["paths"][f"/{field}"]["post"]
        request = described["requestBody"]["content"]["application/json"]["schema"]
        ref = described["responses"]["200"]["content"]["application/json"]["schema"]["$ref"]
        reply = document["components"]["schemas"][ref.rpartition("/")[2]]
        assert request["properties"][field]["type"] == "integer"
        assert reply["properties"][field]["type"] == "string"
