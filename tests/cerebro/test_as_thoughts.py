"""What holds for any thought holds for Cerebro's."""

from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest
from nacl.signing import SigningKey

from tests.support.api import CHAIN, error_of
from tests.support.cerebro import SOON, Nora
from tests.support.lifecycle import act, detail, erase, fork

OPENINGS = {
    "drives": {"name": "rest"},
    "predictions": {"probability": 0.9, "due_at": SOON},
    "ruptures": {},
    "procedures": {"situation": "It rains"},
    "verdicts": {},
}
FOLLOW_UPS = {
    "drives": ("satisfy", {}),
    "predictions": ("resolve", {"came_true": True}),
    "ruptures": ("repair", {}),
    "procedures": ("outcome", {"success": True}),
}


def open_all(nora, **fields):
    return {
        path: nora.write(path, "A secret", peer_id="ana", **own | fields)
        for path, own in OPENINGS.items()
    }


def follow_ups(opened):
    return [
        (f"{path}/{opened[path]['uuid']}/{verb}", own) for path, (verb, own) in FOLLOW_UPS.items()
    ]


def at_once(send):
    with ThreadPoolExecutor(6) as pool:
        return list(pool.map(send, range(6)))


@pytest.mark.parametrize("path", ["predictions", "ruptures"])
def test_racing_endings_have_one_winner(api, path):
    nora, (verb, fields) = Nora(api), FOLLOW_UPS[path]
    uuid = nora.write(path, "Open", peer_id="ana", **OPENINGS[path])["uuid"]
    replies = at_once(lambda n: nora.send(f"{path}/{uuid}/{verb}", f"Ending {n}", **fields))
    (winner,) = [each.json() for each in replies if each.is_success]
    named = [error_of(each, 409)["superseded_by"] for each in replies if not each.is_success]
    assert named == [winner["uuid"]] * 5 and len(api.everything()) == 2


def test_racing_settings_of_one_name_leave_one_drive(api):
    nora = Nora(api)
    nora.write("drives", "Ana's own", name="rest", peer_id="ana")
    at_once(lambda n: nora.write("drives", f"Version {n}", name="rest"))
    assert (nora.read("drives", peer_id="ben")["total"], nora.read("drives")["total"]) == (1, 2)


def test_a_resolution_can_be_retried_and_undone(api):
    nora = Nora(api)
    prediction = nora.predict("Rain", 0.9)
    path = f"predictions/{prediction['uuid']}/resolve"
    first, again = (nora.write(path, "Dry", came_true=False, idempotency_key="k") for _ in "12")
    assert first == again and nora.read("calibration")["brier_score"] == 0.81
    act(api, prediction, "unsupersede")
    nora.write(path, "Wet after all", came_true=True)
    assert nora.read("calibration")["brier_score"] == 0.01


def test_a_peer_neither_sees_nor_changes_anothers(api):
    nora = Nora(api)
    for path, fields in follow_ups(open_all(nora)):
        error_of(nora.send(path, "From Ben", peer_id="ben", **fields), 404)
        assert detail(api, nora.write(path, "Noted", **fields))["tags"] == ["peer:ana"]
    anas, bens = (nora.believe(f"Of {peer}", tags=[f"peer:{peer}"]) for peer in ("ana", "ben"))
    shared = nora.believe("Of nobody")
    assert error_of(nora.link(anas, bens, "supports"), 422)["field"] == "to"
    assert detail(api, nora.link(shared, anas, "contradicts").json())["tags"] == ["peer:ana"]
    api.refused(404, "POST", f"/v1/cerebro/self/{anas['uuid']}/promote", peer_id="ben")

    for path in [*OPENINGS, "self/conflicts"]:
        assert [nora.read(path, peer_id=peer)["total"] for peer in ("ana", "ben")] == [1, 0], path
    assert [nora.read("calibration", peer_id=p)["resolved"] for p in ("ana", "ben")] == [1, 0]


def test_an_agent_with_a_key_must_sign_every_write(api):
    nora, key = Nora(api), SigningKey.generate()
    ends = nora.believe("One"), nora.believe("Another")
    public = {"key_id": "k", "public_key_bytes": b64encode(bytes(key.verify_key)).decode()}
    api.post("/v1/agents/nora/keys", chain_key=CHAIN, **public)
    signature = b64encode(key.sign(b"A secret").signature).decode()
    signed = {"signing_key_id": "k", "thought_signature": signature}

    openings = [(path, own | {"peer_id": "ana"}) for path, own in OPENINGS.items()]
    for path, fields in [*follow_ups(open_all(nora, **signed)), *openings]:
        assert error_of(nora.send(path, "A secret", **fields), 403)["error"] == "signature_required"
        assert detail(api, nora.write(path, "A secret", **fields | signed))["signature_verified"]
    error_of(nora.link(*ends, "supports"), 403)


def test_what_is_erased_leaves_every_list_and_score(api):
    nora = Nora(api)
    nora.skill("soul", "I am Nora.")
    opened, belief = open_all(nora), nora.believe("A secret")
    nora.promote(belief)
    for path, fields in follow_ups(opened):
        nora.write(path, "Noted", **fields)
    assert nora.assemble(peer_id="ana")["prompt"].count("A secret") == 2

    for thought in [*opened.values(), belief]:
        erase(api, thought)
    assert [nora.read(path)["total"] for path in [*OPENINGS, "self"]] == [0] * 6
    assert nora.read("calibration")["resolved"] == 0
    assert "secret" not in nora.assemble(peer_id="ana")["prompt"]


def test_a_fork_keeps_the_record(api):
    nora = Nora(api)
    for path, fields in follow_ups(open_all(nora, occurred_at="2d")):
        nora.write(path, "Noted", **fields)
    fork(api, CHAIN, "copy", include_superseded=True)
    copy = Nora(api, "copy")
    assert copy.read("calibration")["brier_score"] == 0.01
    assert copy.read("procedures")["procedures"][0]["successes"] == 1
    assert copy.read("drives")["drives"][0]["pressure"] < 0.01


def test_plain_appends_are_listed(api):
    for thought_type in ("Drive", "Prediction", "Rupture", "Procedure"):
        api.append(f"A plain {thought_type}", thought_type=thought_type)
    assert [Nora(api).read(path)["total"] for path in FOLLOW_UPS] == [1] * 4


def test_bad_input_names_its_field_and_saves_nothing(api):
    nora = Nora(api)
    uuid = api.append("Only an insight")["uuid"]
    for field, path, fields in [
        ("uuid", f"ruptures/{uuid}/repair", {}),
        ("due_at", "predictions", {"probability": 0.5, "due_at": "3d"}),
        ("probability", "predictions", {"probability": 70, "due_at": SOON}),
        ("peer_id", "ruptures", {}),
        ("hours_to_full", "drives", {"name": "rest", "hours_to_full": 0}),
        ("state", "verdicts", {"state": "sleepy"}),
    ]:
        assert error_of(nora.send(path, "Text", **fields), 422)["field"] == field
    api.refused(422, "POST", f"/v1/cerebro/self/{uuid}/promote")
    api.refused(422, "POST", f"/v1/cerebro/drives/{uuid}/retire")
    assert len(api.everything()) == 1
