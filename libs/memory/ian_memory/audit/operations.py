"""Writing the trail."""

import secrets
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field

from ian_accounts.access import WRITE
from ian_memory.api.call import Call
from ian_memory.api.models import (
    Content,
    Idempotent,
    InChain,
    Instant,
    Label,
    Labels,
    Output,
    Query,
)
from ian_memory.api.operation import operation
from ian_memory.audit.events import Outcome
from ian_memory.audit.rules import CompleteSession, LogAction, SaveTranscript, StartSession
from ian_memory.audit.session import ACTION_TYPE, END_TYPE, START_TYPE, TRANSCRIPT_TYPE
from ian_memory.thoughts.appending import AgentId, Appended, acknowledge
from ian_memory.thoughts.draft import Draft
from ian_memory.thoughts.events import ThoughtText
from ian_memory.thoughts.vocabulary import PeerTag, Vocabulary

ACTIONS = (
    "app_open app_close navigate click type_text screenshot file_read file_write file_delete "
    "file_move download upload command api_call message_send email_send form_submit login "
    "approval error other"
).split()
SESSION = {"session_id": "audit-0123456789abcdef0123456789abcdef"}
# Below the default, so that a trail does not crowd decisions out of a context.
_IMPORTANCE = 0.2

Count = Annotated[int, Field(ge=0, lt=2**31)]


class Entry(Idempotent, InChain):
    signing_key_id: Label | None = None
    thought_signature: Label | None = None

    def draft(
        self,
        thought_type: str,
        agent_id: str | None,
        content: str,
        details: dict[str, Any],
        *tags: str | None,
    ) -> Draft:
        text = ThoughtText(
            content,
            tuple(dict.fromkeys(filter(None, tags))),
            signing_key_id=self.signing_key_id,
            thought_signature=self.thought_signature,
            details={name: value for name, value in details.items() if value is not None},
        )
        return Draft(
            agent_id=agent_id or "",
            text=text,
            thought_type=thought_type,
            importance=_IMPORTANCE,
            auto_ttl=False,
        )


class InSession(Entry):
    session_id: Label
    agent_id: AgentId | None = None
    """By default, the agent that started the session."""


class Start(Entry):
    task: Content
    agent_id: AgentId
    source: Label = "api"
    """phone, desktop, scheduled or api."""
    peer_id: PeerTag | None = None
    """Makes the whole session this peer's."""


class Started(Appended):
    session_id: str
    status: Literal["active"] = "active"


@operation(
    "POST /v1/audit/session/start",
    WRITE,
    tool="ianagents_audit_session_start",
    example={"task": "Export the deck", "agent_id": "cowork"},
)
async def start_audit_session(call: Call, request: Start) -> Started:
    """Open the audit trail of a task. Pass the session_id to each action."""
    chain = await call.chain_or_new(request.chain_key)
    details = {"source": request.source}
    draft = request.draft(START_TYPE, request.agent_id, request.task, details, request.peer_id)
    command = StartSession(session_id=f"audit-{secrets.token_hex(16)}", draft=draft)
    step = await call.send(chain, command)
    return Started(**dict(acknowledge(chain, step.thought)), session_id=step.session_id)


class Action(InSession):
    action: Annotated[Label, AfterValidator(Vocabulary(ACTIONS).canonical)]
    """file_read, file_write, navigate, click, command, email_send, error, ..."""
    app: Label | None = None
    target: Query | None = None
    """The file, address or person acted on."""
    detail: Query | None = None


class Logged(Output):
    creates: ClassVar[bool] = True

    session_id: str
    sequence: int
    """Its place in the session, from 1."""
    uuid: str
    content_hash: str
    chain_hash: str
    created_at: Instant
    position: int


@operation(
    "POST /v1/audit/action",
    WRITE,
    tool="ianagents_audit_action",
    example={**SESSION, "action": "file_write"},
)
async def log_audit_action(call: Call, request: Action) -> Logged:
    """Log one action of an open audit session."""
    chain = await call.chain(request.chain_key)
    named = {"app": request.app, "target": request.target, "detail": request.detail}
    content = " | ".join([request.action, *(f"{k}: {v}" for k, v in named.items() if v)])
    details = {"action": request.action, **named}
    draft = request.draft(ACTION_TYPE, request.agent_id, content, details)
    step = await call.send(chain, LogAction(session_id=request.session_id, draft=draft))
    return Logged(
        session_id=step.session_id,
        sequence=step.session.action_count,
        uuid=step.thought.uuid,
        content_hash=step.thought.content_hash,
        chain_hash=step.thought.chain_hash,
        created_at=step.thought.at,
        position=step.thought.position,
    )


class Complete(InSession):
    outcome: Outcome = "completed"
    summary: Query | None = None
    actions_count: Count | None = None
    """Your own count. It is kept beside the server's."""
    errors: Count | None = None
    apps_used: Labels | None = None


class Completed(Appended):
    session_id: str
    status: Literal["completed"] = "completed"
    outcome: Outcome
    action_count: int
    """How many actions were logged."""
    session_hash: str
    """SHA-256 of the actions' chain hashes, joined in order."""
    duration_seconds: float


@operation(
    "POST /v1/audit/session/complete",
    WRITE,
    tool="ianagents_audit_session_complete",
    example=SESSION,
)
async def complete_audit_session(call: Call, request: Complete) -> Completed:
    """Close an audit session, and get the hash that proves its actions."""
    chain = await call.chain(request.chain_key)
    content = f"{request.outcome}: {request.summary}" if request.summary else request.outcome
    details = request.model_dump(
        include={"outcome", "summary", "actions_count", "errors", "apps_used"}
    )
    draft = request.draft(END_TYPE, request.agent_id, content, details)
    command = CompleteSession(session_id=request.session_id, outcome=request.outcome, draft=draft)
    step = await call.send(chain, command)
    assert step.session.session_hash is not None
    return Completed(
        **dict(acknowledge(chain, step.thought)),
        session_id=step.session_id,
        outcome=request.outcome,
        action_count=step.session.action_count,
        session_hash=step.session.session_hash,
        duration_seconds=(step.thought.at - step.session.started_at) / 1000,
    )


class Transcript(Entry):
    content: Content
    agent_id: AgentId
    title: Label | None = None
    session_id: Label | None = None
    tags: Labels = []
    peer_id: PeerTag | None = None
    """Makes it this peer's."""


@operation(
    "POST /v1/transcripts",
    WRITE,
    tool="ianagents_save_transcript",
    example={"content": "user: Ship it.\nassistant: Shipped.", "agent_id": "cowork"},
)
async def save_transcript(call: Call, request: Transcript) -> Appended:
    """Keep a conversation word for word, as a thought of the type Transcript."""
    chain = await call.chain_or_new(request.chain_key)
    details, tags = {"title": request.title}, (*request.tags, request.peer_id)
    draft = request.draft(TRANSCRIPT_TYPE, request.agent_id, request.content, details, *tags)
    stored = await call.send(chain, SaveTranscript(session_id=request.session_id, draft=draft))
    reply = acknowledge(chain, stored)
    assert isinstance(reply, Appended)
    return reply
