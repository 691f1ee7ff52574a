from tests.support.api import CHAIN
from tests.support.lifecycle import act, erase, fork

SECRET = "zanzibarquokka"


def test_deleting_needs_admin_mode(api):
    uuid = api.append(SECRET)["uuid"]
    api.refused(403, "DELETE", f"/v1/thoughts/{uuid}")
    api.refused(403, "POST", "/v1/thoughts/delete-bulk", uuids=[uuid])
    assert api.search() == [SECRET]


def test_a_pinned_linked_thought_leaves_no_trace_and_the_chain_verifies(api):
    labels = {"tags": [SECRET], "concepts": [SECRET, "keys"], "session_id": SECRET}
    thought = api.append(f"The password is {SECRET}", agent_name=SECRET, **labels)
    act(api, thought, "pin", reason=SECRET)
    act(api, thought, "pin", reason=f"{SECRET} again")
    linked = api.append("Rotate keys yearly", refs=[thought["uuid"]], concepts=["keys"])
    reads = [
        ("POST", "/v1/thoughts/search", {"include_archived": True}),
        ("POST", "/v1/thoughts/state-at", {"at": linked["created_at"]}),
        ("POST", "/v1/memory/activate", {"seeds": [linked["uuid"]]}),
        *(
            ("GET", f"/v1/{path}", {})
            for path in "memory/graph tags concepts context recent-context memory-markdown".split()
        ),
    ]

    def showing_it():
        api.wait_for_workers(CHAIN, "graph")
        return [
            path
            for method, path, fields in reads
            if SECRET in str(api.ok(method, path, chain_key=CHAIN, **fields))
        ]

    assert showing_it() == [path for _, path, _ in reads]
    assert erase(api, thought)["deleted"] is True
    assert showing_it() == []
    api.refused(404, "GET", f"/v1/thoughts/{thought['uuid']}")
    api.refused(404, "DELETE", f"/v1/thoughts/{thought['uuid']}")
    verdict = api.verify()
    assert (verdict["verified"], verdict["erased"]) == (True, 1)


def test_an_erased_text_can_be_saved_again(api):
    erase(api, api.append(SECRET))
    assert api.append(SECRET)["id"] == 2


def test_the_reply_lists_the_copies_that_remain(api):
    thought = api.append(SECRET)
    fork(api, CHAIN, "child")
    fork(api, "child", "grandchild")
    twin = api.append(SECRET, dedup=False)
    summary = api.append("In short", refs=[{"uuid": thought["uuid"], "relation": "summarizes"}])
    (child,), (grandchild,) = api.everything("child"), api.everything("grandchild")

    def copies(reply):
        return {(each["uuid"], each["kind"]) for each in reply["remaining_copies"]}

    assert copies(erase(api, grandchild)) == {
        (thought["uuid"], "original"),
        (child["uuid"], "fork"),
    }
    assert copies(erase(api, thought)) == {
        (child["uuid"], "fork"),
        (twin["uuid"], "same_content"),
        (summary["uuid"], "derived"),
    }


def test_copies_beyond_a_keys_reach_are_counted_but_not_named(api):
    key = api.post("/v1/chains", chain_key=CHAIN, access_mode="admin")["api_key"]
    uuid = api.append(SECRET)["uuid"]
    fork(api, CHAIN, "child")
    reply = api.using(key).delete(f"/v1/thoughts/{uuid}")
    assert (reply["remaining_copies"], reply["unlisted_copies"]) == ([], 1)


def test_a_forks_own_key_is_told_that_the_original_and_a_sibling_remain(api):
    api.append(SECRET)
    fork(api, CHAIN, "sibling")
    key = api.post("/v1/chains/fork", source_chain_key=CHAIN, target_chain_key="child")["api_key"]
    api.ok("PATCH", "/v1/chains/child/access", access_mode="admin")
    reply = api.using(key).delete(f"/v1/thoughts/{api.everything('child')[0]['uuid']}")
    assert (reply["remaining_copies"], reply["unlisted_copies"]) == ([], 2)


def test_a_correction_is_listed_since_it_inherits_tags(api):
    old = api.append("Call her", tags=[SECRET])
    new = api.supersede(old["uuid"], "Write to her")
    assert [each["uuid"] for each in erase(api, old)["remaining_copies"]] == [new["uuid"]]


def test_many_are_deleted_at_once(api):
    api.post("/v1/chains", chain_key=CHAIN, access_mode="admin")
    uuids = [each["uuid"] for each in api.append_all("one", "two", "three")[:2]]
    reply = api.post("/v1/thoughts/delete-bulk", uuids=uuids)
    assert (reply["deleted"], reply["uuids"], api.search()) == (2, uuids, ["three"])
    assert api.verify()["verified"]
