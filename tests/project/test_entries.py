import json
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import CHAIN
from tests.support.project import Memory, at, ends


def test_a_name_finds_its_entry_whatever_its_case_spacing_or_form(memory):
    first = memory.upsert("Zoë Straße", hint="A designer", characteristics=["curious"])
    spelling = unicodedata.normalize("NFD", "  ZOË\u00a0  STRASSE ")
    again = memory.upsert(spelling, characteristics=["Curious", "direct"], status="employed")
    assert again["uuid"] == first["uuid"] and (first["generation"], again["generation"]) == (1, 2)
    assert (again["name"], again["hint"]) == ("Zoë Straße", "A designer")
    assert again["characteristics"] == ["curious", "direct"]
    assert memory.upsert("Zoë Straße", "place")["uuid"] != first["uuid"]
    assert memory.upsert("O\u2019Bri\u00aden\u200b")["uuid"] == memory.upsert("o'brien")["uuid"]


def test_a_write_that_changes_nothing_makes_no_generation(memory):
    alice, bob = memory.upsert("Alice", hint="A designer"), memory.upsert("Bob")
    memory.relate(alice, "mentor of", bob)
    assert memory.upsert("alice", hint="A designer")["generation"] == 1
    memory.relate(alice, "mentor of", bob)
    assert memory.post("/flush") == {"generation": 3, "changed": False, "staged": 0}


def test_an_update_replaces_clears_and_renames(memory):
    alice = memory.upsert("Alice", status="away", characteristics=["shy"], date_of_origin="1990")
    memory.upsert("Bob")
    edit = {"generation": 1, "flush": True}
    assert memory.refused(409, "PATCH", at(alice), name="BOB", **edit)["error"] == "name_taken"
    assert memory.refused(422, "PATCH", at(alice), name="Al")["field"] == "generation"
    new = memory.patch(at(alice), name="Alicia", status=None, characteristics=["bold"], **edit)
    assert (new["status"], new["characteristics"], new["date_of_origin"]) == (
        None,
        ["bold"],
        "1990",
    )
    assert memory.upsert("alicia")["uuid"] == alice["uuid"] != memory.upsert("Alice")["uuid"]
    assert memory.read(alice, generation=1)["name"] == "Alice"


def test_every_stale_write_is_a_conflict_that_shows_the_entry(memory):
    alice = memory.upsert("Alice")
    memory.upsert("Alice", hint="Newer")
    for method, path, fields in [
        ("PATCH", at(alice), {"hint": "Older"}),
        ("POST", "/entries", {"name": "Alice", "type": "entity"}),
        ("DELETE", at(alice), {}),
    ]:
        for flush in (True, False):
            error = memory.refused(409, method, path, generation=1, flush=flush, **fields)
            assert (error["error"], error["current"]["hint"]) == ("stale_generation", "Newer")


def test_twenty_writers_lose_no_update(memory):
    alice = memory.upsert("Alice")

    def add_one(number):
        entry, conflicts = alice, 0
        while True:
            characteristics = [*entry["characteristics"], f"trait {number}"]
            edit = {"generation": entry["generation"], "characteristics": characteristics}
            reply = memory.api.send("PATCH", memory.path + at(alice), flush=True, **edit)
            if reply.is_success:
                return conflicts
            assert reply.status_code == 409, reply.text
            assert reply.json()["current"]["generation"] > entry["generation"]
            entry, conflicts = reply.json()["current"], conflicts + 1

    with ThreadPoolExecutor(20) as threads:
        conflicts = list(threads.map(add_one, range(20)))
    assert conflicts.count(0) == 1
    final = memory.read(alice)
    assert sorted(final["characteristics"]) == sorted(f"trait {n}" for n in range(20))
    assert final["generation"] == 21


def test_writers_who_race_to_create_the_same_names_make_one_entry_each(memory):
    def create(number):
        entries = [
            {"name": f"Person {n}", "type": "entity", "characteristics": [f"trait {number}"]}
            for n in range(40)
        ]
        return memory.post("/batch", entries=entries)["entries"]

    with ThreadPoolExecutor(12) as threads:
        assert len({tuple(uuids) for uuids in threads.map(create, range(12))}) == 1
    assert {len(e["characteristics"]) for e in memory.get("/search", limit=100)["entries"]} == {12}


def test_a_pair_has_one_relationship_each_way(memory):
    alice, bob = memory.upsert("Alice"), memory.upsert("Bob")
    memory.relate(alice, "knows", bob)
    memory.relate(alice, "mentor of", bob)
    memory.relate(bob, "reports to", alice)
    assert memory.links() == {("Alice", "mentor of", "Bob"), ("Bob", "reports to", "Alice")}
    memory.refused(404, "DELETE", "/relationships", **ends(alice, bob), label="knows")
    memory.delete("/relationships", **ends(alice, bob), flush=True)
    assert memory.links() == {("Bob", "reports to", "Alice")}
    assert memory.links(generation=3) == {("Alice", "knows", "Bob")}
    error = memory.refused(422, "POST", "/relationships", **ends(bob, bob), label="is")
    assert error["field"] == "to"


def test_a_batch_is_one_generation_or_nothing(memory):
    batch = {
        "entries": [{"name": "Paris", "type": "entity"}, {"name": "Paris", "type": "place"}],
        "relationships": [{"from": "Paris", "to": "city", "label": "lives in"}],
        "events": [{"topic": "move", "status": "settled", "related": ["paris"]}],
    }
    assert memory.refused(422, "POST", "/batch", **batch)["field"] == "relationships.0.from"
    batch["entries"][1]["ref"] = "city"
    missing = [{"uuid": "00000000-0000-4000-8000-000000000000"}]
    error = memory.refused(404, "POST", "/batch", **batch, forget=missing)
    assert error["field"] == "forget.0.uuid" and memory.names() == []
    committed = memory.post("/batch", **batch, idempotency_key="once")
    assert memory.post("/batch", **batch, idempotency_key="once") == committed
    person = memory.get(f"/entries/{committed['entries'][0]}")
    assert (person["status"], person["generation"], person["event_count"]) == ("settled", 1, 1)
    assert memory.links() == {("Paris", "lives in", "Paris")}
    assert memory.api.verify()["verified"]


def test_a_small_batch_cannot_write_without_bound(memory):
    for first in (0, 100):
        big = memory.upsert("Big", characteristics=[f"{n:0250}" for n in range(first, first + 100)])
    events = [{"topic": "t", "status": str(n), "related": [big["uuid"]]} for n in range(200)]
    memory.refused(413, "POST", "/batch", events=events)
    assert memory.generation == 2


@pytest.mark.parametrize(
    ("path", "fields", "field"),
    [
        ("/entries", {"name": "Alice", "type": "person"}, "type"),
        ("/entries", {"name": " \u3000\u200b", "type": "entity"}, "name"),
        ("/entries", {"name": "\ud83d", "type": "entity"}, "name"),
        ("/relationships", {"from": "Alice", "to": "Bob", "label": "knows"}, "from"),
        ("/events", {"topic": "x", "payload": {"a": "\ud83d"}}, "payload"),
        ("/events", {"topic": "x", "occurred_at": "soon"}, "occurred_at"),
        ("/batch", {"entries": [{"name": "A", "type": "thing"}] * 1001}, "entries"),
    ],
)
def test_bad_input_is_refused_by_name(memory, path, fields, field):
    assert memory.refused(422, "POST", path, **fields)["field"] == field


def test_a_viewer_only_reads_and_a_stranger_sees_nothing(server, api, memory):
    alice = memory.upsert("Alice")
    viewer = memory.using(api.post("/auth/api-keys", name="viewer", tier="viewer")["api_key"])
    assert viewer.names() == ["Alice"]
    viewer.refused(403, "POST", "/entries", name="Bob", type="entity")
    editor = memory.using(api.post("/auth/api-keys", name="editor", tier="editor")["api_key"])
    editor.refused(403, "DELETE", at(alice), erase=True)
    with server.register() as stranger:
        Memory(stranger, memory.project_path).refused(404, "GET", at(alice))
    Memory.create(api, "other").refused(404, "GET", at(alice))


def test_a_peer_sees_and_changes_only_what_is_theirs(memory):
    acme = memory.upsert("Acme")
    ana = memory.upsert("Doctor Hidden", peer_id="ana")
    memory.relate(ana, "works at", acme, peer_id="ana")
    event = memory.record("diagnosis", ana, acme, status="hidden")
    assert event["peer_id"] == "ana" and memory.read(acme)["status"] is None
    assert memory.upsert("Acme", hint="hidden", peer_id="ana")["uuid"] != acme["uuid"]
    memory.post("/entries", name="Hidden too", type="thing", peer_id="ana")

    paths = ["/search", "/graph", "/events", "/changelog", "/staged", at(acme)]
    for path in [*paths, f"{at(acme)}/neighborhood"]:
        seen = json.dumps(memory.get(path, peer_id="ben")).lower()
        assert "hidden" not in seen and ana["uuid"] not in seen, path
    for path in [at(ana), f"{at(ana)}/neighborhood", f"/events/{event['uuid']}", "/changelog/2"]:
        memory.refused(404, "GET", path, peer_id="ben")
    assert memory.names("hidden", peer_id="ben") == []
    assert memory.links(peer_id="ana") == {("Doctor Hidden", "works at", "Acme")}
    memory.refused(404, "DELETE", at(ana), peer_id="ben", erase=True)
    memory.refused(403, "PATCH", at(acme), peer_id="ana", generation=1, hint="hidden")


async def test_tools_commit_at_once_unless_told_to_stage(api):
    async with api.mcp(chain=CHAIN) as tools:
        alice = await tools.call("memory_upsert", name="Alice", type="entity", status="employed")
        bob = await tools.call("memory_upsert", name="Bob", type="entity", flush=False)
        assert (alice["generation"], bob["generation"], bob["staged"]) == (1, 0, 1)
        edit = {"uuid": alice["uuid"], "generation": 1, "hint": "A designer", "status": None}
        updated = await tools.call("memory_update", **edit)
        assert (updated["status"], updated["staged"]) == ("employed", 1)
        assert (await tools.call("memory_flush"))["generation"] == 3
        await tools.call("memory_create_relationship", **ends(alice, bob), label="mentor of")
        await tools.call("memory_record_event", topic="leave", related=[bob["uuid"]], status="away")
        (found,) = (await tools.call("memory_search", q="bob"))["entries"]
        assert found["status"] == "away"
        await tools.call("memory_delete", uuid=bob["uuid"])
        assert (await tools.call("memory_read", uuid=alice["uuid"]))["relationships"] == []
