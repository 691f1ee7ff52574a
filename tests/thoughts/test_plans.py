import pytest

from ian_memory.lifecycle.plan_index import PlanIndex
from ian_memory.thoughts.draft import Draft
from ian_memory.thoughts.events import ThoughtAppended, ThoughtText
from tests.support.api import CHAIN


def plan(content, *tags):
    return {"content": content, "thought_type": "Plan", "tags": list(tags)}


def done(*tags, **fields):
    return {"content": "Done", "thought_type": "TaskComplete", "tags": list(tags), **fields}


@pytest.mark.parametrize("in_one_batch", [False, True])
@pytest.mark.parametrize(
    ("plans", "tags", "archived", "candidates"),
    [
        (["stripe", "stripe api", "stripe ui"], "stripe api", [0, 1], [2]),
        (["stripe ui", "docs"], "stripe", [0], []),
        (["stripe ui", "stripe api"], "stripe", [], [0, 1]),
        (["", "affect:joy"], "affect:joy stripe", [], []),
        (["peer:ana", "peer:ana x", "peer:eva x", "x"], "peer:ana x", [1], []),
    ],
)
def test_which_plans_a_completed_task_ends(api, in_one_batch, plans, tags, archived, candidates):
    # The notes put the Plans beyond the recent thoughts, which the writer always has at hand.
    earlier = [plan(f"plan {n}", *each.split()) for n, each in enumerate(plans)]
    earlier += [f"note {n}" for n in range(40)]
    if in_one_batch:
        *saved, reply = api.append_all(*earlier, done(*tags.split()))
    else:
        saved, reply = api.append_all(*earlier), api.append(**done(*tags.split()))

    assert reply["archived_plans"] == [saved[n]["uuid"] for n in archived]
    assert reply["candidate_plans"] == [saved[n]["uuid"] for n in candidates]
    live = {f"plan {n}" for n in range(len(plans)) if n not in archived}
    assert set(api.search(thought_types=["Plan"])) == live


def test_a_task_ends_a_plan_that_it_refers_to_unless_that_is_another_peers(api):
    saved = api.append_all(plan("mine", "peer:ana"), plan("hers", "peer:eva"), "a note")
    reply = api.append(**done("peer:ana", refs=[each["uuid"] for each in saved]))
    assert reply["archived_plans"] == [saved[0]["uuid"]]


def test_a_restated_task_still_ends_a_new_plan(api):
    api.append_all(plan("Deploy on Monday", "deploy"), done("deploy"))
    again = api.append(**plan("Deploy on Friday", "deploy"))
    reply = api.append(**done("deploy"))
    assert reply["dedup"] and reply["archived_plans"] == [again["uuid"]]


def test_plans_are_matched_by_their_renamed_tags(api):
    saved = api.append(**plan("Fix it", "bugfix"))
    api.post("/v1/tags/rename", chain_key=CHAIN, **{"from": "bugfix", "to": "bug"})
    assert api.append(**done("bug"))["archived_plans"] == [saved["uuid"]]


def test_among_many_plans_the_oldest_match_is_ended_and_the_newest_are_candidates(api):
    others = [plan(f"plan {n}", "shop", f"part-{n}") for n in range(100)]
    saved = [each["uuid"] for each in api.append_all(plan("first", "shop"), *others)]
    reply = api.append(**done("shop", refs=[saved[-1]]))
    assert set(reply["archived_plans"]) == {saved[0], saved[-1]}
    assert reply["candidate_plans"] == saved[-21:-1]


async def test_the_writer_is_sent_only_the_plans_that_bear_on_a_task():
    index = PlanIndex()
    for n in range(1000):
        tags = ("shop", f"part-{n}") if n % 2 else ("shop", f"peer:{n}")
        index.apply(
            ThoughtAppended(
                subject=str(n),
                payload=ThoughtText("A plan", tags),
                id=n + 1,
                agent_id="a",
                thought_type="Plan",
                role="Memory",
                importance=0.5,
                content_hash="",
                chain_hash="",
            )
        )
    task = Draft(agent_id="a", text=ThoughtText("Done", ("shop", "part-1")))
    assert await index.bearing_on([task], now=0) == ("1", *map(str, range(959, 1000, 2)))
