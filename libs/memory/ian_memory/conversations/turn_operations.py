from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from ian_accounts.access import READ, WRITE
from ian_common import clock
from ian_common.errors import Conflict, Invalid
from ian_inference.llm import Message
from ian_memory.api.call import Call
from ian_memory.api.models import Idempotent, Input, Output, Stream, Uuid, When
from ian_memory.api.operation import operation
from ian_memory.conversations import prompts
from ian_memory.conversations.memory_pass import Learned, MemoryPass, read_memory
from ian_memory.conversations.operations import CONVERSATIONS, OneConversation, open_conversation
from ian_memory.conversations.turns import (
    READING,
    Exchange,
    ModelReply,
    Part,
    PassDone,
    PassFailed,
    answer,
)
from ian_memory.intelligence.access import UsesLlm, llm_for
from ian_memory.project.events import Source
from ian_memory.project.project import MEMORY, InProject, Project, derived_uuid

_MAX_CHARACTERS = 16_000
_MAX_MESSAGES = 50
_CAUGHT_UP_A_REQUEST = 20

Said = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=_MAX_CHARACTERS)
]


class NewTurn(Idempotent, UsesLlm, OneConversation):
    message: Said
    stream: bool = True
    """False waits, and returns only the last event."""


@operation(f"POST {CONVERSATIONS}/{{uuid}}/turns", WRITE, example={"message": "Who is Alice?"})
async def take_turn(call: Call, request: NewTurn) -> ModelReply | Stream:
    """Say something. The memory learns from it, and then the model replies from the memory.

    Server-sent events: `status`, `learned` or `learning_failed`, `delta`, and `done` or `error`.
    """
    exchange = await _exchange(call, request)
    uuid, now = derived_uuid(call, request.uuid), clock.now()
    turn = await exchange.store.add_turn(exchange.conversation, uuid, request.message)
    if turn.message != request.message:
        raise Conflict(
            "This idempotency_key was used for a different message. Use a new key for each turn.",
            code="idempotency_conflict",
            field="idempotency_key",
        )
    return await _delivered(exchange.take(turn, is_retry=turn.said_at < now), request.stream)


class CatchUp(UsesLlm, OneConversation):
    pass


class CaughtUp(Output):
    passes: list[PassDone | PassFailed]
    unlearned: int
    """How many turns are still waiting."""


@operation(f"POST {CONVERSATIONS}/{{uuid}}/catch-up", WRITE)
async def catch_up_conversation(call: Call, request: CatchUp) -> CaughtUp:
    """Learn from up to 20 turns whose memory pass failed, oldest first."""
    exchange = await _exchange(call, request)
    if exchange.conversation.memory != "full":
        raise Conflict("Only a conversation whose memory is full learns.", code="memory_not_full")
    missed = await exchange.store.unlearned(request.uuid, 2**31 - 1, _CAUGHT_UP_A_REQUEST)
    passes = [await exchange.learn(turn, is_late=True) for turn in missed]
    return CaughtUp(passes=passes, unlearned=await exchange.store.count_unlearned(request.uuid))


class AskMemory(UsesLlm, InProject):
    question: Said
    stream: bool = False


@operation(f"POST {MEMORY}/ask", READ, reads_only=True, example={"question": "Who is Alice?"})
async def ask_memory(call: Call, request: AskMemory) -> ModelReply | Stream:
    """Have the model answer one question from the memory. Nothing is written or kept."""
    project = await Project.of(call, request)
    llm, asked = await llm_for(call, request), [Message("user", request.question)]

    async def parts() -> AsyncGenerator[Part]:
        yield READING
        memory = await read_memory(project, (), asked)
        prompt = prompts.to_answer(memory, prompts.NOT_LEARNED, asked)
        async with aclosing(answer(llm, prompt, memory)) as answering:
            async for part in answering:
                yield part

    return await _delivered(parts(), request.stream)


class OutsideMessage(Input):
    role: Literal["user", "assistant"] = "user"
    content: Said


class LearnFrom(Idempotent, UsesLlm, InProject):
    messages: list[OutsideMessage] = Field(min_length=1, max_length=_MAX_MESSAGES)
    earlier: list[OutsideMessage] = Field([], max_length=_MAX_MESSAGES)
    """Only to tell who and what is meant."""
    turn: Uuid | None = None
    """Your id for these messages. The changelog shows it, and it is learned only once."""
    said_at: When | None = None
    """If they are old, they give way to what has been learned since."""


@operation(f"POST {MEMORY}/learn", WRITE, example={"messages": [{"content": "Alice mentors Bob."}]})
async def learn_from_messages(call: Call, request: LearnFrom) -> Learned:
    """Run the memory pass alone, on messages from a conversation held elsewhere."""
    project = await Project.of(call, request)
    earlier, new = (
        [Message(each.role, each.content) for each in messages]
        for messages in (request.earlier, request.messages)
    )
    if sum(len(each.content) for each in (*earlier, *new)) > 4 * _MAX_CHARACTERS:
        raise Invalid(
            f"messages: send up to {4 * _MAX_CHARACTERS} characters in all", field="messages"
        )
    now, is_late = clock.now(), request.said_at is not None
    turn = request.turn or derived_uuid(call, request.peer_id, new)
    source = Source(turn, now if request.said_at is None else min(request.said_at, now))
    llm, head = await llm_for(call, request), await project.chain.log.head()
    return await MemoryPass(project, llm, source, earlier, new, head.size, is_late).run()


async def _exchange(call: Call, request: NewTurn | CatchUp) -> Exchange:
    project, conversation = await open_conversation(call, request)
    head = await project.chain.log.head()
    return Exchange(project, await llm_for(call, request), conversation, head.size)


async def _delivered(parts: AsyncGenerator[Part], as_stream: bool) -> ModelReply | Stream:
    if as_stream:
        return Stream(parts=parts)
    last = [part async for part in parts][-1]
    assert isinstance(last, ModelReply)
    return last
