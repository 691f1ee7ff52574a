from ian_common.log.events import Event


class AdminActed(Event, kw_only=True, tag="admin.acted"):
    action: str
    details: dict[str, int | str]
    """Ids, and never a user's text."""
    done_at: int


class StateRebuilt(Event, kw_only=True, tag="chain.state_rebuilt"):
    """The state stored beside this log differed from it, and was folded from it again."""
