"""The account tables together, on a pool or within one transaction."""

from ian_accounts.api_keys import ApiKeys, Scope
from ian_accounts.users import Profile, User, Users
from ian_accounts.workspaces import WorkspaceProfile, Workspaces
from ian_common.database import Database
from ian_common.sealing import Key

DEFAULT_WORKSPACE = WorkspaceProfile("default", "Default")


class Accounts:
    def __init__(self, db: Database, server_key: Key) -> None:
        self.users = Users(db, server_key)
        self.workspaces = Workspaces(db, server_key)
        self.keys = ApiKeys(db, server_key)

    async def open(
        self, profile: Profile, password_hash: str | None, key_secret: str, is_owner: bool = False
    ) -> User:
        """Make a user, their default workspace and their first key. Call it in a transaction."""
        user = await self.users.create(profile, password_hash, is_owner)
        await self.workspaces.create(user.id, DEFAULT_WORKSPACE)
        await self.keys.add(key_secret, user.id, "Default", Scope())
        return user
