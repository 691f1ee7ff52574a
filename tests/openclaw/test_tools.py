import json
import re
import runpy

from tests.openclaw.bots import ANA, BEN, PLUGIN, TOOLS, turn
from tests.support.api import CHAIN, contents


def found(bot, session, **fields):
    return contents(json.loads(bot.tool(session, "search", **fields)))


def test_the_schemas_are_the_servers():
    generator = runpy.run_path(str(PLUGIN / "generate.py"))
    is_current = generator["TARGET"].read_text() == generator["operations"]()
    assert is_current, "Run `python plugins/openclaw-claw/generate.py`."


def test_all_17_tools_work_and_none_shows_another_peers_thought(api, bot):
    secret = api.append("Zephyr is a parrot.", tags=["peer:telegram:2", "zephyr"], importance=1)
    api.append("Elsewhere.", chain_key="zephyr")
    one, other = (
        json.loads(bot.tool(ANA, "append", content=text, tags=["bird"]))["uuid"]
        for text in ("Quillon is a parrot.", "Seeds are cheap.")
    )
    calls = {
        "info": ({}, "version"),
        "list_chains": ({}, CHAIN),
        "get_chain": ({}, "thought_count"),
        "verify_integrity": ({}, "true"),
        "recent_context": ({}, "Quillon"),
        "search": ({"text": "parrot"}, "Quillon"),
        "get_thought": ({"uuid": one}, "Quillon"),
        "memory_markdown": ({"tags_any": ["bird", "zephyr"]}, "Quillon"),
        "rename_tag": ({"from": "bird", "to": "pet"}, '"updated":2'),
        "list_tags": ({}, "pet"),
        "strengthen": ({"from": one, "to": other}, other),
        "related": ({"seeds": [one, secret["uuid"]]}, "Seeds are cheap"),
        "activate": ({"context": "parrot"}, "Quillon"),
        "pin": ({"uuid": one}, '"pinned":true'),
        "unpin": ({"uuid": one}, '"pinned":false'),
        "archive": ({"uuid": one}, '"archived":true'),
    }
    assert {f"ianagents_{name}" for name in (*calls, "append")} == set(TOOLS) and len(TOOLS) == 17
    for name, (arguments, expected) in calls.items():
        reply = bot.tool(ANA, name, is_owner=True, **arguments)
        assert expected in reply and "zephyr" not in reply.lower(), name


def test_the_model_cannot_reach_past_its_peer(api, bot):
    bens = api.append("Ben's.", tags=["peer:telegram:2"])["uuid"]
    shared = api.append("Everyone's.", tags=["old"])["uuid"]
    plan = api.append("Everyone's plan.", thought_type="Plan")["uuid"]
    api.append("Elsewhere.", chain_key="other")
    before = api.everything()
    assert "peer_id: unknown" in bot.refused(ANA, "search", peer_id="telegram:2")
    assert "chain_key" in bot.refused(ANA, "search", chain_key="other")
    assert "UUID" in bot.refused(ANA, "get_thought", uuid="..")
    for name in ("get_thought", "archive", "pin", "unpin"):
        assert bens in bot.refused(ANA, name, uuid=bens)
    assert bens in bot.refused(ANA, "strengthen", **{"from": shared, "to": bens})
    assert "owner" in bot.refused(ANA, "strengthen", **{"from": shared, "to": plan})
    done = {"content": "Done.", "thought_type": "TaskComplete"}
    assert bens in bot.refused(ANA, "append", **done, refs=[{"uuid": bens}])
    assert "owner" in bot.refused(ANA, "append", **done, refs=[plan])
    assert "refs" in bot.refused(ANA, "append", **done, refs=json.dumps([plan]))
    assert "owner" in bot.refused(ANA, "archive", uuid=shared)
    assert "owner" in bot.refused(ANA, "rename_tag", **{"from": "old", "to": "new"})
    assert "owner" in bot.refused(ANA, "append", content="Planted.", shared=True)
    for tags in (["peer:telegram:2"], ["\x85 peer:telegram:2"], '["peer:telegram:2"]'):
        assert "tags" in bot.refused(ANA, "append", content="Planted.", tags=tags)
    assert api.everything() == before

    bot.tool(ANA, "append", is_owner=True, content="We close at six.", shared=True)
    assert found(bot, BEN, text="close") == ["We close at six."]
    bot.tool(ANA, "append", content="I agree.", refs=[shared], tags=["yes, quite"])
    assert "I agree." in bot.tool(ANA, "memory_markdown", tags_any=["yes, quite"])


def test_searches_are_cached_for_a_peer_until_a_write_or_five_minutes(api, bot):
    api.append("parrot one")
    assert len(found(bot, ANA, text="parrot")) == 1
    api.append("parrot two")
    assert [len(found(bot, each, text="parrot")) for each in (ANA, BEN)] == [1, 2]
    bot.commit(turn(ANA, "parrot three"))
    assert len(found(bot, ANA, text="parrot")) == 3
    bot.tool(ANA, "append", content="parrot four")
    assert len(found(bot, ANA, text="parrot")) == 4
    api.append("parrot five")
    bot.do("advanceClock", 5)
    assert len(found(bot, ANA, text="parrot")) == 5
    api.append("parrot six")
    for number in range(20):
        found(bot, ANA, text=f"other{number}")
    assert len(found(bot, ANA, text="parrot")) == 6


def test_an_age_is_counted_from_now(api, bot):
    api.append_all({"content": "Old.", "occurred_at": "2w"}, "New.")
    assert found(bot, ANA, since="3d") == ["New."]
    api.append("Newer.")
    assert sorted(found(bot, ANA, since="3d")) == ["New.", "Newer."]


def test_a_long_export_comes_in_pages_that_miss_nothing(api, bot):
    api.append_all(*(f"Note {n}: " + f"word{n} " * 500 for n in range(20)))
    pages = [bot.tool(ANA, "memory_markdown")]
    while cursor := re.search(r'"cursor": "(.+)"', pages[-1]):
        pages.append(bot.tool(ANA, "memory_markdown", cursor=cursor[1]))
    assert re.findall(r"Note (\d+)", "".join(pages)) == [str(n) for n in range(20)]
    assert max(map(len, pages)) < 30_200
