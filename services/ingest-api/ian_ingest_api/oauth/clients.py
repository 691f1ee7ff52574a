"""Who is asking: a client that registered, or one whose id is the URL of its description."""

import re
from typing import Annotated, ClassVar

from limits import RateLimitItemPerMinute
from mcp.server.auth.provider import RegistrationError
from mcp.shared.auth import OAuthClientInformationFull
from pydantic import AfterValidator, AnyUrl, BaseModel, Field, UrlConstraints, ValidationError

from ian_accounts.sealed_tokens import SealedToken
from ian_common.errors import Invalid
from ian_common.outgoing import GuardedClient, NoAnswer
from ian_ingest_api.oauth.settings import OAuthSettings
from ian_memory.api.failures import invalid
from ian_memory.api.runtime import Runtime

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_OF_THE_BROWSER = ("javascript", "vbscript", "data", "blob", "file", "about", "ftp", "ws", "wss")
_DOCUMENT_URL = re.compile(r"https://[a-zA-Z0-9.:\[\]-]+/[!-\"$-~]+")
_MAX_NAME_CHARACTERS = 64
# A client's id holds its registration, and has to fit in a URL.
_MAX_ID_CHARACTERS = 2048
_MAX_DOCUMENT_BYTES = 16 * 1024
_FETCH_SECONDS = 10
_FETCHES_FROM_ONE_ADDRESS = RateLimitItemPerMinute(30)


def _safe_to_redirect_to(uri: AnyUrl) -> AnyUrl:
    if uri.scheme in _OF_THE_BROWSER or (uri.scheme == "http" and uri.host not in LOOPBACK):
        raise ValueError("use https, http on loopback, or an app's own scheme")
    if uri.fragment is not None or uri.username or uri.password:
        raise ValueError("leave out any fragment, user or password")
    return uri


RedirectUri = Annotated[
    AnyUrl, UrlConstraints(max_length=512), AfterValidator(_safe_to_redirect_to)
]


class Client(BaseModel):
    """What we heed of a client's metadata."""

    client_id: str
    client_name: str | None = None
    redirect_uris: list[RedirectUri] = Field(min_length=1, max_length=20)
    token_endpoint_auth_method: str = "none"
    token_endpoint_auth_methods_supported: list[str] = []

    @property
    def name(self) -> str:
        """Whatever the client claims, so it proves nothing."""
        printable = "".join(filter(str.isprintable, self.client_name or ""))
        return printable.strip()[:_MAX_NAME_CHARACTERS] or "Unnamed app"

    @property
    def publisher(self) -> str | None:
        """The host that served its description."""
        return AnyUrl(self.client_id).host if _is_document_url(self.client_id) else None

    def redirect_uri(self, asked: AnyUrl | None) -> AnyUrl:
        if asked is None and len(self.redirect_uris) == 1:
            return self.redirect_uris[0]
        if asked is None or _compared(asked) not in map(_compared, self.redirect_uris):
            raise Invalid("redirect_uri: not one of this app's addresses.", field="redirect_uri")
        return asked


def _compared(uri: AnyUrl) -> tuple[object, ...]:
    """A program on the user's device listens on whichever port is free (RFC 8252)."""
    is_local = uri.scheme == "http" and uri.host in LOOPBACK
    return uri.scheme, uri.host, None if is_local else uri.port, uri.path, uri.query


def _is_document_url(client_id: str) -> bool:
    return len(client_id) <= _MAX_ID_CHARACTERS and bool(_DOCUMENT_URL.fullmatch(client_id))


class _Registration(SealedToken, frozen=True):
    """A registered client's id. Anyone may register, so registering must store nothing."""

    prefix: ClassVar[str] = "iac_"

    name: str
    redirect_uris: list[str]
    authentication: str


class Clients:
    def __init__(self, runtime: Runtime, settings: OAuthSettings) -> None:
        self._key = runtime.platform.keyring.server
        self._throttle = runtime.throttle
        self._http = GuardedClient(settings.oauth_allow, _FETCH_SECONDS)
        runtime.cleanup.push_async_callback(self._http.aclose)

    async def register_client(self, info: OAuthClientInformationFull) -> None:
        """The SDK replies with `info`, as this leaves it."""
        try:
            client = Client.model_validate(info.model_dump(mode="json"))
        except ValidationError as error:
            raise RegistrationError("invalid_redirect_uri", invalid(error).message) from None
        uris = [str(uri) for uri in client.redirect_uris]
        registration = _Registration(None, client.name, uris, client.token_endpoint_auth_method)
        info.client_id = registration.seal(self._key)
        if len(info.client_id) > _MAX_ID_CHARACTERS:
            raise RegistrationError("invalid_redirect_uri", "redirect_uris: too long in all")
        info.client_secret = self._secret(info.client_id, registration.authentication)

    async def get_client(self, client_id: str) -> OAuthClientInformationFull | None:
        """For the token endpoint. It fetches nothing, since codes and tokens name their client."""
        registration = _Registration.open(self._key, client_id)
        if registration is None and not _is_document_url(client_id):
            return None
        authentication = registration.authentication if registration else "none"
        return OAuthClientInformationFull(
            client_id=client_id,
            client_secret=self._secret(client_id, authentication),
            token_endpoint_auth_method=authentication,
        )

    async def described(self, client_id: str, address: str) -> Client:
        """`address` is that of whoever asks."""
        if _is_document_url(client_id):
            where = self._key.tag("address", address).hex()
            await self._throttle.count(_FETCHES_FROM_ONE_ADDRESS, f"oauth:{where}", "attempts")
            return await self._fetch(client_id)
        registration = _Registration.open(self._key, client_id)
        if registration is None:
            raise _unknown("this app is not registered here. Remove the connection and add it anew")
        uris = [AnyUrl(uri) for uri in registration.redirect_uris]
        return Client(client_id=client_id, client_name=registration.name, redirect_uris=uris)

    async def _fetch(self, url: str) -> Client:
        try:
            client = Client.model_validate_json(await self._http.get(url, _MAX_DOCUMENT_BYTES))
        except NoAnswer:
            # The reason would tell a stranger which names lead into the server's network.
            raise _unknown("no description of the app could be fetched from this URL") from None
        except ValidationError as error:
            raise _unknown(f"the app's description is wrong ({invalid(error).message})") from None
        if client.client_id != url:
            raise _unknown("the description at this URL is of another app")
        if "none" not in (
            client.token_endpoint_auth_method,
            *client.token_endpoint_auth_methods_supported,
        ):
            raise _unknown("the app must offer the token_endpoint_auth_method none")
        return client

    def _secret(self, client_id: str, authentication: str) -> str | None:
        return None if authentication == "none" else self._key.tag("client secret", client_id).hex()


def _unknown(reason: str) -> Invalid:
    return Invalid(f"client_id: {reason}.", field="client_id")
