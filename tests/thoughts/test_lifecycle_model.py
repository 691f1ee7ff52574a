"""Random histories, run against the server and against a model small enough to check by eye."""

from collections import Counter
from dataclasses import dataclass
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support.lifecycle import AT_ONCE

TAG = st.sampled_from(["x", "y", "z"])
TAGS = st.frozensets(TAG)
PICK = st.integers(0, 7)
names = (f"name{n}" for n in count())


@dataclass
class Note:
    uuid: str
    content: str
    kind: str
    tags: frozenset
    superseded_by: str | None = None
    archived: bool = False
    pinned: bool = False
    expiry: str | None = None
    """`ahead`, `passed`, or `recorded` once it has passed and been processed."""
    erased: bool = False

    @property
    def hidden(self):
        return self.archived or self.expiry in ("passed", "recorded")

    @property
    def live(self):
        return not (self.erased or self.superseded_by or self.hidden)

    def set_expiry(self, expiry):
        self.archived, self.expiry = self.hidden, expiry


class Lifecycle(RuleBasedStateMachine):
    def __init__(self, api):
        super().__init__()
        self.api, self.chain, self.notes = api, next(names), []
        api.post("/v1/chains", chain_key=self.chain, access_mode="admin")

    def pick(self, number):
        return self.notes[number % len(self.notes)]

    def act(self, note, action, **fields):
        response = self.api.send("POST", f"/v1/thoughts/{note.uuid}/{action}", **fields)
        assert response.status_code == (404 if note.erased else 200), response.text

    def save(self, kind, tags, content):
        return self.api.append(content, chain_key=self.chain, thought_type=kind, tags=list(tags))

    @initialize(tags=TAGS)
    def begin(self, tags):
        self.append("Plan", tags)

    @rule(kind=st.sampled_from(["Plan", "Handoff", "TaskComplete"]), tags=TAGS)
    def append(self, kind, tags):
        content = next(names)
        reply = self.save(kind, tags, content)
        expiry = "ahead" if kind == "Handoff" else None
        self.notes.append(Note(reply["uuid"], content, kind, tags, expiry=expiry))
        if kind == "TaskComplete":
            near = [n for n in self.notes if n.kind == "Plan" and n.live and n.tags & tags]
            ended = [n for n in near if len(near) == 1 or n.tags <= tags]
            assert reply["archived_plans"] == [n.uuid for n in ended]
            for plan in ended:
                plan.archived = True

    @precondition(lambda self: any(n.live and n.kind == "Handoff" for n in self.notes))
    @rule()
    def restate(self):
        note = next(n for n in self.notes if n.live and n.kind == "Handoff")
        reply = self.save(note.kind, note.tags, f"{note.content}.")
        assert (reply["dedup"], reply["uuid"]) == (True, note.uuid)

    @rule(number=PICK, tags=TAGS)
    def supersede(self, number, tags):
        old, content = self.pick(number), next(names)
        fields = {"supersedes": old.uuid, "content": content, "tags": list(tags), "agent_id": "a"}
        response = self.api.send("POST", "/v1/thoughts/supersede", **fields)
        assert response.status_code == (404 if old.erased else 409 if old.superseded_by else 201)
        if response.is_success:
            old.superseded_by = response.json()["uuid"]
            self.notes.append(
                Note(old.superseded_by, content, "Correction", tags, pinned=old.pinned)
            )

    @rule(number=PICK)
    def unsupersede(self, number):
        self.act(note := self.pick(number), "unsupersede")
        note.superseded_by = None

    @rule(number=PICK)
    def archive(self, number):
        self.act(note := self.pick(number), "archive")
        note.archived = note.archived or not note.hidden

    @rule(number=PICK)
    def unarchive(self, number):
        self.act(note := self.pick(number), "unarchive")
        note.archived, note.expiry = False, "ahead" if note.expiry == "ahead" else None

    @rule(number=PICK, expiry=st.sampled_from(["passed", "ahead", None]))
    def set_ttl(self, number, expiry):
        days = {"passed": AT_ONCE, "ahead": 5, None: None}[expiry]
        self.act(note := self.pick(number), "ttl", days=days)
        note.set_expiry(expiry)

    @rule(number=PICK, reason=st.sampled_from([None, "anchor"]))
    def pin(self, number, reason):
        self.act(note := self.pick(number), "pin", reason=reason)
        note.pinned = True
        note.set_expiry(None)

    @rule(number=PICK)
    def unpin(self, number):
        self.act(note := self.pick(number), "unpin")
        note.pinned = False

    @rule()
    def process_expired(self):
        due = [n for n in self.notes if n.expiry == "passed" and not (n.archived or n.erased)]
        reply = self.api.post("/v1/lifecycle/process-expired", chain_key=self.chain)
        assert reply["archived"] == len(due)
        for note in due:
            note.expiry = "recorded"

    @rule(number=PICK)
    def erase(self, number):
        note = self.pick(number)
        response = self.api.send("DELETE", f"/v1/thoughts/{note.uuid}")
        assert response.status_code == (404 if note.erased else 200)
        note.erased = True

    @rule(old=TAG, new=TAG)
    def rename(self, old, new):
        self.api.post("/v1/tags/rename", chain_key=self.chain, **{"from": old, "to": new})
        for note in self.notes:
            note.tags = frozenset(new if tag == old else tag for tag in note.tags)

    @invariant()
    def the_server_agrees_and_verifies(self):
        api, chain, live = self.api, self.chain, [n for n in self.notes if n.live]
        everything = {"include_archived": True, "include_superseded": True, "limit": 100}
        shown = api.post("/v1/thoughts/search", chain_key=chain, **everything)["thoughts"]
        assert {
            t["uuid"]: (
                set(t["tags"]),
                t["superseded_by"],
                t["archived"],
                t["pinned"],
                bool(t["expires_at"]),
            )
            for t in shown
        } == {
            n.uuid: (n.tags, n.superseded_by, n.hidden, n.pinned, bool(n.expiry))
            for n in self.notes
            if not n.erased
        }
        assert set(api.search(chain_key=chain, limit=100)) == {n.content for n in live}
        tags = {each["tag"]: each["count"] for each in api.get("/v1/tags", chain_key=chain)["tags"]}
        assert tags == Counter(tag for n in live for tag in n.tags)
        verdict = api.verify(chain)
        assert (verdict["verified"], verdict["erased"]) == (True, sum(n.erased for n in self.notes))


def test_any_history_agrees_with_the_model(api):
    budget = settings(max_examples=16, stateful_step_count=25)
    run_state_machine_as_test(lambda: Lifecycle(api), settings=budget)
