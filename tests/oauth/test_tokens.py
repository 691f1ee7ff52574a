from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.oauth import App, approve, mcp_status
from tests.support.processes import eventually
from tests.support.servers import Embedded


@pytest.fixture
def app(api):
    api.append("ours")
    return App(api)


def test_a_code_needs_its_client_verifier_address_and_resource(api, app):
    code, other = approve(api, app.authorize())["code"], App(api)
    other.pkce = app.pkce
    assert other.exchange(code).json()["error"] == "invalid_grant"
    for error, change in [
        ("invalid_client", {"client_secret": "wrong"}),
        ("invalid_grant", {"code_verifier": "x" * 43}),
        ("invalid_request", {"redirect_uri": "https://app.example/else"}),
        ("invalid_target", {"resource": "https://else.example/mcp"}),
    ]:
        assert app.exchange(code, **change).json()["error"] == error
    assert app.exchange("iag_é").json()["error"] == "invalid_grant"
    assert app.exchange(code).status_code == 200


def test_a_code_used_twice_ends_its_grant(api, app):
    code = approve(api, app.authorize())["code"]
    tokens = app.exchange(code).json()
    assert mcp_status(api, tokens["access_token"]) == 200
    assert app.exchange(code).json()["error"] == "invalid_grant"
    assert mcp_status(api, tokens["access_token"]) == 401


def test_a_refresh_token_used_twice_ends_its_grant(api, app):
    first = app.connect()
    assert App(api).refresh(first).json()["error"] == "invalid_grant"
    second = app.refresh(first).json()
    assert mcp_status(api, second["access_token"]) == 200
    assert app.refresh(first).json()["error"] == "invalid_grant"
    assert mcp_status(api, second["access_token"]) == 401
    assert app.refresh(second).json()["error"] == "invalid_grant"


def test_of_racing_refreshes_one_wins(app):
    with ThreadPoolExecutor(4) as threads:
        replies = list(threads.map(app.refresh, [app.connect()] * 4))
    assert sorted(reply.status_code for reply in replies) == [200, 400, 400, 400]


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_an_app_can_give_up_its_own_grant(api, app, kind):
    tokens = app.connect()
    assert App(api).send("revoke", token=tokens[kind]).status_code == 200
    assert mcp_status(api, tokens["access_token"]) == 200
    assert app.send("revoke", token=tokens[kind]).status_code == 200
    assert mcp_status(api, tokens["access_token"]) == 401


@pytest.mark.parametrize("endpoint", ["authorize", "token", "register", "revoke"])
def test_unreadable_and_oversized_bodies_are_refused(api, endpoint):
    path = f"/oauth/{endpoint}"
    for kind in ("application/x-www-form-urlencoded", "multipart/form-data; boundary=b"):
        reply = api.http.post(path, content=b"client_id=\xff%ff&", headers={"content-type": kind})
        assert reply.is_client_error, reply.text
    assert api.http.post(path, content=b"x" * 40_000).status_code == 413


def test_tokens_expire_and_a_restore_keeps_grants_and_revocations(tmp_path):
    file = tmp_path / "backup"
    with Embedded(tmp_path, oauth_token_seconds=1) as server, server.owner() as api:
        api.append("ours")
        app = App(api)
        kept, revoked = app.connect(), app.connect()
        eventually(lambda: mcp_status(api, kept["access_token"]) == 401)
        server.operate("backup", file)
        latest = app.refresh(kept).json()
        app.send("revoke", token=revoked["refresh_token"])
        server.stop()
        server.operate("restore", file, "--replace")
        server.start()
        assert app.refresh(revoked).json()["error"] == "invalid_grant"
        assert app.refresh(latest).status_code == 200
        assert app.refresh(kept).json()["error"] == "invalid_grant"
