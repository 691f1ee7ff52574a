import json
import ssl
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.oauth import CALLBACK, App, official_client


def self_signed():
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=publisher"), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    return certificate.public_bytes(pem) + key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


class Publisher(ThreadingHTTPServer):
    """Serves client metadata documents over TLS, on loopback."""

    def __init__(self, pem):
        super().__init__(("127.0.0.1", 0), _Documents)
        self.pem, self.documents, self.connections = pem, {}, 0
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(pem)

    def get_request(self):
        connection, address = super().get_request()
        self.connections += 1
        return self.tls.wrap_socket(connection, server_side=True), address

    def publish(self, status=200, **changes):
        path = f"/{len(self.documents)}.json"
        url = f"https://127.0.0.1:{self.server_port}{path}"
        document = {"client_id": url, "client_name": "Published", "redirect_uris": [CALLBACK]}
        self.documents[path] = status, json.dumps(document | changes).encode()
        return url


class _Documents(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body = self.server.documents[self.path]
        self.send_response(status)
        self.send_header("location", "/0.json")
        self.send_header("content-length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def publisher(tmp_path):
    pem = tmp_path / "publisher.pem"
    pem.write_bytes(self_signed())
    with Publisher(pem) as publisher:
        threading.Thread(target=publisher.serve_forever, args=[0.02]).start()
        yield publisher
        publisher.shutdown()


async def test_a_client_may_be_known_by_its_metadata_document(new_server, publisher, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(publisher.pem))
    with new_server(oauth_allow="127.0.0.1/32") as server, server.owner() as api:
        api.append("ours")
        async with official_client(api, client_metadata_url=publisher.publish()) as tools:
            assert "ours" in await tools.text("search")
        assert api.get("/auth/api-keys")["api_keys"][-1]["name"] == "OAuth: Published"

        for problem, wrong in [
            ("could be fetched", {"status": 302}),
            ("could be fetched", {"padding": "x" * 20_000}),
            ("another app", {"client_id": "https://app.example/client.json"}),
            ("redirect_uris", {"redirect_uris": ["http://app.example/"]}),
            ("auth_method", {"token_endpoint_auth_method": "private_key_jwt"}),
        ]:
            page = App(api, publisher.publish(**wrong)).authorize()
            assert page.status_code == 422 and problem in page.text


def test_by_default_no_document_is_fetched_from_a_private_address(api, publisher):
    page = App(api, publisher.publish()).authorize()
    assert page.status_code == 422 and "could be fetched" in page.text
    assert publisher.connections == 0


def test_registration_refuses_unsafe_or_too_many_addresses(api):
    for uris in [
        ["http://app.example/callback"],
        ["javascript:void(0)"],
        [f"{CALLBACK}#part"],
        ["https://user@app.example/"],
        [f"{CALLBACK}/{number}" for number in range(21)],
        [f"{CALLBACK}/{number:0400}" for number in range(5)],
    ]:
        refused = api.send("POST", "/oauth/register", redirect_uris=uris)
        assert (refused.status_code, refused.json()["error"]) == (400, "invalid_redirect_uri")
    own_scheme = "editor://extension/callback"
    assert App(api, redirect_uris=[own_scheme]).authorize(redirect_uri=own_scheme).is_success
