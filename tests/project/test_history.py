"""Random runs of writes, beside a model that is only dictionaries."""

import copy
import pickle
import random
from dataclasses import dataclass, field

import pytest
from msgspec.structs import replace

from ian_memory.project.events import (
    EntryText,
    EntryWritten,
    EventRecorded,
    EventText,
    RelationshipSet,
    RelationshipText,
)
from ian_memory.project.history import History
from ian_memory.project.view import ProjectView
from tests.support.project import Memory

NAMES = ["Ada", "Ben", "Cy", "Di", "Eve"]
FIELDS = ("name", "type", "hint", "characteristics", "status")


@dataclass
class Model:
    entries: dict = field(default_factory=dict)
    status_at: dict = field(default_factory=dict)
    links: dict = field(default_factory=dict)
    events: list = field(default_factory=list)

    def named(self, name, type):
        found = (u for u, e in self.entries.items() if (e["name"], e["type"]) == (name, type))
        return next(found, None)


def write_at_random(pick, memory, model):
    """Stages one write, and makes it in the model."""
    uuids = list(model.entries)
    action = pick.choice(["upsert"] * 3 + ["relate"] * 3 + ["rename", "record", "cut", "forget"])
    if action == "upsert" or len(uuids) < 2:
        name, type = pick.choice(NAMES), pick.choice(["entity", "place"])
        trait, hint = pick.choice("abc"), pick.choice([None, "x", "y"])
        known = model.named(name, type)
        sent = name.upper() if known else name
        uuid = memory.post("/entries", name=sent, type=type, hint=hint, characteristics=[trait])
        blank = {"name": name, "type": type, "hint": "", "characteristics": [], "status": None}
        entry = model.entries.setdefault(known or uuid["uuid"], blank)
        entry["hint"] = hint or entry["hint"]
        entry["characteristics"] = list(dict.fromkeys([*entry["characteristics"], trait]))
        return
    one, other = pick.sample(uuids, 2)
    if action == "relate":
        label = model.links[one, other] = pick.choice("pq")
        memory.post("/relationships", **{"from": one, "to": other}, label=label)
    elif action == "cut" and model.links:
        one, other = pick.choice(list(model.links))
        del model.links[one, other]
        memory.delete("/relationships", **{"from": one, "to": other})
    elif action == "rename":
        name, path = pick.choice(NAMES), f"/entries/{one}"
        edit = {"name": name, "generation": memory.get(path)["generation"]}
        if model.named(name, model.entries[one]["type"]) in (None, one):
            model.entries[one]["name"] = memory.patch(path, **edit)["name"]
        else:
            memory.refused(409, "PATCH", path, **edit)
    elif action == "record":
        status, day = pick.choice("stu"), f"2026-01-0{pick.randint(1, 9)}"
        event = {"topic": "t", "status": status, "occurred_at": day, "related": [one, other]}
        model.events.insert(0, memory.post("/events", **event)["uuid"])
        for uuid in (one, other):
            if day >= model.status_at.get(uuid, ""):
                model.entries[uuid]["status"], model.status_at[uuid] = status, day
    elif action == "forget":
        memory.delete(f"/entries/{one}")
        del model.entries[one]
        model.links = {pair: label for pair, label in model.links.items() if one not in pair}


def assert_shows(memory, model, **when):
    entries = memory.get("/search", limit=100, **when)["entries"]
    assert {e["uuid"]: {name: e[name] for name in FIELDS} for e in entries} == model.entries
    graph = memory.get("/graph", **when)
    assert {(e["from"], e["to"]): e["label"] for e in graph["edges"]} == model.links
    degrees = {node["uuid"]: node["degree"] for node in graph["nodes"] if not node["ghost"]}
    assert degrees == {u: sum(u in pair for pair in model.links) for u in model.entries}
    assert [e["uuid"] for e in memory.get("/events", limit=100, **when)["events"]] == model.events


def assert_logs(memory, generation, before, after):
    """Its changes lead from the one model to the other."""
    entries, links, events = dict(before.entries), dict(before.links), list(before.events)
    for change in memory.get(f"/changelog/{generation}")["changes"]:
        uuid, old, new = change["uuid"], change["before"], change["after"]
        if change["kind"] == "event":
            events.insert(0, uuid)
        elif change["kind"] == "entry":
            assert entries.pop(uuid, None) == (old and {name: old[name] for name in FIELDS})
            entries |= {uuid: {name: new[name] for name in FIELDS}} if new else {}
        else:
            pair = (old or new)["from"], (old or new)["to"]
            assert links.pop(pair, None) == (old and old["label"])
            links |= {pair: new["label"]} if new else {}
    assert (entries, links, events) == (after.entries, after.links, after.events)


@pytest.mark.parametrize("seed", range(3))
def test_each_generation_reads_back_as_the_model_stood(api, seed):
    pick, memory, model = random.Random(seed), Memory.create(api), Model()
    past = {0: Model()}
    for _ in range(30):
        for _ in range(pick.randint(1, 5)):
            write_at_random(pick, memory, model)
        assert_shows(memory, model)
        if pick.random() < 0.15:
            memory.delete("/staged")
            model = copy.deepcopy(past[max(past)])
        else:
            past[memory.post("/flush")["generation"]] = copy.deepcopy(model)
    assert list(past) == list(range(len(past)))
    for generation, stood in past.items():
        assert_shows(memory, stood, generation=generation)
        if generation:
            assert_logs(memory, generation, past[generation - 1], stood)
    assert api.verify()["verified"]


def test_a_copy_of_the_history_and_its_original_grow_apart():
    def written(uuid, generation, hint):
        text = EntryText(uuid, "entity", hint)
        return EntryWritten(subject=uuid, generation=generation, payload=text)

    original = History()
    original.commit([written("ada", 1, "first")])
    twin = copy.copy(original)
    twin.commit([written("ben", 2, "staged"), written("ada", 2, "staged")])
    original.commit(
        [written("cy", 2, "real"), written("ada", 2, "real"), written("ben", 2, "real")]
    )
    for history, hint in ((twin, "staged"), (original, "real")):
        assert [history.present(uuid).payload.hint for uuid in ("ada", "ben")] == [hint] * 2
        assert history.uuids[history.rows["ben"]] == "ben"
    assert twin.present("cy") is None and twin.rows.get("cy") is None


def test_a_long_history_can_be_pickled_and_read_at_each_generation():
    view = ProjectView()
    view.history.commit([])
    for generation in range(2, 3001):
        text = EntryText("Ada", "entity", hint=str(generation))
        view.history.commit(
            EntryWritten(subject=uuid, generation=generation, payload=text) for uuid in "ab"
        )
    entries = pickle.loads(pickle.dumps(view)).history.entries
    assert entries.at("a", 1) is None
    for generation in range(2, 3001):
        found = entries.at("a", generation)
        assert (found.subject, found.payload.hint) == ("a", str(generation))


def test_erasing_in_place_keeps_no_text_and_leaves_a_reader_its_history():
    def entry(uuid, name, peer=None):
        text = EntryText(name, "entity", peer=peer)
        return EntryWritten(subject=uuid, generation=1, payload=text, takes_name=True)

    def event(uuid, topic, related, peer=None):
        text = EventText(topic, peer=peer)
        return EventRecorded(
            subject=uuid, generation=1, payload=text, related=(related,), occurred_at=0
        )

    def folded(events):
        view = ProjectView()
        for each in events:
            view.apply(each)
        view._uncommitted.clear()
        view.history.commit(events)
        return view

    label = RelationshipText("zebra friend")
    doomed = [
        entry("a", "Zebra", "peer:zebra"),
        entry("a", "Zebra II", "peer:zebra"),
        RelationshipSet(subject="ab", generation=1, payload=label, source="a", target="b"),
        event("e", "zebra day", "a", "peer:zebra"),
    ]
    events = [entry("b", "Ben"), *doomed, entry("c", "Cy", "peer:cy"), event("f", "lunch", "c")]
    for position, each in enumerate(events):
        each.position = position
    after = [replace(each, payload=None) if each in doomed else each for each in events]
    view, rebuilt = folded(events), folded(after)
    held = view.history

    assert view.erase(after[1:5])

    assert b"zebr" not in pickle.dumps(view).lower() and held.name("a", 1) == "Zebra II"
    ours, theirs = view.history, rebuilt.history
    for name in ("peer", "entry_type", "entry_peer", "relationship_peer", "event_peer", "topic"):
        are_erased = [list(getattr(each, name).values < 0) for each in (ours, theirs)]
        assert are_erased[0] == are_erased[1]
    assert ours.bearers == theirs.bearers
    assert list(view.entry_words.scores("ben", True)) == list(
        rebuilt.entry_words.scores("ben", True)
    )
    ours.commit([entry("d", "Di", "peer:di"), event("g", "dinner", "d")])
    assert ours.peers["peer:di"] != ours.peers["peer:cy"]
    assert ours.topics["dinner"] != ours.topics["lunch"]
