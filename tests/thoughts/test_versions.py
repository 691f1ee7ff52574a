from tests.support.api import CHAIN
from tests.support.lifecycle import act, erase


def lineage(api, thought, **query):
    found = api.get(f"/v1/thoughts/{thought['uuid']}/versions", **query)
    return [each and each["content"] for each in (found["head"], *found["versions"])]


def four_versions(api):
    saved = [api.append("v1")]
    for content in "v2", "v3", "v4":
        saved.append(api.supersede(saved[-1]["uuid"], content))
    return saved


def test_any_version_gives_the_whole_lineage_a_page_at_a_time(api):
    saved = four_versions(api)
    assert [lineage(api, each) for each in saved] == [["v4", "v3", "v2", "v1"]] * 4
    assert lineage(api, saved[0], limit=1, offset=1) == ["v4", "v2"]
    found = api.get(f"/v1/thoughts/{saved[0]['uuid']}/versions", limit=20, offset=0)
    assert (found["total"], found["offset"], found["limit"]) == (3, 0, 20)


def test_a_lineage_runs_through_erased_versions_and_revives_none(api):
    saved = four_versions(api)
    erase(api, saved[1])
    assert lineage(api, saved[0]) == ["v4", "v3", "v1"]
    erase(api, saved[3])
    assert (lineage(api, saved[0]), api.search()) == ([None, "v3", "v1"], [])


def test_unsuperseding_splits_a_lineage(api):
    saved = four_versions(api)
    assert act(api, saved[1], "unsupersede")["superseded_by"] is None
    assert (lineage(api, saved[0]), lineage(api, saved[3])) == (["v2", "v1"], ["v4", "v3"])
    assert sorted(api.search()) == ["v2", "v4"]


def test_a_lineage_shows_a_peer_nothing_of_another(api):
    shared = api.append("likes tea")
    api.supersede(shared["uuid"], "likes coffee", tags=["peer:ana"])
    assert lineage(api, shared, peer_id="eva") == [None, "likes tea"]


def test_a_correction_cannot_be_slipped_to_another_peer(api):
    fields = {"supersedes": api.append("tea", tags=["peer:ana"])["uuid"], "tags": ["peer:eva"]}
    refusal = api.refused(422, "POST", "/v1/thoughts/revise", content="eva's secret", **fields)
    assert (refusal["field"], api.search(peer_id="ana")) == ("tags", ["tea"])


def test_revise_supersedes_in_the_old_agents_name_and_returns_the_lineage(api):
    old = api.append("We use Tailwind", agent_id="claude-code-1")
    revised = api.post(
        "/v1/thoughts/revise",
        supersedes=old["uuid"],
        content="Revised content here",
        chain_key=CHAIN,
        thought_type="Correction",
        tags=["frontend"],
        importance=0.85,
    )

    head = revised["head"]
    assert (head["content"], head["agent_id"]) == ("Revised content here", "claude-code-1")
    assert [each["superseded_by"] for each in revised["versions"]] == [head["uuid"]]
    assert revised == api.get(f"/v1/thoughts/{old['uuid']}/versions")
