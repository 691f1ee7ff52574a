"""Embeds with a model in this process."""

import asyncio
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ian_inference.embedding import Embedding, Probe, Profile, Vectors, passages_of, quantised, unit
from ian_inference.token_match import signs_of
from ian_inference.transformer import LazyTransformer, Transformer

# One core is left to requests: a low priority does not hold against Postgres, or against the GIL.
_THREADS = max(1, min((os.cpu_count() or 1) - 1, 4))
# Bounds what recall reads of a very long thought. Later passages are matched by cosine alone.
_PASSAGES_WITH_TOKENS = 16
# All of a model's vectors lean one way. Taking off their mean over some unrelated sentences leaves
# what sets a text apart, and makes a sign worth storing. Stored vectors depend on this list.
_NEUTRAL = (
    "The meeting was moved to the afternoon.",
    "I had a great time, thanks for asking!",
    "Water boils at a lower temperature in the mountains.",
    "The function returns an error if the file is missing.",
    "She bought a new coat for her brother.",
    "Prices rose by three percent last year.",
    "What do you think we should do next?",
    "The river runs through the old part of town.",
    "We agreed to try a different approach.",
    "Nobody was hurt, but the road stayed closed.",
    "He plays the piano and loves to cook.",
    "Los niños llegaron tarde a la escuela.",
)


class LocalModel:
    wants_key = False

    def __init__(self, transformer: LazyTransformer, profile: Profile, niceness: int) -> None:
        self.name, self.profile = transformer.name, profile
        self._transformer = transformer
        self._background = ThreadPoolExecutor(_THREADS, "embedder", _give_way, (niceness,))
        self._centre: Vectors | None = None

    async def embed(self, texts: Sequence[str], key: str | None) -> list[Embedding]:
        transformer = await self._transformer.get(in_a_hurry=False)
        passages = list(map(passages_of, texts))
        waiting = iter(dict.fromkeys(passage for each in passages for passage in each))
        done: dict[str, tuple[Vectors, bytes]] = {}

        async def work() -> None:
            run = asyncio.get_running_loop().run_in_executor
            # A job for each passage, so that chains take turns and a shutdown waits for few.
            for passage in waiting:
                done[passage] = await run(self._background, self._passage, transformer, passage)

        await asyncio.gather(*(work() for _ in range(_THREADS)))
        return [_joined([done[passage] for passage in each]) for each in passages]

    async def probe(self, query: str, key: str | None) -> Probe:
        transformer = await self._transformer.get(in_a_hurry=True)
        return await asyncio.to_thread(self._probe, transformer, passages_of(query)[0])

    def _passage(self, transformer: Transformer, passage: str) -> tuple[Vectors, bytes]:
        prefix = self.profile.passage_prefix
        tokens = self._centred(transformer, prefix + passage)
        first = 1 + transformer.count_tokens(prefix.strip())
        return tokens.mean(axis=0), signs_of(tokens[first:-1])

    def _probe(self, transformer: Transformer, query: str) -> Probe:
        prefix, words = self.profile.query_prefix, query.split()
        tokens = self._centred(transformer, prefix + query)
        ends = np.cumsum([transformer.count_tokens(each) for each in (prefix.strip(), *words)])
        by_word = np.split(unit(tokens)[1:-1], ends)[1:-1]
        return Probe(unit(tokens.mean(axis=0)), list(zip(words, by_word, strict=True)))

    def _centred(self, transformer: Transformer, text: str) -> Vectors:
        if self._centre is None:
            neutral = (transformer.run(self.profile.passage_prefix + each) for each in _NEUTRAL)
            self._centre = np.mean([tokens.mean(axis=0) for tokens in neutral], axis=0)
        return transformer.run(text) - self._centre


def _joined(passages: list[tuple[Vectors, bytes]]) -> Embedding:
    vectors, signs = zip(*passages, strict=True)
    kept = [each if number < _PASSAGES_WITH_TOKENS else b"" for number, each in enumerate(signs)]
    return Embedding(quantised(np.array(vectors)), kept)


def _give_way(niceness: int) -> None:
    # Elsewhere a priority belongs to the whole process.
    if sys.platform == "linux":
        os.nice(niceness)
