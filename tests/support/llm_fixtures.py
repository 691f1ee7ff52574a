"""Fixtures for tests that need a language model: `llm` scripts what `llm_api`'s server is told."""

import pytest

from tests.support.scripted_llm import ScriptedLlm
from tests.support.servers import Cluster, Embedded

SERVER_KEY = "sk-of-the-server"


@pytest.fixture(scope="session")
def shared_llm():
    with ScriptedLlm() as llm:
        yield llm


@pytest.fixture
def llm(shared_llm):
    shared_llm.reset()
    return shared_llm


@pytest.fixture(scope="session", params=["embedded", "cluster"])
def llm_server(request, shared_llm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("with-llm")
    settings = {
        "registration": "open",
        "log_level": "debug",
        "embedding_model": "off",
        "llm_url": shared_llm.url,
        "llm_api_key": SERVER_KEY,
    }
    if request.param == "embedded":
        server = Embedded(folder, **settings)
    else:
        server = Cluster(folder, request.getfixturevalue("cluster_programs"), **settings)
    with server:
        yield server


@pytest.fixture
def llm_api(llm_server, llm):
    logged = llm_server.output.count("Traceback")
    with llm_server.register() as api:
        yield api
    assert llm_server.output.count("Traceback") == logged, llm_server.output[-5000:]
