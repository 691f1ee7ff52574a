from dataclasses import replace

from ian_common.ids import new_uuid
from ian_common.log.events import kind_of
from ian_memory.thoughts.events import ThoughtAppended
from tests.support.in_process import new_log

SIZE = 20_000
ROWS_READ = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = $1"


async def test_a_page_reads_only_its_rows_before_postgres_has_any_statistics(platform):
    log = await new_log(platform)
    async with platform.pool.acquire() as db, db.transaction():
        await db.execute(
            "INSERT INTO events SELECT $1, position, $2, gen_random_uuid(), '', '', $3"
            " FROM generate_series(0, $4) AS position",
            log.chain_id,
            kind_of(ThoughtAppended),
            bytes(600),
            SIZE,
        )
        log = replace(log, db=db)
        assert await log.history([new_uuid() for _ in range(100)]) == []
        pages = log.walk_subjects(ThoughtAppended, backward=True)
        assert [len(await anext(pages)) for _ in range(3)] == [1, 8, 64]
        assert await db.fetchval(ROWS_READ, "events") < 100
