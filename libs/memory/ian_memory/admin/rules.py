from ian_common.log.commands import Command, Decision
from ian_common.log.state import State
from ian_memory.admin.events import AdminActed, StateRebuilt


class RecordAction(Command[None]):
    acted: AdminActed

    def decide(self, state: State) -> Decision[None]:
        yield self.acted


class MarkRebuilt(Command[None]):
    def decide(self, state: State) -> Decision[None]:
        yield StateRebuilt()
