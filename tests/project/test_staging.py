import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.support.processes import eventually
from tests.support.project import Memory, at, ends


def stage(memory, name, **fields):
    return memory.post("/entries", name=name, type="entity", **fields)


def test_staged_writes_show_only_to_their_own_key_until_flushed(memory):
    other, carol = memory.using(memory.chain_api_key), memory.upsert("Carol")
    alice, bob = stage(memory, "Alice", hint="A designer"), stage(memory, "Bob")
    memory.post("/relationships", **ends(alice, bob), label="mentor of")
    memory.post("/events", topic="layoff", status="unemployed", related=[bob["uuid"]])
    assert memory.delete(at(carol))["staged"] == 5

    assert memory.names("designer") == ["Alice"] and memory.names("carol") == []
    assert memory.links() == {("Alice", "mentor of", "Bob")}
    assert memory.read(bob).items() >= {"status": "unemployed", "pending": True}.items()
    assert memory.get("/events")["events"][0]["pending"]
    assert memory.names(generation=1) == other.names() == ["Carol"]
    assert other.get("/staged")["writes"] == other.get("/events")["events"] == []
    other.refused(404, "GET", at(alice))
    assert not other.post("/flush")["changed"]

    assert memory.post("/flush") == {"generation": 2, "changed": True, "staged": 0}
    assert other.links() == {("Alice", "mentor of", "Bob")}
    assert other.read(bob).items() >= {"generation": 2, "pending": False}.items()


def test_what_is_shown_follows_each_change_to_the_stage_and_to_what_is_under_it(memory):
    other, alice = memory.using(memory.chain_api_key), memory.upsert("Alice")
    other.post("/entries", name="Alicia", type="place", flush=True)
    for name in ("Bob", "Carol", "Dan"):
        stage(memory, name)
    memory.patch(at(alice), generation=1, name="Alicia")
    assert (
        memory.refused(409, "PATCH", at(alice), generation=1, type="place")["error"] == "name_taken"
    )
    memory.delete("/staged", staged_id=memory.get("/staged")["writes"][1]["id"])
    assert sorted(memory.names()) == ["Alicia", "Alicia", "Bob", "Dan"]
    other.upsert("Eve")
    assert sorted(memory.names()) == ["Alicia", "Alicia", "Bob", "Dan", "Eve"]


def test_a_staged_status_is_the_one_that_a_flush_gives(memory):
    alice = memory.upsert("Alice")
    about = {"topic": "job", "related": [alice["uuid"]]}
    stage(memory, "Bob")
    memory.post("/events", **about, status="retired", occurred_at="2999-01-01")
    memory.post("/events", **about, status="hired")
    time.sleep(0.01)
    shown = memory.read(alice)["status"]
    memory.post("/flush")
    assert memory.read(alice)["status"] == shown


def test_a_stale_flush_commits_nothing_and_keeps_the_work(memory):
    other, alice = memory.using(memory.chain_api_key), memory.upsert("Alice")
    stage(memory, "Bob")
    memory.patch(at(alice), generation=1, hint="Mine")
    other.upsert("Alice", hint="Theirs")
    error = memory.refused(409, "POST", "/flush")
    assert error["current"]["hint"] == "Theirs" and other.names() == ["Alice"]
    writes = memory.get("/staged")["writes"]
    assert [write["id"] for write in writes if write["problem"]] == [error["staged_id"]]
    assert memory.delete("/staged", staged_id=error["staged_id"]) == {"discarded": 1, "staged": 1}
    memory.upsert("Carol")
    assert sorted(other.names()) == ["Alice", "Bob", "Carol"] and memory.generation == 3


def test_a_retried_write_of_any_kind_is_staged_once_even_after_its_flush(memory):
    alice, bob, carol = map(memory.upsert, ["Alice", "Bob", "Carol"])
    memory.relate(bob, "friend of", alice)
    writes = [
        (memory.post, "/entries", {"name": "Dan", "type": "entity"}),
        (memory.patch, at(alice), {"generation": 1, "hint": "A designer"}),
        (memory.post, "/relationships", {**ends(alice, bob), "label": "mentor of"}),
        (memory.delete, "/relationships", ends(bob, alice)),
        (memory.post, "/events", {"topic": "release"}),
        (memory.delete, at(carol), {}),
    ]

    def send(number):
        method, path, fields = writes[number]
        reply = method(path, idempotency_key=f"key {number}", **fields)
        return reply.get("uuid"), reply["staged"]

    firsts = []
    with ThreadPoolExecutor(4) as threads:
        for number in range(len(writes)):
            ((uuid, staged),) = set(threads.map(send, [number] * 4))
            assert staged == number + 1
            firsts.append((uuid, 0))
    memory.post("/flush")
    assert [send(number) for number in range(len(writes))] == firsts
    error = memory.refused(409, "POST", "/events", topic="other", idempotency_key="key 4")
    assert error["error"] == "idempotency_conflict"


def test_a_retry_does_not_bring_back_what_was_discarded_and_keys_do_not_share_receipts(memory):
    request = {"name": "Alice", "type": "entity", "idempotency_key": "once"}
    memory.post("/entries", **request)
    assert memory.using(memory.chain_api_key).post("/entries", **request)["staged"] == 1
    memory.delete("/staged")
    assert memory.refused(409, "POST", "/entries", **request)["error"] == "staged_before"
    assert memory.get("/staged")["staged"] == 0


def test_a_staged_event_happened_when_it_was_sent_not_when_it_was_flushed(memory):
    other, alice = memory.using(memory.chain_api_key), memory.upsert("Alice")
    layoff = memory.post("/events", topic="layoff", status="unemployed", related=[alice["uuid"]])
    other.record("hire", alice, status="employed")
    memory.post("/flush")
    assert memory.get(f"/events/{layoff['uuid']}")["occurred_at"] == layoff["occurred_at"]
    assert memory.read(alice)["status"] == "employed"


def test_a_full_stage_refuses_more_and_loses_nothing(memory):
    event = {"topic": "dump", "payload": {"text": "x" * 65_000}}
    for _ in range(32):
        memory.post("/events", **event)
    assert memory.refused(409, "POST", "/events", **event)["error"] == "stage_full"
    memory.post("/flush")
    assert memory.get("/changelog")["changes"][0]["size"] == 32


def test_a_staged_entry_merges_with_one_that_another_key_made_meanwhile(memory):
    alice, bob = stage(memory, "Alice", characteristics=["calm"]), stage(memory, "Bob")
    memory.post("/relationships", **ends(alice, bob), label="mentor of")
    theirs = memory.using(memory.chain_api_key).upsert("alice", characteristics=["direct"])
    memory.post("/flush")
    merged = memory.read(theirs)
    assert (merged["characteristics"], merged["relationship_count"]) == (["direct", "calm"], 1)


def test_staging_and_flushing_at_once_commits_each_write_once(memory):
    def work(number):
        memory.post("/events", topic=f"topic {number}")
        if number % 3 == 0:
            memory.post("/flush")

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(work, range(48)))
    memory.post("/flush")
    topics = [event["topic"] for event in memory.get("/events", limit=100)["events"]]
    assert sorted(topics) == sorted(f"topic {n}" for n in range(48))


def test_a_flush_whose_rows_were_not_cleared_is_not_committed_again(server, memory):
    alice = stage(memory, "Alice")
    chain = "(SELECT id FROM chains WHERE uuid = $1)"
    project_uuid = memory.project_path.rpartition("/")[2]
    (row,) = server.sql(f"SELECT * FROM staged_writes WHERE chain_id = {chain}", project_uuid)
    memory.post("/flush")
    memory.forget(alice)
    server.sql("INSERT INTO staged_writes VALUES ($1, $2, $3, $4)", *row)
    assert memory.get("/staged")["staged"] == 0
    assert not memory.post("/flush")["changed"] and memory.names() == []


def test_a_flush_is_all_or_nothing_across_kill_9(new_server):
    with new_server() as server, server.owner() as api:
        memory, flushing, staged = Memory.create(api), threading.Event(), 0

        def flush():
            flushing.set()
            with contextlib.suppress(httpx.TransportError):
                api.send("POST", f"{memory.path}/flush")

        victims = [s for name, s in server.services.items() if name in ("server", "ingest-api")]
        for delay in (0.004, 0.012):
            before = staged
            for staged in range(before + 1, before + 31):
                memory.post("/events", topic=f"topic {staged}")
            flushing.clear()
            with ThreadPoolExecutor(1) as thread:
                thread.submit(flush)
                flushing.wait()
                time.sleep(delay)
                victims[0].kill()
            victims[0].start()
            generation = memory.generation
            committed = memory.get("/events", generation=generation)
            assert (committed["total"], committed["staged"]) in ((before, 30), (staged, 0))
            eventually(lambda: api.send("POST", f"{memory.path}/flush").is_success)
            assert memory.get("/events", generation=memory.generation)["total"] == staged
        assert memory.generation == 2 and api.verify()["verified"]
