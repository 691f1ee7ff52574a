"""The clients repeat some writes. This checks that the server really does each of them once."""

import inspect
from keyword import iskeyword

from ian_memory.catalogue import BY_NAME, OPERATIONS
from ianagents import ApiError, IanClient
from tests.auth.matrix.requests import locators
from tests.auth.matrix.world import Place

PRELUDES = {"agents": ["upsert_agent", "add_agent_key"], "skills": ["upload_skill"]}
# These must succeed here, since nothing in their declarations says that they can be repeated.
BY_HEADER_ALONE = {"agents", "lifecycle", "skills", "tags"}


def is_keyed(operation):
    method = getattr(IanClient, operation.name, None)
    return method and "idempotency_key" in inspect.signature(method).parameters


def call(client, operation, place, **more):
    given = {**operation.example, **locators(operation, place), **more}
    if "flush" in operation.input.model_fields:
        given["flush"] = True
    try:
        method = getattr(client, operation.name)
        return method(**{f"{k}_" if iskeyword(k) else k: each for k, each in given.items()})
    except ApiError as error:
        return error.code


def furnished(client, operation):
    """A chain that has what the operation's example refers to, and the arguments that name it."""
    name, more = operation.name, {}
    saved = client.append_batch(name, [{"content": "Sky"}, {"content": "Tea"}], agent_id="tester")
    uuids = [each["uuid"] for each in saved["results"]]
    chain = client.set_access(name, "admin")
    project = chain["customer_uuid"], chain["project_uuid"]
    if operation.feature == "project":
        entries = [{"name": each, "type": "entity"} for each in ("Ana", "Bo")]
        uuids = client.commit_batch(*project, entries=entries)["entries"]
        if name == "remove_relationship":
            client.set_relationship(*project, *uuids, "mentor of", flush=True)
    if operation.feature == "audit" and "session_id" in operation.example:
        more["session_id"] = client.start_audit_session(name, "Test", "tester")["session_id"]
    place = Place(name, name, 0, *project, uuids, "")
    for earlier in PRELUDES.get(operation.feature, ()):
        if earlier != name:
            call(client, BY_NAME[earlier], place)
    return place, more


def test_each_keyed_write_gives_the_same_reply_again_and_adds_nothing(api):
    with IanClient(api.key, api.url) as client:
        for operation in filter(is_keyed, OPERATIONS):
            place, more = furnished(client, operation)
            first, again = (
                (
                    call(client, operation, place, idempotency_key=operation.name, **more),
                    client.chain_status(place.name)["size"],
                )
                for _ in range(2)
            )
            assert first == again, operation.name
            if operation.feature in {*BY_HEADER_ALONE, "project", "audit", "thoughts"}:
                assert isinstance(first[0], dict), (operation.name, first)
