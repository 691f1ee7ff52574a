from typing import Literal, TypeAlias

from ian_accounts.access import AccessMode
from ian_common.log.events import Event

DedupMode: TypeAlias = Literal["safe", "jaccard", "off"]


class ChainConfigured(Event, kw_only=True, tag="chain.configured"):
    """None leaves a setting as it was. A chain that an append made has no such event."""

    display_name: str | None = None
    description: str | None = None
    access_mode: AccessMode | None = None
    dedup: DedupMode | None = None
