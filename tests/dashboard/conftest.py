"""One browser and one embedded server for all of these tests, which keep apart by account."""

import httpx
import pytest

from tests.conftest import SHARED_SETTINGS
from tests.support.browser import Visitor, chromium
from tests.support.processes import missing
from tests.support.project import Memory
from tests.support.scripted_llm import ScriptedLlm
from tests.support.servers import Embedded


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def model():
    with ScriptedLlm() as llm:
        yield llm


@pytest.fixture(scope="package")
def dashboard_server(tmp_path_factory, model):
    with Embedded(tmp_path_factory.mktemp("ui"), llm_url=model.url, **SHARED_SETTINGS) as server:
        if "html" not in httpx.get(server.url).headers["content-type"]:
            missing("This installation was built without its dashboard.")
        yield server


@pytest.fixture
def server(dashboard_server):
    with dashboard_server.expecting_no_traceback():
        yield dashboard_server


@pytest.fixture
def visit(browser, server):
    """Makes visitors, each with a browser profile of its own. None may meet a console error."""
    visitors = []

    def new(url=server.url, **options):
        visitors.append(Visitor(browser, url, **options))
        return visitors[-1]

    yield new
    for visitor in visitors:
        visitor.page.context.close()
    assert [error for visitor in visitors for error in visitor.errors] == []


@pytest.fixture
def memory(api):
    return Memory.create(api)


@pytest.fixture(scope="package")
def regular(browser, dashboard_server):
    """One tab serves most tests. That is quicker, and shows that no account's data outlives it."""
    return Visitor(browser, dashboard_server.url)


@pytest.fixture
def user(regular, api, memory):
    """Signed in to the account of `api`, which has one chain."""
    regular.sign_in(api.token)
    yield regular
    regular.leave()
    errors, regular.errors = regular.errors, []
    assert errors == []
