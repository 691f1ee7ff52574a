import json

import pytest

from ianagents.proofs import ProofError, Signer
from ianagents.proofs.bundles import verify_bundle
from tests.support.api import CHAIN
from tests.support.processes import eventually
from tests.support.servers import PASSWORD, Embedded, ianagents


def download(api, path=f"/v1/chains/{CHAIN}/bundle", **query):
    response = api.http.get(path, params=query)
    assert response.is_success, response.text
    return response.content.splitlines(keepends=True)


def checkpoint(api):
    return api.get("/v1/integrity/checkpoint", chain_key=CHAIN)


@pytest.fixture
def history(api):
    """A chain with a correction and an erasure. Gives a checkpoint from before both."""
    api.post("/v1/chains", chain_key=CHAIN, access_mode="admin")
    old, private, _ = api.append_all("old", "private", {"content": "línea\u2028\n2", "tags": ["x"]})
    earlier = checkpoint(api)
    api.supersede(old["uuid"], "new")
    api.delete(f"/v1/thoughts/{private['uuid']}")
    return earlier


def test_a_bundle_verifies_offline_and_any_change_to_it_is_caught(api, history):
    lines, vkey = download(api), api.get("/v1/integrity/key")["vkey"]
    bundle = verify_bundle(lines, vkey, history)
    assert (bundle.thoughts, bundle.erased, bundle.checkpoint.size) == (4, 1, 7)
    assert b"private" not in b"".join(lines)

    withheld = json.dumps(json.loads(lines[2]) | {"payload": None}).encode()
    for changed in (
        [line.replace(b"new", b"wen") for line in lines],
        [*lines[:2], *lines[3:]],
        [*lines[:2], lines[3], lines[2], *lines[4:]],
        [*lines[:2], withheld, *lines[3:]],
        [*lines[:-2], lines[-1]],
        lines[:-1],
        [*lines[:-1], lines[-1][:40]],
        [*lines, lines[1]],
        [],
    ):
        with pytest.raises(ProofError):
            verify_bundle(changed, vkey)
    with pytest.raises(ProofError, match="not signed with this key"):
        verify_bundle(lines, Signer("stranger", bytes(32)).vkey)
    api.append("later")
    with pytest.raises(ProofError, match="does not extend"):
        verify_bundle(lines, vkey, checkpoint(api))


def test_another_server_takes_a_bundle_with_its_uuids_hashes_and_history(api, history, tmp_path):
    file, earlier = tmp_path / "chain.bundle", tmp_path / "checkpoint"
    file.write_bytes(b"\xef\xbb\xbf" + b"".join(download(api)).replace(b"\n", b"\r\n"))
    earlier.write_text(history, newline="\r\n")
    assert (
        "extends the earlier" in ianagents("bundle", "verify", file, "--checkpoint", earlier).stdout
    )

    with Embedded(tmp_path) as other:
        theirs = other.owner()
        other.operate("bundle", "import", file)
        assert theirs.everything() == api.everything()
        assert theirs.verify() == api.verify()
        assert checkpoint(theirs).split("\n")[1:3] == checkpoint(api).split("\n")[1:3]
        assert theirs.append("new")["id"] == 5
        assert "already exists" in other.fails_to("bundle", "import", file)

        other.operate("bundle", "export", CHAIN, file)
        other.operate("bundle", "import", file, "--chain", "copy")
        assert theirs.verify("copy")["total_thoughts"] == 5

        admin = tmp_path / "admin.bundle"
        admin.write_bytes(b"".join(download(theirs, "/v1/admin/bundle")))
        assert "admin chain" in other.fails_to("bundle", "import", admin)
        theirs.refused(404, "GET", "/v1/chains/admin")

        file.write_bytes(file.read_bytes()[:-300])
        assert "NOT verified" in other.fails_to("bundle", "import", file, "--chain", "broken")
        theirs.refused(404, "GET", "/v1/chains/broken")


def test_the_admin_chain_records_who_did_what(server, api):
    owner, user = server.owner(), api.user["id"]
    server.api().post("/auth/login", email=api.email, password=PASSWORD)
    session = api.using(api.token)
    key = session.post("/auth/api-keys", name="temporary")
    session.delete(f"/auth/api-keys/{key['id']}")
    session.post("/v1/chains", chain_key=CHAIN, access_mode="admin")
    download(session)
    session.post(f"/v1/chains/{CHAIN}/page")
    session.delete(f"/v1/chains/{CHAIN}/page")
    session.delete(f"/v1/chains/{CHAIN}")

    def actions():
        logged = owner.get("/v1/admin/log")["actions"]
        return [each["action"] for each in reversed(logged) if each["actor"] == f"user:{user}"]

    eventually(lambda: "chain.deleted" in actions())
    assert actions() == [
        "user.logged_in",
        "key.created",
        "key.revoked",
        "key.created",
        "chain.exported",
        "page.published",
        "page.withdrawn",
        "chain.deleted",
    ]
    assert owner.get("/v1/admin/verify")["verified"]
    assert verify_bundle(download(owner, "/v1/admin/bundle")).checkpoint.size >= 6
    api.refused(403, "GET", "/v1/admin/log")


def test_one_audit_session_is_proved_without_the_rest_of_its_chain(api):
    api.post("/v1/chains", chain_key=CHAIN, access_mode="admin")
    earlier = checkpoint(api)
    started = api.post("/v1/audit/session/start", chain_key=CHAIN, task="Export", agent_id="cowork")
    session = {"chain_key": CHAIN, "session_id": started["session_id"]}
    for n in range(3):
        api.append(f"unrelated{n}")
        last = api.post("/v1/audit/action", **session, action="file_write", target=f"file{n}")
    api.delete(f"/v1/thoughts/{last['uuid']}")
    api.post("/v1/audit/session/complete", **session, outcome="completed", summary="Done")

    lines = download(api, "/v1/audit/session/bundle", **session, consistent_with=1)
    bundle = verify_bundle(lines, earlier=earlier)
    assert (bundle.session, bundle.erased) == ((started["session_id"], 3, True), 1)
    assert b"file1" in b"".join(lines) and b"unrelated" not in b"".join(lines)
    renamed = json.dumps(json.loads(lines[0]) | {"session_id": "audit-other"})
    for changed in ([renamed, *lines[1:]], [*lines[:2], *lines[1:]]):
        with pytest.raises(ProofError):
            verify_bundle(changed)
    for left_out in ([3], [4], [3, 4], [7, 8, 9], [9]):
        with pytest.raises(ProofError):
            verify_bundle([line for n, line in enumerate(lines) if n not in left_out])
