from hashlib import sha256

from tests.support.project import at


def test_an_event_sets_a_status_unless_a_later_one_has(memory):
    alice = memory.upsert("Alice", status="employed")
    memory.record("employment", alice, status="unemployed", occurred_at="2026-03-01")
    assert memory.read(alice)["status"] == "unemployed"
    memory.record("employment", alice, status="unemployed", occurred_at="2026-05-01")
    late = memory.record("employment", alice, status="promoted", occurred_at="2026-04-01")
    assert late["occurred_at"] == "2026-04-01T00:00:00.000Z" < late["recorded_at"]
    memory.record("lunch", alice)
    entry = memory.read(alice)
    assert (entry["status"], entry["event_count"]) == ("unemployed", 4)


def test_an_event_yet_to_happen_does_not_hold_a_status_against_those_that_happen_first(memory):
    alice = memory.upsert("Alice")
    memory.record("retirement", alice, status="retiring", occurred_at="2999-01-01")
    memory.record("birth", alice, status="newborn", occurred_at="1960-01-01")
    assert memory.read(alice)["status"] == "retiring"
    memory.record("layoff", alice, status="unemployed")
    assert memory.read(alice)["status"] == "unemployed"


def test_events_are_listed_newest_first_and_chained_by_their_hashes(memory):
    alice = memory.upsert("Alice")
    memory.record("Release", payload={"version": [6, 2]}, occurred_at="2026-02-01")
    memory.record("meeting", alice, occurred_at="2026-03-01")
    memory.record("release", occurred_at="2026-01-01")
    events = memory.get("/events")["events"]
    assert [event["topic"] for event in events] == ["release", "meeting", "Release"]
    assert memory.get(f"/events/{events[2]['uuid']}")["payload"] == {"version": [6, 2]}
    for chained in (events, memory.get("/changelog")["changes"]):
        previous = None
        for each in reversed(chained):
            assert each["prev_hash"] == previous
            previous = sha256(f"{previous or ''}{each['content_hash']}".encode()).hexdigest()
            assert each["chain_hash"] == previous

    def topics(**filters):
        return [event["topic"] for event in memory.get("/events", **filters)["events"]]

    assert topics(order="occurred_at") == ["meeting", "Release", "release"]
    assert topics(topic="RELEASE", since="2026-01-15") == ["Release"]
    assert topics(topic="lunch") == []
    assert topics(entry=alice["uuid"]) == ["meeting"]
    for method in ("PATCH", "DELETE"):
        memory.refused(405, method, f"/events/{events[0]['uuid']}")


def test_the_changelog_shows_each_field_word_by_word(memory):
    alice, bob = memory.upsert("Alice", hint="A junior designer at Acme"), memory.upsert("Bob")
    memory.relate(alice, "mentor of", bob)
    memory.patch(at(alice), generation=1, hint="A senior designer at Acme", flush=True)
    memory.forget(bob)
    page = memory.get("/changelog", limit=2)
    assert [(each["generation"], each["size"]) for each in page["changes"]] == [(5, 2), (4, 1)]
    assert [(each["action"], each["title"]) for each in page["changes"][0]["preview"]] == [
        ("deleted", "Bob"),
        ("deleted", "Alice → mentor of → Bob"),
    ]
    pages = [memory.get("/changelog/5", limit=1, offset=offset)["changes"] for offset in range(3)]
    assert [[each["kind"] for each in page] for page in pages] == [["entry"], ["relationship"], []]
    ((field,),) = [change["fields"] for change in memory.get("/changelog/4")["changes"]]
    assert [(span["op"], span["text"]) for span in field["diff"]] == [
        ("equal", "A "),
        ("delete", "junior"),
        ("insert", "senior"),
        ("equal", " designer at Acme"),
    ]
    about_bob = memory.get("/changelog", entry=bob["uuid"])["changes"]
    assert [each["generation"] for each in about_bob] == [5, 3, 2]
    for missing in (0, 6):
        memory.refused(404, "GET", f"/changelog/{missing}")
