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
