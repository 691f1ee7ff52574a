import pytest

from tests.support.api import CHAIN
from tests.support.llm_fixtures import SERVER_KEY

INGEST = {"chain_key": CHAIN, "content": "Decidimos usar React 18."}


def extraction(*contents, **fields):
    thought = {"thought_type": "Decision", "tags": ["react"], "importance": 0.9} | fields
    return {"thoughts": [{"content": content} | thought for content in contents]}


def test_text_becomes_a_thought_that_the_server_wrote(llm, llm_api):
    llm.says(extraction("Usamos React 18.", tags=["react", "peer:eve"]))
    reply = llm_api.post("/v1/ingest", **INGEST, agent_id="bot", session_id="s", peer_id="ana")
    (thought,) = reply["thoughts"]
    assert reply["thoughts_created"] == 1 and reply["raw_extraction"][0]["importance"] == 0.9
    assert (thought["content"], thought["thought_type"]) == ("Usamos React 18.", "Decision")
    assert (thought["agent_id"], thought["agent_name"]) == ("ianagents", "bot")
    assert (thought["tags"], thought["session_id"]) == (["react", "peer:ana"], "s")
    assert llm.requests[0].body["messages"][-1]["content"] == INGEST["content"]


def test_split_saves_eight_at_most_and_none_twice(llm, llm_api):
    for _ in range(2):
        llm.says(extraction(*(f"Point {n}" for n in range(10))))
    first, again = (llm_api.post("/v1/ingest", **INGEST, split=True) for _ in range(2))
    assert first["thoughts_created"] == 8 and len(first["raw_extraction"]) == 10
    assert again["thoughts_created"] == 0
    assert again["duplicates"] == [each["uuid"] for each in first["thoughts"]]


@pytest.mark.parametrize(
    ("script", "status", "code"),
    [
        (lambda llm: llm.refuses("No."), 502, "llm_refused"),
        (lambda llm: llm.fails(429, retry_after=7), 429, "llm_rate_limited"),
        (lambda llm: llm.says('{"thoughts": [', "length"), 502, "llm_cut_off"),
        (lambda llm: llm.says("Sure!"), 502, "llm_malformed"),
        (lambda llm: llm.says(extraction("Fine", " ")), 502, "llm_malformed"),
        (lambda llm: llm.says(extraction("Half \ud83d")), 502, "llm_malformed"),
        (lambda llm: llm.says(extraction("Fine", importance=9)), 502, "llm_malformed"),
    ],
)
def test_a_failure_is_named_and_saves_nothing(llm, llm_api, script, status, code):
    script(llm)
    error = llm_api.refused(status, "POST", "/v1/ingest", **INGEST, split=True)
    assert error["error"] == code and error.get("retry_after") == (7 if status == 429 else None)
    assert llm_api.get("/v1/chains")["chains"] == []


def test_the_key_is_the_requests_or_else_the_accounts_or_else_the_servers(llm, llm_api, llm_server):
    def key_used(**fields):
        llm.fails(401)
        assert "sk-" not in str(llm_api.refused(502, "POST", "/v1/ingest", **INGEST, **fields))
        return llm.requests[-1].key

    assert key_used() == SERVER_KEY
    llm_api.patch("/auth/me", openai_api_key="sk-of-the-account")
    assert key_used(openai_api_key="sk-of-the-request") == "sk-of-the-request"
    assert key_used() == "sk-of-the-account"
    assert "sk-of" not in llm_server.output
    error = llm_api.refused(422, "POST", "/v1/ingest", **INGEST, openai_api_key="sk-ñ\n")
    assert error["field"] == "openai_api_key"


def test_a_retry_returns_the_first_result_whatever_its_key(llm, llm_api):
    llm.says(extraction("First wording"))
    llm.says(extraction("Second wording"))
    first, retry = (
        llm_api.post("/v1/ingest", **INGEST, idempotency_key="once", openai_api_key=key)
        for key in ("sk-1", "sk-2")
    )
    assert retry["thoughts"] == first["thoughts"] == llm_api.everything()


def test_with_no_model_the_error_names_the_setting(api):
    api.append("Something.")
    for path, fields in {"ingest": {"content": "a"}, "thoughts/reflect": {"question": "a"}}.items():
        error = api.refused(422, "POST", f"/v1/{path}", chain_key=CHAIN, **fields)
        assert error["error"] == "llm_not_configured" and "IANAGENTS_LLM_URL" in error["message"]
