import json

from tests.support.api import CHAIN
from tests.support.graphs import saved

REFLECT = "/v1/thoughts/reflect"
ASK = {"chain_key": CHAIN, "question": "Which database do we use?"}


def shown(request):
    memories = json.loads(request.body["messages"][-1]["content"])["memories"]
    return {each["content"]: each["number"] for each in memories}


def citing(*contents, invented=()):
    return lambda request: {
        "answer": "Postgres.",
        "cited": [*(shown(request)[content] for content in contents), *invented],
    }


def test_the_answer_cites_only_what_was_shown_and_its_saved_copy_refs_that(llm, llm_api):
    fact = "The database is Postgres."
    used, *_ = saved(llm_api, {"content": fact, "importance": 0.1}, "Lunch", "Tea", "Supper")
    llm.says(citing(fact, fact, invented=[0, -1, 3]))
    reply = llm_api.post(REFLECT, **ASK, limit=2, save=True)
    assert (reply["answer"], reply["thoughts_considered"]) == ("Postgres.", 2)
    assert [each["uuid"] for each in reply["citations"]] == [used]
    reflection = llm_api.get(f"/v1/thoughts/{reply['saved_uuid']}")
    assert (reflection["thought_type"], reflection["agent_id"]) == ("Reflection", "ianagents")
    assert reflection["refs"] == [{"uuid": used, "relation": "derived_from"}]


def test_the_model_is_shown_the_part_of_a_long_thought_that_matched(llm, llm_api):
    saved(llm_api, "Minutes. " + "Nothing of note came up. " * 5000 + "The database is Postgres.")
    llm.says(citing())
    llm_api.post(REFLECT, **ASK)
    (content,) = shown(llm.requests[-1])
    assert content.startswith("Minutes.") and content.endswith("Postgres.")
    assert len(content) < 61_000


def test_nothing_is_saved_unless_asked_for_and_cited(llm, llm_api):
    saved(llm_api, "A fact")
    llm.says(citing("A fact"))
    llm.says(citing())
    assert llm_api.post(REFLECT, **ASK)["saved_uuid"] is None
    assert llm_api.post(REFLECT, **ASK, save=True)["saved_uuid"] is None
    assert len(llm_api.everything()) == 1


def test_a_reflection_keeps_to_its_peer(llm, llm_api):
    peers = [{"content": f"database of {peer}", "tags": [f"peer:{peer}"]} for peer in "ab"]
    saved(llm_api, "database of all", *peers)
    for narrowed in ({"peer_id": "a"}, {"tags_any": ["peer:a"]}):
        llm.says({"answer": f"From {list(narrowed)}", "cited": [1]})
        reply = llm_api.post(REFLECT, **ASK, **narrowed, save=True)
        assert "database of a" in shown(llm.requests[-1])
        assert "database of b" not in llm.requests[-1].prompt
        assert llm_api.get(f"/v1/thoughts/{reply['saved_uuid']}")["tags"] == ["peer:a"]
    assert llm_api.refused(422, "POST", REFLECT, **ASK, save=True)["field"] == "peer_id"
    assert len(llm.requests) == 2


def test_the_model_is_not_asked_in_vain(llm, llm_api):
    saved(llm_api, "A fact")
    assert llm_api.post(REFLECT, **ASK, tags_any=["none"])["thoughts_considered"] == 0
    llm_api.patch(f"/v1/chains/{CHAIN}/access", access_mode="read")
    llm_api.refused(403, "POST", REFLECT, **ASK, save=True)
    llm_api.refused(403, "POST", "/v1/ingest", chain_key=CHAIN, content="Text")
    assert llm.requests == []
