from contextlib import contextmanager

from benchmarks.peers import models
from benchmarks.peers.peer import INSTALLED, TOP, Peer
from tests.support.processes import free_port


class MentisDb(Peer):
    """0.10.10, with fsync on and its request log off. It takes only all-MiniLM-L6-v2, which has
    half the layers of our model, and embeds before it replies. It is loaded by its Markdown import.
    LoCoMo's turns are linked, and searched through its graph, as in its own benchmark. That scores
    higher than this one since it also counts a hit within two turns of the evidence.
    Its reranking fuses ranks, with no model. Verify hashes the copy that is in memory."""

    name = "MentisDB"
    program = INSTALLED / "mentisdb/bin/mentisdb"
    embeddings = "fastembed"

    def start(self):
        self._linked, self._models = set(), models.fastembed_cache(self.folder)
        self._serve(durably=True)

    def _serve(self, durably):
        settings = {
            "DIR": self.folder,
            "REST_PORT": "{port}",
            "MCP_PORT": free_port(),
            "FSYNC": int(durably),
            "AUTO_FLUSH": int(durably),
            "EMBEDDINGS": self.embeddings,
        }
        off = "UPDATE_CHECK VERBOSE DASHBOARD_PORT HTTPS_MCP_PORT HTTPS_REST_PORT".split()
        self.launch(
            [self.program, "--mode", "http", "--headless"],
            LD_LIBRARY_PATH=INSTALLED / "mentisdb/lib",
            FASTEMBED_CACHE_DIR=self._models,
            **{f"MENTISDB_{k}": v for k, v in (settings | dict.fromkeys(off, 0)).items()},
        )

    def fill_with_turns(self, chain, turns):
        self._linked.add(chain)
        relations = []
        for turn in turns:
            thought = {"content": turn["content"], "agent_id": turn["agent_id"]}
            saved = self.ask(*self.append(chain, thought | {"relations": relations}))
            relations = [{"kind": "ContinuesFrom", "target_id": saved["thought"]["id"]}]

    def append(self, chain, thought):
        return (
            "POST",
            "/v1/thoughts",
            {"chain_key": chain, **thought, "thought_type": _type(thought)},
        )

    def load(self, chain, thoughts):
        markdown = "\n".join(map(_line, thoughts))
        return "POST", "/v1/import-markdown", {"chain_key": chain, "markdown": markdown}

    def keywords(self, chain, query):
        return "POST", "/v1/lexical-search", {"chain_key": chain, "text": query, "limit": TOP}

    def recall(self, chain, query, rerank=False):
        asked = {"text": query, "limit": TOP, "enable_reranking": rerank}
        if chain in self._linked:
            asked["graph"] = {"max_depth": 3, "max_visited": 200, "include_seeds": False}
        return "POST", "/v1/ranked-search", {"chain_key": chain, **asked}

    def verify(self, chain):
        return "POST", "/v1/head", {"chain_key": chain}

    def saved(self, reply):
        return reply["count"] if "count" in reply else bool(reply["thought"]["hash"])

    def found(self, reply):
        return [hit["thought"]["content"] for hit in reply["results"]]

    def verified(self, reply):
        return reply["integrity_ok"] and reply["thought_count"]


class MentisDbWithoutVectors(MentisDb):
    """the same with `MENTISDB_EMBEDDINGS=off`: its fastest, but it finds nothing by meaning.
    Its large chain is loaded without fsync, and then it is restarted."""

    name = "MentisDB, no vectors"
    embeddings = "off"
    batch = 1000
    recall = None

    @contextmanager
    def loading_fast(self):
        self.process.stop()
        self._serve(durably=False)
        yield
        self.ask("POST", "/v1/admin/flush", {})
        self.process.stop()
        self._serve(durably=True)


def _type(thought):
    named = thought.get("thought_type", "Fact")
    return "FactLearned" if named == "Fact" else named


def _line(thought):
    about = f"agent {thought['agent_id']}; importance {thought.get('importance', 0.5)}"
    if "tags" in thought:
        about += f"; tags {', '.join(thought['tags'])}"
    return f"- [#0] {_type(thought)}: {thought['content']} ({about})"
