from ian_common.errors import Conflict
from ian_common.log.commands import Command, Decision
from ian_common.log.state import State
from ian_memory.thoughts.events import TagRenamed
from ian_memory.thoughts.thought import TagRenames

# Every read of a tagged thought goes through all of its chain's renames.
MAX_RENAMES = 1000


class RenameTag(Command[None]):
    old: str
    new: str

    def decide(self, state: State) -> Decision[None]:
        if len(state.record(TagRenames).renames) >= MAX_RENAMES:
            raise Conflict(
                f"A chain can have {MAX_RENAMES} renames. A fork of it starts again from none.",
                code="too_many_renames",
            )
        yield TagRenamed(old=self.old, new=self.new)
