from tests.support.api import CHAIN
from tests.support.project import Memory, at


def names_in(drawing):
    return [node["name"] for node in drawing["nodes"]]


def test_the_graph_starts_with_the_most_connected_and_pages_outward(memory):
    pairs = ["HA", "HB", "HC", "AB", "AC", "HD"]
    uuids = memory.post(
        "/batch",
        entries=[{"name": name, "type": "thing"} for name in "HABCDZ"],
        relationships=[{"from": a, "to": b, "label": a + b} for a, b in pairs],
    )["entries"]
    pages = [memory.get("/graph", limit=2, offset=offset) for offset in (0, 2, 4)]
    assert list(map(names_in, pages)) == [["H", "A"], ["C", "B"], ["D", "Z"]]
    assert sorted(edge["label"] for page in pages for edge in page["edges"]) == sorted(pairs)
    around = memory.get(f"/entries/{uuids[2]}/neighborhood")
    assert names_in(around) == ["B", "H", "A"] and around["total"] == 2
    assert [edge["label"] for edge in around["edges"]] == ["HB", "AB", "HA"]
    assert memory.get("/graph", generation=0)["nodes"] == []
    memory.refused(404, "GET", "/graph", generation=2)


def test_forgetting_leaves_no_relationship_and_a_ghost_where_an_event_refers(memory):
    alice, bob, carol = map(memory.upsert, ["Alice", "Bob", "Carol"])
    memory.relate(alice, "mentor of", bob)
    memory.relate(bob, "friend of", alice)
    event = memory.record("meeting", alice, bob)
    memory.forget(alice)
    memory.forget(carol)

    memory.refused(404, "GET", at(alice))
    assert memory.links() == set() and memory.read(bob)["relationships"] == []
    for drawing in (memory.get("/graph"), memory.get(f"{at(bob)}/neighborhood")):
        assert [(n["name"], n["ghost"]) for n in drawing["nodes"]] == [("Bob", False), (None, True)]
    ghost = memory.get(f"/events/{event['uuid']}")["related_entries"][0]
    assert memory.read(ghost, generation=ghost["generation"])["relationship_count"] == 2
    assert memory.upsert("Alice")["uuid"] != alice["uuid"] and memory.links() == set()


def test_search_puts_the_very_name_first_and_finishes_a_word(memory):
    memory.upsert("Acme Office", "place", hint="Where Acme designs things. Acme owns it.")
    memory.upsert("Acme")
    memory.upsert("Renée", hint="Designing at Acme", characteristics=["curious"])
    memory.upsert("北京花园", "place")
    assert memory.names("acme") == ["Acme", "Acme Office", "Renée"]
    assert memory.names("acme", type="place") == ["Acme Office"]
    for query in ("renee", "Ren", "Rene", "curious"):
        assert memory.names(query) == ["Renée"]
    memory.upsert("Will", hint="The one who is at the door")
    assert memory.names("what does will want") == ["Will"]
    assert memory.names("who is the curious") == ["Renée"]
    memory.upsert("Jean-Pierre Wolfeschlegelstein")
    for query in ("pie", "wolfeschlegel"):
        assert memory.names(query) == ["Jean-Pierre Wolfeschlegelstein"]
    assert memory.names("花园") == ["北京花园"]
    assert memory.names('"') == memory.names("curious", generation=2) == []


def test_meaning_finds_entries_and_neighbours_that_share_no_word(semantic_api):
    memory = Memory.create(semantic_api)
    rex = memory.upsert("Rex", "thing", hint="A golden retriever puppy that loves walks")
    memory.upsert("Bello", "thing", hint="Young labrador dog, fond of fetching sticks")
    memory.upsert("Ledger", "thing", hint="Quarterly tax accounting spreadsheet")
    semantic_api.wait_for_workers(CHAIN, "embedder")
    assert memory.names("bookkeeping and finance")[0] == "Ledger"
    around = memory.get(f"{at(rex)}/neighborhood", semantic=1)
    assert names_in(around) == ["Rex", "Bello"] and around["edges"][0]["kind"] == "semantic"
    assert memory.get(f"{at(rex)}/neighborhood", generation=3)["edges"] == []


def test_the_pages_of_a_search_make_one_list(semantic_api):
    memory = Memory.create(semantic_api)
    kinds = ["dog", "puppy", "dog food invoice", "hound and dog", "hot dog stand", "wolf"]
    entries = [{"name": f"{kind} {n}", "type": "thing"} for kind in kinds for n in range(28)]
    memory.post("/batch", entries=entries)
    semantic_api.wait_for_workers(CHAIN, "embedder")

    def paged(limit):
        offsets = range(0, len(entries), limit)
        return [name for at in offsets for name in memory.names("dog", limit=limit, offset=at)]

    found = paged(100)
    assert paged(12) == found and len(set(found)) == len(found)
    assert {each["name"] for each in entries if "dog" in each["name"]} <= set(found)
