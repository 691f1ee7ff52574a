"""Signed-in sessions, as JWTs."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import jwt

from ian_accounts.users import User
from ian_common.sealing import Key

LIFETIME = timedelta(hours=24)
_ALGORITHM = "HS256"


class Session(NamedTuple):
    user_id: int
    epoch: int


def issue(key: Key, user: User) -> str:
    claims = {"sub": str(user.id), "epoch": user.session_epoch, "exp": datetime.now(UTC) + LIFETIME}
    return jwt.encode(claims, key.derive("sessions"), _ALGORITHM)


def read(key: Key, token: str) -> Session | None:
    try:
        claims = jwt.decode(token, key.derive("sessions"), [_ALGORITHM])
    except jwt.InvalidTokenError:
        return None
    return Session(int(claims["sub"]), claims["epoch"])
