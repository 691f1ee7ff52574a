"""Nobody is added by email alone, since emails are not verified: joining takes the token."""

from typing import ClassVar

from ian_accounts.access import MANAGE_ACCOUNT, Tier, TierName
from ian_accounts.accounts import Accounts
from ian_accounts.api_keys import Scope
from ian_accounts.tickets import Invitation, Ticket, no_such_ticket
from ian_accounts.users import User, hash_password
from ian_common.errors import Conflict, Forbidden, NotFound
from ian_memory.api.call import Call
from ian_memory.api.models import Input, Instant, Label, Output, RowId
from ian_memory.api.operation import operation
from ian_memory.auth.operations import (
    Email,
    Password,
    Registered,
    current_user,
    new_profile,
    signed_in,
)
from ian_memory.workspaces.operations import InWorkspace, WorkspaceSummary, summarise


class InvitationDetail(Output):
    id: int
    email: str
    tier: str
    expires_at: Instant


def _detail(ticket: Ticket, invitation: Invitation) -> InvitationDetail:
    email, tier = invitation.email, invitation.tier.name
    return InvitationDetail(id=ticket.id, email=email, tier=tier, expires_at=ticket.expires_at)


class Invite(InWorkspace):
    email: Email
    tier: TierName = "editor"


class CreatedInvitation(InvitationDetail):
    creates: ClassVar[bool] = True

    token: str
    """Shown once. The server sends no email: pass it on yourself."""
    url: str


@operation(
    "POST /v1/workspaces/{workspace_key}/invitations",
    MANAGE_ACCOUNT,
    example={"email": "ana@example.com"},
)
async def invite(call: Call, request: Invite) -> CreatedInvitation:
    """Invite someone to a workspace. It works also where registration is closed."""
    workspace_id = call.workspace(request.workspace_key).workspace_id
    invitation, accounts = Invitation(request.email, Tier[request.tier]), call.runtime.accounts
    await _require_room(accounts, workspace_id)
    ticket, token = await accounts.tickets.issue(workspace_id, call.caller.user_id, invitation)
    url = call.runtime.platform.settings.url(f"/#invitation={token}")
    return CreatedInvitation(**dict(_detail(ticket, invitation)), token=token, url=url)


class InvitationList(Output):
    invitations: list[InvitationDetail]


@operation("GET /v1/workspaces/{workspace_key}/invitations", MANAGE_ACCOUNT)
async def list_invitations(call: Call, request: InWorkspace) -> InvitationList:
    """List the invitations that can still be accepted."""
    workspace_id = call.workspace(request.workspace_key).workspace_id
    return InvitationList(
        invitations=[
            _detail(ticket, ticket.purpose)
            for ticket in await call.runtime.accounts.tickets.of(workspace_id)
            if isinstance(ticket.purpose, Invitation)
        ]
    )


class OneInvitation(InWorkspace):
    id: RowId


class WithdrawnInvitation(Output):
    id: int
    withdrawn: bool = True


@operation(
    "DELETE /v1/workspaces/{workspace_key}/invitations/{id}",
    MANAGE_ACCOUNT,
    destructive=True,
    example={"id": 1},
)
async def withdraw_invitation(call: Call, request: OneInvitation) -> WithdrawnInvitation:
    """Withdraw an invitation."""
    tickets = call.runtime.accounts.tickets
    for ticket in await tickets.of(call.workspace(request.workspace_key).workspace_id):
        if ticket.id == request.id:
            await tickets.spend(ticket)
            return WithdrawnInvitation(id=ticket.id)
    raise NotFound("This workspace has no such invitation.", field="id")


class Token(Input):
    token: Label


class Joined(Output):
    workspace: WorkspaceSummary
    tier: str


@operation("POST /auth/invitations/accept", MANAGE_ACCOUNT, example={"token": "5f3a"})
async def accept_invitation(call: Call, request: Token) -> Joined:
    """Join a workspace with the account that you have."""
    ticket, invitation = await _invitation(call, request.token)
    user = await current_user(call)
    if user.profile.email.casefold() != invitation.email.casefold():
        raise Forbidden("This invitation is for another email.", code="wrong_account")
    async with call.changing_accounts(ticket.workspace_id) as accounts:
        return await _join(accounts, user, ticket, invitation)


class RegisterInvited(Token):
    password: Password
    display_name: Label | None = None


class RegisteredMember(Registered, Joined):
    pass


@operation(
    "POST /auth/invitations/register", None, example={"token": "5f3a", "password": "eight or more"}
)
async def register_invited(call: Call, request: RegisterInvited) -> RegisteredMember:
    """Open an account from an invitation. It has that workspace, and none of its own."""
    ticket, invitation = await _invitation(call, request.token)
    profile = new_profile(invitation.email, request.display_name)
    password_hash = await hash_password(request.password)
    async with call.changing_accounts(ticket.workspace_id) as accounts:
        if await accounts.users.by_email(invitation.email):
            raise Conflict(
                "This email has an account. Sign in, then POST /auth/invitations/accept.",
                code="email_taken",
            )
        user = await accounts.users.create(profile, password_hash, is_owner=False)
        joined = await _join(accounts, user, ticket, invitation)
        _, secret = await accounts.keys.issue(user.id, "Default", Scope())
    return RegisteredMember(**dict(signed_in(call, user)), **dict(joined), api_key=secret)


async def _invitation(call: Call, token: str) -> tuple[Ticket, Invitation]:
    ticket = await call.runtime.accounts.tickets.find(token)
    if not isinstance(ticket.purpose, Invitation):
        raise no_such_ticket()
    return ticket, ticket.purpose


async def _join(accounts: Accounts, user: User, ticket: Ticket, invitation: Invitation) -> Joined:
    await accounts.tickets.spend(ticket)
    await _require_room(accounts, ticket.workspace_id)
    await accounts.members.add(ticket.workspace_id, user.id, invitation.tier)
    workspace = await accounts.workspaces.get(ticket.workspace_id)
    return Joined(workspace=summarise(workspace), tier=invitation.tier.name)


async def _require_room(accounts: Accounts, workspace_id: int) -> None:
    workspace = await accounts.workspaces.get(workspace_id)
    workspace.plan.allow("members", workspace.members + 1)
