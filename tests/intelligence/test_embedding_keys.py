"""Callers' keys go only to OpenAI, so this server is told that the scripted one is OpenAI."""

import sys

from tests.support.api import CHAIN, contents
from tests.support.servers import Embedded

LAUNCHER = """\
import ian_inference.llm
from ian_cli.main import app

ian_inference.llm.OPENAI_URL = {url!r}
app()
"""


def test_a_hosted_embedding_uses_the_key_of_the_request_or_else_the_account(tmp_path, llm):
    launcher = tmp_path / "launcher.py"
    launcher.write_text(LAUNCHER.format(url=llm.url))
    settings = {"embedding_model": "openai", "embedding_url": llm.url, "registration": "open"}
    server = Embedded(tmp_path, str(launcher), **settings, log_level="debug")
    server.process.command.insert(0, sys.executable)
    with server, server.register() as api, server.register() as stranger:
        asked = {"chain_key": CHAIN, "query": "teal logo"}

        def keys_for(text):
            return {each.key for each in llm.requests if text in each.body["input"]}

        api.append("The logo is teal")
        assert (
            api.refused(422, "POST", "/v1/thoughts/semantic", **asked)["field"] == "openai_api_key"
        )
        assert contents(api.post("/v1/recall", **asked)) == ["The logo is teal"]
        assert not llm.requests

        once = {"openai_api_key": "sk-of-the-request"}
        assert api.post("/v1/embeddings/backfill", chain_key=CHAIN, **once)["embedded"] == 1
        assert contents(api.post("/v1/thoughts/semantic", **asked, **once)) == ["The logo is teal"]
        assert keys_for("The logo is teal") == keys_for("teal logo") == {"sk-of-the-request"}
        api.refused(422, "POST", "/v1/thoughts/semantic", **asked)

        api.patch("/auth/me", openai_api_key="sk-of-the-account")
        stranger.append("Not on another's bill")
        api.append("Lunch is catered")
        api.wait_for_workers(CHAIN, "embedder")
        found = api.post("/v1/thoughts/semantic", chain_key=CHAIN, query="catered lunch")
        assert contents(found)[0] == "Lunch is catered"
        assert keys_for("Lunch is catered") == keys_for("catered lunch") == {"sk-of-the-account"}
        api.post("/v1/thoughts/semantic", chain_key=CHAIN, query="both", **once)
        assert keys_for("both") == {"sk-of-the-request"}
        stranger.refused(422, "POST", "/v1/thoughts/semantic", **asked)
        assert not keys_for("Not on another's bill")
        assert "sk-of-the" not in server.output and "Traceback" not in server.output
