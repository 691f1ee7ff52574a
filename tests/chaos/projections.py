"""Everything that is derived from the log, in a form that can be compared."""

from ian_common import database
from ian_common.keyring import open_keyring, parse_master_key
from ian_common.log.reader import ChainLog
from ian_memory.graph import likenesses
from tests.chaos.ledger import CHAINS


async def projections(cluster):
    with cluster.owner() as api:
        for chain in CHAINS:
            api.wait_for_workers(chain)
        views = {
            chain: [
                api.search(chain_key=chain, text=f"word{n}", rank_by="relevance", limit=100)
                for n in range(5)
            ]
            for chain in CHAINS
        }
    stored = {"views": views, "vectors": {}, "edges": {}}
    async with database.connect(cluster.database_url) as pool:
        keyring = await open_keyring(pool, parse_master_key(cluster.settings["master_key"], ""))
        for (chain_id,) in await pool.fetch("SELECT DISTINCT chain_id FROM vectors"):
            log = await ChainLog.open(pool, keyring, chain_id)
            stored["vectors"][chain_id] = await _vectors(log)
            stored["edges"][chain_id] = sorted(
                [
                    tuple(edge)
                    async for pages in likenesses.pages_after(log, 0)
                    for page in pages
                    for edge in page.ends.tolist()
                ]
            )
    return stored


async def _vectors(log):
    rows = await log.db.fetch("SELECT * FROM vectors WHERE chain_id = $1", log.chain_id)
    return {
        row["position"]: log.key.open(
            row["sealed_passages"], f"vector passages {row['model']} {row['position']}".encode()
        )
        for row in rows
    }
