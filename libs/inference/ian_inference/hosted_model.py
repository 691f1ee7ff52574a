"""Embeds through any endpoint that speaks OpenAI's embeddings."""

import asyncio
import itertools
from collections.abc import Sequence
from hashlib import sha256
from typing import TYPE_CHECKING

import numpy as np

from ian_inference.embedding import (
    Embedding,
    ModelNotSetUp,
    ModelUnavailable,
    Probe,
    Profile,
    Vectors,
    passages_of,
    quantised,
    unit,
)
from ian_inference.llm import OPENAI_URL

if TYPE_CHECKING:
    from openai import AsyncOpenAI

# Within OpenAI's 300,000 tokens a request, even at four tokens a character.
_PASSAGES_A_REQUEST = 128
_QUERY_SECONDS = 5
_BATCH_SECONDS = 120
_RETRY_SECONDS = 5


class HostedModel:
    def __init__(self, model: str, url: str, server_key: str | None, profile: Profile) -> None:
        # Another endpoint may give the same name to another model.
        self.name = (
            model if url == OPENAI_URL else f"{model}@{sha256(url.encode()).hexdigest()[:12]}"
        )
        self._model, self.profile = model, profile
        # A caller's key for OpenAI is never shown to another endpoint.
        self.wants_key = url == OPENAI_URL
        self._url, self._server_key = url, server_key
        self._client: AsyncOpenAI | None = None

    async def embed(self, texts: Sequence[str], key: str | None) -> list[Embedding]:
        cut = [passages_of(text) for text in texts]
        passages = [self.profile.passage_prefix + each for each in itertools.chain(*cut)]
        batches = [
            await self._request(passages[start : start + _PASSAGES_A_REQUEST], key, _BATCH_SECONDS)
            for start in range(0, len(passages), _PASSAGES_A_REQUEST)
        ]
        ends = np.cumsum([len(each) for each in cut])[:-1]
        return [Embedding(each) for each in np.split(quantised(np.concatenate(batches)), ends)]

    async def probe(self, query: str, key: str | None) -> Probe:
        text = self.profile.query_prefix + passages_of(query)[0]
        return Probe(unit((await self._request([text], key, _QUERY_SECONDS))[0]))

    async def _request(self, texts: list[str], key: str | None, seconds: float) -> Vectors:
        key = (key if self.wants_key else None) or self._server_key
        if self.wants_key and not key:
            raise ModelNotSetUp(
                "There is no key for OpenAI. Set IANAGENTS_OPENAI_API_KEY on the server, save an "
                "openai_api_key in the account, or send one with the request.",
                field="openai_api_key",
            )
        self._client = self._client or await asyncio.to_thread(self._connect)
        try:
            # The client insists on a key, and an endpoint that needs none ignores it.
            client = self._client.with_options(api_key=key or "none", timeout=seconds)
            reply = await client.embeddings.create(model=self._model, input=texts)
            by_index = {each.index: each.embedding for each in reply.data}
            vectors = np.array([by_index[index] for index in range(len(texts))], np.float32)
            if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
                raise ValueError
        except Exception as error:
            # The endpoint's own words may quote the text or the key.
            reason = getattr(error, "status_code", type(error).__name__)
            raise ModelUnavailable(
                f"The embedding endpoint gave no usable answer ({reason}). Check the key, "
                "IANAGENTS_EMBEDDING_URL and IANAGENTS_EMBEDDING_MODEL.",
                retry_after=_RETRY_SECONDS,
            ) from None
        return vectors

    def _connect(self) -> "AsyncOpenAI":
        import openai.resources.embeddings

        # The client that it would make has a finaliser, which fails as the process exits.
        http = openai.DefaultAsyncHttpxClient()
        return openai.AsyncOpenAI(
            base_url=self._url, api_key="none", max_retries=0, http_client=http
        )
