"""Accounts opened straight in the database, since registering spends its time on the password."""

from functools import cache

from nacl import pwhash

from ian_accounts import sessions
from ian_accounts.accounts import Accounts
from ian_accounts.api_keys import new_secret
from ian_common.keyring import unlock
from ian_memory.auth.operations import new_profile, user_detail

PASSWORD = "correct horse battery"


@cache
def _password_hash():
    return pwhash.argon2id.str(PASSWORD.encode()).decode()


async def open_account(connection, master_key, email):
    """Gives what `POST /auth/register` would."""
    await connection.set_type_codec("uuid", schema="pg_catalog", encoder=str, decoder=str)
    keyring = unlock(
        await connection.fetchval("SELECT wrapped_server_key FROM keyring"), master_key
    )
    async with connection.transaction():
        accounts, secret = Accounts(connection, keyring.server), new_secret()
        user = await accounts.open(new_profile(email, None), _password_hash(), secret)
    token = sessions.issue(keyring.server, user)
    return {"user": user_detail(user).model_dump(mode="json"), "token": token, "api_key": secret}
