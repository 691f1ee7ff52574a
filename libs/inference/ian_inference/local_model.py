"""Embeds with a model in this process."""

import asyncio
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ian_inference.embedding import Embedding, Probe, Profile, passages_of, quantised, unit
from ian_inference.token_match import centred, signs_of
from ian_inference.transformer import LazyTransformer, Transformer


class LocalModel:
    wants_key = False

    def __init__(self, transformer: LazyTransformer, profile: Profile, niceness: int) -> None:
        self.name, self.profile = transformer.name, profile
        self._transformer = transformer
        self._background = ThreadPoolExecutor(1, "embedder", _give_way, (niceness,))

    async def embed(self, texts: Sequence[str], key: str | None) -> list[Embedding]:
        transformer = await self._transformer.get(in_a_hurry=False)
        run = asyncio.get_running_loop().run_in_executor
        # A job for each text, so that chains take turns and a shutdown waits for one at most.
        return [await run(self._background, self._embed, transformer, text) for text in texts]

    async def probe(self, query: str, key: str | None) -> Probe:
        transformer = await self._transformer.get(in_a_hurry=True)
        return await asyncio.to_thread(self._probe, transformer, passages_of(query)[0])

    def _embed(self, transformer: Transformer, text: str) -> Embedding:
        prefix = self.profile.passage_prefix
        first = 1 + transformer.count_tokens(prefix.strip())
        vectors, signs = [], []
        for passage in passages_of(text):
            tokens = transformer.run(prefix + passage)
            vectors.append(tokens.mean(axis=0))
            signs.append(signs_of(centred(tokens)[first:-1]))
        return Embedding(quantised(np.array(vectors)), signs)

    def _probe(self, transformer: Transformer, query: str) -> Probe:
        prefix, words = self.profile.query_prefix, query.split()
        tokens = transformer.run(prefix + query)
        ends = np.cumsum([transformer.count_tokens(each) for each in (prefix.strip(), *words)])
        by_word = np.split(centred(tokens)[1:-1], ends)[1:-1]
        return Probe(unit(tokens.mean(axis=0)), list(zip(words, by_word, strict=True)))


def _give_way(niceness: int) -> None:
    # Elsewhere a priority belongs to the whole process.
    if sys.platform == "linux":
        os.nice(niceness)
