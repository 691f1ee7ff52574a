"""The writer on a real Postgres, fed batches as a bus would feed them."""

import msgspec
import pytest

from ian_chain_writer.writer import Writer
from ian_common import clock
from ian_common.bus.port import Delivery, Place, Refused, Request
from ian_common.ids import new_uuid
from ian_common.log.commands import Command, Decision
from ian_common.log.state import State
from ian_memory.thoughts.draft import Draft
from ian_memory.thoughts.events import ThoughtErased, ThoughtText
from ian_memory.thoughts.rules import AppendThoughts, append
from tests.support.in_process import new_log


def draft(content):
    return Draft(agent_id="a", text=ThoughtText(content), dedup=False)


def delivery(log, command, offset=None, seconds=60):
    if isinstance(command, str):
        command = AppendThoughts(drafts=[draft(command)])
    name, encoded = type(command).__name__, msgspec.json.encode(command)
    deadline = clock.now() + int(seconds * clock.SECOND)
    request = Request(0, log.chain_id, "key:1", name, encoded, deadline, new_uuid(), True, b"")
    return Delivery(request, None if offset is None else Place(0, offset))


def new_writer(platform):
    return Writer(platform.pool, platform.keyring)


async def stored(log):
    events = await log.events_at(range((await log.head()).size))
    return [event.payload and event.payload.content for event in events]


class AppendThenCrash(Command[None]):
    def decide(self, state: State) -> Decision[None]:
        yield from append(state, draft("half done"))
        raise RuntimeError("a bug in a rule")


class AppendThenErase(Command[None]):
    def decide(self, state: State) -> Decision[None]:
        saved = yield from append(state, draft("secret"))
        yield ThoughtErased(subject=saved.uuid, positions=(saved.position,))


async def test_a_bad_command_does_not_fail_its_batch(platform):
    log, deleted = await new_log(platform), await new_log(platform)
    await platform.pool.execute("DELETE FROM chains WHERE id = $1", deleted.chain_id)
    batch = [delivery(log, "one"), delivery(log, AppendThenCrash()), delivery(deleted, "lost")]

    outcomes = await new_writer(platform).write([*batch, delivery(log, "two")])

    assert [isinstance(each, Refused) for each in outcomes] == [False, True, True, False]
    assert await stored(log) == ["one", "two"]


async def test_a_stale_writer_decides_again_on_what_is_committed(platform):
    log, stale, other = await new_log(platform), new_writer(platform), new_writer(platform)
    await stale.write([delivery(log, "one")])
    (two,) = await other.write([delivery(log, "two")])
    head = msgspec.json.decode(two)[0]["chain_hash"]

    await stale.write([delivery(log, AppendThoughts(drafts=[draft("three")], expected_head=head))])

    assert await stored(log) == ["one", "two", "three"]


async def test_a_redelivered_command_takes_effect_once_and_gets_the_same_answer(platform):
    log = await new_log(platform)
    batch = [delivery(log, "one", offset=0), delivery(log, "two", offset=0)]
    first = await new_writer(platform).write(batch)
    assert await new_writer(platform).write(batch) == first
    assert await stored(log) == ["one", "two"]


async def test_a_refused_command_never_takes_effect_later(platform):
    log, paused, other = await new_log(platform), new_writer(platform), new_writer(platform)
    (one,) = await paused.write([delivery(log, "one", offset=0)])
    head = msgspec.json.decode(one)[0]["chain_hash"]
    late = delivery(log, AppendThoughts(drafts=[draft("late")], expected_head=head), offset=2)
    assert isinstance((await other.write([delivery(log, "two", offset=1), late]))[1], Refused)

    assert await paused.write([late]) == [None]
    assert await stored(log) == ["one", "two"]


def copy_of(original, offset):
    return original._replace(place=Place(0, offset))


async def test_a_message_that_kafka_took_twice_is_not_refused_for_its_own_effect(platform):
    log, writer = await new_log(platform), new_writer(platform)
    guarded = delivery(log, AppendThoughts(drafts=[draft("one")], expected_head=""), offset=0)
    assert await writer.write([guarded]) == await writer.write([copy_of(guarded, 1)])


@pytest.mark.parametrize("key_is_new", [True, False])
async def test_the_second_copy_of_a_refused_message_does_nothing(platform, key_is_new):
    log, twin, writer = await new_log(platform), await new_log(platform), new_writer(platform)
    (one,) = await writer.write([delivery(twin, "one", offset=0)])
    head = msgspec.json.decode(one)[0]["chain_hash"]
    early = delivery(log, AppendThoughts(drafts=[draft("two")], expected_head=head), offset=1)
    early.request.key_is_new = key_is_new
    assert isinstance((await writer.write([early, delivery(log, "one", offset=2)]))[0], Refused)

    assert await writer.write([copy_of(early, 3)]) == [None]
    assert await stored(log) == ["one"]

    early.request.id, early.request.key_is_new = 1, False
    (retried,) = await writer.write([copy_of(early, 4)])
    assert retried.code == "refused_before" if key_is_new else await stored(log) == ["one", "two"]


async def test_a_topic_made_anew_is_not_mistaken_for_a_repeat(platform):
    log, writer = await new_log(platform), new_writer(platform)
    await writer.write([delivery(log, "one", offset=500)])
    await writer.write([delivery(log, "two", offset=0, seconds=61)])
    assert await stored(log) == ["one", "two"]


async def test_a_command_past_its_deadline_is_dropped(platform):
    log = await new_log(platform)
    assert await new_writer(platform).write([delivery(log, "late", seconds=-1)]) == [None]
    assert await stored(log) == []


async def test_a_payload_can_be_erased_in_the_commit_that_adds_it(platform):
    log = await new_log(platform)
    await new_writer(platform).write([delivery(log, AppendThenErase())])
    assert (await stored(log), (await log.head()).erasures) == ([None, None], 1)
