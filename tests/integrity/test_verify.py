"""Each change is made directly in Postgres, as an intruder or a failing disk would make it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from ianagents.proofs.bundles import verify_bundle
from tests.support.api import CHAIN
from tests.support.project import Memory

AT_3 = "WHERE chain_id = $1 AND position = 3"
FLIP = "set_byte({0}, 30, get_byte({0}, 30) # 1)"
TAMPERINGS = {
    "body": [f"UPDATE events SET sealed = {FLIP.format('sealed')} {AT_3}"],
    "emptied body": [f"UPDATE events SET sealed = '' {AT_3}"],
    "another's body": [
        "UPDATE events SET sealed ="
        f" (SELECT sealed FROM events WHERE chain_id = $1 AND position = 1) {AT_3}"
    ],
    "kind": [f"UPDATE events SET kind = 'thought.superseded' {AT_3}"],
    "subject": [f"UPDATE events SET subject = gen_random_uuid() {AT_3}"],
    "leaf": [f"UPDATE events SET leaf = {FLIP.format('leaf')} {AT_3}"],
    "previous leaf": [f"UPDATE events SET prev_leaf = {FLIP.format('prev_leaf')} {AT_3}"],
    "order": [
        f"UPDATE events SET position = 99 {AT_3}",
        "UPDATE events SET position = 3 WHERE chain_id = $1 AND position = 4",
        "UPDATE events SET position = 4 WHERE chain_id = $1 AND position = 99",
    ],
    "removed row": [f"DELETE FROM events {AT_3}"],
    "removed row, gap closed": [
        f"DELETE FROM events {AT_3}",
        "UPDATE events SET position = 3 WHERE chain_id = $1 AND position = 4",
    ],
    "cut tail": ["DELETE FROM events WHERE chain_id = $1 AND position >= 3"],
    "cut tail and size": [
        "DELETE FROM events WHERE chain_id = $1 AND position >= 3",
        "UPDATE chains SET size = 3 WHERE id = $1",
    ],
    "size": ["UPDATE chains SET size = 3 WHERE id = $1"],
}


def chain_id(server, api):
    uuid = api.get(f"/v1/chains/{CHAIN}")["project_uuid"]
    return server.sql("SELECT id FROM chains WHERE uuid = $1", uuid)[0]["id"]


@pytest.fixture
def chain(server, api):
    """The id of a chain of five thoughts, which is removed afterwards."""
    api.append_all(*"vwxyz")
    yield (found := chain_id(server, api))
    server.sql("DELETE FROM chains WHERE id = $1", found)


def test_an_untouched_chain_verifies(api, chain):
    expected = {"verified": True, "chain_key": CHAIN, "total_thoughts": 5, "erased": 0}
    assert api.verify().items() >= expected.items()


@pytest.mark.parametrize("tampering", TAMPERINGS)
def test_verify_names_the_first_bad_position(server, api, chain, tampering):
    for statement in TAMPERINGS[tampering]:
        server.sql(statement, chain)
    result = api.verify()
    assert (result["verified"], result["broken_at"]["position"]) == (False, 3)


def test_an_altered_thought_is_named_and_never_served(server, api, chain):
    uuid = api.everything()[3]["uuid"]
    server.sql(*TAMPERINGS["body"], chain)
    assert api.verify()["broken_at"].items() >= {"thought_id": 4, "uuid": uuid}.items()
    assert api.refused(500, "GET", f"/v1/thoughts/{uuid}")["error"] == "data_damaged"


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM records WHERE chain_id = $1 AND kind = 'Roster'",
        "INSERT INTO records VALUES ($1, 'Unheard of', '', '')",
        f"UPDATE records SET sealed = {FLIP.format('sealed')} WHERE chain_id = $1",
        "UPDATE chains SET erasures = 0 WHERE id = $1",
        "UPDATE chains SET erasures = 2 WHERE id = $1",
    ],
)
def test_verify_catches_a_changed_copy_of_state(server, api, chain, statement):
    api.patch(f"/v1/chains/{CHAIN}/access", access_mode="admin")
    api.delete(f"/v1/thoughts/{api.everything()[0]['uuid']}")
    assert api.verify()["verified"]
    server.sql(statement, chain)
    server.sql("NOTIFY access_changed")
    assert api.verify()["broken_at"]["issue"] == "state_mismatch"


def test_an_entry_that_is_erased_by_several_at_once_is_counted_once(api):
    memory = Memory.create(api, access_mode="admin")
    path = f"/entries/{memory.upsert('Ana')['uuid']}"
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda _: memory.delete(path, erase=True), range(6)))
    assert api.verify()["verified"]


def test_writes_and_erasures_meanwhile_raise_no_false_alarm(api):
    memory = Memory.create(api, access_mode="admin")
    # Several pages, so that an erasure can fall between two of them.
    saved = api.append_all(*({"content": f"note {n}", "dedup": False} for n in range(900)))

    def churn(thoughts):
        for thought in thoughts:
            api.append(f"instead of {thought['id']}", dedup=False)
            api.delete(f"/v1/thoughts/{thought['uuid']}")
            entry = memory.upsert(f"Person {thought['id']}")
            memory.delete(f"/entries/{entry['uuid']}", erase=True)

    with ThreadPoolExecutor() as threads:
        writers = [threads.submit(churn, saved[first::60]) for first in (0, 59)]
        while not all(writer.done() for writer in writers):
            assert (result := api.verify())["verified"], result
            verify_bundle(api.http.get(f"/v1/chains/{CHAIN}/bundle").content.splitlines())
    assert [writer.exception() for writer in writers] == [None, None]
    assert api.verify().items() >= {"total_thoughts": 930, "erased": 30}.items()
