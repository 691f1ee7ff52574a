"""Each test runs on the blocking client and on the async one."""

import socket

import pytest

from ianagents import AgentKey, ApiError, IanClient, Unreachable
from ianagents.calls import Call
from ianagents.exchange import Exchange
from ianagents.proofs import ProofError
from tests.support.api import CHAIN, contents

NOTES = [f"Note {number}" for number in range(7)]


@pytest.fixture
def client(connect, api, relay):
    return connect(api.key, relay.url)


@pytest.mark.parametrize("fault", ["lose", "cut", "502", "503", "504"])
def test_an_append_is_saved_once_whatever_befalls_its_first_try(client, api, relay, fault):
    relay.faults.append(fault)
    saved = client.append(CHAIN, "Once", "ana", dedup=False)
    assert [each["uuid"] for each in api.everything()] == [saved["uuid"]]
    first, second = relay.seen
    assert first.key and first.key == second.key


def test_a_write_that_runs_out_of_tries_says_how_to_repeat_it(client, api, relay):
    relay.faults.extend(["lose"] * 4)
    with pytest.raises(Unreachable) as lost:
        client.append(CHAIN, "Once", "ana", dedup=False)
    assert len(relay.seen) == 4
    client.append(CHAIN, "Once", "ana", dedup=False, idempotency_key=lost.value.idempotency_key)
    assert len(api.everything()) == 1


@pytest.mark.parametrize(("fault", "error"), [("lose", Unreachable), ("504", ApiError)])
def test_making_a_key_is_not_repeated(client, relay, fault, error):
    relay.faults.append(fault)
    with pytest.raises(error) as failed:
        client.create_api_key()
    assert len(relay.seen) == 1 and failed.value.idempotency_key is None


def test_a_staged_write_whose_reply_is_lost_is_staged_once(client, relay):
    client.create_chain(CHAIN)
    chain = client.get_chain(CHAIN)
    relay.faults.append("lose")
    event = client.record_event(chain["customer_uuid"], chain["project_uuid"], "release")
    assert event["staged"] == 1 and not relay.faults


def test_a_server_that_is_down_or_silent_is_unreachable(connect, api, relay):
    with socket.socket() as deaf, pytest.raises(Unreachable, match="No reply from http") as down:
        deaf.bind(("127.0.0.1", 0))
        connect(api.key, f"http://127.0.0.1:{deaf.getsockname()[1]}").create_api_key()
    assert not down.value.maybe_received
    relay.faults.append("hang")
    with pytest.raises(Unreachable, match=r"Timeout|timed out"):
        connect(api.key, relay.url, timeout=0.1, retries=0).info()


def test_a_rate_limit_is_waited_out_by_any_write_unless_that_takes_too_long():
    def limited(seconds):
        return ApiError(
            {"status": 429, "error": "rate_limited", "message": "", "retry_after": seconds}
        )

    exchange = Exchange(Call("POST /auth/api-keys", "once", {}), "", None, retries=3)
    assert 7 < exchange.delay_after(limited(7)) < 8
    with pytest.raises(ApiError):
        exchange.delay_after(limited(3600))


def test_a_refusal_names_its_field_and_is_not_repeated(client, relay):
    with pytest.raises(ApiError, match="importance") as refused:
        client.append(CHAIN, "Too much", "ana", importance=2)
    error = refused.value
    assert (error.status, error.code) == (422, "validation_error")
    assert error.details == {"field": "importance"} and len(relay.seen) == 1


def test_a_page_of_some_other_server_is_no_reply(client, relay):
    relay.faults.append("200")
    with pytest.raises(ApiError, match="not an ianagents server's"):
        client.list_chains()


def test_names_stay_text_in_paths_and_queries(client, api):
    agent, tag = "a/b?c#d %2F é", "red, green & blue"
    client.append(CHAIN, "Tagged", agent, tags=[tag])
    client.append(CHAIN, "Other", "bo", tags=["red"])
    assert client.get_agent(f"default/{CHAIN}", agent)["agent_id"] == agent
    exported = client.memory_markdown(CHAIN, tags_any=[tag], include_archived=True, since=None)
    assert "Tagged" in exported and "Other" not in exported
    with pytest.raises(ApiError, match="peer_id"):
        client.head(CHAIN, peer_id="")
    for name in ("", ".", ".."):
        with pytest.raises(ValueError, match="chain_key"):
            client.disable_page(name)
    with pytest.raises(TypeError, match="tgas"):
        client.append(CHAIN, "Typo", "ana", tgas=[])


def test_bad_settings_are_named_and_never_quoted():
    with pytest.raises(ValueError, match=r"^api_key: use only printable ASCII characters\.$"):
        IanClient("iak_secret\nmore")
    for url in ("localhost:8470", "http://localhost:port", "http://["):
        with pytest.raises(ValueError, match=r"^url: "):
            IanClient("iak_secret", url)


def test_pages_give_everything_once_and_in_order(client, api):
    api.append_all(*({"content": each, "tags": [each]} for each in NOTES))

    def walk(method, **arguments):
        return [
            each for page in client.pages(method, CHAIN, **arguments) for each in contents(page)
        ]

    assert walk(client.search, limit=3) == walk(client.traverse, chunk_size=3) == NOTES[::-1]
    assert walk(client.search, limit=2, offset=4) == NOTES[2::-1]
    assert walk(client.traverse, anchor="genesis", include_anchor=True, chunk_size=2) == NOTES
    tags = [tag for page in client.pages(client.list_tags, CHAIN, limit=3) for tag in page["tags"]]
    assert tags == client.list_tags(CHAIN)["tags"] and len(tags) == len(NOTES)
    with pytest.raises(TypeError, match="head has no pages"):
        list(client.pages(client.head, CHAIN))


def test_a_download_comes_whole_or_raises(client, api, relay):
    api.append_all(*NOTES)
    parts = client.memory_markdown_stream(CHAIN)
    assert "".join(part["text"] for part in parts) == client.memory_markdown(CHAIN)
    relay.faults.append("cut")
    with pytest.raises(Unreachable):
        list(client.memory_markdown_stream(CHAIN))
    with pytest.raises(ApiError, match="elsewhere"):
        list(client.memory_markdown_stream("elsewhere"))


def test_an_answer_streams_as_events_and_so_does_its_failure(connect, full_api, llm):
    client, answer = connect(full_api.key, full_api.url), "Nobody\u2028mentors\n\nBob \x85é."
    client.create_chain(CHAIN)
    chain = client.get_chain(CHAIN)
    asked = chain["customer_uuid"], chain["project_uuid"], "Who mentors Bob?"
    llm.says(answer)
    *parts, done = client.ask_memory_stream(*asked)
    assert "".join(part["text"] for part in parts if part["event"] == "delta") == answer
    assert (done["event"], done["reply"]) == ("done", answer)
    llm.refuses("No.")
    with pytest.raises(ApiError) as failed:
        list(client.ask_memory_stream(*asked))
    assert failed.value.code == "llm_refused"


def test_thoughts_are_signed_for_the_agents_that_have_keys(connect, api):
    key = AgentKey.generate("ana", "k1")
    client = connect(api.key, api.url, signing_keys=[key])
    client.create_chain(CHAIN)
    client.add_agent_key(CHAIN, "ana", "k1", key.public_key)
    first = client.append(CHAIN, "Señal", "ana")
    client.supersede("Signal", "ana", first["uuid"])
    client.append_batch(
        CHAIN, [{"content": "A"}, {"content": "B", "agent_id": "bo"}], agent_id="ana"
    )
    assert [each["signature_verified"] for each in api.everything()] == [True, True, True, False]


def test_a_pin_follows_an_honest_chain_and_no_other(client, api, relay):
    first, second = api.append_all("First", "Second")
    pin = client.pin_checkpoint(CHAIN)
    assert client.check_history(pin) == pin
    api.append_all(*NOTES)
    newer = client.check_history(pin)
    assert client.verify_thought(pin, first["uuid"]).event.payload["content"] == "First"

    other = api.send("GET", "/v1/integrity/proof", uuid=second["uuid"]).content
    path = f"/v1/integrity/proof?uuid={first['uuid']}&chain_key={CHAIN}"
    relay.pages[path] = "application/json", other
    with pytest.raises(ProofError, match="not of this thought"):
        client.verify_thought(pin, first["uuid"])

    relay.pages[f"/v1/integrity/checkpoint?chain_key={CHAIN}"] = "text/plain", pin.note.encode()
    with pytest.raises(ProofError, match="had 9 events and now has 2"):
        client.check_history(newer)

    relay.pages.clear()
    api.append("Elsewhere", chain_key="other")
    with pytest.raises(ProofError, match="Another chain"):
        client.check_history(pin._replace(chain_key="other"))
