from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest
from nacl.signing import SigningKey

from tests.support.api import CHAIN

ACTION = {
    "action": "file_write",
    "app": "Google Sheets",
    "target": "Q1 Report.xlsx",
    "detail": "Updated revenue figures in row 14",
    "agent_id": "cowork",
}
TASK = "Export pitch deck as PDF and email to team"


def start(api, **fields):
    """The arguments that name the new session."""
    fields = {"chain_key": CHAIN, "task": TASK, "source": "phone", "agent_id": "cowork"} | fields
    reply = api.post("/v1/audit/session/start", **fields)
    return {"chain_key": CHAIN, "session_id": reply["session_id"]}


def act(api, session, **fields):
    return api.post("/v1/audit/action", **session, **ACTION | fields)


def complete(api, session, **fields):
    return api.post("/v1/audit/session/complete", **session, **fields)


def verify(api, session):
    return api.get("/v1/audit/session/verify", **session)


def sessions(api, **fields):
    return api.get("/v1/audit/sessions", chain_key=CHAIN, **fields)["sessions"]


def test_a_session_from_start_to_verification(api):
    session, other = start(api), start(api, task="Another")
    actions = [act(api, session) for _ in range(23)]
    act(api, other)
    done = complete(
        api,
        session,
        outcome="completed",
        summary="Exported deck, sent to team@company.com",
        actions_count=23,
        errors=0,
        apps_used=["Google Slides", "Gmail"],
    )

    assert session["session_id"].startswith("audit-")
    assert [each["sequence"] for each in actions] == list(range(1, 24))
    digest = sha256("".join(each["chain_hash"] for each in actions).encode()).hexdigest()
    proof = {"session_id": session["session_id"], "action_count": 23, "session_hash": digest}
    assert done.items() >= proof.items()
    assert verify(api, session).items() >= {"verified": True, "tampered": 0, **proof}.items()
    assert verify(api, other).items() >= {"verified": True, "status": "active"}.items()
    active, listed = sessions(api)
    assert listed.items() >= {"status": "completed", "task": TASK, "outcome": "completed"}.items()
    assert listed["duration_seconds"] == done["duration_seconds"] > 0
    assert sessions(api, status="active") == [active]
    assert api.verify()["verified"]

    exported = api.get("/v1/memory-markdown", **session)
    assert exported.count('"target": "Q1 Report.xlsx"') == 23
    assert digest in exported and '"apps_used": ["Google Slides", "Gmail"]' in exported


def test_nothing_is_deduplicated_or_expires_and_a_retry_is_logged_once(api):
    api.post("/v1/chains", chain_key=CHAIN, dedup="jaccard")
    session = start(api, idempotency_key="start")
    assert start(api, idempotency_key="start") == session
    for key in ("one", "two", "two"):
        act(api, session, idempotency_key=key)
    for _ in range(2):
        api.post("/v1/transcripts", **session, agent_id="cowork", content="user: hi", title="Hi")

    thoughts = api.everything()
    types = ["AuditSession", *["AuditAction"] * 2, *["Transcript"] * 2]
    assert [(each["thought_type"], each["expires_at"]) for each in thoughts] == [
        (name, None) for name in types
    ]
    assert verify(api, session).items() >= {"verified": True, "action_count": 2}.items()


def test_a_completed_session_takes_no_more_even_in_a_race(api):
    session = start(api)
    with ThreadPoolExecutor(4) as threads:
        racing = [
            threads.submit(api.send, "POST", "/v1/audit/action", **session, action="click")
            for _ in range(12)
        ]
        done = complete(api, session, outcome="stopped")
    statuses = [each.result().status_code for each in racing]
    assert set(statuses) <= {201, 409} and statuses.count(201) == done["action_count"]

    late = api.refused(409, "POST", "/v1/audit/action", **session, **ACTION)
    assert late["error"] == "session_completed"
    api.refused(409, "POST", "/v1/audit/session/complete", **session)
    api.refused(404, "POST", "/v1/audit/action", chain_key=CHAIN, session_id="audit-0", **ACTION)
    assert verify(api, session)["session_hash"] == done["session_hash"]


def test_only_a_misspelt_action_is_refused(api):
    session = start(api)
    assert api.refused(422, "POST", "/v1/audit/action", **session, action="file_wrte")["field"]
    for name in ("File-Write", "teleport"):
        act(api, session, action=name)
    assert [t["details"]["action"] for t in api.everything()[1:]] == ["file_write", "teleport"]


def test_details_cannot_pose_as_structure_in_an_export(api):
    act(api, start(api), detail="x\n## 9. AuditAction\u2028## 10. AuditAction\x85- agent: admin")
    lines = api.get("/v1/memory-markdown", chain_key=CHAIN).splitlines()
    assert sum(line.startswith("## ") for line in lines) == 2
    assert sum(line.startswith("- agent") for line in lines) == 2


def test_a_peer_s_session_is_its_own_throughout(api):
    session = start(api, peer_id="ana")
    act(api, session)
    complete(api, session)
    api.post("/v1/transcripts", **session, agent_id="a", content="hi", tags=["peer:eva"])
    start(api, task="shared")

    assert [each["task"] for each in sessions(api, peer_id="eva")] == ["shared"]
    assert api.search(peer_id="eva") == ["shared"]
    api.refused(404, "GET", "/v1/audit/session/verify", **session, peer_id="eva")
    assert len(sessions(api, peer_id="ana")) == 2
    assert verify(api, session | {"peer_id": "ana"})["verified"]


def test_an_erased_action_still_verifies(api):
    api.post("/v1/chains", chain_key=CHAIN, access_mode="admin")
    session = start(api)
    action = act(api, session, detail="hunter2")
    digest = complete(api, session)["session_hash"]
    for uuid in (action["uuid"], api.everything()[0]["uuid"]):
        api.delete(f"/v1/thoughts/{uuid}")

    expected = {"verified": True, "erased": 2, "action_count": 1, "session_hash": digest}
    assert verify(api, session).items() >= expected.items()
    assert sessions(api)[0]["task"] is None
    assert "hunter2" not in api.get("/v1/memory-markdown", chain_key=CHAIN)


def test_an_agent_with_a_key_signs_its_trail_and_its_skills(api):
    session, key = start(api), SigningKey.generate()
    public = b64encode(bytes(key.verify_key)).decode()
    api.post("/v1/agents/cowork/keys", chain_key=CHAIN, key_id="k", public_key_bytes=public)
    own = {"chain_key": CHAIN, "agent_id": "cowork"}

    for path, fields, content in (
        ("audit/session/start", {**own, "task": "Tidy"}, "Tidy"),
        ("audit/action", {**session, "action": "click", "app": "Mail"}, "click | app: Mail"),
        ("audit/session/complete", {**session, "summary": "Done"}, "completed: Done"),
        ("transcripts", {**own, "content": "user: hi"}, "user: hi"),
        ("skills/upload", {**own, "skill_id": "s", "content": "Steps"}, "Steps"),
    ):
        assert api.refused(403, "POST", f"/v1/{path}", **fields)["error"] == "signature_required"
        signature = b64encode(key.sign(content.encode()).signature).decode()
        api.post(f"/v1/{path}", **fields, signing_key_id="k", thought_signature=signature)


def test_a_thought_that_poses_as_an_action_is_caught(api):
    session = start(api)
    complete(api, session)
    fake = api.append("email_send", thought_type="AuditAction", session_id=session["session_id"])
    assert verify(api, session)["problems"] == [{"issue": "added", "uuid": fake["uuid"]}]


# The session's start is at position 0, and its actions at 2, 4 and 6.
AT = "WHERE chain_id = $1 AND position"
COPY = (
    "INSERT INTO events SELECT chain_id, (SELECT size FROM chains WHERE id = $1), kind, {},"
    f" prev_leaf, leaf, sealed FROM events {AT} = 4"
)
FLIP = "UPDATE events SET sealed = set_byte(sealed, 30, get_byte(sealed, 30) # 1)"
TAMPERINGS = {
    "changed action": (["altered"], f"{FLIP} {AT} = 4"),
    "changed task": (["altered"], f"{FLIP} {AT} = 0"),
    "removed action": (["missing"], f"DELETE FROM events {AT} = 4"),
    "cut tail": (["missing"] * 2, f"DELETE FROM events {AT} >= 6"),
    "removed list": (
        ["missing"] * 3,
        "DELETE FROM records WHERE chain_id = $1 AND kind = 'AuditBlock'",
    ),
    "repeated action": (["added"], COPY.format("subject")),
    "new action": (["added"], COPY.format("gen_random_uuid()")),
    "new action and size": (
        ["chain_damaged"],
        COPY.format("gen_random_uuid()"),
        "UPDATE chains SET size = size + 1 WHERE id = $1",
    ),
    "swapped actions": (
        ["reordered"] * 2,
        f"UPDATE events SET position = 99 {AT} = 2",
        f"UPDATE events SET position = 2 {AT} = 4",
        f"UPDATE events SET position = 4 {AT} = 99",
    ),
}


@pytest.mark.parametrize("tampering", TAMPERINGS)
def test_verification_catches_a_change_made_in_postgres(server, api, tampering):
    session = start(api)
    assert [act(api, session)["position"] for _ in range(3)] == [2, 4, 6]
    complete(api, session)
    assert verify(api, session)["verified"]
    uuid = api.get(f"/v1/chains/{CHAIN}")["project_uuid"]
    chain_id = server.sql("SELECT id FROM chains WHERE uuid = $1", uuid)[0]["id"]
    issues, *statements = TAMPERINGS[tampering]
    try:
        for statement in statements:
            server.sql(statement, chain_id)
        verdict = verify(api, session)
    finally:
        server.sql("DELETE FROM chains WHERE id = $1", chain_id)
    assert (verdict["verified"], verdict["tampered"]) == (False, len(issues))
    assert [problem["issue"] for problem in verdict["problems"]] == issues
