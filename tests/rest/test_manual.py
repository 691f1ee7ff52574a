"""Runs each request that the README and the guides show, as the owner of a new server."""

import subprocess

import pytest

from tests.support.manual import blocks
from tests.support.processes import ROOT
from tests.support.receiver import Receiver
from tests.support.scripted_llm import ScriptedLlm
from tests.support.servers import Embedded, environment

PAGES = ["../README.md", *sorted(page.name for page in (ROOT / "docs").glob("*.md"))]
REQUESTS = {page: [each for each in blocks(page, "sh") if "curl " in each] for page in PAGES}


@pytest.fixture(scope="module")
def llm():
    with ScriptedLlm() as llm:
        yield llm


@pytest.fixture(scope="module")
def owner(tmp_path_factory, llm):
    settings = {"webhook_allow": "127.0.0.0/8", "llm_url": llm.url, "llm_model": "scripted"}
    with Embedded(tmp_path_factory.mktemp("manual"), **settings) as server, server.owner() as api:
        api.post("/v1/chains", chain_key="my-project")
        api.post("/v1/workspaces", workspace_key="second")
        yield api


def aimed_at(api, example, receiver_url=""):
    for default in ("http://127.0.0.1:8470", "localhost:8470"):
        example = example.replace(default, api.url)
    return example.replace("iak_...", api.key).replace("https://example.com/hooks", receiver_url)


@pytest.mark.parametrize("page", [page for page in PAGES if REQUESTS[page]])
def test_every_request_succeeds(owner, llm, page):
    chain = owner.get("/v1/chains/my-project")
    project = "/api/v2/customers/{customer_uuid}/projects/{project_uuid}".format(**chain)
    variables = environment(url=owner.url, api_key=owner.key) | {
        "CUSTOMER_UUID": chain["customer_uuid"],
        "PROJECT_UUID": chain["project_uuid"],
        "UUID": owner.post(f"{project}/conversations", memory="none")["uuid"],
    }
    llm.says("I am sorry to hear that.")
    strict = 'curl() { command curl -sS --fail-with-body "${@/#-fsS/-sS}"; }\n'
    with Receiver() as receiver:
        script = strict + aimed_at(owner, "".join(REQUESTS[page]), receiver.url)
        ran = subprocess.run(
            ["bash", "-euc", script], env=variables, capture_output=True, text=True
        )
    assert ran.returncode == 0 and ran.stdout and "event: error" not in ran.stdout, ran


def test_the_signing_example_saves_a_signed_thought(owner):
    exec(aimed_at(owner, *blocks("signing.md", "python")), {})
    assert owner.get("/v1/thoughts/head", chain_key="my-project")["signing_key_id"] == "k1"


def test_the_webhook_example_verifies_a_delivery(owner):
    with Receiver() as receiver:
        secret = owner.post("/v1/webhooks", url=receiver.url, events=["*"])["secret"]
        owner.append("Signed, sealed, delivered")
        receiver.messages(1)
    headers, body = receiver.received[0]
    names = {"secret": secret, "raw_body": body, "headers": headers}
    exec(*blocks("webhooks.md", "python"), names)
    assert names["message"]["data"]["content"] == "Signed, sealed, delivered"
