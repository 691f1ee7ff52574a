from tests.support.api import CHAIN


def latest(api, **arguments):
    chunk = api.get("/v1/thoughts/latest", chain_key=CHAIN, **arguments)
    contents = [thought["content"] for thought in chunk["thoughts"]]
    return contents, chunk["next_cursor"], chunk["has_more"]


def test_the_latest_are_the_live_thoughts_newest_first(api):
    first, old, archived = (api.append(content)["uuid"] for content in ("First", "Old", "Archived"))
    new = api.supersede(old, "New")["uuid"]
    api.post(f"/v1/thoughts/{archived}/archive")
    api.append("Ann's", tags=["peer:ann"])

    assert latest(api, limit=3) == (["Ann's", "New", "First"], None, False)
    assert latest(api, limit=2) == (["Ann's", "New"], new, True)
    assert latest(api, peer_id="bob") == (["New", "First"], None, False)
    rest = api.post("/v1/thoughts/traverse", chain_key=CHAIN, anchor=new, include_superseded=False)
    assert rest["thoughts"][-1]["uuid"] == first


def test_it_gives_up_on_a_long_run_that_it_cannot_show(api):
    api.append_all("Shared", *({"content": f"Note {n}", "tags": ["peer:ann"]} for n in range(501)))
    assert latest(api, peer_id="bob") == ([], None, True)
