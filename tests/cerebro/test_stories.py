"""The stories of docs/cerebro.md, with their numbers."""

from pytest import approx

from tests.support.api import CHAIN
from tests.support.cerebro import Nora
from tests.support.lifecycle import act, detail


def test_pressure_rises_and_falls(api):
    nora = Nora(api)

    def pressure():
        (drive,) = nora.read("drives")["drives"]
        return approx(drive["pressure"], abs=0.005)

    drive = nora.write("drives", "I want news of my people", name="connection", occurred_at="18h")
    assert pressure() == 0.75
    nora.write(f"drives/{drive['uuid']}/satisfy", "A short chat", amount=0.5)
    assert pressure() == 0.25
    revised = nora.write("drives", "I want news", name="connection", hours_to_full=12)
    assert revised["supersedes"] == drive["uuid"] and pressure() == 0.5
    nora.write(f"drives/{revised['uuid']}/satisfy", "A long talk")
    assert pressure() == 0
    assert api.post(f"/v1/cerebro/drives/{revised['uuid']}/retire")["archived"]
    assert nora.read("drives") == {"drives": [], "total": 0}


def test_three_predictions_make_a_brier_score(api):
    nora = Nora(api)
    late = nora.write("predictions", "It snows", probability=0.5, due_at="2020-01-01")
    assert nora.read("calibration") == {"resolved": 0, "brier_score": None, "bands": []}
    for content, probability, came_true in [
        ("Ana passes her exam", 0.9, True),
        ("The parcel comes on Monday", 0.7, False),
        ("Ben cancels dinner", 0.2, False),
    ]:
        uuid = nora.predict(content, probability)["uuid"]
        nora.write(f"predictions/{uuid}/resolve", "Now we know", came_true=came_true)

    calibration = nora.read("calibration")
    assert (calibration["resolved"], calibration["brier_score"]) == (3, 0.18)
    bands = [(band["mean_probability"], band["came_true_rate"]) for band in calibration["bands"]]
    assert bands == [(0.2, 0), (0.7, 0), (0.9, 1)]
    (overdue,) = nora.read("predictions", status="overdue")["predictions"]
    assert (overdue["uuid"], overdue["content"]) == (late["uuid"], "It snows")


def test_a_procedure_outranks_another_after_it_succeeds(api):
    nora = Nora(api)

    def ranking():
        asked = {"chain_key": CHAIN, "situation": "my deploy is failing"}
        found = api.post("/v1/cerebro/procedures/match", **asked)["procedures"]
        return [(each["content"], each["score"]) for each in found]

    back = nora.write("procedures", "Roll back", situation="The deploy failed")
    retry = nora.write("procedures", "Retry", situation="The deploy failed")
    nora.write("procedures", "Water it", situation="The fern droops")
    assert ranking() == [("Retry", 0.5), ("Roll back", 0.5)]
    nora.write(f"procedures/{back['uuid']}/outcome", "Up again", success=True)
    assert ranking() == [("Roll back", 0.667), ("Retry", 0.5)]
    nora.write(f"procedures/{retry['uuid']}/outcome", "Same error", success=False)
    assert ranking() == [("Roll back", 0.667), ("Retry", 0.333)]
    records = [(p["successes"], p["failures"]) for p in nora.read("procedures")["procedures"]]
    assert records == [(1, 0), (0, 0), (0, 1)]


def test_a_rupture_is_repaired(api):
    nora = Nora(api)

    def count(peer, status):
        return nora.read("ruptures", peer_id=peer, status=status)["total"]

    about = {"peer_id": "ana", "severity": 0.8, "occurred_at": "2d"}
    rupture = nora.write("ruptures", "I forgot Ana's interview", **about)
    assert (count("ana", "open"), count("ben", "open")) == (1, 0)
    repair = nora.write(f"ruptures/{rupture['uuid']}/repair", "I apologised, and she laughed")
    assert (count("ana", "open"), count("ana", "repaired"), count("ben", "repaired")) == (0, 1, 0)
    (listed,) = nora.read("ruptures")["ruptures"]
    assert (listed["severity"], listed["repaired_by"]) == (0.8, repair["uuid"])
    assert detail(api, repair)["tags"] == ["peer:ana"]


def test_a_belief_is_promoted_into_the_prompt(api):
    nora = Nora(api)
    nora.skill("soul", "I am Nora.")
    truth = nora.believe("I tell the truth even when it stings")
    lie = nora.believe("A white lie is a kindness")
    assert nora.link(truth, lie, "contradicts").status_code == 201
    conflicts = nora.read("self/conflicts")
    assert [(c["from"], c["to"]) for c in conflicts["conflicts"]] == [(truth["uuid"], lie["uuid"])]
    assert nora.read("self")["edges"] == conflicts["conflicts"]
    act(api, lie, "archive")
    assert nora.read("self/conflicts")["total"] == 0

    assert "stings" not in nora.assemble()["prompt"]
    assert nora.promote(truth)["pinned"]
    assert "\n- I tell the truth even when it stings\n" in nora.assemble()["prompt"]
    assert [node["anchor"] for node in nora.read("self")["nodes"]] == [True]


def test_a_concept_has_a_weight_and_an_affect(api):
    for importance, tags in [(0.8, ["affect:frustration"]), (0.4, ["affect:pride"]), (0.3, [])]:
        api.append(f"Work, at {importance}", concepts=["work"], importance=importance, tags=tags)
    api.append("Ben's work", concepts=["work"], tags=["peer:ben", "affect:joy"])
    affect = {"frustration": 0.8, "pride": 0.4}
    assert Nora(api).read("concepts", peer_id="ana")["concepts"] == [
        {"concept": "work", "count": 3, "weight": 1.5, "affect": affect}
    ]


async def test_verdicts_measure_the_router(api):
    async with api.mcp(chain=CHAIN, agent="nora") as tools:
        routed = await tools.call("route", text="I'm exhausted")
        assert (routed["state"], routed["state_cues"]) == ("cansado", ["exhausted"])
        await tools.call("routing_verdict", content="I'm exhausted")
        await tools.call("routing_verdict", content="Running on fumes", state="cansado")
        report = await tools.call("routing_verdicts")
    states = [(each["routed_state"], each["state"]) for each in report["verdicts"]]
    assert states == [("casual", "cansado"), ("cansado", "cansado")]
    assert report["state_accuracy"] == 0.5
