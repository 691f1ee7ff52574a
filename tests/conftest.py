"""A test that takes `server` or `api` runs in both modes. `-k "not cluster"` leaves Kafka out."""

import pytest
from hypothesis import settings

from tests.support.in_process import new_platform
from tests.support.postgres import local_postgres
from tests.support.programs import QUICK_JVM, outside_programs
from tests.support.servers import Cluster, Embedded, Service

pytest_plugins = ["tests.support.llm_fixtures", "tests.support.scheduling"]

Service.forks = True
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED_SETTINGS = {"registration": "open", "webhook_allow": "127.0.0.0/8", "log_level": "debug"}
SEMANTIC_SETTINGS = {**SHARED_SETTINGS, "embedding_model": ""}


@pytest.fixture(scope="session")
def cluster_programs(tmp_path_factory):
    with outside_programs(tmp_path_factory.mktemp("programs"), QUICK_JVM) as programs:
        yield programs


@pytest.fixture(scope="session")
def shared_embedded(tmp_path_factory):
    with Embedded(tmp_path_factory.mktemp("embedded"), **SHARED_SETTINGS).cold() as server:
        yield server


@pytest.fixture(scope="session")
def shared_cluster(tmp_path_factory, cluster_programs):
    folder = tmp_path_factory.mktemp("cluster")
    with Cluster(folder, cluster_programs, **SHARED_SETTINGS).cold() as server:
        yield server


@pytest.fixture(scope="session")
def semantic_embedded(tmp_path_factory):
    with Embedded(tmp_path_factory.mktemp("embedded"), **SEMANTIC_SETTINGS) as server:
        yield server


@pytest.fixture(scope="session")
def semantic_cluster(tmp_path_factory, cluster_programs):
    folder = tmp_path_factory.mktemp("cluster")
    with Cluster(folder, cluster_programs, **SEMANTIC_SETTINGS) as server:
        yield server


@pytest.fixture(params=["embedded", "cluster"])
def server(request):
    """Shared between tests, which keep apart by having their own accounts."""
    with request.getfixturevalue(f"shared_{request.param}").expecting_no_traceback() as server:
        yield server


@pytest.fixture(params=["embedded", "cluster"])
def semantic_server(request):
    """Like `server`, with the default embedding model."""
    with request.getfixturevalue(f"semantic_{request.param}").expecting_no_traceback() as server:
        yield server


@pytest.fixture
def semantic_api(semantic_server):
    with semantic_server.new_account() as api:
        yield api


@pytest.fixture
def api(server):
    """A new account on the shared server."""
    with server.new_account() as api:
        yield api


@pytest.fixture(params=["embedded", "cluster"])
def new_server(request, tmp_path):
    """Builds a server of the test's own: `with new_server(**settings) as server`."""
    if request.param == "embedded":
        return lambda **settings: Embedded(tmp_path, **settings)
    programs = request.getfixturevalue("cluster_programs")
    return lambda **settings: Cluster(tmp_path, programs, **settings)


@pytest.fixture(scope="session")
def postgres_url(tmp_path_factory):
    with local_postgres(tmp_path_factory.mktemp("postgres") / "home") as url:
        yield url


@pytest.fixture
async def platform(postgres_url, tmp_path):
    """For tests of one service's inside, with no server around it."""
    async with new_platform(postgres_url, tmp_path) as platform:
        yield platform
