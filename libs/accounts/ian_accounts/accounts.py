"""The account tables together, on a pool or within one transaction."""

from ian_accounts.api_keys import ApiKey, ApiKeys, Scope, keys_with, keys_within
from ian_accounts.connectors import Connectors
from ian_accounts.members import Members
from ian_accounts.plans import Plans
from ian_accounts.tickets import Tickets
from ian_accounts.users import Profile, User, Users
from ian_accounts.workspaces import WorkspaceProfile, Workspaces
from ian_common.database import Database
from ian_common.sealing import Key

DEFAULT_WORKSPACE = WorkspaceProfile("default", "Default")


class Accounts:
    """Its own methods span tables, so call them in a transaction."""

    def __init__(self, db: Database, server_key: Key) -> None:
        self.users = Users(db, server_key)
        self.workspaces = Workspaces(db, server_key)
        self.members = Members(db)
        self.keys = ApiKeys(db, server_key)
        self.connectors = Connectors(db, server_key)
        self.tickets = Tickets(db, server_key)
        self.plans = Plans(db)

    async def open(
        self, profile: Profile, password_hash: str | None, key_secret: str, is_owner: bool = False
    ) -> User:
        """Make a user, their default workspace and their first key."""
        user = await self.users.create(profile, password_hash, is_owner)
        await self.workspaces.create(user.id, DEFAULT_WORKSPACE)
        await self.keys.add(key_secret, user.id, "Default", Scope())
        return user

    async def remove_member(self, workspace_id: int, user_id: int) -> list[ApiKey]:
        """Revoke their keys within the workspace, or all of them if it was their last one."""
        await self.members.remove(workspace_id, user_id)
        has_others = await self.workspaces.grants(user_id)
        theirs = keys_within(workspace_id) if has_others else keys_with()
        return await self.keys.revoke(theirs.where(user_id=user_id))

    async def reset_password(self, user_id: int, password_hash: str) -> User:
        """Also drops what outlives a workspace, since an admin may be the one now signing in."""
        await self.users.set_password(user_id, password_hash)
        await self.keys.revoke(keys_with(user_id=user_id, reach="account"))
        return await self.users.change_profile(user_id, openai_api_key=None)
