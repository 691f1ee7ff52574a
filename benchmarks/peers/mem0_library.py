from pathlib import Path

from benchmarks.peers import models
from benchmarks.peers.peer import INSTALLED, TOP, Peer


class Mem0(Peer):
    """2.2.1, a library, inside the thinnest HTTP server, with `infer=False`, our embedding model
    and no spaCy. It embeds before it replies. It is timed on pgvector, and answers
    LoCoMo from its default store, a local Qdrant with BM25. Its rerankers need torch or an LLM. It
    has no search by keywords alone, and no verify."""

    name = "mem0"
    program = INSTALLED / "mem0/bin/uvicorn"
    can_rerank = False

    def start(self):
        here = ["--app-dir", Path(__file__).parent, "mem0_server:app"]
        self.launch(
            [self.program, *here, "--host", "127.0.0.1", "--port", "{port}", "--no-access-log"],
            MEM0_TELEMETRY=False,
            DATABASE_URL=self.start_postgres(),
            MODEL=models.embedder(),
        )

    def prepare(self, chain, for_quality=False, rerank=False):
        self.ask(
            "POST", "/open", {"chain": chain, "store": "qdrant" if for_quality else "pgvector"}
        )

    def append(self, chain, thought):
        about = {name: each for name, each in thought.items() if name in ("tags", "importance")}
        return "POST", "/add", {"chain": chain, "texts": [thought["content"]], "metadata": about}

    def load(self, chain, thoughts):
        return "POST", "/add", {"chain": chain, "texts": [each["content"] for each in thoughts]}

    def recall(self, chain, query, rerank=False):
        return "POST", "/search", {"chain": chain, "query": query, "top": TOP}

    def saved(self, reply):
        return sum(result["event"] == "ADD" for result in reply["results"])

    def found(self, reply):
        return [result["memory"] for result in reply["results"]]
