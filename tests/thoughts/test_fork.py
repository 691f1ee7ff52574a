from concurrent.futures import ThreadPoolExecutor

from tests.support.api import CHAIN
from tests.support.lifecycle import act, fork


def test_a_fork_takes_what_passes_the_filters_into_a_chain_of_its_own(api):
    wanted = {"thought_type": "Constraint", "importance": 0.7, "tags": ["security"]}
    misses = [{"thought_type": "Plan"}, {"importance": 0.6}, {"tags": []}]
    api.append_all(*({"content": f"no {n}"} | wanted | miss for n, miss in enumerate(misses)))
    original = api.append("Filter by user_id", **wanted)

    reply = fork(
        api,
        CHAIN,
        "new-project",
        display_name="New Project",
        thought_types=["Constraint", "Decision", "LessonLearned"],
        importance_min=0.7,
        tags_any=["security"],
    )

    (copy,) = api.using(reply["api_key"]).everything("new-project")
    assert (reply["thoughts_copied"], copy["content"]) == (1, "Filter by user_id")
    assert (copy["id"], copy["prev_hash"]) == (1, None) and copy["uuid"] != original["uuid"]
    assert copy["occurred_at"] == original["created_at"]
    assert api.get("/v1/chains/new-project")["display_name"] == "New Project"
    assert api.verify("new-project")["verified"]


def test_a_fork_keeps_links_pins_expiry_and_renamed_tags(api):
    left_out, first = api.append_all("left out", {"content": "first", "tags": ["old"]})
    second = api.append("second", refs=[left_out["uuid"], first["uuid"]])
    act(api, left_out, "archive")
    act(api, first, "pin", reason="anchor")
    expires_at = act(api, second, "ttl", days=5)["expires_at"]
    api.post("/v1/tags/rename", chain_key=CHAIN, **{"from": "old", "to": "new"})

    fork(api, CHAIN, "copy")
    one, two = api.everything("copy")
    assert (one["pinned"], one["pin_reason"], one["tags"]) == (True, "anchor", ["new"])
    assert ([ref["uuid"] for ref in two["refs"]], two["expires_at"]) == ([one["uuid"]], expires_at)


def test_a_fork_never_makes_an_outdated_thought_current(api):
    api.supersede(api.append("old")["uuid"], "new")
    fork(api, CHAIN, "both", include_superseded=True)
    fork(api, CHAIN, "old-alone", include_superseded=True, thought_types=["Insight"])

    assert api.search(chain_key="both", include_superseded=True) == ["new", "old"]
    assert (api.search(chain_key="both"), api.search(chain_key="old-alone")) == (["new"], [])


def test_a_fork_is_never_deduplicated_and_never_seen_in_part(api):
    api.append_all(*[{"content": "the same", "dedup": False}] * 600)
    with ThreadPoolExecutor(1) as thread:
        forking = thread.submit(fork, api, CHAIN, "copy")
        seen = set()
        while not forking.done():
            seen.add(api.send("GET", "/v1/chains/copy").json().get("thought_count"))
    assert seen <= {None, 600}
    assert forking.result()["thoughts_copied"] == api.get("/v1/chains/copy")["thought_count"] == 600


def test_a_fork_needs_a_free_name_and_a_source(api):
    api.append("here")
    path = "/v1/chains/fork"
    api.refused(409, "POST", path, source_chain_key=CHAIN, target_chain_key=CHAIN)
    api.refused(404, "POST", path, source_chain_key="missing", target_chain_key="copy")
    assert (api.get("/v1/chains")["total"], api.search()) == (1, ["here"])
