import html
import re

import pytest

from tests.support.api import CHAIN
from tests.support.oauth import CALLBACK, App, approve, query_of, submit
from tests.support.servers import PASSWORD
from tests.support.teams import guest


def test_a_person_signs_in_with_a_password_and_names_a_new_chain(api):
    app = App(api)
    wrong = submit(api, app.authorize(), email=api.email, password="not the one")
    assert wrong.status_code == 401 and "Wrong email or password" in wrong.text
    choosing = submit(api, wrong, email=api.email, password=PASSWORD)
    assert api.token not in choosing.text
    assert submit(api, choosing, other_chain="no spaces", tier="viewer").status_code == 422
    back = submit(api, choosing, other_chain="diary", tier="viewer").headers["location"]
    answer, issuer = query_of(back), api.get("/.well-known/oauth-authorization-server")["issuer"]
    assert back.startswith(CALLBACK) and (answer["state"], answer["iss"]) == ("a&b c", issuer)
    assert app.exchange(answer["code"]).status_code == 200
    assert [chain["chain_key"] for chain in api.get("/v1/chains")["chains"]] == ["diary"]


def test_failed_sign_ins_count_with_failed_logins(api):
    page = App(api).authorize()
    for _ in range(5):
        api.refused(401, "POST", "/auth/login", email=api.email, password="wrong")
        assert submit(api, page, email=api.email, password="wrong").status_code == 401
    assert submit(api, page, email=api.email, password=PASSWORD).status_code == 429


def test_only_a_key_that_can_make_keys_can_approve(api):
    page = App(api).authorize()
    chain_key = api.post("/v1/chains", chain_key=CHAIN)["api_key"]
    for key in (chain_key, api.post("/auth/api-keys", tier="editor")["api_key"]):
        assert submit(api, page, api_key=key).status_code == 403
    assert submit(api, page, api_key="iak_wrong").status_code == 401
    assert submit(api, page, chain=CHAIN, tier="viewer").status_code == 422

    key = api.post("/auth/api-keys")
    choosing = submit(api, page, api_key=key["api_key"])
    api.delete(f"/auth/api-keys/{key['id']}")
    assert submit(api, choosing, chain=CHAIN, tier="viewer").status_code == 401


def test_a_person_grants_no_more_than_they_have(api, server):
    api.append("ours")
    viewer, stranger = guest(api, "viewer"), server.register()
    choosing = submit(api, App(api).authorize(), api_key=viewer.key)
    assert submit(api, choosing, chain=CHAIN, tier="editor").status_code == 403
    assert submit(api, choosing, other_chain="new", tier="viewer").status_code == 403
    assert submit(api, choosing, chain=CHAIN, tier="viewer").status_code == 303
    choosing = submit(api, App(api).authorize(), api_key=stranger.key)
    assert submit(api, choosing, chain=CHAIN, tier="viewer").status_code == 404


def test_the_page_shows_names_as_text_cannot_be_framed_and_can_be_cancelled(api):
    page = App(api, client_name="<b>Notes</b>\u202e").authorize()
    assert "<bdi>&lt;b&gt;Notes&lt;/b&gt;</bdi>" in page.text and ">app.example<" in page.text
    policy = page.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert page.headers["cache-control"] == "no-store"
    cancelled = query_of(html.unescape(re.search(r'href="([^"]+)">Cancel', page.text)[1]))
    assert cancelled.keys() == {"error", "state", "iss"} and cancelled["error"] == "access_denied"


def test_a_bad_request_is_explained_and_never_redirected(api):
    app = App(api)
    for field, value in [
        ("client_id", "unknown"),
        ("redirect_uri", "https://app.example/else"),
        ("redirect_uri", "https://app.example:8443/callback"),
        ("response_type", "token"),
        ("code_challenge", ""),
        ("code_challenge_method", "plain"),
        ("resource", "https://else.example/mcp"),
    ]:
        page = app.authorize(**{field: value})
        assert page.status_code == 422 and f"{field}:" in page.text and "<form" not in page.text


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::1]"])
def test_a_loopback_redirect_may_use_any_port(api, host):
    api.append("ours")
    app, uri = App(api, redirect_uris=[f"http://{host}/done"]), f"http://{host}:49152/done"
    code = approve(api, app.authorize(redirect_uri=uri))["code"]
    assert app.exchange(code, redirect_uri=uri).status_code == 200
    assert app.authorize(redirect_uri=f"{uri}/else").status_code == 422
