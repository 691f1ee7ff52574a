"""A language model behind any endpoint that speaks OpenAI's chat completions."""

import asyncio
import re
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, Field, SecretStr

from ian_common.errors import Invalid
from ian_common.settings import FromEnvironment
from ian_inference import llm_failures

if TYPE_CHECKING:
    from openai import AsyncOpenAI

Shape = TypeVar("Shape", bound=BaseModel)

OPENAI_URL = "https://api.openai.com/v1"
# The client insists on a key, and an endpoint that needs none ignores it.
_NO_KEY = "none"


class LlmSettings(FromEnvironment):
    llm_url: str | None = Field(None, pattern=r"^https?://[^/\s]+")
    llm_model: str = "gpt-6-luna"
    llm_api_key: SecretStr | None = None
    llm_timeout_seconds: float = Field(60, gt=0)
    openai_api_key: SecretStr | None = None

    @property
    def key(self) -> str | None:
        """The server's own key for OpenAI is never shown to another endpoint."""
        key = self.llm_api_key or (None if self.llm_url else self.openai_api_key)
        return key.get_secret_value() if key else None


class Message(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str


class Llm:
    """Made for one request, so that a caller's key does not outlive it.

    Every failure is a `Refusal`. Nothing is retried: the caller is told when that is worth it.
    """

    def __init__(self, settings: LlmSettings, key: str | None = None) -> None:
        """`key` wins over the settings'. Raises `Invalid` if no model is set up."""
        key = key or settings.key
        if not key and not settings.llm_url:
            raise Invalid(
                "No language model is set up. Set IANAGENTS_LLM_URL or IANAGENTS_OPENAI_API_KEY on "
                "the server, save an openai_api_key in your account, or send one with the request.",
                code="llm_not_configured",
                field="openai_api_key",
            )
        if key and not re.fullmatch(r"[!-~]+", key):
            raise Invalid(
                "openai_api_key: a key is printable ASCII, with no spaces.", field="openai_api_key"
            )
        self.model = settings.llm_model
        self._settings = settings
        self._key = key or _NO_KEY

    async def structured(self, messages: Sequence[Message], shape: type[Shape]) -> Shape:
        """The answer as a `shape`, whose fields must all be required."""
        async with self._client() as client, asyncio.timeout(self._settings.llm_timeout_seconds):
            completion = await client.chat.completions.parse(
                model=self.model, messages=_as_sent(messages), response_format=shape
            )
            message = completion.choices[0].message
            if message.refusal:
                raise llm_failures.refused(message.refusal)
            if message.parsed is None:
                raise llm_failures.malformed()
            return message.parsed

    async def stream(self, messages: Sequence[Message]) -> AsyncGenerator[str]:
        """The answer in pieces. It may still fail after the last, as when it was cut off."""
        refusal, ending = "", None
        async with self._client() as client:
            chunks = await client.chat.completions.create(
                model=self.model, messages=_as_sent(messages), stream=True
            )
            async for chunk in chunks:
                for choice in chunk.choices:
                    refusal += choice.delta.refusal or ""
                    ending = choice.finish_reason or ending
                    if choice.delta.content:
                        yield choice.delta.content
        if refusal or ending == "content_filter":
            raise llm_failures.refused(refusal)
        if ending in (None, "length"):
            raise llm_failures.cut_off()

    @asynccontextmanager
    async def _client(self) -> AsyncIterator["AsyncOpenAI"]:
        # Importing the package takes a second.
        async with await asyncio.to_thread(self._connect) as client:
            with llm_failures.explained():
                yield client

    def _connect(self) -> "AsyncOpenAI":
        import openai.resources.chat

        return openai.AsyncOpenAI(
            base_url=self._settings.llm_url or OPENAI_URL,
            api_key=self._key,
            timeout=self._settings.llm_timeout_seconds,
            max_retries=0,
            http_client=openai.DefaultAsyncHttpxClient(verify=_trusted_certificates()),
        )


@cache
def _trusted_certificates() -> ssl.SSLContext:
    """Reading them costs more than all the rest of a request."""
    import httpx2

    return httpx2.create_ssl_context()


def _as_sent(messages: Sequence[Message]) -> list[Any]:
    return [message._asdict() for message in messages]
