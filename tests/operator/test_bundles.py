import json

import pytest

from ian_common.ids import new_uuid
from ian_common.log.rows import Body
from ian_memory.integrity.evidence import Disclosed
from ianagents.proofs import Checkpoint, ProofError, Signer, leaf_hash
from ianagents.proofs.bundles import FORMAT, VERSION, verify_bundle
from tests.support.api import CHAIN
from tests.support.operating import command, fails_to, operate
from tests.support.processes import eventually
from tests.support.servers import PASSWORD, Embedded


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


def test_the_command_says_what_is_wrong_with_a_file(api, history, tmp_path):
    file, earlier, whole = tmp_path / "bundle", tmp_path / "checkpoint", b"".join(download(api))
    file.write_bytes(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n"))
    earlier.write_text(f"{history}\n", newline="\r\n")
    verify = ("bundle", "verify", file, "--checkpoint", earlier)
    assert "extends the earlier" in command(*verify)

    assert "verifier key is malformed" in command(*verify[:3], "--vkey", "", expect=1)
    api.append("elsewhere", chain_key="other")
    for note, said in [
        ('{"error": "unauthenticated"}', "earlier checkpoint cannot be used"),
        (api.get("/v1/integrity/checkpoint", chain_key="other"), "of another chain"),
    ]:
        earlier.write_text(note)
        assert said in command(*verify, expect=1)
    for content in (b"", b"PK\x03\x04\xff\xfe", b"[1]", b"[" * 100_000, b'{"format": "csv"}'):
        file.write_bytes(content)
        assert "not an ianagents bundle" in command(*verify[:3], expect=1)


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    with Embedded(tmp_path_factory.mktemp("other")) as other:
        yield other


def test_another_server_takes_a_bundle_with_its_uuids_hashes_and_history(
    api, history, other, tmp_path
):
    file, theirs = tmp_path / "chain.bundle", other.owner()
    file.write_bytes(b"\xef\xbb\xbf" + b"".join(download(api)).replace(b"\n", b"\r\n"))
    other.operate("bundle", "import", file)
    assert theirs.everything() == api.everything()
    assert theirs.verify() == api.verify()
    assert checkpoint(theirs).split("\n")[1:3] == checkpoint(api).split("\n")[1:3]
    assert theirs.append("new")["id"] == 5
    assert "already exists" in fails_to(other, "bundle", "import", file)

    operate(other, "bundle", "export", CHAIN, file)
    operate(other, "bundle", "import", file, "--chain", "copy")
    assert theirs.verify("copy")["total_thoughts"] == 5
    for name in (CHAIN, "copy"):
        theirs.delete(f"/v1/chains/{name}")


def test_what_cannot_be_imported_leaves_no_chain(other, tmp_path):
    file, theirs = tmp_path / "chain.bundle", other.owner()
    theirs.append("one", chain_key="source")
    whole = b"".join(download(theirs, "/v1/chains/source/bundle"))
    eventually(lambda: theirs.get("/v1/admin/log")["total"])
    chains = other.sql("SELECT id FROM chains ORDER BY id")
    erasure = {"kind": "thought.erased", "subject": new_uuid(), "positions": [5]}
    for content, said in [
        (whole[:-300], "NOT verified"),
        (b"".join(download(theirs, "/v1/admin/bundle")), "admin chain"),
        (self_signed(f"a/{new_uuid()}/0", {"kind": "from.the_future"}), "Upgrade"),
        (self_signed(f"a/{new_uuid()}/0", erasure), "would not verify"),
        (self_signed("a/chain/0", erasure), "by its UUID"),
        (self_signed("another log", erasure), "not the checkpoint of a chain"),
    ]:
        file.write_bytes(content)
        assert said in fails_to(other, "bundle", "import", file, "--chain", "broken")
    file.write_bytes(whole)
    assert "letters, digits" in fails_to(other, "bundle", "import", file, "--chain", "a b")
    assert "Did you mean source" in fails_to(other, "bundle", "export", "sauce", file)
    assert file.read_bytes() == whole
    assert other.sql("SELECT id FROM chains ORDER BY id") == chains


def test_a_signers_name_cannot_drive_the_terminal(tmp_path):
    file = tmp_path / "chain.bundle"
    file.write_bytes(self_signed(f"a/{new_uuid()}/0", {"kind": "any"}, name="a\x1b[8m"))
    assert r"Signed by a\u001b[8m+" in command("bundle", "verify", file)


def self_signed(origin, skeleton, name="a"):
    signer = Signer(name, bytes(32))
    body = Body(bytes(16), json.dumps(skeleton | {"position": 0}).encode(), bytes(16), b"")
    lines = (
        {"format": FORMAT, "version": VERSION, "chain_key": "chain", "vkey": signer.vkey},
        Disclosed.of(body).model_dump(mode="json"),
        {"checkpoint": signer.sign(Checkpoint(origin, 1, leaf_hash(body.leaf())))},
    )
    return "\n".join(map(json.dumps, lines)).encode()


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
    session.post("/v1/workspaces", workspace_key="other")
    session.post("/v1/workspaces/other/assign-chain", chain_key=CHAIN)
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
        "member.added",
        "chain.moved",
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
