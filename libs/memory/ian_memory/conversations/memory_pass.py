"""One pass over the memory: search, have the model merge what is new, commit one generation."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from pydantic import ValidationError

from ian_common.errors import Conflict, Forbidden, Invalid, NotFound, OutcomeUnknown, UpstreamFailed
from ian_inference.llm import Llm, Message
from ian_memory.api.call import Call
from ian_memory.api.failures import invalid
from ian_memory.api.models import Output
from ian_memory.conversations import prompts
from ian_memory.conversations.lesson import Lesson
from ian_memory.conversations.planning import Plan
from ian_memory.project.bearing import Bearing, bearing, described
from ian_memory.project.changelog import Changelog, ChangeSummary
from ian_memory.project.changes import Change
from ian_memory.project.events import Source
from ian_memory.project.moment import NO_PEER
from ian_memory.project.project import Project, fits_a_generation
from ian_memory.project.rules import Committed, TaughtTurn
from ian_memory.project.search import Search
from ian_memory.search.meaning import probe

BAD_LESSON = "llm_bad_lesson"

_NOT_THE_MODELS_FAULT = ("stale_generation", "erased_meanwhile", "chain_not_found")
_SHOWN = 20
_SHOWN_ON_A_SECOND_LOOK = 50
_QUERY_CHARACTERS = 8000
_CONTEXT_CHARACTERS = 1000


class Learned(Output):
    turn: str
    generation: int | None
    """Null if the turn taught nothing."""
    changes: list[ChangeSummary]


async def read_memory(
    project: Project, earlier: Sequence[Message], new: Sequence[Message]
) -> Bearing:
    """What bears on the new messages, and then on those just before, whom a "she" may mean."""
    call, found = project.call, []
    for messages, characters, limit in (
        (new, _QUERY_CHARACTERS, _SHOWN),
        (earlier[-2:], _CONTEXT_CHARACTERS, _SHOWN // 4),
    ):
        if query := "\n".join(message.content for message in messages)[-characters:]:
            meaning = await probe(call, project.chain, query)
            found.append(
                await bearing(Search(call, await project.committed(), query, meaning, limit))
            )
    return Bearing(
        list({entry.uuid: entry for each in found for entry in each.entries}.values()),
        list({event.uuid: event for each in found for event in each.events}.values()),
    )


@dataclass(frozen=True)
class MemoryPass:
    """Any failure is a `Refusal`, and has changed nothing. A turn is learned at most once."""

    project: Project
    llm: Llm
    source: Source
    earlier: Sequence[Message]
    new: Sequence[Message]
    read_at: int
    """The log's size before the messages were read, so that an erasure since can stop it."""
    is_late: bool = False

    async def run(self) -> Learned:
        generation: int | None
        generation = (await self.project.chain.log.record(TaughtTurn, self.source.turn)).generation
        try:
            generation = generation or await self._commit()
        except Conflict as conflict:
            if conflict.code != "stale_generation":
                raise
            # Someone changed an entry while the model was thinking. It gets one more look.
            generation = await self._commit()
        changelog = Changelog(await self.project.committed())
        changes = changelog.summaries(generation) if generation else []
        return Learned(turn=self.source.turn, generation=generation, changes=changes)

    async def _commit(self, missed: Sequence[str] = ()) -> int | None:
        """`missed` are entries to show the model besides those that a search finds."""
        # What it writes for everyone must not be drawn from any one peer's memory.
        reader = replace(self.project, peer=self.project.peer or NO_PEER)
        memory = await read_memory(reader, self.earlier, self.new)
        if missed:
            found = {entry.uuid for entry in memory.entries}
            memory.entries.extend(described(await reader.committed(), set(missed) - found))
        said_at = self.source.said_at
        prompt = prompts.to_learn(memory, self.earlier, self.new, said_at)
        lesson = await self.llm.structured(prompt, Lesson)
        said = "\n".join(message.content for message in self.new)
        plan = Plan(await self.project.committed(), memory, said, said_at, self.is_late)
        with _blaming_the_model():
            changes = list(plan.changes(lesson))
        if plan.unseen and not missed:
            return await self._commit(plan.unseen[:_SHOWN_ON_A_SECOND_LOOK])
        if plan.unseen:
            raise _bad_lesson("It changes entries that it was not shown.")
        if not fits_a_generation(changes):
            raise _bad_lesson("It holds more changes than one generation can.")
        if not changes:
            return None
        with _blaming_the_model():
            committed = await self._send(changes)
        return committed.generation if committed.changed else None

    async def _send(self, changes: list[Change]) -> Committed:
        """A retry may learn other changes, so it is the turn that is committed once, not a key."""
        call = self.project.call
        origin = replace(call.origin, idempotency_key=None)
        unkeyed = replace(self.project, call=Call(call.runtime, call.operation, origin, {}))
        try:
            return await unkeyed.commit(changes, self.source, self.read_at)
        except OutcomeUnknown as unknown:
            unknown.details["idempotency_key"] = call.idempotency_key
            raise


@contextmanager
def _blaming_the_model() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise _bad_lesson(invalid(error).message) from None
    except (Invalid, NotFound, Forbidden, Conflict) as refusal:
        if refusal.code in _NOT_THE_MODELS_FAULT:
            raise
        raise _bad_lesson(refusal.message) from None


def _bad_lesson(why: str) -> UpstreamFailed:
    message = f"The model's answer could not be used, so the memory is unchanged. {why}"
    return UpstreamFailed(message, code=BAD_LESSON)
