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


def _settings(llm):
    return {
        "registration": "open",
        "log_level": "debug",
        "embedding_model": "off",
        "llm_url": llm.url,
        "llm_api_key": SERVER_KEY,
    }


@pytest.fixture(scope="session")
def llm_embedded(shared_llm, tmp_path_factory):
    with Embedded(tmp_path_factory.mktemp("with-llm"), **_settings(shared_llm)) as server:
        yield server


@pytest.fixture(scope="session")
def llm_cluster(shared_llm, tmp_path_factory, cluster_programs):
    folder = tmp_path_factory.mktemp("with-llm")
    with Cluster(folder, cluster_programs, **_settings(shared_llm)) as server:
        yield server


@pytest.fixture(params=["embedded", "cluster"])
def llm_server(request):
    with request.getfixturevalue(f"llm_{request.param}").expecting_no_traceback() as server:
        yield server


@pytest.fixture
def llm_api(llm_server, llm):
    with llm_server.new_account() as api:
        yield api
