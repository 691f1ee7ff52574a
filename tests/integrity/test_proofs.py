import json
import shutil
import subprocess
from base64 import b64decode

import pytest

from ian_memory.project.changes import relationship_uuid
from ianagents.proofs import ProofError, open_checkpoint, verify_consistency, verify_event
from tests.support.api import CHAIN
from tests.support.processes import ROOT, eventually, missing
from tests.support.project import Memory


def checkpoint(api):
    return api.get("/v1/integrity/checkpoint", chain_key=CHAIN)


@pytest.fixture
def evidence(api):
    saved = api.append_all(*"abcde")
    old = checkpoint(api)
    api.append_all(*"fghijk")
    between = {"chain_key": CHAIN, "from": 5, "to": 11}
    return {
        "vkey": api.get("/v1/integrity/key")["vkey"],
        "old": old,
        "inclusion": api.get("/v1/integrity/proof", chain_key=CHAIN, uuid=saved[2]["uuid"]),
        "consistency": api.get("/v1/integrity/consistency", **between)["proof"],
    }


def test_a_thought_is_proved_offline(api, evidence):
    vkey, inclusion = evidence["vkey"], evidence["inclusion"]
    old = open_checkpoint(evidence["old"], vkey)
    new, (_, skeleton, payload, _) = verify_event(inclusion, vkey)

    assert (old.size, new.size, new.epoch) == (5, 11, 0)
    assert new.chain_uuid == api.get(f"/v1/chains/{CHAIN}")["project_uuid"]
    assert (skeleton["id"], skeleton["agent_id"], payload["content"]) == (3, "tester", "c")
    verify_consistency(5, 11, list(map(b64decode, evidence["consistency"])), old.root, new.root)
    with pytest.raises(ProofError):
        verify_event(inclusion | {"payload": '{"content":"forged"}'}, vkey)


def test_the_verifier_of_the_go_project_accepts_our_proofs(evidence):
    if not shutil.which("go"):
        missing("This needs Go.")

    def run(given):
        folder = ROOT / "tests" / "support" / "go_verifier"
        return subprocess.run(
            ["go", "run", "."], cwd=folder, input=json.dumps(given), text=True, capture_output=True
        )

    accepted = run(evidence)
    assert accepted.returncode == 0, accepted.stderr
    assert "invalid transparency proof" in run(evidence | {"consistency": []}).stderr


def test_a_proof_shows_a_peer_nothing_of_another(api):
    memory, ana = Memory.create(api, access_mode="admin"), {"peer_id": "ana"}
    entry, shared = memory.upsert("Dr Ruiz", **ana), memory.upsert("Clinic")
    thought, erased = api.append_all(*({"content": c, "tags": ["peer:ana"]} for c in "ab"))
    api.delete(f"/v1/thoughts/{erased['uuid']}")
    hers = [thought, entry, memory.record("Diagnosis", entry, **ana)]
    memory.relate(entry, "works at", shared, **ana)
    unowned = [erased, {"uuid": relationship_uuid(entry["uuid"], shared["uuid"])}]

    def statuses(subjects, **peer):
        asked = ({"chain_key": CHAIN, "uuid": each["uuid"], **peer} for each in subjects)
        return {api.send("GET", "/v1/integrity/proof", **each).status_code for each in asked}

    assert statuses(hers + unowned, peer_id="bob") == {404}
    assert statuses([shared, api.append("for all")], peer_id="bob") == {200}
    assert statuses(hers, **ana) == statuses(hers + unowned) == {200}


def test_sizes_beyond_the_tree_are_refused(api):
    api.append("one")
    for sizes in ({"from": 1, "to": 2}, {"from": 2, "to": 1}, {"from": -1}):
        api.refused(422, "GET", "/v1/integrity/consistency", chain_key=CHAIN, **sizes)


@pytest.fixture
def rolled_back(server, api):
    """A chain whose rows are put back as they were at three thoughts, after five were signed."""
    api.append_all(*"abc")
    uuid = api.get(f"/v1/chains/{CHAIN}")["project_uuid"]
    ((chain,),) = server.sql("SELECT id FROM chains WHERE uuid = $1", uuid)
    records = server.sql("SELECT * FROM records WHERE chain_id = $1", chain)
    api.append_all(*"de")
    # Nobody asks for a checkpoint: the server must have made one by itself.
    signed = (
        "SELECT FROM cursors WHERE chain_id = $1 AND consumer = 'checkpoints' AND next_position = 5"
    )
    eventually(lambda: server.sql(signed, chain))
    server.sql("DELETE FROM events WHERE chain_id = $1 AND position >= 3", chain)
    server.sql("UPDATE chains SET size = 3 WHERE id = $1", chain)
    server.sql("DELETE FROM records WHERE chain_id = $1", chain)
    for record in records:
        server.sql("INSERT INTO records VALUES ($1, $2, $3, $4)", *record)
    yield
    server.sql("DELETE FROM chains WHERE id = $1", chain)


def test_a_rolled_back_database_is_caught(api, rolled_back):
    assert api.verify()["broken_at"].items() >= {"issue": "rolled_back", "position": 3}.items()


def test_a_history_rewritten_with_every_hash_right_is_caught_and_never_signed(api, rolled_back):
    api.append_all(*"xyz")
    assert api.verify()["broken_at"]["issue"] == "history_rewritten"
    refusal = api.refused(500, "GET", "/v1/integrity/checkpoint", chain_key=CHAIN)
    assert refusal["error"] == "history_changed"
