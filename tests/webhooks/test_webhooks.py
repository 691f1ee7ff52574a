import hmac
import secrets

import pytest
from standardwebhooks import Webhook

from tests.support.api import CHAIN
from tests.support.processes import eventually, free_port
from tests.support.receiver import Receiver


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


def subscribe(api, url, **fields):
    return api.post("/v1/webhooks", url=url, **fields)


def deliveries(api, webhook, **query):
    return api.get(f"/v1/webhooks/{webhook['id']}/deliveries", **query)["deliveries"]


def settled(api, webhook, chain_key=CHAIN):
    """The log, oldest first, once nothing more is on its way."""
    api.wait_for_workers(chain_key, "webhooks")
    eventually(lambda: not deliveries(api, webhook, status="pending"))
    return deliveries(api, webhook)[::-1]


def test_a_new_thought_arrives_with_both_signatures_and_an_older_one_does_not(api, receiver):
    api.append("before")
    webhook = subscribe(api, receiver.url)
    saved = api.append("Le café est prêt")
    (delivery,) = settled(api, webhook)
    ((headers, body),) = receiver.received
    message = Webhook(webhook["secret"]).verify(body, headers)
    signature = hmac.new(webhook["secret"].encode(), body, "sha256").hexdigest()
    assert headers["X-IanAgents-Signature"] == signature
    assert (message["type"], message["chain_key"]) == ("thought.created", CHAIN)
    assert message["data"] == api.get(f"/v1/thoughts/{saved['uuid']}")
    assert (delivery["status"], delivery["message_id"]) == ("delivered", headers["webhook-id"])


def test_a_webhook_gets_only_its_events_of_its_chain(api, receiver):
    api.append("first")
    events = ["thought.LessonLearned", "thought.superseded"]
    webhook = subscribe(api, receiver.url, chain_key=CHAIN, events=events)
    api.append("elsewhere", chain_key="other", thought_type="LessonLearned")
    api.append("a plan", thought_type="Plan")
    api.supersede(api.append("a lesson", thought_type="LessonLearned")["uuid"], "a correction")
    api.wait_for_workers("other", "webhooks")
    logged = [each["event"] for each in settled(api, webhook)]
    assert logged == ["thought.lesson_learned", "thought.superseded"]
    assert receiver.contents(2) == ["a lesson", "a lesson"]


def test_webhooks_are_sealed_and_belong_to_their_workspace(server, api, receiver):
    marker = secrets.token_hex(8)
    webhook = subscribe(api, f"{receiver.url}/{marker}")
    secret, path = webhook.pop("secret"), f"/v1/webhooks/{webhook['id']}"
    stored = repr(server.sql("SELECT * FROM webhooks")) + server.output
    assert marker not in stored and secret not in stored
    with server.register() as stranger:
        stranger.append("not yours")
        stranger.wait_for_workers(CHAIN, "webhooks")
        assert stranger.get("/v1/webhooks") == {"webhooks": []}
        stranger.refused(404, "GET", f"{path}/deliveries")
        stranger.refused(404, "DELETE", path)
    assert not deliveries(api, webhook)
    assert api.get("/v1/webhooks") == {"webhooks": [webhook]}
    api.delete(path)
    assert api.get("/v1/webhooks") == {"webhooks": []}


@pytest.mark.parametrize(
    "bad",
    [
        {"url": "ftp://localhost/"},
        {"url": "http://[::1]:9/"},
        {"url": "http://localhost/\ud83d"},
        {"events": []},
        {"events": ["thought.craeted"]},
        {"events": ["created"]},
    ],
)
def test_a_bad_webhook_is_refused_by_field(api, bad):
    error = api.refused(422, "POST", "/v1/webhooks", **{"url": "http://localhost:9/"} | bad)
    assert error["field"].split(".")[0] in bad


def test_nothing_is_lost_while_the_receiver_is_down(api):
    port = free_port()
    webhook = subscribe(api, f"http://127.0.0.1:{port}/")
    api.append_all("one", "two", "three")
    eventually(lambda: [d["error"] for d in deliveries(api, webhook)] == ["connection_failed"] * 3)
    with Receiver(port=port) as receiver:
        assert sorted(receiver.contents(3)) == ["one", "three", "two"]


def test_a_thought_erased_while_queued_is_never_sent(api, receiver):
    webhook = subscribe(api, receiver.url, events=["*"])
    receiver.answering.clear()
    _, erased = api.append_all("holds up the queue", "a secret")
    receiver.messages(1)
    with api.using(api.token) as admin:
        admin.delete(f"/v1/thoughts/{erased['uuid']}")
    receiver.answering.set()
    assert [each["error"] for each in settled(api, webhook)] == [None, "erased", None]
    _, news = receiver.messages(2)
    assert (news["type"], news["data"]) == ("thought.deleted", {"uuid": erased["uuid"]})


def test_a_slow_endpoint_delays_only_itself(api, receiver):
    with Receiver() as slow:
        slow.answering.clear()
        subscribe(api, slow.url)
        subscribe(api, receiver.url)
        notes = [f"note {n}" for n in range(20)]
        api.append_all(*notes)
        assert receiver.contents(20) == notes
        assert len(slow.received) < 5


def test_410_disables_a_webhook(api):
    with Receiver(410) as gone:
        webhook = subscribe(api, gone.url)
        api.append_all("one", "two")
        assert [each["status"] for each in settled(api, webhook)] == ["failed", "cancelled"]
    assert api.get("/v1/webhooks")["webhooks"][0]["disabled_reason"] == "gone"


def test_a_webhook_stops_with_the_key_that_made_it(api, receiver):
    key = api.post("/auth/api-keys")
    with api.using(key["api_key"]) as other:
        webhook = subscribe(other, receiver.url)
    api.delete(f"/auth/api-keys/{key['id']}")
    api.append("private")
    assert not settled(api, webhook)
    assert api.get("/v1/webhooks")["webhooks"][0]["disabled_reason"] == "access_lost"


def test_a_webhook_stops_when_its_maker_is_no_longer_a_member(server, api, receiver):
    api.append("before")
    workspace_id = api.get("/v1/workspaces")["workspaces"][0]["id"]
    workspace = f"/v1/workspaces/{workspace_id}"
    with server.register() as member:
        token = api.post(f"{workspace}/invitations", email=member.email, tier="admin")["token"]
        member.post("/auth/invitations/accept", token=token)
        webhook = subscribe(member, receiver.url, workspace_key=str(workspace_id))
    api.append("shared")
    settled(api, webhook)
    api.delete(f"{workspace}/members/{member.user['id']}")
    api.append("private")
    assert len(settled(api, webhook)) == 1 and receiver.contents(1) == ["shared"]


def test_a_new_chain_is_followed_but_the_history_of_a_fork_is_not_news(api, receiver):
    webhook = subscribe(api, receiver.url)
    api.append("original")
    settled(api, webhook)
    api.post("/v1/chains/fork", source_chain_key=CHAIN, target_chain_key="fork")
    api.append("diverged", chain_key="fork")
    settled(api, webhook, "fork")
    assert receiver.contents(2) == ["original", "diverged"]


def test_a_redelivery_has_the_same_id_and_a_replay_sends_nothing(server, api, receiver):
    webhook = subscribe(api, receiver.url)
    uuid = api.append("once")["uuid"]
    (delivery,) = settled(api, webhook)
    api.post(f"/v1/webhooks/{webhook['id']}/deliveries/{delivery['id']}/redeliver")
    receiver.messages(2)
    assert receiver.received[0].headers["webhook-id"] == receiver.received[1].headers["webhook-id"]
    server.sql(
        "DELETE FROM cursors WHERE consumer = 'webhooks'"
        " AND chain_id IN (SELECT chain_id FROM events WHERE subject = $1)",
        uuid,
    )
    api.append("later")
    settled(api, webhook)
    assert receiver.contents(3) == ["once", "once", "later"]


def test_nothing_is_lost_when_the_service_is_killed_and_retries_end(new_server, receiver):
    settings = {"webhook_timeout_seconds": 2, "webhook_retry_seconds": "0.05,0.05"}
    with new_server(webhook_allow="127.0.0.0/8", **settings) as server, server.owner() as api:
        webhook = subscribe(api, receiver.url)
        receiver.answering.clear()
        notes = {f"note {n}" for n in range(30)}
        api.append_all(*notes)
        receiver.messages(1)
        service = server.services.get("webhooks") or server.process
        service.kill()
        receiver.received.clear()
        receiver.answering.set()
        if server.mode == "cluster":
            server.add("webhooks").start()
        service.start()
        assert {each["status"] for each in settled(api, webhook)} == {"delivered"}
        assert sorted(receiver.contents(30)) == sorted(notes)

        receiver.status = 500
        api.append("unwanted")
        last = settled(api, webhook)[-1]
        assert (last["status"], last["attempts"], last["response_status"]) == ("failed", 3, 500)
