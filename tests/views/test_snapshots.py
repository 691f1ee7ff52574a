from tests.support.api import CHAIN
from tests.support.processes import eventually
from tests.support.project import Memory
from tests.support.servers import Embedded

SNAPSHOTS = "SELECT * FROM view_snapshots WHERE view = 'ThoughtIndex'"


def test_a_large_view_restarts_from_its_snapshot_which_goes_with_an_erasure(tmp_path):
    with Embedded(tmp_path) as server, server.owner() as api:
        Memory.create(api, access_mode="admin")
        private = api.append("the quokka password", tags=["quokka"])
        for first in range(0, 3000, 1000):
            numbers = range(first, first + 1000)
            api.append_all(
                *({"content": f"note {n} of set{n % 7}", "dedup": False} for n in numbers)
            )

        def answers():
            found = [api.search(text=text) for text in ("quokka", "set3 17", "latecomer")]
            return found, api.get("/v1/tags", chain_key=CHAIN)

        answers()
        snapshot = eventually(lambda: server.sql(SNAPSHOTS))
        api.append("a latecomer")
        before = answers()
        assert all(before[0]) and b"quokka" not in b"".join(row["sealed"] for row in snapshot)

        # No fold of the log could get past this row, so only the snapshot can give these answers.
        ((chain, sealed),) = server.sql("SELECT chain_id, sealed FROM events WHERE position = 2000")
        put = "UPDATE events SET sealed = $2 WHERE chain_id = $1 AND position = 2000"
        server.sql("ALTER TABLE events DISABLE TRIGGER USER")
        server.sql(put, chain, b"")
        server.restart()
        assert answers() == before
        server.sql(put, chain, sealed)
        server.sql("ALTER TABLE events ENABLE TRIGGER USER")

        api.delete(f"/v1/thoughts/{private['uuid']}")
        assert not server.sql(SNAPSHOTS)

        # Nor does it serve when it is put back, with the count of erasures that it was made under.
        server.sql("UPDATE chains SET erasures = 0")
        for row in snapshot:
            server.sql("INSERT INTO view_snapshots VALUES ($1, $2, $3, $4, $5)", *row)
        server.restart()
        assert "quokka" not in str(answers())
        eventually(lambda: server.sql(SNAPSHOTS) not in ([], snapshot))
        assert "Traceback" not in server.output
