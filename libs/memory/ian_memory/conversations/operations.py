from typing import Annotated, ClassVar

from pydantic import BeforeValidator

from ian_accounts.access import READ, WRITE
from ian_memory.api.call import Call
from ian_memory.api.models import Idempotent, Instant, Label, Offset, Output, PageSize, RowId, Uuid
from ian_memory.api.operation import operation
from ian_memory.conversations.store import Conversation, Learning, MemoryAccess, Store
from ian_memory.project.project import PROJECT, InProject, Project, derived_uuid
from ian_memory.project.showing import peer_id_of

CONVERSATIONS = f"{PROJECT}/conversations"

AnySpelling = Annotated[
    MemoryAccess,
    BeforeValidator(lambda sent: sent.lower().replace("-", "_") if isinstance(sent, str) else sent),
]


class OneConversation(InProject):
    uuid: Uuid


async def open_conversation(call: Call, request: OneConversation) -> tuple[Project, Conversation]:
    """The project as the conversation's own peer sees it."""
    project = await Project.of(call, request)
    conversation = await Store(project.chain.log, project.peer).get(request.uuid)
    return Project(call, project.chain, conversation.peer), conversation


class ConversationSummary(Output):
    uuid: str
    title: str
    memory: MemoryAccess
    peer_id: str | None
    created_at: Instant
    updated_at: Instant


def _summary(conversation: Conversation) -> ConversationSummary:
    fields = conversation._asdict()
    return ConversationSummary(peer_id=peer_id_of(fields.pop("peer")), **fields)


class NewConversation(Idempotent, InProject):
    title: Label | None = None
    memory: AnySpelling = "full"
    """Whether it reads and writes the project memory, only reads it, or does neither."""


class StartedConversation(ConversationSummary):
    creates: ClassVar[bool] = True


@operation(f"POST {CONVERSATIONS}", WRITE)
async def start_conversation(call: Call, request: NewConversation) -> StartedConversation:
    """Start a conversation. With a `peer_id`, it and all that it teaches belong to that peer."""
    project = await Project.of(call, request)
    store = Store(project.chain.log, project.peer)
    uuid = derived_uuid(call, request.peer_id, request.title, request.memory)
    conversation = await store.start(uuid, request.title or "", request.memory)
    return StartedConversation(**vars(_summary(conversation)))


class ListConversations(InProject):
    limit: PageSize = 25
    offset: Offset = 0


class ConversationPage(Output):
    conversations: list[ConversationSummary]
    total: int
    limit: int
    offset: int


@operation(f"GET {CONVERSATIONS}", READ)
async def list_conversations(call: Call, request: ListConversations) -> ConversationPage:
    """The project's conversations, the most lately active first."""
    project = await Project.of(call, request)
    page, total = await Store(project.chain.log, project.peer).page(request.limit, request.offset)
    return ConversationPage(
        conversations=list(map(_summary, page)),
        total=total,
        limit=request.limit,
        offset=request.offset,
    )


class GetConversation(OneConversation):
    before: RowId | None = None
    """A turn's `id`, to page back from."""
    limit: PageSize = 50


class TurnDetail(Output):
    uuid: str
    id: int
    said_at: Instant
    message: str | None
    """Null if the turn has been erased."""
    reply: str | None
    """Null if none was finished."""
    learning: Learning
    """A pending turn is waiting to be caught up on."""
    generation: int | None
    """The one that it taught."""
    problem: str | None
    """The error code of its last failed pass."""


class ConversationDetail(ConversationSummary):
    turns: list[TurnDetail]
    has_earlier: bool
    unlearned: int


@operation(f"GET {CONVERSATIONS}/{{uuid}}", READ)
async def get_conversation(call: Call, request: GetConversation) -> ConversationDetail:
    """A conversation with its latest turns, oldest first."""
    project = await Project.of(call, request)
    store = Store(project.chain.log, project.peer)
    conversation = await store.get(request.uuid)
    turns = await store.turns_before(request.uuid, request.before, request.limit + 1)
    return ConversationDetail(
        **vars(_summary(conversation)),
        turns=[TurnDetail(**turn._asdict()) for turn in turns[-request.limit :]],
        has_earlier=len(turns) > request.limit,
        unlearned=await store.count_unlearned(request.uuid),
    )


class ChangeConversation(OneConversation):
    title: Label | None = None
    memory: AnySpelling | None = None


@operation(f"PATCH {CONVERSATIONS}/{{uuid}}", WRITE)
async def update_conversation(call: Call, request: ChangeConversation) -> ConversationSummary:
    """Rename a conversation, or change its access to the memory from its next turn on."""
    project, _ = await open_conversation(call, request)
    store = Store(project.chain.log)
    await store.change(request.uuid, request.title, request.memory)
    return _summary(await store.get(request.uuid))


@operation(f"DELETE {CONVERSATIONS}/{{uuid}}", WRITE, destructive=True)
async def delete_conversation(call: Call, request: OneConversation) -> ConversationSummary:
    """Delete a conversation and its turns. What it taught stays in the memory."""
    project, conversation = await open_conversation(call, request)
    await Store(project.chain.log).delete(request.uuid)
    return _summary(conversation)
