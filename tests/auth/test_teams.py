from tests.support.api import CHAIN
from tests.support.servers import PASSWORD, Embedded
from tests.support.teams import guest, invitation, join

TEAM = "/v1/workspaces/default"
THOUGHT = {"chain_key": CHAIN, "agent_id": "a", "content": "x"}
REGISTER = "/auth/invitations/register"
RESET = "/auth/reset-password"


def path_of(member):
    return f"{TEAM}/members/{member.user['id']}"


def test_an_invitation_works_where_registration_is_closed(tmp_path):
    with Embedded(tmp_path) as server:
        owner = server.owner()
        owner.append("shared")
        server.api().refused(403, "POST", "/auth/register", email="a@b.c", password=PASSWORD)
        member = guest(owner)
        assert member.search() == ["shared"]
        member.refused(403, "POST", "/v1/workspaces", workspace_key="mine")


def test_an_invitation_is_good_once_for_its_own_email(server, api):
    invited, other = server.register(), server.register()
    token = invitation(api, "viewer", email=invited.email.upper())["token"]
    server.api().refused(409, "POST", REGISTER, token=token, password="a takeover")
    other.refused(403, "POST", "/auth/invitations/accept", token=token)
    server.api().refused(404, "POST", RESET, token=token, password="a takeover")

    assert invited.post("/auth/invitations/accept", token=token)["tier"] == "viewer"
    invited.refused(404, "POST", "/auth/invitations/accept", token=token)
    members = api.get(f"{TEAM}/members")["members"]
    assert [(each["email"], each["tier"]) for each in members] == [
        (api.email, "admin"),
        (invited.email, "viewer"),
    ]


def test_an_invitation_ends_when_withdrawn_or_expired_or_its_issuer_is_demoted(server, api):
    admin = guest(api, "admin")
    withdrawn, expired, orphaned = invitation(api), invitation(api), invitation(admin, "admin")
    assert len(api.get(f"{TEAM}/invitations")["invitations"]) == 3

    api.delete(f"{TEAM}/invitations/{withdrawn['id']}")
    server.sql("UPDATE tickets SET expires_at = now() WHERE id = $1", expired["id"])
    api.patch(path_of(admin), tier="editor")
    assert api.get(f"{TEAM}/invitations")["invitations"] == []
    for each in (withdrawn, expired, orphaned):
        server.api().refused(404, "POST", REGISTER, token=each["token"], password=PASSWORD)


def test_a_lower_tier_caps_the_keys_that_a_member_already_has(api):
    member = guest(api, "admin")
    keys = [member, api.using(member.post(f"{TEAM}/generate-key")["api_key"])]
    keys[1].append("allowed")
    api.patch(path_of(member), tier="viewer")
    for key in keys:
        assert key.refused(403, "POST", "/v1/thoughts", **THOUGHT)["error"] == "insufficient_tier"
        assert key.search() == ["allowed"]


def test_the_owner_of_a_workspace_stays_its_admin(api):
    admin = guest(api, "admin")
    admin.refused(409, "PATCH", path_of(api), tier="viewer")
    admin.refused(409, "DELETE", path_of(api))
    api.refused(409, "POST", f"{TEAM}/leave")


def test_removal_revokes_a_members_keys_for_good(server, api):
    member = server.register()
    member.append("their own", chain_key="private")
    shared = join(api, member, "admin")
    secrets = [
        member.post("/v1/chains", chain_key=f"{shared}/{CHAIN}")["api_key"],
        member.post(f"/v1/workspaces/{shared}/generate-key")["api_key"],
        member.post("/v1/connectors", connector_key="bot", workspace_id=shared)["api_key"],
    ]

    assert len(api.delete(path_of(member))["revoked_keys"]) == 3
    member.refused(404, "GET", f"/v1/chains/{CHAIN}")
    assert member.search(chain_key="private") == ["their own"]
    join(api, member, "admin")
    for secret in secrets:
        api.using(secret).refused(401, "GET", "/v1/info")


def test_leaving_ones_only_workspace_revokes_every_key(api):
    member = guest(api, "viewer")
    member.post(f"{TEAM}/leave")
    member.refused(401, "GET", "/v1/chains")
    session = api.using(member.token)
    assert session.get("/v1/chains")["chains"] == []
    session.refused(404, "POST", "/v1/thoughts", **THOUGHT)


def test_an_admin_resets_the_password_of_a_member_who_is_only_here(server, api):
    member = guest(api)
    member.patch("/auth/me", openai_api_key="sk-theirs")
    first, second = (api.post(f"{path_of(member)}/reset-password")["token"] for _ in range(2))

    signed_in = server.api().post(RESET, token=first, password="a new password")
    assert signed_in["user"]["has_openai_key"] is False
    assert server.api().post("/auth/login", email=member.email, password="a new password")["token"]
    for old in (member.key, member.token):
        api.using(old).refused(401, "GET", "/auth/me")
    for spent in (first, second):
        server.api().refused(404, "POST", RESET, token=spent, password="yet another")


def test_an_admin_cannot_take_over_an_account_that_reaches_further(server, api):
    outsider, admin = server.register(), guest(api, "admin")
    join(api, outsider)
    for target in (outsider, api):
        refusal = admin.refused(403, "POST", f"{path_of(target)}/reset-password")
        assert refusal["error"] == "account_reaches_further"
    api.refused(404, "POST", f"{path_of(server.register())}/reset-password")

    token = api.post(f"{path_of(admin)}/reset-password")["token"]
    join(outsider, admin)
    server.api().refused(403, "POST", RESET, token=token, password="a takeover")
    assert server.api().post("/auth/login", email=admin.email, password=PASSWORD)["token"]


def test_the_servers_owner_can_reset_any_password(server, api):
    token = server.owner().post("/auth/password-resets", email=api.email)["token"]
    signed_in = server.api().post(RESET, token=token, password="a new password")
    assert api.using(signed_in["token"]).get("/auth/me")["email"] == api.email


def test_what_a_team_stores_is_sealed(server, api):
    marker = "quokkazanzibar"
    api.post("/v1/workspaces", workspace_key=marker, description=marker)
    token = invitation(api, email=f"{marker}@example.com")["token"]
    api.post("/v1/connectors", connector_key=marker, identity=marker)
    for table in ("workspaces", "tickets", "connectors", "api_keys", "chains"):
        stored = str([tuple(row) for row in server.sql(f"SELECT * FROM {table}")])
        assert marker not in stored and token not in stored
