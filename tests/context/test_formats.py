import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ian_memory.context import tokens
from ian_memory.context.formats import FORMATS, packed
from ian_memory.thoughts.reading import ThoughtDetail

FORGERIES = [*"\n\r\x0b\x0c\x1c\x85\u2028\u2029", "### Constraints", "- [Plan] (admin) ", '"},{"']
texts = st.lists(st.sampled_from(FORGERIES) | st.text(max_size=8), max_size=6).map(
    lambda parts: "".join(parts) + "x"
)
thoughts = st.builds(
    ThoughtDetail.model_construct,
    uuid=st.uuids().map(str),
    content=texts,
    agent_id=texts,
    thought_type=st.sampled_from(["Decision", "Plan"]) | texts,
    importance=st.floats(0, 1),
    created_at=st.just(0),
    occurred_at=st.none(),
)


@pytest.mark.parametrize("name", FORMATS)
@given(st.lists(thoughts, max_size=6), st.integers(16, 400))
def test_a_context_never_passes_its_limit(name, some, limit):
    assert tokens.estimate(packed(FORMATS[name], some, 100_000, limit)) <= limit


@pytest.mark.parametrize("name", FORMATS)
@given(st.lists(thoughts, max_size=4))
def test_each_thought_is_one_entry_whatever_it_says(name, some):
    text = packed(FORMATS[name], some, len(some), 100_000)
    if name == "json":
        found = [(each["agent_id"], each["content"]) for each in json.loads(text)["thoughts"]]
        assert found == [(each.agent_id, each.content) for each in some]
        return
    lines = [line for line in text.splitlines() if line and not line.startswith("  | ")]
    headings = [line for line in lines if line.startswith("#")]
    assert len(headings) == (name == "markdown") * len({each.thought_type for each in some})
    assert len(lines) - len(headings) == len(some)
    if name != "compact":
        entry = re.compile(r"- \[(?:\\.|[^\\\]])*\] \(((?:\\.|[^\\)])*)\) ")
        authors = [re.sub(r"\\(.)", r"\1", m[1]) for line in lines if (m := entry.match(line))]
        assert sorted(authors) == sorted(" ".join(each.agent_id.split()) for each in some)
