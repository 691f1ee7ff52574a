from tests.support.api import CHAIN
from tests.support.lifecycle import act, detail


def counts(api, **query):
    listed = api.get("/v1/tags", chain_key=CHAIN, **query)
    return {each["tag"]: each["count"] for each in listed["tags"]}


def rename(api, old, new):
    return api.post("/v1/tags/rename", chain_key=CHAIN, **{"from": old, "to": new})


def test_the_catalogue_counts_live_thoughts_commonest_first(api):
    api.append("one", tags=["affect:frustration", "bug"])
    api.append("two", tags=["bug"])
    act(api, api.append("three", tags=["bug", "hidden"]), "archive")
    api.supersede(api.append("four", tags=["outdated"])["uuid"], "five", tags=[])

    assert api.get("/v1/tags", chain_key=CHAIN, limit=1) == {
        "chain_key": CHAIN,
        "tags": [{"tag": "bug", "count": 2}],
        "unique_tags": 2,
    }


def test_a_peer_sees_no_tag_of_another(api):
    api.append("one", tags=["peer:ana", "tea"])
    api.append("two", tags=["peer:eva", "coffee"])
    assert counts(api, peer_id="ana") == {"peer:ana": 1, "tea": 1}


def test_renaming_merges_tags_and_changes_no_hash_and_no_later_thought(api):
    both = api.append("one", tags=["bugfix", "bug"])
    api.append("two", tags=["bugfix"])

    reply = rename(api, "bugfix", "bug")
    assert reply == {"chain_key": CHAIN, "from": "bugfix", "to": "bug", "updated": 2, "noop": False}
    after = detail(api, both)
    assert (after["tags"], after["chain_hash"]) == (["bug"], both["chain_hash"])
    assert detail(api, api.append("three", tags=["bugfix"]))["tags"] == ["bugfix"]
    assert counts(api) == {"bug": 2, "bugfix": 1}
    assert api.verify()["verified"]


def test_renaming_a_tag_to_itself_does_nothing(api):
    api.append("one", tags=["bug"])
    assert rename(api, "bug", "bug").items() >= {"updated": 0, "noop": True}.items()


def test_no_rename_moves_a_thought_between_peers(api):
    api.append("one", tags=["peer:ana", "tea"])
    for field, names in ("from", ["peer:ana", "ana"]), ("to", ["tea", "peer:eva"]):
        fields = dict(zip(["from", "to"], names, strict=True))
        refusal = api.refused(422, "POST", "/v1/tags/rename", chain_key=CHAIN, **fields)
        assert refusal["field"] == field
