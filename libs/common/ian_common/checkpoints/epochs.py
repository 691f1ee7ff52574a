"""A restore may take a log back in time, so it starts a new epoch, and the log says so."""

from ian_common.log.commands import Command, Decision
from ian_common.log.events import Event
from ian_common.log.state import Record, State, evolves


class ChainRestored(Event, kw_only=True, tag="chain.restored"):
    backed_up_at: int | None = None
    size_before: int | None = None
    """The size of the last checkpoint before the restore, where that is known."""


class Epoch(Record, frozen=True):
    number: int = 0
    """The time of the restore, so that two restores of one backup never share a number."""
    position: int = 0
    backed_up_at: int | None = None
    size_before: int | None = None


@evolves(ChainRestored)
def _begin_epoch(state: State, event: ChainRestored) -> None:
    number = max(event.at, state.record(Epoch).number + 1)
    state.put(Epoch(number, event.position, event.backed_up_at, event.size_before))


class MarkRestored(Command[None]):
    restored: ChainRestored

    def decide(self, state: State) -> Decision[None]:
        yield self.restored
