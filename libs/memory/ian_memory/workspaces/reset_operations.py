"""Whoever holds a reset token can become its user, so it must give its issuer nothing new."""

from typing import ClassVar

from ian_accounts.access import MANAGE_ACCOUNT, OPERATE
from ian_accounts.accounts import Accounts
from ian_accounts.tickets import PasswordReset, no_such_ticket
from ian_accounts.users import User, hash_password
from ian_common.errors import Forbidden, NotFound
from ian_memory.api.call import Call
from ian_memory.api.models import Input, Instant, Output
from ian_memory.api.operation import operation
from ian_memory.auth.operations import Email, Password, SignedIn, signed_in
from ian_memory.workspaces.invitation_operations import Token
from ian_memory.workspaces.member_operations import OneMember, member_of


class ResetToken(Output):
    creates: ClassVar[bool] = True

    user_id: int
    token: str
    """Shown once. The old password works until this is used."""
    url: str
    expires_at: Instant


@operation(
    "POST /v1/workspaces/{workspace_key}/members/{user_id}/reset-password",
    MANAGE_ACCOUNT,
    example={"user_id": 2},
)
async def reset_member_password(call: Call, request: OneMember) -> ResetToken:
    """Let a member choose a new password, if this is the only workspace that they are in."""
    grant = call.workspace(request.workspace_key)
    user = await member_of(call.runtime.accounts, grant, request.user_id)
    return await _issue(call, grant.workspace_id, user)


class ByEmail(Input):
    email: Email


@operation("POST /auth/password-resets", OPERATE, example={"email": "ana@example.com"})
async def reset_any_password(call: Call, request: ByEmail) -> ResetToken:
    """Let any user of this server choose a new password."""
    user = await call.runtime.accounts.users.by_email(request.email)
    if user is None:
        raise NotFound("No account has this email.", field="email")
    return await _issue(call, next(iter(call.caller.grants)), user)


class NewPassword(Token):
    password: Password


@operation(
    "POST /auth/reset-password", None, example={"token": "5f3a", "password": "eight or more"}
)
async def use_password_reset(call: Call, request: NewPassword) -> SignedIn:
    """Choose a new password. It ends the account's sessions and revokes its account keys."""
    ticket = await call.runtime.accounts.tickets.find(request.token)
    if not isinstance(reset := ticket.purpose, PasswordReset):
        raise no_such_ticket()
    password_hash = await hash_password(request.password)
    async with call.changing_accounts() as accounts:
        await accounts.tickets.spend(ticket)
        # Setting it first locks the user's row; a refusal below undoes it.
        user = await accounts.reset_password(reset.user_id, password_hash)
        if user.session_epoch != reset.session_epoch + 1:
            raise no_such_ticket()
        await _require_authority(accounts, ticket.issuer_id, ticket.workspace_id, user)
    return signed_in(call, user)


async def _issue(call: Call, workspace_id: int, user: User) -> ResetToken:
    accounts, issuer_id = call.runtime.accounts, call.caller.user_id
    await _require_authority(accounts, issuer_id, workspace_id, user)
    reset = PasswordReset(user.id, user.session_epoch)
    ticket, token = await accounts.tickets.issue(workspace_id, issuer_id, reset)
    url = call.runtime.platform.settings.url(f"/#reset={token}")
    return ResetToken(user_id=user.id, token=token, url=url, expires_at=ticket.expires_at)


async def _require_authority(
    accounts: Accounts, issuer_id: int, workspace_id: int, user: User
) -> None:
    issuer = await accounts.users.get(issuer_id)
    if issuer and issuer.is_owner:
        return
    grants = await accounts.workspaces.grants(user.id)
    if [(each.workspace_id, each.owner_id == user.id) for each in grants] != [
        (workspace_id, False)
    ]:
        raise Forbidden(
            "This account reaches beyond the workspace, or owns it, "
            "so only the server's owner can reset its password.",
            code="account_reaches_further",
        )
