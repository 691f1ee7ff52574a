import json
from functools import partial
from urllib.parse import urlsplit

import pytest

from tests.openclaw.bots import BEN, MAIN, TOOLS, OpenClaw
from tests.support.api import CHAIN
from tests.support.processes import eventually
from tests.support.scripted_llm import ScriptedLlm


def calls_tool(llm, name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    delta = {"tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": function}]}
    chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": "tool_calls"}]}
    llm.sends(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", "text/event-stream")


def overflows(llm):
    error = {"code": "context_length_exceeded", "message": "maximum context length exceeded"}
    llm.script.append(lambda handler, _: handler.reply(json.dumps({"error": error}), 400))


def system_prompt(request):
    return json.dumps(request["messages"][0])


@pytest.mark.timeout(900)
def test_a_fact_reaches_its_peers_next_prompt_and_never_anothers(api, tmp_path):
    with ScriptedLlm() as llm, OpenClaw(tmp_path, api, llm) as openclaw:
        api.post("/v1/chains", chain_key=CHAIN)
        # Each turn names its session. With no dmScope, every direct chat gets this one.
        llm.says("A fine name.")
        (first,) = openclaw.turn(MAIN, "9", "My parrot is called Quillon.")
        assert set(TOOLS) <= {tool["function"]["name"] for tool in first["tools"]}
        assert "Quillon" not in system_prompt(first)
        (saved,) = eventually(api.everything)
        assert saved["content"] == "User: My parrot is called Quillon.\nAssistant: A fine name."
        assert f"peer:session:{MAIN}" in saved["tags"]

        api.append("Ben's parrot eats mango.", tags=["peer:telegram:2"])
        calls_tool(llm, "ianagents_search", text="parrot")
        llm.says("I do not know.")
        asked, answered = openclaw.turn(BEN, "2", "What is the parrot called?")
        assert "mango" in system_prompt(asked)
        (result,) = (each for each in answered["messages"] if each["role"] == "tool")
        assert "mango" in result["content"]
        assert "Quillon" not in json.dumps([asked, answered])

        # The model's window overflows, and is asked nothing more until the turn is tried again.
        overflows(llm)
        llm.says("Quillon.")
        asked, again = openclaw.turn(MAIN, "9", "What is my parrot called?")
        assert "Quillon" in system_prompt(asked) and "Quillon" in system_prompt(again)
        assert "Excerpts of the earlier conversation" in json.dumps(again["messages"][1:])
        assert "mango" not in json.dumps([asked, again])

        # Only a channel that vouches for its senders has them written into the transcript.
        for guest, is_written in (("1", False), ("3", True)):
            llm.says("I do not know.")
            (asked,) = openclaw.turn(
                MAIN, guest, "Which parrot?", InboundAccessAuthorized=is_written
            )
            assert "Quillon" not in system_prompt(asked)
            eventually(partial(api.search, tags_all=["openclaw-turn", f"peer:telegram:{guest}"]))

        assert len(api.search(tags_any=["openclaw-turn"])) == 5
        contacted = set(openclaw.connections.read_text().split())
        assert contacted == {urlsplit(url).netloc for url in (api.url, llm.url)}
