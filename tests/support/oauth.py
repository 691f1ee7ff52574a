"""The parties to OAuth: a person at the consent page, and an app."""

import html
import re
from contextlib import asynccontextmanager
from urllib.parse import parse_qsl, urlsplit

import httpx2
from mcp import Client
from mcp.client.auth import OAuthClientProvider, PKCEParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from tests.support.api import CHAIN, Tools

CALLBACK = "https://app.example/callback"


def submit(api, page, **fields):
    step = html.unescape(re.search(r'name="step" value="([^"]+)"', page.text)[1])
    return api.http.post("/oauth/authorize", data={"step": step, **fields})


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def approve(api, page, **choice):
    """Sign in with the account's key, and give the query that the app is sent back with."""
    choice = {"chain": CHAIN, "tier": "editor"} | choice
    answer = submit(api, submit(api, page, api_key=api.key), **choice)
    assert answer.status_code == 303, answer.text
    return query_of(answer.headers["location"])


def mcp_status(api, token):
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    headers = {"authorization": f"Bearer {token}", "accept": "application/json, text/event-stream"}
    return api.http.post(api.mcp_url, json=body, headers=headers).status_code


class App:
    """Takes the steps one at a time, so that a test can change any of them."""

    def __init__(self, api, client_id=None, **metadata):
        self.api, self.pkce = api, PKCEParameters.generate()
        self.identity = {"client_id": client_id}
        if client_id is None:
            metadata = {"client_name": "Notes", "redirect_uris": [CALLBACK]} | metadata
            registered = api.post("/oauth/register", **metadata)
            self.identity = {name: registered[name] for name in ("client_id", "client_secret")}

    def authorize(self, **changes):
        asked = {
            "client_id": self.identity["client_id"],
            "response_type": "code",
            "redirect_uri": CALLBACK,
            "code_challenge": self.pkce.code_challenge,
            "code_challenge_method": "S256",
            "state": "a&b c",
        }
        return self.api.http.get("/oauth/authorize", params=asked | changes)

    def send(self, endpoint, **form):
        return self.api.http.post(f"/oauth/{endpoint}", data=self.identity | form)

    def exchange(self, code, **changes):
        form = {"code": code, "redirect_uri": CALLBACK, "code_verifier": self.pkce.code_verifier}
        return self.send("token", grant_type="authorization_code", **form | changes)

    def refresh(self, tokens):
        return self.send("token", grant_type="refresh_token", refresh_token=tokens["refresh_token"])

    def connect(self, **choice):
        return self.exchange(approve(self.api, self.authorize(), **choice)["code"]).json()


class _Proxy(httpx2.AsyncHTTPTransport):
    """Stands at the public URL, and passes each path to its service."""

    def __init__(self, api):
        super().__init__()
        self.api = api

    async def handle_async_request(self, request):
        service = httpx2.URL(self.api.mcp_url if request.url.path == "/mcp" else self.api.url)
        url = service.copy_with(raw_path=request.url.raw_path)
        passed = httpx2.Request(request.method, url, headers=request.headers, stream=request.stream)
        return await super().handle_async_request(passed)


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


@asynccontextmanager
async def official_client(api, query="", client_metadata_url=None, **choice):
    """The official MCP client, given only the URL. The tools also have its `auth`."""
    answers = []

    async def open_browser(url):
        answers.append(
            approve(api, api.http.get("/oauth/authorize", params=query_of(url)), **choice)
        )

    async def wait_for_callback():
        (answer,) = answers
        return AuthorizationCodeResult(**answer)

    url = api.get("/.well-known/oauth-protected-resource")["resource"] + query
    metadata = OAuthClientMetadata(client_name="Notes", redirect_uris=[CALLBACK])
    auth = OAuthClientProvider(
        url, metadata, Storage(), open_browser, wait_for_callback, client_metadata_url
    )
    async with (
        httpx2.AsyncClient(auth=auth, transport=_Proxy(api), timeout=120) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        tools = Tools(client)
        tools.auth = auth.context
        yield tools
