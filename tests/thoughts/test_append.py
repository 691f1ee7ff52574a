import json
import re
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest

from tests.support.api import CHAIN, error_of

NOTE = {"chain_key": CHAIN, "agent_id": "tester", "content": "A note."}
NO_SUCH_UUID = "550e8400-e29b-41d4-a716-446655440000"


def sha(text):
    return sha256(text.encode()).hexdigest()


def test_a_thought_comes_back_with_every_field(api):
    earlier = api.append("Using Vue 2")
    fields = {
        "agent_id": "claude-code-1",
        "thought_type": "Decision",
        "content": "Using React 18...",
        "thought_role": "Memory",
        "tags": ["frontend"],
        "concepts": ["ui-framework"],
        "refs": [{"uuid": earlier["uuid"], "relation": "corrects"}],
        "importance": 0.85,
        "confidence": 0.9,
        "session_id": "session-001",
        "agent_name": "Claude Code",
    }
    response = api.send("POST", "/v1/thoughts", chain_key=CHAIN, **fields)

    assert response.status_code == 201
    saved = response.json()
    assert (saved["id"], saved["position"], saved["chain_key"]) == (2, 1, CHAIN)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", saved["created_at"])
    assert api.get(f"/v1/thoughts/{saved['uuid']}").items() >= (fields | saved).items()


def test_the_three_hashes_link_the_thoughts(api):
    first, second = api.append("one"), api.append(" café\r\n\x00 ")

    assert (first["prev_hash"], first["chain_hash"]) == (None, sha(sha("one")))
    assert second["content_hash"] == sha(" café\r\n\x00 ")
    assert second["prev_hash"] == first["chain_hash"]
    assert second["chain_hash"] == sha(first["chain_hash"] + second["content_hash"])
    assert api.get("/v1/thoughts/head", chain_key=CHAIN)["content"] == " café\r\n\x00 "
    assert api.get("/v1/thoughts/genesis", chain_key=CHAIN)["uuid"] == first["uuid"]
    assert api.verify()["total_thoughts"] == 2


def test_a_retrospective_is_always_a_lesson(api):
    saved = api.post("/v1/thoughts/retrospective", **NOTE, thought_type="Plan")
    thought = api.get(f"/v1/thoughts/{saved['uuid']}")
    assert (thought["thought_type"], thought["thought_role"]) == ("LessonLearned", "Retrospective")


def test_types_ignore_case_and_separators_and_may_be_new(api):
    assert api.append("a1", thought_type="lesson_learned")["thought_type"] == "LessonLearned"
    assert api.append("b2", thought_type="Recipe")["thought_type"] == "Recipe"


def test_an_append_creates_its_chain_and_names_similar_ones(api):
    api.append("one", chain_key="my-project")
    saved = api.append("two", chain_key="my_project")
    assert (saved["chain_created"], saved["similar_chains"]) == (True, ["my-project"])
    assert "chain_created" not in api.append("three", chain_key="my_project")


BAD_FIELDS = [
    ({"content": ""}, "content"),
    ({"content": " \n"}, "content"),
    ({"content": None}, "content"),
    ({"content": 5}, "content"),
    ({"content": "\ud83d"}, "content"),
    ({"content": "x" * (256 * 1024 + 1)}, "content"),
    ({"agent_id": "\ud83d"}, "agent_id"),
    ({"agent_id": "ianagents"}, "agent_id"),
    ({"tags": ["\ud83d"]}, "tags.0"),
    ({"tags": "frontend"}, "tags"),
    ({"tags": ["x"] * 101}, "tags"),
    ({"importance": 1.5}, "importance"),
    ({"importance": float("nan")}, "importance"),
    ({"thought_type": "Decison"}, "thought_type"),
    ({"thought_type": "Desicion"}, "thought_type"),
    ({"thought_role": "Boss"}, "thought_role"),
    ({"refs": ["nonsense"]}, "refs.0.uuid"),
    ({"refs": [NO_SUCH_UUID]}, "refs"),
    ({"occurred_at": "01/02/2026"}, "occurred_at"),
    ({"occurred_at": "9999-12-31T23:59:59-12:00"}, "occurred_at"),
    ({"occurred_at": "0001-01-01T00:00:00+14:00"}, "occurred_at"),
    ({"chain_key": "two words"}, "chain_key"),
    ({"expected_head": "abc"}, "expected_head"),
    ({"tag": ["x"]}, "tag"),
    ({"\ud83d": 1}, "?"),
]


def test_a_bad_field_is_named_and_nothing_is_stored(api):
    for change, field in BAD_FIELDS:
        error = api.refused(422, "POST", "/v1/thoughts", **NOTE | change)
        assert error["field"] == field and field in error["message"]
    assert (
        "Did you mean tags?" in api.refused(422, "POST", "/v1/thoughts", **NOTE, tag=[])["message"]
    )
    assert api.get("/v1/chains")["chains"] == []


def test_an_unreadable_body_is_refused(api):
    for body in (b"{", b"[]", b"\xff\xfe\xfd", b"[" * 100_000):
        assert error_of(api.http.post("/v1/thoughts", content=body), 400)["error"] == "invalid_json"
    error_of(api.http.post("/v1/thoughts", content=b" " * (8 * 2**20 + 1)), 413)
    error_of(api.http.post("/v1/thoughts", content=iter([b" " * 2**20] * 9)), 413)


def test_a_body_with_a_byte_order_mark_is_read(api):
    assert api.http.post("/v1/thoughts", content=json.dumps(NOTE).encode("utf-8-sig")).is_success


def test_unknown_routes_and_methods_get_the_error_shape(api):
    api.refused(404, "GET", "/v1/nothing")
    api.refused(405, "GET", "/v1/thoughts/search")
    api.refused(405, "PUT", "/v1/thoughts")
    api.refused(404, "GET", f"/v1/thoughts/{NO_SUCH_UUID}")
    api.refused(422, "GET", "/v1/thoughts/not-a-uuid")


def test_expected_head_lets_one_racer_through(api):
    head = api.append("first", expected_head="")["chain_hash"]

    def race(n):
        return api.send("POST", "/v1/thoughts", **NOTE | {"content": f"r{n}"}, expected_head=head)

    with ThreadPoolExecutor(8) as threads:
        responses = sorted(threads.map(race, range(8)), key=lambda each: each.status_code)

    assert [each.status_code for each in responses] == [201] + [409] * 7
    assert responses[1].json()["head"] == responses[0].json()["chain_hash"]


def test_a_repeated_idempotency_key_returns_the_first_result(api):
    def retry(_):
        return api.append("once", idempotency_key="k", dedup=False)

    with ThreadPoolExecutor(8) as threads:
        assert len({each["uuid"] for each in threads.map(retry, range(8))}) == 1
    body = {**NOTE, "content": "once", "dedup": False}
    by_header = api.http.post("/v1/thoughts", json=body, headers={"Idempotency-Key": "k"})

    assert by_header.json()["uuid"] == retry(0)["uuid"]
    other = api.refused(409, "POST", "/v1/thoughts", **NOTE, idempotency_key="k")
    assert other["error"] == "idempotency_conflict"
    assert api.search() == ["once"]


def test_any_write_takes_an_idempotency_key_in_its_body(api):
    uuids = [api.append("once")["uuid"]]
    api.post("/v1/thoughts/archive-bulk", uuids=uuids, idempotency_key="k")
    api.post(f"/v1/thoughts/{uuids[0]}/unarchive")
    api.post("/v1/thoughts/archive-bulk", uuids=uuids, idempotency_key="k")
    assert api.search() == ["once"]
    api.refused(422, "POST", "/v1/thoughts/archive-bulk", uuids=uuids, idempotency_key=["k"])


def test_a_batch_is_in_order_and_dedups_within_itself(api):
    results = api.append_all("alpha", "beta", "alpha")
    assert [each.get("id") for each in results] == [1, 2, None]
    assert results[2]["uuid"] == results[0]["uuid"]


@pytest.mark.parametrize("bad", [{"content": ""}, {"content": "x", "refs": [NO_SUCH_UUID]}])
def test_a_batch_is_all_or_nothing(api, bad):
    api.append("before")
    thoughts = [{"content": "good", "agent_id": "newcomer"}, bad]
    api.refused(422, "POST", "/v1/thoughts/batch", chain_key=CHAIN, agent_id="a", thoughts=thoughts)

    assert api.append("after")["id"] == 2
    assert api.get(f"/v1/chains/{CHAIN}")["agent_count"] == 1
    assert api.verify()["verified"]


def test_the_largest_legal_batch_goes_through(api):
    thoughts = [{"content": f"{n} " + sha(str(n)) * 130, "agent_id": f"a{n}"} for n in range(1000)]
    body = json.dumps({"chain_key": CHAIN, "thoughts": thoughts}).encode().ljust(8 * 2**20)
    response = api.http.post("/v1/thoughts/batch", content=body)

    assert (len(body), response.status_code) == (8 * 2**20, 201)
    assert [each["id"] for each in response.json()["results"]] == list(range(1, 1001))
    assert api.verify()["total_thoughts"] == 1000
    one_more = [{"content": "x", "agent_id": "a"}] * 1001
    api.refused(422, "POST", "/v1/thoughts/batch", chain_key=CHAIN, thoughts=one_more)
