"""A view that erases in place must end up as if it had been rebuilt."""

from array import array

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from ian_memory.lifecycle.plan_index import PlanIndex
from ian_memory.search.view import ThoughtIndex
from ian_memory.thoughts.events import TagRenamed, ThoughtAppended, ThoughtArchived, ThoughtText
from ian_memory.views.view import Column

WORDS = st.lists(st.sampled_from("ant bee cat dog yesterday why? peer:x".split()), max_size=4)
TEXTS = st.builds(
    ThoughtText,
    WORDS.map(" ".join),
    WORDS.map(lambda words: tuple(set(words))),
    WORDS.map(lambda words: tuple(set(words))),
    st.sampled_from([None, "monday", "tuesday"]),
)
THOUGHTS = st.tuples(TEXTS, st.sampled_from("ab"), st.booleans(), st.booleans())


def events_of(thoughts):
    for row, (text, agent_id, is_archived, _) in enumerate(thoughts):
        fields = {"thought_type": "Plan", "role": "Memory", "importance": 0.5, "confidence": 1}
        fields |= {"content_hash": "", "chain_hash": "", "agent_id": agent_id, "at": row}
        yield ThoughtAppended(subject=f"t{row}", id=row + 1, payload=text, **fields)
        if is_archived:
            yield ThoughtArchived(subject=f"t{row}", at=row)
        if row == 3:
            yield TagRenamed(old="ant", new="bee")


def folded(view, events):
    for event in events:
        view.apply(event)
    return view


def contents(value):
    if isinstance(value, Column | array):
        return list(getattr(value, "values", value))
    if isinstance(value, dict):
        return {key: held for key, each in value.items() if (held := contents(each)) != {}}
    return contents(vars(value)) if hasattr(value, "__dict__") else value


@given(st.lists(THOUGHTS, max_size=12), st.integers(0, 20))
def test_erasing_in_place_equals_folding_without_the_payloads(thoughts, cut):
    doomed = {f"t{row}" for row, (*_, is_erased) in enumerate(thoughts) if is_erased}
    before = list(events_of(thoughts))
    after = [replace(each, payload=None) if each.subject in doomed else each for each in before]
    erased = [new for old, new in zip(before[:cut], after, strict=False) if old != new]
    for view_type in (ThoughtIndex, PlanIndex):
        view = folded(view_type(), before[:cut])
        assert view.erase(erased)
        assert contents(folded(view, after[cut:])) == contents(folded(view_type(), after))
