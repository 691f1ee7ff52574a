from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

from tests.support.api import CHAIN

SKILL = "/v1/skills/deploy-flow"
DEPLOY = {
    "chain_key": CHAIN,
    "skill_id": "deploy-flow",
    "name": "Deploy Flow",
    "description": "Step-by-step production deployment",
    "tags": ["deploy", "ci-cd", "production"],
    "triggers": ["deploy", "release", "ship"],
    "format": "markdown",
    "content": "# Deploy Flow\n\n## Pre-deploy\n1. Run full test suite\n2. Check migrations",
    "agent_id": "claude-code",
}


def upload(api, **fields):
    return api.post("/v1/skills/upload", **DEPLOY | fields)


def found(api, **filters):
    reply = api.post("/v1/skills/search", chain_key=CHAIN, **filters)
    return [skill["skill_id"] for skill in reply["skills"]]


def test_each_upload_is_a_new_version_and_leaves_the_old_as_it_was(api):
    first = api.send("POST", "/v1/skills/upload", **DEPLOY)
    assert (first.status_code, first.json()["version"]) == (201, 1)
    assert upload(api, content="Push to main.", agent_id="codex", format="text")["version"] == 2

    assert api.get(SKILL, chain_key=CHAIN)["content"] == "Push to main."
    old = api.get(SKILL, chain_key=CHAIN, version=1)
    assert {"chain_key": CHAIN, **old}.items() >= DEPLOY.items()
    versions = api.get(f"{SKILL}/versions", chain_key=CHAIN)["versions"]
    assert [(v["version"], v["agent_id"], v["format"], v["content_hash"]) for v in versions] == [
        (1, "claude-code", "markdown", sha256(DEPLOY["content"].encode()).hexdigest()),
        (2, "codex", "text", sha256(b"Push to main.").hexdigest()),
    ]
    assert versions[0]["uploaded_at"] == first.json()["uploaded_at"]
    assert api.refused(404, "GET", SKILL, chain_key=CHAIN, version=3)["field"] == "version"
    assert api.verify()["verified"]


def test_racing_uploads_each_get_a_version_and_a_retry_gets_none(api):
    assert [upload(api, idempotency_key="once")["version"] for _ in range(2)] == [1, 1]
    with ThreadPoolExecutor(4) as threads:
        versions = threads.map(lambda n: upload(api, content=f"v{n}")["version"], range(4))
    assert sorted(versions) == [2, 3, 4, 5]


def test_search_by_tag_status_agent_and_words(api):
    upload(api)
    about = {"name": "Ротация паролей", "description": "", "triggers": [], "tags": ["security"]}
    upload(api, skill_id="keys", agent_id="codex", **about)

    assert found(api, tags_any=["deploy", "security"], status="active") == ["keys", "deploy-flow"]
    assert found(api, tags_any=["security"]) == found(api, uploaded_by_agent="codex") == ["keys"]
    assert found(api, text="releases") == ["deploy-flow"]
    assert found(api, text="паролей") == ["keys"]
    assert found(api, status="deprecated") == []


def test_a_deprecated_skill_stays_readable_until_a_new_version_revives_it(api):
    upload(api)
    assert api.http.post(f"{SKILL}/deprecate").json()["status"] == "deprecated"
    read = api.get(SKILL, chain_key=CHAIN)
    assert (read["status"], read["content"]) == ("deprecated", DEPLOY["content"])
    assert found(api, status="active") == []
    upload(api)
    assert found(api, status="active") == ["deploy-flow"]


def test_a_revoked_skill_is_gone_for_good(api):
    upload(api)
    for _ in range(2):
        assert api.post(f"{SKILL}/revoke", reason="Drops the database")["status"] == "revoked"

    for error in (
        api.refused(409, "GET", SKILL, chain_key=CHAIN),
        api.refused(409, "GET", SKILL, chain_key=CHAIN, version=1),
        api.refused(409, "POST", "/v1/skills/upload", **DEPLOY),
        api.refused(409, "POST", f"{SKILL}/deprecate"),
    ):
        assert error["error"] == "skill_revoked"
    assert (found(api), found(api, status="revoked")) == ([], ["deploy-flow"])
    (version,) = api.get(f"{SKILL}/versions", chain_key=CHAIN)["versions"]
    assert version["status_reason"] == "Drops the database" and "content" not in version


def test_a_skill_without_its_chain_must_be_unique_within_reach(server, api):
    narrow = api.using(api.post("/v1/chains", chain_key="other")["api_key"])
    upload(api)
    narrow.refused(404, "POST", f"{SKILL}/revoke")
    with server.register() as stranger:
        stranger.refused(404, "POST", f"{SKILL}/revoke")
    upload(api, chain_key="other")
    assert api.refused(409, "POST", f"{SKILL}/revoke")["field"] == "chain_key"
    assert narrow.post(f"{SKILL}/revoke")["chain_key"] == "other"
    assert found(api) == ["deploy-flow"]


def test_a_peer_sees_no_skill_or_version_of_another(api):
    upload(api, tags=["peer:ana"])
    as_eva = {"chain_key": CHAIN, "peer_id": "eva"}
    assert (found(api, peer_id="eva"), found(api, peer_id="ana")) == ([], ["deploy-flow"])
    api.refused(404, "GET", SKILL, **as_eva)
    api.refused(404, "GET", f"{SKILL}/versions", **as_eva)
    upload(api)
    api.refused(404, "GET", SKILL, version=1, **as_eva)
    assert [each["version"] for each in api.get(f"{SKILL}/versions", **as_eva)["versions"]] == [2]


def test_an_id_that_no_path_could_name_is_refused(api):
    for skill_id in ("a/b", "..", "", "a\n", "\ud83d"):
        error = api.refused(422, "POST", "/v1/skills/upload", **DEPLOY | {"skill_id": skill_id})
        assert error["field"] == "skill_id"
    for skill_id in ("search", "развёртывание"):
        upload(api, skill_id=skill_id)
        assert api.get(f"/v1/skills/{skill_id}", chain_key=CHAIN)["skill_id"] == skill_id
