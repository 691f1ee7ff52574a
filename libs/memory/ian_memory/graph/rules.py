from typing import Literal

from msgspec.structs import replace

from ian_common import clock
from ian_common.log.commands import Command, Decision
from ian_common.log.state import Record, State, evolves
from ian_memory.chains.rules import ChainSettings
from ian_memory.graph.events import (
    Activation,
    EdgesForgotten,
    GraphConsolidated,
    GraphRebuilt,
    GraphUsed,
    ThoughtsActivated,
    ThoughtsLinked,
)
from ian_memory.thoughts.rules import require_thought

# Long enough for the heaviest edge to fade and be forgotten.
_SETTLED_AFTER = 180 * clock.DAY


class Wakefulness(Record, frozen=True):
    """A chain has this record once its graph has been used."""

    used_at: int = 0
    awake_since: int = 0

    def is_due(self, now: int, period: int) -> bool:
        """A graph that has settled sleeps no more, so that an idle log stops growing."""
        unsettled = self.used_at > 0 and self.awake_since < self.used_at + _SETTLED_AFTER
        return unsettled and now >= self.awake_since + period


@evolves(GraphUsed)
def _note_use(state: State, event: GraphUsed) -> None:
    state.put(Wakefulness(event.at, state.record(Wakefulness).awake_since or event.at))


@evolves(GraphConsolidated)
def _note_sleep(state: State, event: GraphConsolidated) -> None:
    state.put(replace(state.record(Wakefulness), awake_since=event.at))


def _is_writable(state: State) -> bool:
    return state.record(ChainSettings).access_mode != "read"


class Reinforce(Command[None]):
    activations: tuple[Activation, ...]

    def decide(self, state: State) -> Decision[None]:
        if _is_writable(state):
            yield ThoughtsActivated(activations=self.activations)


class LinkThoughts(Command[None]):
    uuids: tuple[str, str]
    weight: float

    def decide(self, state: State) -> Decision[None]:
        first, second = (require_thought(state, uuid).event.id for uuid in self.uuids)
        yield ThoughtsLinked(ids=(first, second), weight=self.weight)


class SleepIfDue(Command[None]):
    """Any number of workers may send it: the writer lets one through in each period."""

    period: int

    def decide(self, state: State) -> Decision[None]:
        if state.record(Wakefulness).is_due(state.now, self.period) and _is_writable(state):
            yield GraphConsolidated()


class MaintainGraph(Command[int]):
    """Gives the position of its event."""

    task: Literal["consolidate", "forget", "rebuild"]

    def decide(self, state: State) -> Decision[int]:
        kinds = {
            "consolidate": GraphConsolidated,
            "forget": EdgesForgotten,
            "rebuild": GraphRebuilt,
        }
        event = kinds[self.task]()
        yield event
        return event.position
