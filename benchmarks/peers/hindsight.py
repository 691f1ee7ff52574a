from benchmarks.peers import models
from benchmarks.peers.peer import INSTALLED, TOP, Peer


class Hindsight(Peer):
    """1.2.0, with no LLM, with our two models. It embeds before it replies. Graph
    retrieval is off, and the budget is low. Temporal retrieval is on only for LoCoMo, and
    reranking, of 30 candidates, only where stated. It has no keyword search, and no verify."""

    name = "Hindsight"
    program = INSTALLED / "hindsight/bin/hindsight-api"

    def start(self):
        settings = {
            "HOST": "127.0.0.1",
            "PORT": "{port}",
            "DATABASE_URL": self.start_postgres(),
            "LLM_PROVIDER": "none",
            "LOG_LEVEL": "warning",
            "MCP_ENABLED": "false",
            "OTEL_TRACES_ENABLED": "false",
            "RERANKER_MAX_CANDIDATES_LOW": 30,
            # Postgres allows 100 connections in all.
            "DB_POOL_MAX_SIZE": 80,
            # Or it would refuse some of 64 writes at once, rather than queue them.
            "ADMISSION_RETAIN_MAX_WAIT_MS": 60_000,
        }
        for use, model in {"EMBEDDINGS": models.embedder(), "RERANKER": models.reranker()}.items():
            settings[f"{use}_PROVIDER"] = "onnx"
            settings[f"{use}_ONNX_MODEL_PATH"] = model / "model.onnx"
            settings[f"{use}_ONNX_TOKENIZER_NAME_OR_PATH"] = model
        self.launch(
            [self.program],
            LITELLM_LOCAL_MODEL_COST_MAP=True,
            **{f"HINDSIGHT_API_{k}": v for k, v in settings.items()},
        )

    def prepare(self, chain, for_quality=False, rerank=False):
        updates = {
            "enable_graph_retrieval": False,
            "enable_temporal_retrieval": for_quality,
            "enable_reranking": rerank,
        }
        self.ask("PUT", _bank(chain), {})
        self.ask("PATCH", f"{_bank(chain)}/config", {"updates": updates})

    def append(self, chain, thought):
        return self.load(chain, [thought])

    def load(self, chain, thoughts):
        items = [
            {"content": t["content"], "tags": t.get("tags"), "timestamp": t.get("occurred_at")}
            for t in thoughts
        ]
        return "POST", f"{_bank(chain)}/memories", {"items": items}

    def recall(self, chain, query, rerank=False):
        """It bounds a reply by tokens. These hold ten of any of the texts here."""
        asked = {"query": query, "budget": "low", "max_tokens": 1000, "include": {"entities": None}}
        return "POST", f"{_bank(chain)}/memories/recall", asked

    def saved(self, reply):
        return reply["success"] and reply["items_count"]

    def found(self, reply):
        return [result["text"] for result in reply["results"][:TOP]]


def _bank(chain):
    return f"/v1/default/banks/{chain}"
