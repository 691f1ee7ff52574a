"""Takes one turn of a conversation: the memory pass, and then the reply."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ian_common.errors import Refusal
from ian_inference.llm import Llm, Message
from ian_memory.api.failures import Failure, failure
from ian_memory.api.models import Output
from ian_memory.conversations import prompts
from ian_memory.conversations.memory_pass import BAD_LESSON, Learned, MemoryPass, read_memory
from ian_memory.conversations.store import Conversation, Store, Turn
from ian_memory.project.bearing import Bearing
from ian_memory.project.events import Source
from ian_memory.project.project import Project
from ian_memory.project.rules import ProjectTip

# How much of a conversation the model is given again.
_EARLIER_TURNS = 20
_EARLIER_CHARACTERS = 24_000
_EARLIER_IN_A_PASS = 6
# A turn catches up on only so many, and stops paying for one that the model keeps getting wrong.
_CAUGHT_UP_A_TURN = 3
_PATIENCE = 3
_BAD_ANSWERS = (BAD_LESSON, "llm_malformed", "llm_cut_off", "llm_refused")


class Status(Output):
    event: Literal["status"] = "status"
    status: Literal["reading", "learning"]
    text: str


READING = Status(status="reading", text="Reading memory…")
LEARNING = Status(status="learning", text="Actively learning…")


class PassDone(Learned):
    event: Literal["learned"] = "learned"


class PassFailed(Output):
    event: Literal["learning_failed"] = "learning_failed"
    turn: str
    failure: Failure


class Delta(Output):
    event: Literal["delta"] = "delta"
    text: str


class ModelReply(Output):
    event: Literal["done"] = "done"
    reply: str
    turn: str | None = None
    passes: list[PassDone | PassFailed] = []
    """Those that caught up on earlier turns, and then this turn's own."""
    entries: list[str]
    events: list[str]
    """What the model was shown of the memory."""


Part: TypeAlias = Status | PassDone | PassFailed | Delta | ModelReply


async def answer(
    llm: Llm, prompt: Sequence[Message], memory: Bearing | None
) -> AsyncGenerator[Delta | ModelReply]:
    pieces = []
    async with aclosing(llm.stream(prompt)) as stream:
        async for piece in stream:
            # A model can send half of a surrogate pair, which UTF-8 cannot hold.
            pieces.append(piece.encode(errors="replace").decode())
            yield Delta(text=pieces[-1])
    entries, events = memory or ((), ())
    yield ModelReply(
        reply="".join(pieces),
        entries=[entry.uuid for entry in entries],
        events=[event.uuid for event in events],
    )


@dataclass(frozen=True)
class Exchange:
    """One request's work on one conversation."""

    project: Project
    llm: Llm
    conversation: Conversation
    read_at: int
    """The log's size before any turn was read."""

    @property
    def store(self) -> Store:
        return Store(self.project.chain.log)

    async def take(self, turn: Turn, is_retry: bool) -> AsyncGenerator[Part]:
        """Raises if the reply fails. The turn, and whatever it taught, are kept all the same."""
        earlier, new = await self._earlier(turn), _messages(turn)[:1]
        memory, outcome = None, prompts.NOT_LEARNED
        passes: list[PassDone | PassFailed] = []
        if self.conversation.memory != "none":
            yield READING
            if self.conversation.memory == "full" and turn.learning != "off":
                missed = await self.store.unlearned(
                    self.conversation.uuid, _PATIENCE, _CAUGHT_UP_A_TURN
                )
                yield LEARNING
                for each in (*(late for late in missed if late.id < turn.id), turn):
                    passes.append(await self.learn(each, is_late=each is not turn or is_retry))
                    yield passes[-1]
            memory = await read_memory(self.project, earlier, new)
        deleted = []
        if passes and isinstance(own := passes[-1], PassDone):
            outcome = prompts.LEARNED
            deleted = [
                each.title for each in own.changes if each.title and each.action == "deleted"
            ]
        prompt = prompts.to_answer(memory, outcome, [*earlier, *new], deleted)
        async with aclosing(answer(self.llm, prompt, memory)) as parts:
            async for part in parts:
                if isinstance(part, ModelReply):
                    await self._save(turn, part.reply)
                    part.turn, part.passes = turn.uuid, passes
                yield part

    async def learn(self, turn: Turn, is_late: bool) -> PassDone | PassFailed:
        if turn.learning == "learned" and turn.generation is None:
            return PassDone(turn=turn.uuid, generation=None, changes=[])
        memory_pass = MemoryPass(
            self.project,
            self.llm,
            Source(turn.uuid, turn.said_at, self.conversation.uuid),
            (await self._earlier(turn, for_a_pass=True))[-_EARLIER_IN_A_PASS:],
            _messages(turn)[:1],
            self.read_at,
            is_late,
        )
        try:
            learned = await memory_pass.run()
        except Refusal as refusal:
            await self.store.note_failure(turn.uuid, refusal.code, refusal.code in _BAD_ANSWERS)
            return PassFailed(turn=turn.uuid, failure=failure(refusal))
        await self.store.note_learned(turn.uuid, learned.generation)
        return PassDone(**vars(learned))

    async def _earlier(self, turn: Turn, for_a_pass: bool = False) -> list[Message]:
        """A pass is never shown what was said while the memory was not being written."""
        turns = await self.store.turns_before(self.conversation.uuid, turn.id, _EARLIER_TURNS)
        turns = [each for each in turns if not for_a_pass or each.learning != "off"]
        messages = [message for each in turns for message in _messages(each)]
        while sum(len(message.content) for message in messages) > _EARLIER_CHARACTERS:
            del messages[0]
        return messages

    async def _save(self, turn: Turn, reply: str) -> None:
        """An erasure scrubs after it commits, so either it finds this reply or this finds it."""
        await self.store.save_reply(turn.uuid, reply)
        if (await self.project.chain.log.record(ProjectTip)).erased_at >= self.read_at:
            await self.store.save_reply(turn.uuid, None)


def _messages(turn: Turn) -> list[Message]:
    said = [Message("user", turn.message or ""), Message("assistant", turn.reply or "")]
    return [message for message in said if message.content]
