from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from tests.support.api import CHAIN, contents
from tests.support.lifecycle import AT_ONCE, act, detail
from tests.support.processes import eventually


def days_left(thought):
    left = datetime.fromisoformat(thought["expires_at"]) - datetime.now(UTC)
    return round(left / timedelta(days=1))


def test_archiving_hides_a_thought_until_it_is_unarchived(api):
    thought = api.append("We use Tailwind")

    assert act(api, thought, "archive") == {
        "uuid": thought["uuid"],
        "chain_key": CHAIN,
        "changed": True,
        "archived": True,
        "pinned": False,
        "expires_at": None,
        "superseded_by": None,
    }
    assert not act(api, thought, "archive")["changed"]
    assert (api.search(), api.search(include_archived=True)) == ([], ["We use Tailwind"])
    assert not act(api, thought, "unarchive")["archived"]
    assert api.search() == ["We use Tailwind"]


def test_a_ttl_can_be_set_and_removed(api):
    thought = api.append("Freeze until the release")
    assert days_left(act(api, thought, "ttl", days=14)) == days_left(detail(api, thought)) == 14
    assert act(api, thought, "ttl", days=None)["expires_at"] is None


@pytest.mark.parametrize("fields", [{}, {"days": 0}, {"days": -1}, {"days": 1e30}])
def test_a_bad_ttl_is_refused(api, fields):
    path = f"/v1/thoughts/{api.append('x')['uuid']}/ttl"
    assert api.refused(422, "POST", path, **fields)["field"] == "days"


def test_only_passing_things_expire_by_themselves(api):
    lasting = "Decision Constraint LessonLearned Mistake Identity Plan Summary".split()
    kinds = ["BodyState", "Mood", "Handoff", *lasting]
    saved = api.append_all(*({"content": kind, "thought_type": kind} for kind in kinds))

    assert [days_left(each) for each in saved[:3]] == [2, 7, 30]
    assert not any("expires_at" in each for each in saved[3:])
    assert "expires_at" not in api.append("anchor", thought_type="Mood", importance=0.95)
    assert act(api, saved[1], "pin")["expires_at"] is None


def test_expiry_hides_at_once_is_recorded_once_and_can_be_undone(api):
    here, there = api.append("here"), api.append("there", chain_key="other")
    for thought in here, there:
        act(api, thought, "ttl", days=AT_ONCE)
    assert api.search() == []

    assert api.post("/v1/lifecycle/process-expired") == {"archived": 2}
    assert api.post("/v1/lifecycle/process-expired", chain_key=CHAIN) == {"archived": 0}
    assert act(api, here, "unarchive")["expires_at"] is None
    assert api.search() == ["here"]


def test_an_expired_thought_is_still_there_in_its_own_time(api):
    thought = api.append("short-lived")
    act(api, thought, "ttl", days=1e-5)
    eventually(lambda: api.search() == [])
    api.post("/v1/lifecycle/process-expired")

    then = api.post("/v1/thoughts/state-at", chain_key=CHAIN, at=thought["created_at"])
    assert contents(then) == ["short-lived"]


def test_a_restatement_renews_a_manual_ttl_by_its_own_length(api):
    thought = api.append("Ana is on call", thought_type="Handoff")
    first = act(api, thought, "ttl", days=3)
    assert api.append("Ana is on call.", thought_type="Handoff")["dedup"]

    renewed = detail(api, thought)
    assert renewed["expires_at"] > first["expires_at"] and days_left(renewed) == 3


def test_a_pin_keeps_its_reason_until_it_is_unpinned(api):
    thought = api.append("I am Ian")
    pinned = act(api, thought, "pin", reason="identity anchor")

    assert (pinned["pinned"], pinned["pin_reason"]) == (True, "identity anchor")
    assert act(api, thought, "pin")["pin_reason"] == "identity anchor"
    assert act(api, thought, "unpin")["pinned"] is False
    assert detail(api, thought)["pin_reason"] is None


def test_bulk_forms_span_chains_and_name_what_they_did_not_find(server, api):
    uuids = [api.append("a")["uuid"], api.append("b", chain_key="other")["uuid"]]
    with server.register() as stranger:
        missing = [stranger.append("theirs")["uuid"], str(uuid4())]
        done = api.post("/v1/thoughts/archive-bulk", uuids=uuids + missing + uuids)
        api.refused(404, "POST", "/v1/thoughts/archive-bulk", uuids=missing)
        assert stranger.search() == ["theirs"]

    assert (done["updated"], done["not_found"]) == (2, missing)
    assert api.search() == api.search(chain_key="other") == []
    assert api.post("/v1/thoughts/unarchive-bulk", uuids=uuids)["updated"] == 2
    timed = api.post("/v1/thoughts/ttl-bulk", uuids=uuids, days=30)
    assert [days_left(each) for each in timed["results"]] == [30, 30]


def test_one_read_only_chain_stops_a_whole_bulk_change(api):
    uuids = [api.append("a")["uuid"], api.append("b", chain_key="other")["uuid"]]
    api.patch("/v1/chains/other/access", access_mode="read")
    api.refused(403, "POST", "/v1/thoughts/archive-bulk", uuids=uuids)
    assert api.search() == ["a"]


async def test_the_lifecycle_works_through_mcp(api):
    uuid = api.append("We use Tailwind", tags=["css"])["uuid"]
    async with api.mcp(chain=CHAIN) as tools:
        assert (await tools.call("rename_tag", **{"from": "css", "to": "ui"}))["from"] == "css"
        assert days_left(await tools.call("set_ttl", uuid=uuid, days="14")) == 14
        assert (await tools.call("archive_bulk", uuids=f'["{uuid}"]'))["updated"] == 1
        assert (await tools.call("revise", supersedes=uuid, content="UnoCSS"))["total"] == 1
        assert (await tools.call("unsupersede", uuid=uuid))["changed"]
