import time

import pytest
from pydantic import BaseModel

from ian_common.errors import Refusal
from ian_inference.llm import Llm, LlmSettings, Message
from tests.support.scripted_llm import ScriptedLlm

ASK = [Message("user", "Name a city.")]


class City(BaseModel):
    name: str


@pytest.fixture
def client(llm):
    return Llm(LlmSettings(llm_url=llm.url), "sk-secret")


async def failure_of(answer):
    with pytest.raises(Refusal) as raised:
        await answer
    assert "sk-secret" not in raised.value.message
    return raised.value


async def streamed(client):
    return [piece async for piece in client.stream(ASK)]


async def test_structured_output_is_asked_for_strictly_and_parsed(llm, client):
    llm.says({"name": "Córdoba"})
    assert await client.structured(ASK, City) == City(name="Córdoba")
    [request] = llm.requests
    assert request.key == "sk-secret" and "temperature" not in request.body
    assert request.body["response_format"]["json_schema"]["strict"]


async def test_text_is_streamed_in_pieces(llm, client):
    llm.says("It is Lima.")
    assert await streamed(client) == ["It ", "is ", "Lima."]


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize(
    ("script", "code"),
    [
        (lambda llm: llm.refuses("I cannot."), "llm_refused"),
        (lambda llm: llm.says("", "content_filter"), "llm_refused"),
        (lambda llm: llm.says('{"name": "Li', "length"), "llm_cut_off"),
        (lambda llm: llm.fails(429), "llm_rate_limited"),
        (lambda llm: llm.fails(401), "llm_failed"),
        (lambda llm: llm.fails(500), "llm_failed"),
    ],
)
async def test_each_failure_has_its_own_code(llm, client, script, code, streams):
    script(llm)
    error = await failure_of(streamed(client) if streams else client.structured(ASK, City))
    assert error.code == code


@pytest.mark.parametrize(
    "script",
    [
        lambda llm: llm.says("Lima, I think."),
        lambda llm: llm.says({"town": "Lima"}),
        lambda llm: llm.says(""),
        lambda llm: llm.sends("{}"),
        lambda llm: llm.sends('{"choices": []}'),
        lambda llm: llm.sends("not JSON"),
        lambda llm: llm.sends("<html>", "text/html"),
    ],
)
async def test_malformed_output_is_named(llm, client, script):
    script(llm)
    assert (await failure_of(client.structured(ASK, City))).code == "llm_malformed"


async def test_a_stream_that_just_stops_was_cut_off(llm, client):
    llm.says("It is", finish_reason=None)
    assert (await failure_of(streamed(client))).code == "llm_cut_off"


@pytest.mark.parametrize(("seconds", "code"), [(0, "llm_failed"), (1, "llm_timed_out")])
async def test_a_connection_that_breaks_or_stalls_in_a_stream_is_named(llm, seconds, code):
    def begin_only(handler, _):
        handler.wfile.write(b"HTTP/1.0 200 OK\r\ncontent-length: 99\r\n\r\ndata: ")
        time.sleep(seconds)

    llm.script.append(begin_only)
    client = Llm(LlmSettings(llm_url=llm.url, llm_timeout_seconds=0.3 if seconds else 60))
    assert (await failure_of(streamed(client))).code == code


async def test_an_endpoint_that_is_slow_or_gone_is_named(llm):
    llm.script.append(lambda *_: time.sleep(1))
    slow = Llm(LlmSettings(llm_url=llm.url, llm_timeout_seconds=0.2))
    assert (await failure_of(slow.structured(ASK, City))).code == "llm_timed_out"
    with ScriptedLlm() as stopped:
        gone = Llm(LlmSettings(llm_url=stopped.url))
    assert "IANAGENTS_LLM_URL" in (await failure_of(gone.structured(ASK, City))).message


def test_another_programs_key_does_not_set_a_model_up(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-another-program")
    with pytest.raises(Refusal, match="IANAGENTS_LLM_URL"):
        Llm(LlmSettings())


async def test_the_servers_key_for_openai_goes_to_no_other_endpoint(llm):
    llm.says({"name": "Lima"})
    await Llm(LlmSettings(llm_url=llm.url, openai_api_key="sk-openai")).structured(ASK, City)
    assert llm.requests[0].key != "sk-openai"
