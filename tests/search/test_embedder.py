"""The embedder's life: models that change, fail or are missing. Hosted ones are scripted."""

import asyncio
from functools import partial

import pytest
from huggingface_hub import hf_hub_download
from hypothesis import given
from hypothesis import strategies as st

from ian_inference.embedding import PASSAGE_CHARACTERS, ModelNotSetUp, Profile, passages_of
from ian_inference.hosted_model import HostedModel
from ian_inference.llm import OPENAI_URL
from tests.support.api import CHAIN, contents
from tests.support.processes import eventually
from tests.support.servers import Embedded

NOTES = ["The database is slow under load", "The logo is teal", "Lunch is catered on Thursdays"]


def nearest(api, query):
    api.wait_for_workers(CHAIN, "embedder")
    return contents(api.post("/v1/thoughts/semantic", chain_key=CHAIN, query=query))


def restart(server, **settings):
    server.stop()
    server.process.env |= {f"IANAGENTS_{name.upper()}": each for name, each in settings.items()}
    server.start()


def texts_sent(llm):
    return [text for request in llm.requests for text in request.body["input"]]


@given(st.lists(st.text("ab花", min_size=1, max_size=700), min_size=1, max_size=12))
def test_passages_are_short_and_cover_the_text(words):
    text = " ".join(f"{number}{word}" for number, word in enumerate(words))
    passages = passages_of(text)
    assert all(0 < len(passage) <= PASSAGE_CHARACTERS and passage in text for passage in passages)
    assert text.startswith(passages[0]) and text.endswith(passages[-1])
    assert set("".join(passages)) == set(text) and len(text) <= sum(map(len, passages))


def test_changing_the_model_embeds_again_and_never_mixes(tmp_path, llm):
    folder = tmp_path / "own-e5"
    folder.mkdir()
    for name in ["config.json", "tokenizer.json", "model.safetensors"]:
        (folder / name).symlink_to(hf_hub_download("intfloat/e5-small-v2", name))
    models = str(tmp_path / "models")
    with (
        Embedded(tmp_path, embedding_model="off", models_dir=models) as server,
        server.owner() as api,
    ):
        api.append_all(*NOTES)
        api.wait_for_workers(CHAIN, "embedder")
        error = api.refused(422, "POST", "/v1/thoughts/semantic", chain_key=CHAIN, query="logo")
        assert "IANAGENTS_EMBEDDING_MODEL" in error["message"]

        restart(server, embedding_model="scripted", embedding_url=llm.url, openai_api_key="sk-own")
        assert nearest(api, "teal logo")[0] == NOTES[1]
        assert texts_sent(llm) == [*NOTES, "teal logo"]
        assert "sk-own" not in {request.key for request in llm.requests}

        # An empty Qdrant is filled from the stored vectors, with nothing embedded again.
        restart(server, qdrant_url=":memory:")
        assert nearest(api, "catered lunch")[0] == NOTES[2]
        assert texts_sent(llm) == [*NOTES, "teal logo", "catered lunch"]

        restart(server, embedding_model=str(folder), embedding_url="")
        assert nearest(api, "Postgres performance")[0] == NOTES[0]
        assert tuple(server.sql("SELECT count(*), count(DISTINCT model) FROM vectors")[0]) == (3, 1)

        restart(server, embedding_model=str(tmp_path), qdrant_url="")
        ask = partial(api.post, "/v1/recall", chain_key=CHAIN, query="logo")
        eventually(lambda: "IANAGENTS_EMBEDDING_MODEL" in ask()["notice"])
        assert contents(ask()) == [NOTES[1]]
        assert "Traceback" not in server.output


def test_an_endpoint_that_fails_is_tried_again_and_backfill_does_not_wait(tmp_path, llm):
    settings = {"embedding_model": "scripted", "embedding_url": llm.url, "embedding_api_key": "k"}
    with Embedded(tmp_path, **settings) as server, server.owner() as api:
        llm.fails(429)
        llm.sends(b"not JSON")
        api.append_all(*NOTES)
        assert nearest(api, "logo")[0] == NOTES[1] and llm.requests[0].key == "k"
        llm.fails(500)
        found = api.post("/v1/recall", chain_key=CHAIN, query="logo")
        assert contents(found) == [NOTES[1]] and "500" in found["notice"]

        server.sql("TRUNCATE vectors, vector_marks CASCADE")
        backfill = {"chain_key": CHAIN, "batch_size": 2, "openai_api_key": "sk-for-openai"}
        replies = [api.post("/v1/embeddings/backfill", **backfill) for _ in range(4)]
        assert sum(reply["embedded"] for reply in replies) == 3 and replies[-1]["remaining"] == 0
        assert replies[0]["remaining"] > 0 and {each.key for each in llm.requests} == {"k"}
        assert "Traceback" not in server.output and "teal" not in server.output


def test_openai_with_no_key_says_where_to_put_one():
    model = HostedModel("text-embedding-3-small", OPENAI_URL, None, Profile())
    with pytest.raises(ModelNotSetUp, match="IANAGENTS_OPENAI_API_KEY"):
        asyncio.run(model.probe("anything", None))


@pytest.mark.parametrize("semantic_server", ["cluster"], indirect=True)
def test_a_thought_is_found_by_its_words_while_the_embedder_is_down(semantic_server, semantic_api):
    api, embedder = semantic_api, semantic_server.services["embedder"]
    api.append_all(*NOTES)
    api.wait_for_workers(CHAIN, "embedder")
    embedder.stop()
    try:
        uuid = api.append("The mascot is an otter")["uuid"]
        assert api.get(f"/v1/thoughts/{uuid}")["content"] == "The mascot is an otter"
        (first, *_) = api.post("/v1/recall", chain_key=CHAIN, query="our mascot")["thoughts"]
        assert (first["uuid"], first["why"]["similarity"]) == (uuid, None)
    finally:
        embedder.start()
    eventually(lambda: nearest(api, "animal")[0] == "The mascot is an otter")
