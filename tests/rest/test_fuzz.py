"""Requests generated from /openapi.json, valid or not, never meet a server error."""

import os
import re
from urllib.parse import urlencode

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from ian_memory.api.models import field_shapes
from ian_memory.catalogue import OPERATIONS
from tests.support.api import CHAIN
from tests.support.servers import Embedded

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 4))
MAX_URL = 60_000  # The client sends none much longer.
# The server must have nothing to call out to: no address, and no key for a hosted model.
TAKES_AN_ADDRESS = re.compile(r"url|uri\b|host|endpoint")
HOSTED_KEY = "openai_api_key"
FUZZED = [
    each
    for each in OPERATIONS
    if not any(TAKES_AN_ADDRESS.search(name) for name in field_shapes(each.input))
]


class Account:
    """With one chain and one thought, so that requests get past the check of their reach."""

    def __init__(self, server):
        self.api = server.register()
        chain = self.api.post("/v1/chains", chain_key=CHAIN, access_mode="admin")
        self.uuid = self.api.append("First", tags=["a"], concepts=["b"])["uuid"]
        self.real = {
            **dict.fromkeys(["chain_key", "source_chain_key"], CHAIN),
            **dict.fromkeys(["uuid", "supersedes"], self.uuid),
            **{name: chain[name] for name in ("customer_uuid", "project_uuid", "workspace_key")},
            "chain_keys": [CHAIN],
            "uuids": [self.uuid],
        }

    def is_intact(self):
        """A request may have revoked the key, deleted the chain or erased the thought."""
        thought = self.api.send("GET", f"/v1/thoughts/{self.uuid}")
        chain = self.api.send("GET", f"/v1/chains/{CHAIN}")
        return thought.is_success and chain.json().get("access_mode") == "admin"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Embedded(tmp_path_factory.mktemp("fuzzed"), registration="open") as server:
        yield server


@pytest.fixture(scope="module")
def document(server):
    with server.api() as anonymous:
        return schemathesis.openapi.from_dict(anonymous.get("/openapi.json"))


@pytest.fixture(scope="module")
def accounts(server):
    accounts = [Account(server)]
    yield accounts
    for account in accounts:
        account.api.http.close()


@pytest.mark.parametrize("operation", FUZZED, ids=lambda each: each.name)
def test_no_request_is_a_server_error(server, document, accounts, operation):
    if not accounts[-1].is_intact():
        accounts.append(Account(server))
    account, described = accounts[-1], document[operation.path][operation.method]

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=HealthCheck)
    @given(st.one_of(described.as_strategy(generation_mode=mode) for mode in GenerationMode))
    def check(case):
        for part in (case.path_parameters, case.query, case.body):
            if isinstance(part, dict):
                part.pop(HOSTED_KEY, None)
                part.update({name: account.real[name] for name in part.keys() & account.real})
        request = case.as_transport_kwargs(base_url=server.url)
        body = {"json": request["json"]} if "json" in request else {}
        url = f"{server.url}{case.formatted_path}"
        assume(len(url + urlencode(case.query or {}, doseq=True, errors="replace")) < MAX_URL)
        with account.api.http.stream(operation.method, url, params=case.query, **body) as response:
            assert response.status_code < 500, (url, case.query, body, response.read())

    logged = len(server.output)
    check()
    assert "Traceback" not in server.output[logged:]
