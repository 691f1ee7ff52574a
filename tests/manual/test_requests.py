"""Does what the README and the guides show, as the owner of a server that `make run` started."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client

from ian_inference.llm import LlmSettings
from tests.support.manual import aimed_at, examples, pages_with
from tests.support.processes import ROOT
from tests.support.receiver import Receiver
from tests.support.scripted_llm import ScriptedLlm
from tests.support.servers import Embedded, environment

# The tests are already installed, and are not to be installed anew while they run.
MAKE_OPTIONS = ["--directory", str(ROOT), "--old-file=install"]
STRICT_CURL = 'curl() { command curl -sS --fail-with-body "${@/#-fsS/-sS}"; }\n'
EXTRACTED = {"thought_type": "Decision", "content": "Use Vue.", "tags": [], "importance": 0.5}


def llm_settings():
    """For OpenAI, and for a model on this machine."""
    (example,) = examples("llm settings")
    for words in filter(None, (shlex.split(line, comments=True) for line in example.splitlines())):
        assert words[-2:] == ["ianagents", "serve"]
        yield dict(word.split("=") for word in words[:-2])


@pytest.fixture(scope="module")
def llm():
    with ScriptedLlm() as llm:
        yield llm


@pytest.fixture(scope="module")
def server(tmp_path_factory, llm):
    server = Embedded(tmp_path_factory.mktemp("manual"), webhook_allow="127.0.0.0/8")
    process, (_, local) = server.process, llm_settings()
    process.env |= {name: re.sub("http.*", llm.url, value) for name, value in local.items()}
    arguments = f"ARGS={shlex.join(process.command[2:])}"
    process.command = [*shlex.split(*examples("make run")), *MAKE_OPTIONS, arguments]
    with server:
        yield server


@pytest.fixture(scope="module")
def owner(server):
    with server.owner() as api:
        for chain in ("my-project", "my-chain", "shop"):
            api.append("We left MySQL for its slow database queries.", chain_key=chain)
        api.post("/v1/workspaces", workspace_key="second")
        yield api


def run(api, script, variables):
    ran = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", STRICT_CURL + aimed_at(api, script)],
        env=environment(url=api.url, api_key=api.key) | variables,
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0 and ran.stdout and "event: error" not in ran.stdout, ran
    return ran.stdout


def has_fields_of(sample, real):
    if isinstance(sample, dict):
        return all(name in real and has_fields_of(sample[name], real[name]) for name in sample)
    return not isinstance(sample, list) or all(has_fields_of(each, real[0]) for each in sample)


def test_the_first_start_prints_the_line_that_the_readme_shows(server, owner):
    assert aimed_at(owner, *examples("claude mcp add", "README.md")) in server.output


def test_make_test_would_run_these_tests():
    command = [*shlex.split(*examples("make test")), *MAKE_OPTIONS, "--dry-run"]
    assert ".venv/bin/pytest " in subprocess.check_output(command, text=True)


def test_the_setting_for_openai_gives_the_model_its_key(monkeypatch):
    hosted, _ = llm_settings()
    monkeypatch.setattr(os, "environ", hosted)
    assert LlmSettings.load().key == "sk-..."


@pytest.mark.parametrize("page", pages_with("curl"))
def test_every_curl_succeeds(owner, llm, page):
    chain = owner.get("/v1/chains/my-project")
    project = "/api/v2/customers/{customer_uuid}/projects/{project_uuid}".format(**chain)
    variables = {
        "CUSTOMER_UUID": chain["customer_uuid"],
        "PROJECT_UUID": chain["project_uuid"],
        "UUID": owner.post(f"{project}/conversations", memory="none")["uuid"],
    }
    llm.reset()
    llm.says("I am sorry to hear that.")
    with Receiver() as receiver:
        script = "".join(examples("curl", page))
        run(owner, script.replace("https://example.com/hooks", receiver.url), variables)


@pytest.mark.parametrize("page", pages_with("routes"))
def test_every_route_succeeds(owner, llm, page):
    llm.reset()
    llm.says({"thoughts": [EXTRACTED]})
    llm.says({"answer": "It was slow.", "cited": [1]})
    shown, session = "".join(examples("routes", page)).replace("=KEY", f"={owner.key}"), ""
    for request in re.split(r"\n(?=[A-Z/])", shown):
        request = re.sub("^/", "GET /", request).replace("audit-…", session)
        method, target, *body = request.split(maxsplit=2)
        reply = owner.http.request(method, target, content="".join(body))
        assert reply.is_success and not reply.text.startswith("ERROR"), (request, reply.text)
        if target.endswith("/session/start"):
            session = reply.json()["session_id"]


def test_the_replies_are_as_shown(owner):
    thought = {"chain_key": "cards", "agent_id": "me", "content": "Card payments use Stripe."}
    error = owner.refused(422, "POST", "/v1/thoughts", **thought, tgas=[])
    assert error == json.loads(*examples("error reply"))
    owner.supersede(owner.append(**thought)["uuid"], "We moved to Adyen, for its lower fees.")
    recalled = owner.post("/v1/recall", chain_key="cards", query="Who handles card payments?")
    sample = json.loads(*examples("recall reply"))
    del sample["thoughts"][0]["why"]["signals"]["meaning"]  # This server has no embedding model.
    assert has_fields_of(sample, recalled), recalled


async def test_the_tool_calls_succeed(owner):
    async with owner.mcp(profile="core") as tools:
        for line in "".join(examples("tool calls")).splitlines():
            assert await tools.call("run", **json.loads(line))


async def test_the_openclaw_skill_names_a_connection_that_works(owner):
    shown = aimed_at(owner, *examples("openclaw skill"))
    entry = json.loads(shown.replace("${IANAGENTS_API_KEY}", owner.key))["mcp"]["servers"]
    async with (
        create_mcp_http_client(entry["ianagents"]["headers"]) as http,
        Client(streamable_http_client(entry["ianagents"]["url"], http_client=http)) as client,
    ):
        await client.call_tool("ianagents_append", {"content": "Hello"})
    assert owner.search(chain_key="openclaw") == ["Hello"]


def test_the_steps_of_cerebro_give_nora_her_prompt(owner, tmp_path):
    (tmp_path / ".openclaw/workspace").mkdir(parents=True)
    newest = '"$(curl "$IANAGENTS_URL/v1/thoughts/head?chain_key=nora&key=$IANAGENTS_API_KEY"'
    newest += """ | python3 -c 'import json; print(json.loads(input())["uuid"])')\""""
    variables = {"HOME": str(tmp_path), "PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
    printed = run(owner, "".join(examples("cerebro")).replace("THE_UUID", newest), variables)
    prompt = printed.rpartition('"prompt"')[2]
    assert all(each in prompt for each in ("I am Nora", "kept promise", "learn some", "cansado"))


def test_the_signing_example_saves_a_signed_thought(owner):
    exec(aimed_at(owner, *examples("signing")), {})
    assert owner.get("/v1/thoughts/head", chain_key="my-project")["signing_key_id"] == "k1"


def test_a_delivery_is_as_shown_and_the_example_verifies_it(owner):
    with Receiver() as receiver:
        secret = owner.post("/v1/webhooks", url=receiver.url, events=["*"])["secret"]
        owner.append("Signed, sealed, delivered")
        receiver.messages(1)
    (headers, body), (sample, program) = receiver.received[0], examples("webhook")
    names = {"secret": secret, "raw_body": body, "headers": headers}
    exec(program, names)
    assert has_fields_of(json.loads(sample), names["message"])
