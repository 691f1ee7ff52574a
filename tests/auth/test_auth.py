import pytest

from tests.support.servers import PASSWORD


@pytest.fixture
def api(server):
    """Here the account is registered as a user's is."""
    with server.register() as api:
        yield api


def test_a_login_gives_a_token_that_works_like_a_key(server, api):
    anonymous = server.api()
    signed_in = anonymous.post("/auth/login", email=api.email.upper(), password=PASSWORD)
    api.append("hello")
    assert signed_in["user"]["email"] == api.email
    assert api.using(signed_in["token"]).search() == ["hello"]


def test_bad_credentials_are_refused(server, api):
    for credential in (None, "iak_" + "0" * 64, "nonsense", api.token[:-3] + "AAA"):
        server.api(credential).refused(401, "GET", "/v1/chains")
    for email in (api.email, "nobody@example.com"):
        server.api().refused(401, "POST", "/auth/login", email=email, password="wrong")


def test_registration_checks_its_fields(server, api):
    anonymous = server.api()
    anonymous.refused(409, "POST", "/auth/register", email=api.email, password=PASSWORD)
    anonymous.refused(422, "POST", "/auth/register", email="a@example.com", password="short")
    anonymous.refused(422, "POST", "/auth/register", email="no-at-sign", password=PASSWORD)


def test_failed_logins_are_throttled_even_with_the_right_password(server, api):
    anonymous = server.api()
    for _ in range(10):
        anonymous.refused(401, "POST", "/auth/login", email=api.email, password="wrong")
    response = anonymous.send("POST", "/auth/login", email=api.email, password=PASSWORD)
    assert response.status_code == 429 and int(response.headers["retry-after"]) > 0


def test_a_new_password_ends_old_sessions(server, api):
    session = api.using(api.token)
    me = session.patch("/auth/me", display_name="Ana", password="another password")

    session.refused(401, "GET", "/auth/me")
    assert api.using(me["token"]).get("/auth/me")["display_name"] == "Ana"
    assert server.api().post("/auth/login", email=api.email, password="another password")["token"]


def test_a_key_is_shown_once_and_can_be_revoked(server, api):
    created = api.post("/auth/api-keys", name="Production")
    other = api.using(created["api_key"])
    other.append("works")
    listed = api.get("/auth/api-keys")
    assert [key["name"] for key in listed["api_keys"]] == ["Default", "Production"]
    assert created["api_key"] not in str(listed)

    server.register().refused(404, "DELETE", f"/auth/api-keys/{created['id']}")
    api.delete(f"/auth/api-keys/{created['id']}")
    other.refused(401, "GET", "/v1/chains")


def test_secrets_are_stored_only_as_hashes(server, api):
    (user,) = server.sql("SELECT * FROM users WHERE id = $1", api.user["id"])
    keys = server.sql("SELECT * FROM api_keys WHERE user_id = $1", api.user["id"])
    assert user["password_hash"].startswith("$argon2id$")
    assert len(keys) == 1 and api.key[12:] not in str(list(keys[0].values()))


def test_a_key_is_not_traded_for_a_session(api):
    assert api.patch("/auth/me", password="another password")["token"] is None


def test_an_email_in_use_cannot_be_taken(server, api):
    server.register().refused(409, "PATCH", "/auth/me", email=api.email)
