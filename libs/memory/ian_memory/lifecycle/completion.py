"""Which Plans a TaskComplete ends."""

from collections.abc import Iterable

from ian_common.log.commands import Decision
from ian_common.log.state import State
from ian_memory.thoughts.draft import Completion, Draft
from ian_memory.thoughts.events import ThoughtArchived
from ian_memory.thoughts.thought import TagRenames, Thought
from ian_memory.thoughts.vocabulary import topics_among

MAX_CANDIDATES = 20


class OpenPlans:
    """The live Plans among some thoughts, kept up to date through the drafts of one command."""

    def __init__(self, state: State, uuids: Iterable[str]) -> None:
        self._state = state
        self._topics: dict[frozenset[str], dict[str, frozenset[str]]] = {}
        """Each Plan's topics, under its peers."""
        for thought in sorted(state.subjects(Thought, uuids), key=lambda each: each.event.id):
            self._note(thought)

    def follow(self, draft: Draft, saved: Thought) -> Decision[Completion | None]:
        """Call after each draft, with the thought that it became or restated."""
        self._note(saved)
        if draft.supersedes and (old := self._state.subject(Thought, draft.supersedes)):
            self._forget(old)
        if draft.thought_type != "TaskComplete":
            return None
        done = topics_among(draft.text.tags)
        plans = self._topics.get(saved.peers, {})
        sharing = [uuid for uuid, topics in plans.items() if not topics.isdisjoint(done)]
        matched = [uuid for uuid in sharing if len(sharing) == 1 or plans[uuid] <= done]
        uuids = dict.fromkeys([*(ref.uuid for ref in draft.refs), *matched])
        ended = [plan for plan in self._state.subjects(Thought, uuids) if self._ends(saved, plan)]
        for plan in ended:
            yield ThoughtArchived(subject=plan.uuid, completed_by=saved.uuid)
            self._forget(plan)
        others = [uuid for uuid in sharing if uuid in plans]
        return Completion([plan.uuid for plan in ended], others[-MAX_CANDIDATES:])

    def _ends(self, task: Thought, plan: Thought) -> bool:
        is_anothers = bool(task.peers and plan.peers) and task.peers.isdisjoint(plan.peers)
        return self._is_live_plan(plan) and not is_anothers

    def _is_live_plan(self, thought: Thought) -> bool:
        return thought.event.thought_type == "Plan" and thought.status.is_live(self._state.now)

    def _note(self, thought: Thought) -> None:
        if self._is_live_plan(thought):
            tags = self._state.record(TagRenames).tags_of(thought)
            self._topics.setdefault(thought.peers, {})[thought.uuid] = topics_among(tags)

    def _forget(self, thought: Thought) -> None:
        self._topics.get(thought.peers, {}).pop(thought.uuid, None)
