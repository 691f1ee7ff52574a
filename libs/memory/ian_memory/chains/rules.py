import msgspec

from ian_accounts.access import AccessMode
from ian_common.errors import Conflict
from ian_common.log.commands import Command, Decision
from ian_common.log.state import Record, State, evolves
from ian_memory.chains.events import ChainConfigured, DedupMode


class ChainSettings(Record, frozen=True):
    display_name: str = ""
    description: str = ""
    access_mode: AccessMode = "readwrite"
    dedup: DedupMode = "safe"


@evolves(ChainConfigured)
def _configure(state: State, event: ChainConfigured) -> None:
    given = {name: getattr(event, name) for name in ChainSettings.__struct_fields__}
    changes = {name: value for name, value in given.items() if value is not None}
    state.put(msgspec.structs.replace(state.record(ChainSettings), **changes))


class CreateChain(Command[None]):
    settings: ChainConfigured

    def decide(self, state: State) -> Decision[None]:
        if state.size:
            raise chain_exists()
        yield self.settings


class ConfigureChain(Command[None]):
    settings: ChainConfigured

    def decide(self, state: State) -> Decision[None]:
        yield self.settings


def chain_exists() -> Conflict:
    return Conflict(
        "A chain of this name already exists. Use it, or choose another name.",
        code="chain_exists",
        field="chain_key",
    )
