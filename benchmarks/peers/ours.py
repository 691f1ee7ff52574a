from pathlib import Path

from benchmarks.peers.peer import TOP, Peer
from tests.support.api import CHAIN
from tests.support.processes import eventually
from tests.support.servers import COMMAND


class Ours(Peer):
    """embedded mode with default settings, which embeds after it replies. Unless `--embed-all` is
    given, the large chain repeats its first vectors. Verify reads and decrypts what is on disk."""

    name = "ianagents"
    program = Path(COMMAND)
    batch = 1000

    def start(self):
        server = self.stack.enter_context(self.bench.filled_copy(self.bench.large))
        self.url, self.key, self.process = server.url, server.owner_key, server.process
        self.postgres_home = server.data / "postgres"

    def already_large(self):
        return CHAIN, self.bench.large

    def settle(self, chain):
        status = ("GET", f"/v1/chains/{chain}/status", {})
        eventually(lambda: not any(self.ask(*status)["lag"].values()), 900)

    def prepare(self, chain, for_quality=False, rerank=False):
        if rerank:
            eventually(lambda: not self.ask(*self.recall(chain, "loaded", True))["notice"], 900)

    def append(self, chain, thought):
        return "POST", "/v1/thoughts", {"chain_key": chain, **thought}

    def load(self, chain, thoughts):
        return "POST", "/v1/thoughts/batch", {"chain_key": chain, "thoughts": thoughts}

    def keywords(self, chain, query):
        ranked = {"text": query, "rank_by": "relevance", "limit": TOP}
        return "POST", "/v1/thoughts/search", {"chain_key": chain, **ranked}

    def recall(self, chain, query, rerank=False):
        asked = {"query": query, "limit": TOP, "rerank": rerank}
        return "POST", "/v1/recall", {"chain_key": chain, **asked}

    def verify(self, chain):
        return "GET", "/v1/integrity/verify", {"chain_key": chain}

    def saved(self, reply):
        return sum("uuid" in each for each in reply.get("results", [reply]))

    def found(self, reply):
        return [thought["content"] for thought in reply["thoughts"]]

    def verified(self, reply):
        return reply["verified"] and reply["total_thoughts"]
