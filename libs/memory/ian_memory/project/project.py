"""One caller's hold on one project's memory. Every read and write goes through it."""

from dataclasses import dataclass
from typing import NamedTuple, Self
from uuid import UUID

import msgspec

from ian_accounts.access import Permission
from ian_common import clock
from ian_common.errors import Conflict, Invalid, NotFound, Refusal
from ian_memory.api.call import Call
from ian_memory.api.models import Idempotent, Input, Label, Uuid
from ian_memory.chains.directory import Chain
from ian_memory.project.changes import Change, ForgetEntry, RecordEvent, RemoveRelationship
from ian_memory.project.editor import no_such_entry
from ian_memory.project.events import Source
from ian_memory.project.moment import Moment
from ian_memory.project.rehearsal import Rehearsal
from ian_memory.project.requests import GenerationNumber, by_uuid
from ian_memory.project.rules import CommitChanges, Committed
from ian_memory.project.showing import entry_of
from ian_memory.project.staging import Receipt, Stage
from ian_memory.project.view import ProjectView
from ian_memory.thoughts.vocabulary import PeerTag

PROJECT = "/api/v2/customers/{customer_uuid}/projects/{project_uuid}"
MEMORY = f"{PROJECT}/memory"
MAX_CHANGES = 1000
MAX_SUBJECTS = 4000
"""How many entries, relationships and events one generation may name, counting repeats."""
_MAX_STAGED_BYTES = 2**21


class InProject(Input):
    chain_key: Label | None = None
    """The project's chain. Or give its two UUIDs."""
    customer_uuid: Uuid | None = None
    project_uuid: Uuid | None = None
    peer_id: PeerTag | None = None
    """See only this peer's memory and that of no peer. Writes belong to this peer."""


class AtGeneration(InProject):
    generation: GenerationNumber | None = None
    """Read the memory as it was then."""


class Stageable(Idempotent, InProject):
    flush: bool | None = None
    """False stages it. True commits it with all that is staged."""


class Written(NamedTuple):
    moment: Moment
    uuid: str


@dataclass(frozen=True)
class Project:
    call: Call
    chain: Chain
    peer: str | None = None

    @classmethod
    async def of(
        cls, call: Call, request: InProject, permission: Permission | None = None, new: bool = False
    ) -> Self:
        """`new` lets a missing chain be created by the commit that follows."""
        if request.customer_uuid and request.project_uuid:
            chain = await call.chain_by_uuid(
                request.customer_uuid, request.project_uuid, permission
            )
        elif request.customer_uuid or request.project_uuid:
            raise _unnamed()
        elif request.chain_key is None:
            chain = await _implied_chain(call, permission)
        elif new:
            chain = await call.chain_or_new(request.chain_key)
        else:
            chain = await call.chain(request.chain_key, permission)
        return cls(call, chain, request.peer_id)

    @property
    def stage(self) -> Stage:
        return Stage(self.chain.log, self.call.caller.actor)

    async def waiting(self) -> tuple[ProjectView, list[Change]]:
        """The view, and the caller's staged writes that it does not hold."""
        stage = self.stage
        stored = await stage.sealed()
        view = await self.call.view(self.chain, ProjectView)
        flushed = view.flushed_through.get(stage.actor, 0)
        known = {each.staged_id: each for each in view.last_rehearsal(stage.actor).changes}
        return view, [
            known.get(staged_id) or stage.open(staged_id, sealed)
            for staged_id, sealed in stored
            if staged_id > flushed
        ]

    def rehearse(self, view: ProjectView, staged: list[Change]) -> Rehearsal:
        actor = self.call.caller.actor
        rehearsal = view.last_rehearsal(actor).of(staged)
        if staged:
            view.keep_rehearsal(actor, rehearsal)
        return rehearsal

    async def read(self, generation: int | None = None) -> Moment:
        """The present with the caller's staged writes, or else a generation as it was committed."""
        view, staged = await self.waiting()
        last = view.history.generation
        if generation is None:
            return self.moment(view, staged, self.rehearse(view, staged))
        if generation > last:
            raise NotFound(
                f"This project has reached only generation {last}.",
                code="generation_not_found",
                field="generation",
            )
        return Moment(
            self.chain, view, view.history, generation, generation, self.peer, len(staged), True
        )

    async def committed(self) -> Moment:
        """The present, without anything that is staged."""
        return self.moment(await self.call.view(self.chain, ProjectView), [])

    def moment(
        self, view: ProjectView, staged: list[Change], rehearsal: Rehearsal | None = None
    ) -> Moment:
        history = rehearsal.history if rehearsal else view.history
        generation = view.history.generation
        return Moment(
            self.chain, view, history, generation, history.generation, self.peer, len(staged)
        )

    async def commit(
        self, changes: list[Change], source: Source | None = None, read_at: int | None = None
    ) -> Committed:
        history = (await self.call.view(self.chain, ProjectView)).history
        command = CommitChanges(
            changes=changes,
            actor=self.call.caller.actor,
            namesakes=history.namesakes(changes),
            namings_seen=history.namings,
            source=source,
            read_at=read_at,
        )
        try:
            committed = await self.call.send(self.chain, command)
        except Conflict as conflict:
            raise _with_current_entry(conflict, await self.committed()) from None
        if committed.flushed_through:
            await self.stage.remove(through=committed.flushed_through)
        return committed

    async def flush(self, *unstaged: Change) -> Committed:
        return await self.commit([*await self.stage.writes(), *unstaged])

    async def add_to_stage(self, change: Change) -> Written:
        """Once for each idempotency key, even if the write has been flushed or discarded since."""
        call, key = self.call, self.call.idempotency_key
        fingerprint = _digest(call, call.arguments).hex()
        # In this order, so that if the first try is among the writes, its receipt is found.
        view, staged = await self.waiting()
        if call.origin.idempotency_key and (receipt := await self.stage.receipt(key)):
            return await self._answer_again(change, fingerprint, receipt)
        if isinstance(change, RecordEvent) and change.occurred_at is None:
            change.occurred_at = clock.now()
        earlier, staged = staged, [*staged, change]
        if not fits_a_generation(staged) or len(msgspec.json.encode(staged)) > _MAX_STAGED_BYTES:
            raise Conflict(
                "As much is staged as one generation holds. Flush or discard it first.",
                code="stage_full",
            )
        rehearsal = self.rehearse(view, earlier).then([change])
        moment, outcome = self.moment(view, staged, rehearsal), rehearsal.outcomes[-1]
        if isinstance(outcome, Refusal):
            raise _with_current_entry(outcome, moment)
        flushed = view.flushed_through.get(call.caller.actor, 0)
        staged_id = await self.stage.add(change, flushed, key, Receipt(fingerprint, outcome))
        if staged_id is None:
            return await self.add_to_stage(change)
        change.staged_id = staged_id
        # If another write got in between, the shorter rehearsal is the one to go on from.
        if earlier and earlier[-1].staged_id + 1 == staged_id:
            view.keep_rehearsal(call.caller.actor, rehearsal)
        return Written(moment, outcome)

    async def _answer_again(self, change: Change, fingerprint: str, receipt: Receipt) -> Written:
        """No text is kept for a retry, so it is shown the write's subject as that now is."""
        if receipt.fingerprint != fingerprint:
            raise Conflict(
                "This idempotency_key was used for a different request. Use a new key for each "
                "write.",
                code="idempotency_conflict",
                field="idempotency_key",
            )
        moment = await self.read()
        subject = moment.history.present(receipt.uuid)
        if subject is None and not isinstance(change, ForgetEntry | RemoveRelationship):
            raise Conflict(
                "This write was staged before, and was not staged again. What it wrote has since "
                "been discarded, removed or merged into another entry.",
                code="staged_before",
                field="idempotency_key",
            )
        return Written(moment, receipt.uuid)


async def write(call: Call, request: Stageable, change: Change) -> Written:
    """Stage or commit one change, and give the memory as that left it."""
    commits = is_tool(call) if request.flush is None else request.flush
    project = await Project.of(call, request, new=commits)
    if not commits:
        return await project.add_to_stage(change)
    committed = await (project.flush(change) if request.flush else project.commit([change]))
    return Written(await project.read(committed.generation), committed.uuids[-1])


def is_tool(call: Call) -> bool:
    """Tools commit unless told to stage, and their clients send null for what they leave out."""
    return call.origin.max_output_bytes is not None


def derived_uuid(call: Call, *about: object) -> str:
    """For something new: the same each time that a request `about` the same is retried."""
    digest = _digest(call, [call.caller.actor, call.idempotency_key, about])
    return str(UUID(bytes=digest, version=4))


def _digest(call: Call, about: object) -> bytes:
    text = msgspec.json.encode([call.operation.name, about], order="sorted").decode()
    return call.runtime.platform.keyring.server.tag("request", text)


def fits_a_generation(changes: list[Change]) -> bool:
    subjects = (len(change.subjects()) for change in changes)
    return len(changes) <= MAX_CHANGES and sum(subjects) <= MAX_SUBJECTS


async def _implied_chain(call: Call, permission: Permission | None) -> Chain:
    """That of the entry named, or else the connection's own, where that entry may be staged."""
    named = call.arguments.get("uuid") or call.arguments.get("from")
    if named is None:
        raise _unnamed()
    uuid = by_uuid("from", named)
    if chain := (await call.runtime.directory.holding(call.caller, [uuid])).get(uuid):
        return call.authorise(chain, permission)
    if default := call.caller.defaults.get("chain_key"):
        return await call.chain(default, permission)
    raise no_such_entry(uuid)


def _unnamed() -> Invalid:
    return Invalid(
        "chain_key: give this, or both customer_uuid and project_uuid", field="chain_key"
    )


def _with_current_entry(refusal: Refusal, moment: Moment) -> Refusal:
    if entry := moment.entry(refusal.details.get("uuid", "")):
        refusal.details["current"] = entry_of(moment, entry).model_dump(mode="json")
    return refusal
