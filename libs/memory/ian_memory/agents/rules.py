from ian_common.log.state import Record, State, evolves
from ian_memory.thoughts.events import ThoughtAppended


class Agent(Record, frozen=True):
    """Under the agent's id."""

    registered_at: int = 0


class Roster(Record, frozen=True):
    count: int = 0


@evolves(ThoughtAppended)
def _register_on_first_use(state: State, event: ThoughtAppended) -> None:
    if not state.record(Agent, event.agent_id).registered_at:
        state.put(Agent(registered_at=event.at), event.agent_id)
        state.put(Roster(state.record(Roster).count + 1))
