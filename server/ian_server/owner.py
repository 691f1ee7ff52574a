"""The first account, and how its holder gets in."""

from typing import NamedTuple

from ian_accounts import api_keys, sessions
from ian_accounts.accounts import Accounts
from ian_accounts.users import Profile
from ian_common.errors import CannotStart
from ian_common.platform import Platform
from ian_common.settings import Settings

_OWNER = Profile("owner@localhost", "Owner")
_MIN_KEY_CHARACTERS = 36
_OWNER_LOCK = 0x1A4A6E76


class Credentials(NamedTuple):
    api_key: str
    token: str

    def announcement(self, settings: Settings) -> str:
        mcp_url = settings.url("/mcp?profile=core&agent=claude-code")
        return (
            "Your API key, shown only this once:\n\n"
            f"  {self.api_key}\n\n"
            "Connect Claude Code:\n\n"
            f'  claude mcp add --transport http ianagents "{mcp_url}"'
            f' --header "Authorization: Bearer {self.api_key}"\n\n'
            "Open the dashboard (this link signs you in, for a day):\n\n"
            f"  {settings.url('/#token=' + self.token)}\n\n"
            "If you lose these, `ianagents owner` makes new ones.\n"
        )


async def ensure_owner(platform: Platform) -> Credentials | None:
    """Make the owner on the first start. Gives credentials only if it had to make them up."""
    given = platform.settings.owner_key and platform.settings.owner_key.get_secret_value().strip()
    if given and not (given.startswith(api_keys.PREFIX) and len(given) >= _MIN_KEY_CHARACTERS):
        raise CannotStart("IANAGENTS_OWNER_KEY must be iak_ and at least 32 random characters.")
    secret = given or api_keys.new_secret()
    async with platform.pool.acquire() as db, db.transaction():
        await db.execute("SELECT pg_advisory_xact_lock($1)", _OWNER_LOCK)
        accounts = Accounts(db, platform.keyring.server)
        owner = await accounts.users.owner()
        if owner is None:
            owner = await accounts.open(_OWNER, None, secret, is_owner=True)
            if not given:
                return Credentials(secret, sessions.issue(platform.keyring.server, owner))
        elif given and not await accounts.keys.was_ever_issued(given):
            await accounts.keys.add(given, owner.id, "Owner", api_keys.Scope())
    return None


async def announce_new_credentials(platform: Platform) -> str:
    return (await _new_credentials(platform)).announcement(platform.settings)


async def _new_credentials(platform: Platform) -> Credentials:
    """The owner's other keys keep working until they are revoked."""
    if first := await ensure_owner(platform):
        return first
    accounts, secret = Accounts(platform.pool, platform.keyring.server), api_keys.new_secret()
    owner = await accounts.users.owner()
    assert owner is not None
    await accounts.keys.add(secret, owner.id, "Owner", api_keys.Scope())
    return Credentials(secret, sessions.issue(platform.keyring.server, owner))
