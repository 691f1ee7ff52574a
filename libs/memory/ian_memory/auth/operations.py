from typing import Annotated, ClassVar

from limits import RateLimitItemPerHour, RateLimitItemPerMinute
from pydantic import Field, StringConstraints

from ian_accounts import api_keys, sessions
from ian_accounts.access import MANAGE_ACCOUNT, READ_ACCOUNT, Reach
from ian_accounts.users import Profile, User, hash_password, password_matches
from ian_common.errors import Forbidden, Unauthenticated
from ian_memory.admin import outbox
from ian_memory.api.call import Call
from ian_memory.api.models import Input, Instant, Label, Nothing, Output
from ian_memory.api.operation import operation

Email = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=254, pattern=r"^\s*[^@\s]+@[^@\s]+\s*$"),
]
Password = Annotated[str, StringConstraints(min_length=8, max_length=1024)]

_EXAMPLE = {"email": "ana@example.com", "password": "eight or more"}
# The second limit is looser, so that a stranger cannot cheaply lock a user out.
_LOGINS_FROM_ONE_ADDRESS = RateLimitItemPerMinute(10, 15)
_LOGINS_FROM_ANYWHERE = RateLimitItemPerHour(100)


class UserDetail(Output):
    id: int
    uuid: str
    email: str
    display_name: str
    is_owner: bool
    has_openai_key: bool
    created_at: Instant


class SignedIn(Output):
    user: UserDetail
    token: str


def user_detail(user: User) -> UserDetail:
    return UserDetail(
        id=user.id,
        uuid=user.uuid,
        email=user.profile.email,
        display_name=user.profile.display_name,
        is_owner=user.is_owner,
        has_openai_key=user.profile.openai_api_key is not None,
        created_at=user.created_at,
    )


def signed_in(call: Call, user: User) -> SignedIn:
    token = sessions.issue(call.runtime.platform.keyring.server, user)
    return SignedIn(user=user_detail(user), token=token)


def new_profile(email: str, display_name: str | None) -> Profile:
    return Profile(email, display_name or email.partition("@")[0])


class Register(Input):
    email: Email
    password: Password
    display_name: Label | None = None


class Registered(SignedIn):
    creates: ClassVar[bool] = True

    api_key: str
    """Shown once."""


@operation("POST /auth/register", None, example=_EXAMPLE)
async def register(call: Call, request: Register) -> Registered:
    """Open an account, where registration is open."""
    if call.runtime.platform.settings.registration != "open":
        raise Forbidden(
            "Registration is closed. The operator opens it with IANAGENTS_REGISTRATION=open.",
            code="registration_closed",
        )
    profile = new_profile(request.email, request.display_name)
    password_hash, secret = await hash_password(request.password), api_keys.new_secret()
    async with call.changing_accounts() as accounts:
        user = await accounts.open(profile, password_hash, secret)
    return Registered(**dict(signed_in(call, user)), api_key=secret)


class Login(Input):
    email: Email
    password: str = Field(max_length=1024)


@operation("POST /auth/login", None, example=_EXAMPLE)
async def login(call: Call, request: Login) -> SignedIn:
    """Trade an email and password for a token that lasts a day."""
    users, throttle = call.runtime.accounts.users, call.runtime.throttle
    who = users.email_tag(request.email).hex()
    where = call.runtime.platform.keyring.server.tag("address", call.origin.address).hex()
    limits = {_LOGINS_FROM_ONE_ADDRESS: who + where, _LOGINS_FROM_ANYWHERE: who}
    # Counted before the check, so that guesses sent all at once are limited too.
    for limit, key in limits.items():
        await throttle.count(limit, key, "failed logins")
    user = await users.by_email(request.email)
    if not await password_matches(user, request.password) or user is None:
        raise Unauthenticated("Wrong email or password.", code="invalid_credentials")
    for limit, key in limits.items():
        await throttle.reset(limit, key)
    await outbox.note(call.runtime.platform.pool, f"user:{user.id}", "user.logged_in", id=user.id)
    return signed_in(call, user)


class Me(UserDetail):
    user: UserDetail
    """The same fields again, as sign-in gives them."""
    token: str | None = None
    """For a signed-in caller, after a change of password has ended the old tokens."""


async def current_user(call: Call) -> User:
    user = await call.runtime.accounts.users.get(call.caller.user_id)
    assert user is not None
    return user


@operation("GET /auth/me", READ_ACCOUNT)
async def get_profile(call: Call, request: Nothing) -> Me:
    """The caller's profile."""
    detail = user_detail(await current_user(call))
    return Me(**dict(detail), user=detail)


class ProfileChanges(Input):
    display_name: Label | None = None
    email: Email | None = None
    password: Password | None = None
    openai_api_key: Annotated[str, StringConstraints(pattern=r"^[!-~]{0,512}$")] | None = None
    """Empty removes it."""


@operation("PATCH /auth/me", MANAGE_ACCOUNT)
async def update_profile(call: Call, request: ProfileChanges) -> Me:
    """Change the caller's name, email, password or OpenAI key."""
    given = request.model_dump(exclude={"password"}, exclude_none=True)
    changes = {name: value or None for name, value in given.items()}
    password_hash = request.password and await hash_password(request.password)
    async with call.changing_accounts() as accounts:
        if password_hash:
            await accounts.users.set_password(call.caller.user_id, password_hash)
        user = await accounts.users.change_profile(call.caller.user_id, **changes)
    me = Me(**dict(user_detail(user)), user=user_detail(user))
    if password_hash and call.caller.reach is Reach.session:
        me.token = signed_in(call, user).token
    return me
