from tests.support.api import CHAIN, contents

NOTES = [
    "Postgres queries got slow until we added an index on orders.customer_id",
    "The logo should be teal on a white background",
    "Lunch is catered on Thursdays",
]


def semantic(api, query, **fields):
    return api.post("/v1/thoughts/semantic", chain_key=CHAIN, query=query, **fields)


def embedded(api, *thoughts):
    saved = api.append_all(*thoughts)
    api.wait_for_workers(CHAIN, "embedder")
    return [each["uuid"] for each in saved]


def test_finds_a_thought_that_shares_no_word_with_the_query(semantic_api):
    embedded(semantic_api, *NOTES)
    found = semantic(semantic_api, "database performance")
    similarities = [thought["similarity"] for thought in found["thoughts"]]
    assert contents(found)[0] == NOTES[0] and found["pending"] == 0
    assert similarities == sorted(similarities, reverse=True) and 0 < similarities[0] <= 1


def test_filters_apply_before_the_limit(semantic_api):
    api = semantic_api
    uuids = embedded(
        api,
        *NOTES,
        {"content": "Print the flyers", "thought_type": "Decision"},
        {"content": "Her database keeps timing out", "tags": ["peer:ann"]},
    )
    only = semantic(api, "database performance", limit=1, thought_types=["Decision"])
    assert contents(only) == ["Print the flyers"]
    assert len(contents(semantic(api, "database", peer_id="bob"))) == 4
    api.supersede(uuids[0], "Lunch is off")
    assert NOTES[0] not in contents(semantic(api, "slow queries"))
    assert contents(semantic(api, "slow queries", exclude_superseded=False))[0] == NOTES[0]


def test_a_long_thought_is_searchable_to_its_end(semantic_api):
    long = "The committee approved the minutes. " * 100 + "The vet says our puppy needs shots."
    embedded(semantic_api, long, *NOTES)
    assert contents(semantic(semantic_api, "dog vaccination"))[0] == long
    found = semantic_api.post("/v1/recall", chain_key=CHAIN, query="dog vaccination")
    assert contents(found)[0] == long


def test_erasing_takes_the_vector_at_once(semantic_server, semantic_api):
    uuid = embedded(semantic_api, *NOTES)[0]
    stored = "SELECT FROM vectors JOIN events USING (chain_id, position) WHERE subject = $1"
    assert (
        len(semantic_server.sql(stored, uuid)) == 1
        and len(contents(semantic(semantic_api, "x"))) == 3
    )
    semantic_api.patch(f"/v1/chains/{CHAIN}/access", access_mode="admin")
    semantic_api.delete(f"/v1/thoughts/{uuid}")
    assert semantic_server.sql(stored, uuid) == []
    assert set(contents(semantic(semantic_api, "database performance"))) == set(NOTES[1:])
