import pytest

from tests.support.api import CHAIN, error_of

THOUGHT = f'"chain_key": "{CHAIN}", "agent_id": "tester", "content": "Hello"'


def test_a_body_that_cannot_be_trusted_is_refused(api):
    for extra, status, words in [
        ('"content": "Other"', 400, "'content' twice"),
        ('"refs": [{"\\ud83d": 1, "\\ud83d": 2}]', 400, "twice"),
        (f'"importance": {"9" * 5000}', 400, "number that is too long"),
        (f'"importance": {"9" * 400}', 422, "importance"),
        ('"importance": 1e999', 422, "importance"),
        ('"importance": NaN', 422, "importance"),
        (f'"tags": {"[" * 100_000}', 400, "nested"),
        (f'"tags": {["a"] * 101}'.replace("'", '"'), 422, "at most 100"),
        (f'"refs": [{"{}," * 200_000}1]', 413, "200,000 objects"),
        (f'"session_id": "{"x" * 2**23}"', 413, "8 MiB"),
    ]:
        response = api.http.post("/v1/thoughts", content=f"{{{THOUGHT}, {extra}}}")
        assert words in error_of(response, status)["message"]
    error_of(api.http.post("/v1/thoughts", content=b'{"content": "\xff"}'), 400)
    assert api.get("/v1/chains")["chains"] == []


def test_a_body_of_unstated_length_is_limited_too(api):
    error_of(api.http.post("/v1/thoughts", content=(b" " * 2**20 for _ in range(9))), 413)


def test_a_caller_with_no_key_may_send_little(server):
    with server.api() as anonymous:
        refusal = anonymous.refused(413, "POST", "/auth/login", email="x" * 2**16)
    assert "64 KiB" in refusal["message"]


def test_a_byte_order_mark_is_ignored(api):
    assert api.http.post("/v1/thoughts", content=f"\ufeff{{{THOUGHT}}}").status_code == 201


@pytest.mark.parametrize("key", [b"k" * 257, b"caf\xe9", b"a\tb"], ids=["long", "latin", "tab"])
def test_an_odd_idempotency_key_is_refused_by_name(api, key):
    headers = {"idempotency-key": key}
    response = api.http.post("/v1/thoughts", content=f"{{{THOUGHT}}}", headers=headers)
    assert error_of(response, 422)["field"] == "Idempotency-Key"


def test_a_field_has_one_value_wherever_it_is_given(api):
    api.append("First")
    path = f"/v1/chains/{CHAIN}"
    assert api.patch(path, chain_key=CHAIN, description="Same")["description"] == "Same"
    assert api.refused(422, "PATCH", path, chain_key="other")["field"] == "chain_key"
    head = f"/v1/thoughts/head?chain_key={CHAIN}"
    assert api.refused(422, "GET", f"{head}&peer_id=a&peer_id=b")["field"] == "peer_id"
    assert api.refused(422, "GET", "/v1/chains/%FF")["field"] == "chain_key"


def test_an_empty_peer_does_not_see_every_peer(api):
    api.append("Private", tags=["peer:ann"])
    refusal = api.refused(422, "GET", "/v1/thoughts/head", chain_key=CHAIN, peer_id="")
    assert refusal["field"] == "peer_id"


def test_head_has_the_headers_of_get_and_405_says_what_is_allowed(api):
    head, get = api.http.head("/v1/chains"), api.http.get("/v1/chains")
    assert (head.status_code, head.content) == (200, b"")
    assert head.headers["content-length"] == get.headers["content-length"]
    for path, allowed in {"/v1/chains": "GET, HEAD, POST", "/openapi.json": "GET, HEAD"}.items():
        response = api.http.put(path)
        assert error_of(response, 405) and response.headers["allow"] == allowed
