import json

import pytest

from tests.chaos.test_outages import failing
from tests.support.project import Memory, at

ALICE, BOB = {"name": "Alice", "type": "entity"}, {"name": "Bob", "type": "entity"}


def lesson(**parts):
    kinds = ("entries", "remove_relationships", "relationships", "events", "forget")
    return {kind: parts.pop(kind, []) for kind in kinds} | parts


def entry(named, **fields):
    unset = dict.fromkeys(("new_name", "hint", "date_of_origin", "status"))
    return named | unset | {"characteristics": [], "remove_characteristics": []} | fields


def event(topic, *related, **fields):
    unset = {"status": None, "summary": topic, "details": [], "occurred_at": None}
    return {"topic": topic, "related": related} | unset | fields


def mentors(source, target):
    return {"source": source, "target": target, "label": "mentor of"}


class Chat:
    def __init__(self, project, llm, **settings):
        self.api, self.llm = project.api, llm
        self.uuid = self.api.post(f"{project.project_path}/conversations", **settings)["uuid"]
        self.path = f"{project.project_path}/conversations/{self.uuid}"

    def say(self, message, *answers, reply="Noted.", **fields):
        """`answers` are what the model gives in the passes."""
        for answer in (*answers, reply):
            self.llm.says(answer)
        done = self.api.post(f"{self.path}/turns", message=message, stream=False, **fields)
        assert not self.llm.script
        return done

    def streamed(self, message):
        text = self.api.post(f"{self.path}/turns", message=message)
        blocks = [block.split("\n") for block in text.split("\n\n") if block.startswith("event:")]
        return [(name.removeprefix("event: "), json.loads(data[6:])) for name, data in blocks]

    @property
    def turns(self):
        return self.api.get(self.path)["turns"]


@pytest.fixture
def memory(llm_api):
    return Memory.create(llm_api, access_mode="admin")


@pytest.fixture
def chat(memory, llm):
    return Chat(memory, llm)


def test_a_turn_commits_one_generation_before_its_reply_is_written(memory, chat, llm):
    taught = [entry(ALICE, hint="A lighthouse keeper"), entry(BOB)]
    llm.says(lesson(entries=taught, relationships=[mentors(ALICE, BOB)]))
    llm.says(lambda _: f"Generation {memory.generation} stands.")
    parts = chat.streamed("Alice mentors Bob.")
    assert [name for name, _ in parts] == [*["status"] * 2, "learned", *["delta"] * 3, "done"]
    assert [data["text"] for _, data in parts[:2]] == ["Reading memory…", "Actively learning…"]
    assert "A lighthouse keeper" in llm.requests[1].prompt
    (turn,) = chat.turns
    assert (turn["reply"], turn["generation"]) == ("Generation 1 stands.", 1)
    (change,) = memory.get("/changelog")["changes"]
    assert (change["conversation"], change["turn"], change["size"]) == (chat.uuid, turn["uuid"], 3)


def test_the_same_person_across_a_hundred_conversations_is_one_entry(memory, llm):
    for n in range(100):
        named = {"name": ["Alice Ng", "alice ng", "ALICE  NG"][n % 3], "type": "entity"}
        taught = lesson(entries=[entry(named, characteristics=[f"trait {n}"])])
        Chat(memory, llm).say(f"{named['name']} has trait {n}.", taught)
    (alice,) = memory.get("/search")["entries"]
    assert (alice["name"], len(alice["characteristics"])) == ("Alice Ng", 100)


def test_a_layoff_sets_a_status_and_is_recorded_once(memory, chat):
    alice = memory.upsert("Alice", status="employed")
    layoff = event("employment", ALICE, status="unemployed", occurred_at="2026-08-21")
    layoff["details"] = [{"key": "employer", "value": "Acme"}]
    for _ in range(2):
        chat.say("Alice was laid off on August 21.", lesson(events=[layoff]))
    assert memory.read(alice)["status"] == "unemployed"
    assert [each["payload"] for each in memory.get("/events")["events"]] == [{"employer": "Acme"}]


def test_an_event_may_be_dated_by_its_year_or_as_today(memory, chat):
    alice = memory.upsert("Alice")
    chat.say("Alice joined in 2019.", lesson(events=[event("hire", ALICE, occurred_at="2019")]))
    assert memory.get("/events")["events"][0]["occurred_at"].startswith("2019-01-01")
    chat.say("Alice was laid off.", lesson(events=[event("layoff", ALICE, status="unemployed")]))

    def rehired(_):
        today = chat.turns[-1]["said_at"][:10]
        return lesson(events=[event("rehire", ALICE, status="employed", occurred_at=today)])

    chat.say("Alice got a rehire today.", rehired)
    assert memory.read(alice)["status"] == "employed"


def test_an_entry_that_the_search_missed_is_shown_before_it_is_changed(memory, chat, llm):
    alice, _ = memory.upsert("Alice", hint="Keeps bees"), memory.upsert("Bob")
    forget = [BOB | {"reason": "asked"}]
    blind = lesson(entries=[entry(ALICE, hint="Keeps hens")], forget=forget)
    merged = lesson(entries=[entry(ALICE, hint="Keeps bees and hens")], forget=forget)
    chat.say("Ally has hens now. Forget Robert.", blind, merged)
    assert ["Keeps bees" in request.prompt for request in llm.requests[:2]] == [False, True]
    assert memory.names() == ["Alice"] and memory.read(alice)["hint"] == "Keeps bees and hens"


def test_saying_so_corrects_and_forgets(memory, chat):
    alice = memory.upsert("Alice", hint="A designer", characteristics=["shy", "calm"])
    bob = memory.upsert("Bob")
    memory.relate(alice, "mentor of", bob)
    fix = entry(ALICE, new_name="Alicia", hint="An engineer", remove_characteristics=["Shy"])
    chat.say("Alice is Alicia, an engineer, and not shy.", lesson(entries=[fix]))
    fixed = memory.read(alice)
    assert (fixed["name"], fixed["hint"], fixed["characteristics"]) == (
        "Alicia",
        "An engineer",
        ["calm"],
    )

    chat.say("I made Bob up.", lesson(forget=[BOB | {"reason": "unsubstantiated"}]))
    assert memory.names() == ["Alicia"] and memory.read(alice)["relationships"] == []
    chat.say("What next?", lesson(entries=[entry(BOB)]))
    assert memory.names() == ["Alicia"]
    chat.say("Bob is real after all.", lesson(entries=[entry(BOB)]))
    assert memory.names() == ["Bob", "Alicia"]


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (
            lesson(entries=[entry(BOB)], events=[event("x", {**BOB, "name": "Zed"})]),
            "llm_bad_lesson",
        ),
        (lesson(forget=[{**ALICE, "type": "place", "reason": "asked"}]), "llm_bad_lesson"),
        (lesson(entries=[entry(BOB)], relationships=[mentors(BOB, BOB)]), "llm_bad_lesson"),
        (lesson(entries=[entry(BOB), entry({**BOB, "name": " "})]), "llm_bad_lesson"),
        (lesson(events=[event("x", occurred_at="last spring")]), "llm_bad_lesson"),
        (lesson(entries=[entry({**BOB, "type": "person"})]), "llm_malformed"),
        (json.dumps(lesson(entries=[entry(BOB)]))[:60], "llm_malformed"),
    ],
)
def test_a_bad_answer_changes_nothing_and_is_reported(memory, chat, llm, answer, error):
    memory.upsert("Alice")
    (failed,) = chat.say("Alice and Bob.", answer)["passes"]
    assert (failed["event"], failed["failure"]["error"]) == ("learning_failed", error)
    assert "Nothing in that message has been saved" in llm.requests[-1].prompt
    assert (memory.generation, chat.turns[0]["problem"]) == (1, error)


def test_half_a_reply_is_reported_and_not_kept(chat, llm):
    llm.says(lesson())
    llm.says("Half a", finish_reason="length")
    name, data = chat.streamed("Hello.")[-1]
    assert (name, data["error"], chat.turns[0]["reply"]) == ("error", "llm_cut_off", None)


def test_the_next_turn_catches_up_once_on_a_failed_pass(llm_server, memory, chat, llm):
    llm.fails(500)
    chat.say("Version 6.2 shipped.")
    done = chat.say("Alice built it.", lesson(events=[event("release")]), lesson())
    assert [each["generation"] for each in done["passes"]] == [1, None]
    # As if the server had died between committing the generation and noting that it had.
    llm_server.sql("UPDATE turns SET learning = 'pending' WHERE uuid = $1", chat.turns[0]["uuid"])
    assert chat.api.post(f"{chat.path}/catch-up")["unlearned"] == 0
    assert memory.get("/events")["total"] == 1


def test_catching_up_neither_relearns_the_forgotten_nor_undoes_what_is_newer(memory, chat, llm):
    alice, bob = memory.upsert("Alice"), memory.upsert("Bob")
    llm.fails(500)
    chat.say("Alice, a calm designer, mentors Bob.")
    memory.forget(bob)
    memory.upsert("Alice", hint="An engineer")
    taught = [entry(ALICE, hint="A designer", characteristics=["calm"]), entry(BOB)]
    llm.says(lesson(entries=taught, relationships=[mentors(ALICE, BOB)]))
    assert chat.api.post(f"{chat.path}/catch-up")["unlearned"] == 0
    caught_up = memory.read(alice)
    assert (caught_up["hint"], caught_up["characteristics"]) == ("An engineer", ["calm"])
    assert memory.names() == ["Alice"]


@pytest.mark.parametrize("peer", [{}, {"peer_id": "ana"}])
def test_catching_up_follows_an_entry_that_has_been_renamed_since(memory, llm, peer):
    chat = Chat(memory, llm, **peer)
    alice, bob, zed = map(memory.upsert, ("Alice", "Bob", "Zed"))
    llm.fails(500)
    chat.say("Alice, who is calm, mentors Bob. Zed cooks.")
    for each, name in ((alice, "Alicia"), (bob, "Robert"), (zed, "Zoe")):
        memory.patch(at(each), name=name, generation=memory.read(each)["generation"])
    memory.forget(zed)
    taught = [entry(ALICE, characteristics=["calm"]), entry({**BOB, "name": "Zed"})]
    llm.says(lesson(entries=taught, relationships=[mentors(ALICE, BOB)]))
    assert chat.api.post(f"{chat.path}/catch-up")["unlearned"] == 0
    assert set(memory.names(**peer)) == {"Alicia", "Robert"}
    assert memory.links(**peer) == {("Alicia", "mentor of", "Robert")}


def test_one_late_pass_does_not_hide_a_correction_from_the_next(memory, chat, llm):
    alice = memory.upsert("Alice")
    for passes, message in enumerate(("Alice is calm.", "Alice, a designer, was laid off."), 1):
        for _ in range(passes):
            llm.fails(500)
        chat.say(message)
    memory.upsert("Alice", hint="An engineer", status="employed")
    llm.says(lesson(entries=[entry(ALICE, characteristics=["calm"])]))
    layoff = event("layoff", ALICE, status="unemployed")
    llm.says(lesson(entries=[entry(ALICE, hint="A designer")], events=[layoff]))
    assert chat.api.post(f"{chat.path}/catch-up")["unlearned"] == 0
    caught_up = memory.read(alice)
    assert (caught_up["hint"], caught_up["status"]) == ("An engineer", "employed")


def test_a_late_event_leaves_a_status_that_has_been_corrected_since(memory, chat, llm):
    alice, bob = memory.upsert("Alice"), memory.upsert("Bob")
    llm.fails(500)
    chat.say("Alice and Bob were laid off.")
    memory.upsert("Alice", status="employed"), memory.upsert("Bob", hint="A cook")
    llm.says(lesson(events=[event("layoff", ALICE, BOB, status="unemployed")]))
    chat.api.post(f"{chat.path}/catch-up")
    assert [memory.read(each)["status"] for each in (alice, bob)] == ["employed", "unemployed"]


def test_a_pass_that_is_overtaken_looks_again(memory, chat, llm):
    alice = memory.upsert("Alice")

    def overtaken(_):
        memory.upsert("Alice", hint="A runner")
        return lesson(entries=[entry(ALICE, hint="A designer")])

    chat.say("Alice designs.", overtaken, lesson(entries=[entry(ALICE, hint="Runs and designs")]))
    assert "A runner" in llm.requests[1].prompt
    assert memory.read(alice)["hint"] == "Runs and designs"


def test_read_only_none_and_ask_write_nothing(memory, llm):
    memory.upsert("Alice", hint="A lighthouse keeper")
    size = memory.api.get("/v1/chains/project/status")["size"]
    for access, reads in (("Read-only", True), ("none", False)):
        chat = Chat(memory, llm, memory=access)
        assert chat.say("Who is Alice? Keep this private.")["passes"] == []
        assert ("lighthouse" in llm.requests[-1].prompt) == reads
    llm.says("She keeps a lighthouse.")
    viewer = memory.using(memory.api.post("/auth/api-keys", tier="viewer")["api_key"])
    assert viewer.post("/ask", question="Who is Alice?")["reply"] == "She keeps a lighthouse."
    assert "A lighthouse keeper" in llm.requests[-1].prompt
    assert memory.api.get("/v1/chains/project/status")["size"] == size
    assert memory.api.get(f"{memory.project_path}/conversations")["total"] == 2

    chat.api.patch(chat.path, memory="full")
    chat.say("Now you may learn.", lesson())
    assert "private" not in llm.requests[-2].prompt


def test_a_retried_turn_is_kept_and_learned_once(memory, chat):
    chat.say("It shipped.", lesson(events=[event("release")]), idempotency_key="once")
    assert chat.say("It shipped.", idempotency_key="once")["passes"][0]["generation"] == 1
    assert len(chat.turns) == memory.get("/events")["total"] == 1


def test_a_retry_learns_nothing_that_its_first_try_did_not_set_out_to(memory, llm):
    for access, answers in (("read_only", []), ("full", [lesson()])):
        chat = Chat(memory, llm, memory=access)
        chat.say("Keep this private.", *answers, idempotency_key="once")
        chat.api.patch(chat.path, memory="full")
        assert chat.say("Keep this private.", idempotency_key="once")["reply"] == "Noted."


def test_an_outside_agent_runs_the_pass_alone(memory, llm):
    request = {"messages": [{"content": "Alice joined."}], "idempotency_key": "once"}
    llm.says("{")
    assert memory.refused(502, "POST", "/learn", **request)["error"] == "llm_malformed"
    llm.says(lesson(entries=[entry(ALICE)]))
    learned = memory.post("/learn", **request)
    assert memory.post("/learn", **request) == learned
    assert [change["title"] for change in learned["changes"]] == ["Alice"]
    assert memory.get("/changelog/1")["turn"] == learned["turn"]
    llm.says(lesson(entries=[entry(BOB)]))
    memory.post("/learn", **request | {"messages": [{"content": "Bob joined."}]})
    assert memory.names() == ["Bob", "Alice"]


def test_the_key_in_a_504_has_the_messages_learned_once(llm_server, memory, llm):
    request = {"messages": [{"content": "It shipped."}]}
    llm.says(lesson(events=[event("release")]))
    with failing(llm_server, "INSERT ON events", "disk_full"):
        lost = memory.refused(504, "POST", "/learn", **request)
    llm.says(lesson(events=[event("release")]))
    request["idempotency_key"] = lost["idempotency_key"]
    assert memory.post("/learn", **request) == memory.post("/learn", **request)
    assert memory.get("/events")["total"] == 1


def test_what_a_peer_teaches_reaches_no_other_peer(memory, llm):
    memory.upsert("Alice"), memory.upsert("Bob")
    chat = Chat(memory, llm, peer_id="ana")
    illness = event("illness", BOB, status="ill")
    chat.say("Alice mentors Bob.", lesson(relationships=[mentors(ALICE, BOB)], events=[illness]))
    assert memory.links(peer_id="ana") == {("Alice", "mentor of", "Bob")}
    Chat(memory, llm, peer_id="ben", memory="read_only").say("Who are Alice and Bob?")
    assert "mentor" not in llm.requests[-1].prompt and '"ill' not in llm.requests[-1].prompt
    shared = Chat(memory, llm)
    shared.say("Who are Alice and Bob?", lesson())
    assert ['"illness"' in request.prompt for request in llm.requests[-2:]] == [False, True]
    for each in (chat, shared):
        chat.api.refused(404, "GET", each.path, peer_id="ben")


def test_erasing_reaches_the_conversations(llm_server, memory, llm):
    chat = Chat(memory, llm, title="About ALICE")
    chat.say("She keeps bees.", lesson(entries=[entry(ALICE, hint="Keeps bees")]))
    chat.say("Is Alice in? Or Malice?", lesson(), reply="Alice's out.")
    assert not any(
        b"bees" in row[0] for row in llm_server.sql("SELECT sealed_message FROM turns") if row[0]
    )
    (alice,) = memory.get("/search")["entries"]
    erased = memory.delete(at(alice), erase=True)
    kept = chat.api.get(chat.path)
    assert kept["title"] == "About [erased]"
    assert [(turn["message"], turn["reply"]) for turn in kept["turns"]] == [
        (None, None),
        ("Is [erased] in? Or Malice?", "[erased]'s out."),
    ]
    assert erased["turns"] == 1
    assert [each["id"] for each in erased["remaining"]] == [kept["turns"][1]["uuid"]]


def test_erasing_one_peers_entry_spares_another_peers_conversations(memory, llm):
    mum = memory.upsert("Mum", peer_id="ana")
    chats = [Chat(memory, llm, memory="none", peer_id=peer) for peer in ("ana", None, "ben")]
    for chat in chats:
        chat.say("Call Mum.")
    memory.delete(at(mum), erase=True)
    assert [chat.turns[0]["message"] for chat in chats] == [*["Call [erased]."] * 2, "Call Mum."]


def test_a_turn_that_races_an_erasure_writes_none_of_it_back(memory, chat):
    alice = memory.upsert("Alice", hint="Keeps bees")

    def erased_meanwhile(_):
        memory.delete(at(alice), erase=True)
        return lesson(entries=[entry(ALICE, hint="Keeps bees and hens")])

    done = chat.say("Alice has hens.", erased_meanwhile, reply="Alice has bees and hens.")
    assert done["passes"][0]["failure"]["error"] == "erased_meanwhile" and memory.names() == []
    assert [(turn["message"], turn["reply"]) for turn in chat.turns] == [
        ("[erased] has hens.", None)
    ]
