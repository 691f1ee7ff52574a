import json

from tests.support.project import at, ends

NAME = "Zanzibar Quokka"


def everything(memory, *entries):
    generations = range(1, memory.generation + 1)
    replies = [memory.get("/changelog"), *(memory.get(f"/changelog/{n}") for n in generations)]
    for when in ({}, *({"generation": n} for n in generations)):
        replies += [memory.get(path, **when) for path in ("/search", "/graph", "/events")]
    replies += [memory.read(entry) for entry in entries]
    return json.dumps([*replies, memory.get("/staged")])


def test_erasing_destroys_an_entry_in_every_generation_and_the_log_still_verifies(memory):
    bob = memory.upsert("Bob")
    memory.forget(memory.upsert(NAME, hint="secret of an earlier life"))
    doomed = memory.upsert("secret old name", characteristics=["secret"])
    memory.patch(at(doomed), generation=doomed["generation"], name=NAME, flush=True)
    memory.relate(bob, "secret friend of", doomed)
    event = memory.record("secret", doomed, bob, summary=NAME, payload={"secret": 1})
    other = memory.using(memory.chain_api_key)
    other.post("/entries", name=NAME.lower(), type="entity", hint="secret")
    other.post("/relationships", **ends(doomed, bob), label="secret")
    other.post("/entries", name="Carol", type="entity")
    hashes = [each["chain_hash"] for each in memory.get("/changelog")["changes"]]

    erased = memory.delete(at(doomed), erase=True)
    assert (erased["payloads"], erased["staged_writes"], erased["remaining"]) == (5, 2, [])
    for seen in (everything(memory, bob), everything(other, bob)):
        assert "secret" not in seen and "quokka" not in seen.lower()
    memory.refused(404, "GET", at(doomed), generation=doomed["generation"])
    kept = memory.get(f"/events/{event['uuid']}")
    assert kept["erased"] and kept["chain_hash"] == event["chain_hash"]
    assert [each["chain_hash"] for each in memory.get("/changelog")["changes"]][1:] == hashes
    assert memory.delete(at(doomed), erase=True)["payloads"] == 0
    assert other.post("/flush")["changed"] and memory.upsert(NAME)["hint"] == ""
    assert memory.api.verify()["verified"]


def test_erasing_lists_what_still_has_the_name(memory):
    doomed, bob = memory.upsert(NAME), memory.upsert("Bob")
    carol = memory.upsert("Carol", hint=f"Sister of {NAME.upper()}")
    memory.upsert("Carol", hint="An only child")
    memory.upsert("Zanzibar Quokkas Ltd")
    memory.record("wedding", doomed, bob, status="married")
    event = memory.record("party", payload={"guests": [NAME]})
    thought = memory.api.append(f"{NAME} prefers tea.")
    memory.forget(doomed), memory.forget(bob)
    remaining = memory.delete(at(doomed), erase=True)["remaining"]
    assert [(each["kind"], each["id"]) for each in remaining] == [
        ("entry", bob["uuid"]),
        ("entry", carol["uuid"]),
        ("event", event["uuid"]),
        ("thought", thought["uuid"]),
    ]


def test_nothing_of_the_memory_is_readable_in_the_database(server, memory):
    entry = memory.upsert(NAME, hint=NAME, peer_id="quokka")
    memory.post("/events", topic=NAME, related=[entry["uuid"]])
    for table in ("events", "records", "receipts", "staged_writes"):
        for row in server.sql(f"SELECT sealed FROM {table}"):
            assert b"uokka" not in row["sealed"]
    assert "uokka" not in server.output
