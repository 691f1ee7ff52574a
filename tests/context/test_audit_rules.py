import msgspec

from ian_common.log import commands
from ian_common.log.state import State
from ian_memory.audit.rules import LogAction, StartSession
from ian_memory.thoughts.draft import Draft
from ian_memory.thoughts.events import ThoughtText


def test_logging_an_action_rewrites_little_however_long_the_session_is():
    state = State(now=1)

    def bytes_rewritten(command_type):
        state.changed_records.clear()
        draft = Draft(agent_id="cowork", text=ThoughtText("click"))
        list(commands.Run(command_type(session_id="s", draft=draft), state, "key:1"))
        return len(msgspec.json.encode([state.loaded_records[s] for s in state.changed_records]))

    bytes_rewritten(StartSession)
    sizes = [bytes_rewritten(LogAction) for _ in range(1000)]
    assert max(sizes[-100:]) < 1.05 * max(sizes[:100])
