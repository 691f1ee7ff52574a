"""The least that puts mem0 behind HTTP. It runs in mem0's environment, not in ours."""

import os
from pathlib import Path

import numpy as np
import onnxruntime
from fastembed import SparseTextEmbedding
from mem0 import Memory
from mem0.embeddings.base import EmbeddingBase
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.responses import JSONResponse
from starlette.routing import Route
from tokenizers import Tokenizer

MEMORIES = {}


class E5(EmbeddingBase):
    """mem0's own local embedders need torch, or leave out the prefixes that this model wants."""

    def __init__(self, folder):
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options)

    def embed(self, text, memory_action=None):
        prefix = "query: " if memory_action == "search" else "passage: "
        ids = np.array([self._tokenizer.encode(prefix + text).ids], np.int64)
        inputs = {"input_ids": ids, "token_type_ids": 0 * ids, "attention_mask": 0 * ids + 1}
        vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        return (vector / np.linalg.norm(vector)).tolist()


EMBEDDER = E5(Path(os.environ["MODEL"]))


def open_chain(chain, store):
    """A collection of its own, so that no filter thins out its results."""
    if chain in MEMORIES:
        return {}
    places = {
        "pgvector": {"connection_string": os.environ["DATABASE_URL"]},
        "qdrant": {"path": str(Path.home() / chain), "on_disk": True},
    }
    config = {"collection_name": chain, "embedding_model_dims": 384, **places[store]}
    never_called = {"config": {"api_key": "none", "openai_base_url": "http://127.0.0.1"}}
    memory = MEMORIES[chain] = Memory.from_config(
        {
            "vector_store": {"provider": store, "config": config},
            "llm": never_called,
            "embedder": never_called,
        }
    )
    memory.embedding_model = EMBEDDER
    if store == "qdrant":
        # The encoder that it would make, but for the stop words, which it would download.
        memory.vector_store._bm25_encoder = SparseTextEmbedding(
            "Qdrant/bm25", specific_model_path=str(Path.home()), stopwords=STOP_WORDS
        )
    return {}


STOP_WORDS = set(
    """a about after all also an and any are as at be been before but by can could did do does for
    from had has have he her him his how i if in into is it its me my no not of on or our she so
    than that the their them then there these they this to was we were what when where which who why
    will with would you your s t""".split()
)


def add(chain, texts, metadata=None):
    messages = [{"role": "user", "content": text} for text in texts]
    return MEMORIES[chain].add(messages, user_id=chain, metadata=metadata, infer=False)


def search(chain, query, top):
    return MEMORIES[chain].search(query, top_k=top, filters={"user_id": chain})


def route(path, function):
    async def endpoint(request):
        return JSONResponse(await run_in_threadpool(function, **await request.json()))

    return Route(path, endpoint, methods=["POST"])


app = Starlette(routes=[route("/open", open_chain), route("/add", add), route("/search", search)])
