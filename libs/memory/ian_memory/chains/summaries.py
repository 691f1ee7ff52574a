"""The records that describe chains, read for many at once."""

from collections.abc import Sequence
from dataclasses import dataclass

from ian_common.errors import Damaged
from ian_common.log.rows import open_record
from ian_common.log.state import Record
from ian_common.pacing import paced
from ian_memory.agents.rules import Roster
from ian_memory.chains.directory import Chain
from ian_memory.chains.rules import ChainSettings
from ian_memory.thoughts.rules import Tip

_FIELDS: dict[str, tuple[str, type[Record]]] = {
    Tip.__name__: ("tip", Tip),
    Roster.__name__: ("roster", Roster),
    ChainSettings.__name__: ("settings", ChainSettings),
}
_NO_TIP, _NO_ROSTER = Tip(), Roster()


@dataclass(slots=True)
class Summary:
    chain: Chain
    settings: ChainSettings
    """As they are now, which may be newer than the chain's own."""
    tip: Tip = _NO_TIP
    roster: Roster = _NO_ROSTER
    is_damaged: bool = False
    """Whether one of these could not be read, and was left as it is in an empty chain."""

    @property
    def thoughts(self) -> int:
        return self.tip.count - self.tip.erased


async def summaries_of(chains: Sequence[Chain]) -> list[Summary]:
    if not chains:
        return []
    summaries = {chain.id: Summary(chain, chain.settings) for chain in chains}
    rows = await chains[0].log.db.fetch(
        "SELECT chain_id, kind, key_tag, sealed FROM records"
        " WHERE chain_id = ANY($1) AND kind = ANY($2)",
        list(summaries),
        list(_FIELDS),
    )
    async for chain_id, kind, key_tag, sealed in paced(rows):
        summary, (field, record_type) = summaries[chain_id], _FIELDS[kind]
        try:
            _, record = open_record(summary.chain.log.key, record_type, key_tag, sealed)
            setattr(summary, field, record)
        except Damaged:
            summary.is_damaged = True
    return list(summaries.values())
