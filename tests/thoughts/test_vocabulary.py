from pathlib import Path

from ian_memory.thoughts.vocabulary import AFFECTS, RELATIONS, TYPES

NAMES = [name for names in TYPES.values() for name in names]


def test_the_42_types_are_each_stored_under_their_own_name(api):
    assert [len(names) for names in TYPES.values()] == [16, 1, 3, 4, 9, 2, 3, 4]
    saved = api.append_all(*({"content": "x", "thought_type": name.upper()} for name in NAMES))
    assert [each["thought_type"] for each in saved] == NAMES


def test_the_manual_lists_every_name():
    manual = (Path(__file__).parents[2] / "docs/thoughts.md").read_text()
    assert [name for name in (*NAMES, *AFFECTS, *RELATIONS) if name not in manual] == []


def test_a_peer_id_too_long_to_be_a_tag_is_refused(api):
    api.append("x")
    refusal = api.refused(422, "GET", "/v1/tags", chain_key="project", peer_id="p" * 254)
    assert refusal["field"] == "peer_id"
