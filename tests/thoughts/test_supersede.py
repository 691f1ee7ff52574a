from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import CHAIN


def test_a_correction_replaces_the_old_thought_in_reads_but_not_in_history(api):
    old = api.append("We use Tailwind")
    new = api.supersede(old["uuid"], "Actually, we switched to UnoCSS", tags=["frontend"])

    assert (new["thought_type"], new["supersedes"]) == ("Correction", old["uuid"])
    assert api.search() == ["Actually, we switched to UnoCSS"]
    assert api.search(text="tailwind", include_superseded=True) == ["We use Tailwind"]
    assert "Tailwind" not in api.get("/v1/recent-context", chain_key=CHAIN)
    assert api.get(f"/v1/thoughts/{old['uuid']}")["superseded_by"] == new["uuid"]
    assert api.verify()["verified"]


def test_of_racing_corrections_one_wins_and_the_rest_are_told_which(api):
    fields = {"supersedes": api.append("old")["uuid"], "agent_id": "a", "content": "new"}
    with ThreadPoolExecutor(6) as threads:
        sent = threads.map(lambda _: api.send("POST", "/v1/thoughts/supersede", **fields), range(6))
    winner, *losers = sorted(sent, key=lambda each: each.status_code)

    assert winner.status_code == 201
    assert {(each.status_code, each.json()["superseded_by"]) for each in losers} == {
        (409, winner.json()["uuid"])
    }


def test_a_key_for_one_chain_cannot_touch_another(api):
    narrow = api.using(api.post("/v1/chains", chain_key="a")["api_key"])
    uuid = api.append("in b", chain_key="b")["uuid"]
    fields = {"supersedes": uuid, "agent_id": "x", "content": "taken"}

    narrow.refused(404, "POST", "/v1/thoughts/supersede", **fields)
    narrow.refused(404, "POST", "/v1/thoughts/supersede", **fields, chain_key="a")
    narrow.refused(404, "GET", f"/v1/thoughts/{uuid}")
    assert (api.search(chain_key="a"), api.search(chain_key="b")) == ([], ["in b"])


def test_a_correction_stays_with_its_peer(api):
    old = api.append("likes tea", tags=["peer:ana"])
    api.supersede(old["uuid"], "likes coffee")
    assert (api.search(peer_id="ana"), api.search(peer_id="eva")) == (["likes coffee"], [])


@pytest.mark.parametrize("route", ["supersede", "revise"])
@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, (["style", "peer:ana"], ["css"], 0.9, True)),
        ({"tags": ["peer:ana"]}, (["style", "peer:ana"], ["css"], 0.9, True)),
        ({"tags": [], "concepts": [], "importance": 0.5}, (["peer:ana"], [], 0.5, False)),
        ({"tags": ["build"]}, (["build", "peer:ana"], ["css"], 0.9, True)),
    ],
)
def test_a_correction_inherits_what_it_leaves_out(api, route, given, expected):
    old = api.append("Tailwind", tags=["ui", "peer:ana"], concepts=["css"], importance=0.9)["uuid"]
    api.post(f"/v1/thoughts/{old}/pin")
    api.post("/v1/tags/rename", chain_key=CHAIN, **{"from": "ui", "to": "style"})
    api.post(f"/v1/thoughts/{route}", supersedes=old, agent_id="a", content="UnoCSS", **given)

    new = api.get("/v1/thoughts/head", chain_key=CHAIN)
    assert (new["tags"], new["concepts"], new["importance"], new["pinned"]) == expected
