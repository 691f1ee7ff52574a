import pytest
from hypothesis import given
from hypothesis import strategies as st

from ian_memory.thoughts.wording import same_statement
from tests.support.api import CHAIN

LONG = (
    "The nightly job for the billing service in the main region sets its limit to {} for all users"
)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Use Postgres for the queue", "use  postgres for queue."),
        ("We need a cache", "We need the cache"),
        ("A deploy takes 5 minutes", "The deploy takes 5 minutes."),
        ("never push to main", "NEVER PUSH TO MAIN"),
        ("Cache is warm", "The cache is warm"),
        ("Use The Staging Database", "use the staging database"),
        ("Done. Will ship soon", "done. will ship soon"),
        ("Le café", "Le cafe\u0301"),
    ],
)
def test_restatements(first, second):
    assert same_statement(first, second) and same_statement(second, first)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("deploys are allowed", "deploys are not allowed"),
        ("Alice manages Bob", "Bob manages Alice"),
        ("limit is 5 mW", "limit is 5 MW"),
        ("limit is 5 Mb", "limit is 5 mb"),
        ("offset is -5", "offset is 5"),
        ("ship plan A first", "ship plan first"),
        ("set a to 1", "set to 1"),
        ("contact US support", "contact us support"),
        ("edit /etc/App.conf", "edit /etc/app.conf"),
        ("we think May, then June", "we think may, then June"),
        ("order the Polish", "order the polish"),
        ("Bill is late", "The bill is late"),
        ("we are replacing Windows", "we are replacing windows"),
        ("it is done", "it is done?"),
        ("there is a little risk", "there is little risk"),
        ("run cd ..", "run cd ."),
    ],
)
def test_different_statements(first, second):
    assert not same_statement(first, second) and not same_statement(second, first)


@given(st.lists(st.sampled_from(["use", "cache", "5", "MB", "x", "now"]), min_size=1), st.data())
def test_adding_a_word_is_never_a_restatement(words, data):
    at = data.draw(st.integers(0, len(words)))
    assert same_statement(" ".join(words), "  ".join(words) + ".")
    assert not same_statement(" ".join(words), " ".join([*words[:at], "not", *words[at:]]))


def test_a_restatement_is_not_saved_and_makes_the_original_recent(api):
    original = api.append("Use the staging database")
    api.append("Something else")
    response = api.send(
        "POST", "/v1/thoughts", chain_key=CHAIN, agent_id="other", content="use staging database."
    )

    assert response.status_code == 200
    assert response.json().items() >= {"dedup": True, "uuid": original["uuid"]}.items()
    assert api.search() == ["Use the staging database", "Something else"]


def test_near_matches_are_stored_and_name_each_other(api):
    api.append("Production deployment is allowed")
    assert "dedup" not in api.append("Production deployment is not allowed")
    for chain, pair in enumerate([("5", "6"), ("5", "-5"), ("5 mW", "5 MW"), ("Ana", "Eva")]):
        first, second = (api.append(LONG.format(each), chain_key=f"c{chain}") for each in pair)
        assert second["id"] == 2 and second["similar_to"]["uuid"] == first["uuid"]


def test_anything_new_is_reason_to_store(api):
    other = api.append("another thought")
    api.append("same words")
    for news in (
        {"tags": ["new"]},
        {"concepts": ["new"]},
        {"refs": [other["uuid"]]},
        {"occurred_at": "2020-01-01"},
        {"thought_type": "Decision"},
        {"thought_type": "Correction"},
        {"thought_type": "Correction"},
        {"tags": ["peer:a"]},
        {"importance": 1},
        {"dedup": False},
    ):
        assert "dedup" not in api.append("same words", **news), news


def test_only_live_thoughts_among_the_last_thirty_count(api):
    api.supersede(api.append("was true")["uuid"], "is no longer")
    assert "dedup" not in api.append("was true")
    api.append_all(*(f"filler{n}" for n in range(29)))
    assert api.append("was true")["dedup"]
    api.append_all(*(f"padding{n}" for n in range(30)))
    assert "dedup" not in api.append("was true")


def test_a_chain_can_choose_its_rule(api):
    api.post("/v1/chains", chain_key=CHAIN, dedup="jaccard")
    api.append(LONG.format("5"))
    assert 0.8 <= api.append(LONG.format("6"))["similarity"] < 1
    api.patch(f"/v1/chains/{CHAIN}", dedup="off")
    assert "dedup" not in api.append(LONG.format("5"))


def test_indentation_counts_where_it_changes_the_nesting(api):
    api.append("if ready:\n  build()\n  ship()")
    assert api.append("if ready:\n    build()\n    ship()")["dedup"]
    assert "dedup" not in api.append("if ready:\n  build()\nship()")
