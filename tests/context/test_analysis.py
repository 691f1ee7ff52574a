import random
import time
from collections import Counter
from datetime import datetime
from itertools import combinations

from ian_common import clock
from tests.support.api import CHAIN, contents
from tests.support.processes import eventually


def ask(api, route, **fields):
    return api.post(f"/v1/thoughts/{route}", chain_key=CHAIN, **fields)


def moment():
    """A time after all that has been written, and before all that will be."""
    time.sleep(0.003)
    now = clock.iso(clock.now())
    time.sleep(0.003)
    return now


def test_concepts_and_their_graph_agree_with_counting_by_hand(api):
    choose = random.Random(7)
    sets = [choose.sample("abcdefgh", choose.randint(0, 4)) for _ in range(150)]
    saved = api.append_all(*({"content": f"n{n}", "concepts": each} for n, each in enumerate(sets)))
    for thought in saved[:3]:
        api.supersede(thought["uuid"], "withdrawn", concepts=["new"])
    api.append("elsewhere", chain_key="other", concepts=["a", "z"])
    live = [*sets[3:], *[["new"]] * 3]
    counts = Counter(concept for each in live for concept in each)
    pairs = Counter(frozenset(pair) for each in live for pair in combinations(each, 2))

    listed = api.get("/v1/concepts", chain_key=CHAIN)["concepts"]
    assert {each["concept"]: each["count"] for each in listed} == counts
    assert [each["count"] for each in listed] == sorted(counts.values(), reverse=True)
    assert api.get("/v1/concepts", chain_key=CHAIN, offset=2, limit=3)["concepts"] == listed[2:5]
    graph = api.get("/v1/concepts/graph", chain_key=CHAIN)
    assert {node["id"]: node["count"] for node in graph["nodes"]} == counts
    assert {frozenset((e["source"], e["target"])): e["weight"] for e in graph["edges"]} == pairs


def test_a_timeline_groups_a_period_and_counts_beyond_its_page(api):
    api.append_all(
        {"content": "c", "occurred_at": "2026-03-22T23:59:59Z", "agent_id": "codex"},
        {"content": "a", "occurred_at": "2026-03-21", "thought_type": "Decision"},
        {"content": "b", "occurred_at": "2026-03-22"},
        {"content": "later", "occurred_at": "2026-03-23"},
    )

    def groups(**fields):
        reply = ask(api, "timeline", **{"from": "2026-03-21", "to": "2026-03-22"}, **fields)
        return [(group["key"], group["count"], contents(group)) for group in reply["groups"]]

    assert groups() == [("2026-03-21", 1, ["a"]), ("2026-03-22", 2, ["b", "c"])]
    assert groups(group_by="type", limit=2) == [("Decision", 1, ["a"]), ("Insight", 2, ["b"])]
    assert groups(group_by="agent", order="newest_first", offset=1) == [("tester", 2, ["b", "a"])]
    backwards = {"chain_key": CHAIN, "since": "1d", "until": "2d"}
    assert api.refused(422, "POST", "/v1/thoughts/timeline", **backwards)["field"] == "until"


def test_diff_and_state_at_follow_each_change(api):
    old, shelved, back, _ = api.append_all("old", "shelved", "back", "steady")
    api.post(f"/v1/thoughts/{back['uuid']}/archive")
    start = moment()
    api.supersede(old["uuid"], "new")
    api.post(f"/v1/thoughts/{shelved['uuid']}/archive")
    api.post(f"/v1/thoughts/{back['uuid']}/unarchive")
    end = moment()
    api.append("afterwards")

    diff = ask(api, "diff", since=start, until=end)
    assert {name: [each["content"] for each in diff[name]] for name in diff["counts"]} == {
        "added": ["new"],
        "superseded": ["old"],
        "archived": ["shelved"],
        "restored": ["back"],
    }
    assert ask(api, "diff", since=end)["counts"] == dict.fromkeys(diff["counts"], 0) | {"added": 1}
    then = ask(api, "state-at", at=start)
    assert contents(then) == ["steady", "shelved", "old"]
    assert (then["thoughts"][2]["superseded_by"], then["by_type"]) == (None, {"Insight": 3})
    assert contents(ask(api, "state-at", at=end)) == ["new", "steady", "back"]
    assert contents(ask(api, "state-at", at="2001-01-01")) == []


def test_an_expired_thought_is_there_at_a_time_before_its_expiry(api):
    uuid = api.append("brief")["uuid"]
    expiry = api.post(f"/v1/thoughts/{uuid}/ttl", days=0.2 / 86_400)["expires_at"]
    eventually(lambda: api.search() == [])
    api.post("/v1/lifecycle/process-expired", chain_key=CHAIN)
    halfway = clock.iso(clock.from_datetime(datetime.fromisoformat(expiry)) - 100)

    assert contents(ask(api, "state-at", at=halfway)) == ["brief"]
    assert contents(ask(api, "state-at", at=expiry)) == []
    assert ask(api, "diff", since=halfway)["counts"]["archived"] == 1


def every_read(api, at, **fields):
    gets = ("concepts", "concepts/graph", "context", "memory-markdown")
    return [
        *(api.get(f"/v1/{path}", chain_key=CHAIN, **fields) for path in gets),
        ask(api, "timeline", group_by="agent", **fields),
        ask(api, "diff", since="1d", **fields),
        ask(api, "state-at", at=at, **fields),
    ]


def with_a_secret(api, **fields):
    shared = api.append("shared", concepts=["shared"])
    labels = {"concepts": ["secret", "shared"], "agent_id": "secret", "thought_type": "secret"}
    return api.append("secret", refs=[shared["uuid"]], importance=1, **labels, **fields)


def test_no_read_shows_another_peer_s_thought_or_counts_it(api):
    with_a_secret(api, tags=["peer:ana"])
    at = moment()
    assert all("secret" in str(reply) for reply in every_read(api, at, peer_id="ana"))
    replies = every_read(api, at, peer_id="eva")
    assert all("shared" in str(reply) and "secret" not in str(reply) for reply in replies)
    assert replies[0]["concepts"] == [{"concept": "shared", "count": 1}]


def test_no_read_shows_an_erased_thought_even_in_the_past(api):
    api.post("/v1/chains", chain_key=CHAIN, access_mode="admin")
    uuid = with_a_secret(api)["uuid"]
    at = moment()
    assert all("secret" in str(reply) for reply in every_read(api, at))
    api.delete(f"/v1/thoughts/{uuid}")
    assert all("shared" in str(each) and "secret" not in str(each) for each in every_read(api, at))


async def test_the_tools_give_what_the_routes_give(api):
    api.append("one", concepts=["a", "b"], tags=["x"])
    api.append("two", concepts=["c"])
    same = {"chain_key": CHAIN, "tags_any": ["x"]}
    async with api.mcp() as tools:
        assert await tools.text("context", **same) == api.get("/v1/context", **same)
        assert await tools.call("concept_graph", **same) == api.get("/v1/concepts/graph", **same)
        assert contents(await tools.call("state_at", at="2999-01-01", **same)) == ["one"]
        assert "tags_any" in (await tools.refused("timeline", tags_an=["x"], **same))["message"]
