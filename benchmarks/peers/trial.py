"""The measurements. Every server goes through the same ones, with the same data."""

import asyncio
import json
import statistics
import time

from benchmarks.client import Connection
from benchmarks.peers import locomo
from benchmarks.recall_quality import locomo_file
from benchmarks.timing import SMALL, measure

ROWS = [
    APPENDS := "Appends a second, 64 connections",
    APPEND := "One append, p50 ms",
    SEARCHABLE := "From a write to its recall by meaning, p50 ms",
    LOADING := "Loaded and indexed a second, first 1,000",
    KEYWORDS := "Keyword search at 1,000, p50 ms",
    RECALL := "Recall at 1,000, p50 ms",
    SIZE := "Thoughts in the large chain",
    LARGE_KEYWORDS := "Keyword search there, p50 ms",
    LARGE_RECALL := "Recall there, p50 ms",
    VERIFY := "Verified a second there",
    MEMORY := "Memory of the server then, MB",
    POSTGRES := "Memory of its Postgres, MB",
    QUALITY := "LoCoMo recall@10, %",
    RERANKED := "LoCoMo recall@10 with reranking, %",
]
NONE = "none"
SECONDS_EACH = 3
PATIENCE_SECONDS = 3
# No question shares a word with its note.
PARAPHRASES = {
    "Our physician prescribed antibiotics.": "doctor gave medicine",
    "My automobile has a punctured tyre.": "car with flat wheel",
    "Their puppy barks all night.": "noisy dog",
    "She purchased two airline tickets.": "bought plane seats",
    "Heavy rain flooded the cellar.": "water in basement after storm",
    "He bakes sourdough on Sundays.": "making bread at weekends",
    "Wages rise next January.": "salary increase",
    "The infant fell asleep.": "baby is napping",
    "Thieves stole her bicycle.": "bike theft",
}


class Trial:
    """Yields each row's name and figure. Each reply is checked, after the clock has stopped."""

    def __init__(self, peer, bench):
        self._peer, self._bench = peer, bench
        self._filling = bench.corpus.stream("filling")

    async def __aiter__(self):
        peer = self._peer
        peer.prepare("growing")
        peer.fill("growing", [self._bench.corpus.stream("first").thought()])
        began = time.perf_counter()
        peer.fill("growing", [self._filling.thought() for _ in range(SMALL - 1)])
        yield LOADING, SMALL / (time.perf_counter() - began)
        yield KEYWORDS, await self._search(peer.keywords, "growing")
        yield RECALL, await self._search(peer.recall, "growing")
        yield SEARCHABLE, await self._until_searchable("growing") if peer.recall else NONE

        chain, size = peer.already_large() or self._grow("growing")
        yield SIZE, size
        yield LARGE_KEYWORDS, await self._search(peer.keywords, chain)
        yield LARGE_RECALL, await self._search(peer.recall, chain)
        yield VERIFY, await self._verify(chain, size) if peer.verify else NONE
        server, postgres = peer.megabytes()
        yield MEMORY, server
        yield POSTGRES, postgres

        if peer.recall and (path := locomo_file()) and self._bench.options.questions:
            chains, questions = locomo.sample(
                path, self._bench.options.questions, self._bench.corpus.seed
            )
            for chain, turns in chains.items():
                peer.prepare(chain, for_quality=True)
                peer.fill_with_turns(chain, turns)
            yield QUALITY, self._quality(chains, questions, False)
            yield RERANKED, self._quality(chains, questions, True) if peer.can_rerank else NONE

        # Last, since they leave work for a server that embeds after it replies.
        peer.prepare("appends")
        await self._append(1, 20)
        yield APPEND, (await self._append(1, 5000)).p50_ms
        yield APPENDS, (await self._append(64, 30_000)).per_second

    def _grow(self, chain):
        with self._peer.loading_fast():
            size, deadline = SMALL, time.monotonic() + self._bench.options.load_seconds
            while size < self._bench.large and time.monotonic() < deadline:
                count = min(self._peer.batch, self._bench.large - size)
                self._peer.fill(chain, [self._filling.thought() for _ in range(count)])
                size += count
        return chain, size

    async def _time(self, calls, connections=1, seconds=SECONDS_EACH):
        replies = []
        timing = await measure(self._peer.url, self._peer.key, calls, connections, seconds, replies)
        return timing, list(map(json.loads, replies))

    async def _search(self, request, chain):
        """Each query is a few words of a saved thought, so that there is something to find."""
        if not request:
            return NONE
        saved, pick = (
            self._bench.corpus.stream("filling"),
            self._bench.corpus.stream("asking").random,
        )
        words = [saved.thought()["content"].lower().rstrip(".").split() for _ in range(SMALL // 2)]
        calls = [request(chain, " ".join(pick.sample(each, pick.randint(2, 6)))) for each in words]
        await self._time(calls[:5], seconds=60)
        timing, replies = await self._time(calls[5:])
        assert statistics.mean(bool(self._peer.found(reply)) for reply in replies) > 0.9
        return timing.p50_ms

    async def _until_searchable(self, chain):
        """From sending a note until a recall in other words has returned it.

        A note that never comes is a fault of ranking, not of speed, so it is left out.
        """
        peer, latencies = self._peer, []
        connection = await Connection.open(peer.url, peer.key)

        async def ask(method, path, arguments):
            return await connection.call(method, path, **arguments)

        for note, question in PARAPHRASES.items():
            await asyncio.sleep(0.3)
            sent = time.perf_counter()
            assert peer.saved(await ask(*peer.append(chain, {"content": note, "agent_id": "a"})))
            while note not in peer.found(await ask(*peer.recall(chain, question))):
                if time.perf_counter() - sent > PATIENCE_SECONDS:
                    print(f"{peer.name} never recalled {note!r}")
                    break
            else:
                latencies.append(time.perf_counter() - sent)
        connection.close()
        if len(latencies) < len(PARAPHRASES) / 2:
            return "mostly missed"
        return 1000 * statistics.median(latencies)

    async def _verify(self, chain, size):
        timing, replies = await self._time([self._peer.verify(chain)] * 3)
        assert all(self._peer.verified(reply) >= size for reply in replies)
        return 1000 * size / timing.p50_ms

    def _quality(self, chains, questions, rerank):
        peer, shares = self._peer, []
        for chain in chains:
            peer.prepare(chain, for_quality=True, rerank=rerank)
        for chain, _, text, answers in questions:
            found = set(peer.found(peer.ask(*peer.recall(chain, text, rerank))))
            assert found <= {turn["content"] for turn in chains[chain]}, found
            shares.append(len(found & answers) / len(answers))
        return 100 * statistics.mean(shares)

    async def _append(self, connections, at_most):
        corpus = self._bench.corpus.stream(f"appending {at_most}")
        calls = [self._peer.append("appends", corpus.thought()) for _ in range(at_most)]
        timing, replies = await self._time(calls, connections, 2 * SECONDS_EACH)
        assert all(self._peer.saved(reply) == 1 for reply in replies)
        return timing
