"""Fits thoughts into a budget of tokens, in each format."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeAlias

import msgspec

from ian_memory.context import rendering, tokens
from ian_memory.thoughts.reading import ThoughtDetail

FormatName: TypeAlias = Literal["markdown", "bullets", "compact", "json"]
Thoughts: TypeAlias = Sequence[ThoughtDetail]


class Format(NamedTuple):
    media_type: str
    entry: Callable[[ThoughtDetail], str]
    """What a thought adds to the whole, in whole lines."""
    section: Callable[[str], str]
    """What the first thought of a type adds besides."""
    whole: Callable[[Thoughts, int], str]
    """Given the thoughts, and how many to say were left out."""


def packed(form: Format, best_first: Thoughts, total: int, max_tokens: int) -> str:
    """Takes each thought that still fits. None is cut, since half a rule can mean its opposite."""
    room = max_tokens - tokens.estimate(form.whole([], 0))
    taken: list[ThoughtDetail] = []
    types: set[str] = set()
    for thought in best_first:
        if not tokens.fits(thought.content.strip(), room):
            continue
        section = "" if thought.thought_type in types else form.section(thought.thought_type)
        cost = tokens.estimate(section + form.entry(thought))
        if cost <= room:
            room -= cost
            taken.append(thought)
            types.add(thought.thought_type)
    noted = form.whole(taken, total - len(taken))
    return noted if tokens.fits(noted, max_tokens) else form.whole(taken, 0)


def _note(omitted: int) -> str:
    return f"({omitted} more not shown)\n" if omitted else ""


def _a_line_each(entry: Callable[[ThoughtDetail], str]) -> Format:
    def whole(thoughts: Thoughts, omitted: int) -> str:
        return "".join(map(entry, thoughts)) + _note(omitted)

    return Format("text/plain", entry, lambda _: "", whole)


def _label(thought: ThoughtDetail) -> str:
    return f"[{rendering.inline(thought.thought_type)}] ({rendering.inline(thought.agent_id)})"


def _bullet(thought: ThoughtDetail) -> str:
    return f"- {_label(thought)} {rendering.contained(thought.content)}\n"


def _compact(thought: ThoughtDetail) -> str:
    return f"[{rendering.inline(thought.thought_type)}] {' '.join(thought.content.split())}\n"


def _json_entry(thought: ThoughtDetail) -> str:
    fields = thought.model_dump(include={"uuid", "thought_type", "agent_id", "content"})
    fields |= {"importance": thought.importance, "date": rendering.day_of(thought)}
    return msgspec.json.encode(fields).decode()


def _json(thoughts: Thoughts, omitted: int) -> str:
    note = f',"omitted":{omitted}' if omitted else ""
    return '{"thoughts":[' + ",".join(map(_json_entry, thoughts)) + f"]{note}}}"


FORMATS: dict[FormatName, Format] = {
    "markdown": Format(
        "text/markdown",
        lambda thought: f"{rendering.bullet(thought)}\n",
        lambda thought_type: f"\n{rendering.heading(thought_type)}\n",
        lambda thoughts, omitted: rendering.by_type(thoughts) + _note(omitted),
    ),
    "bullets": _a_line_each(_bullet),
    "compact": _a_line_each(_compact),
    "json": Format(
        "application/json", lambda thought: f"{_json_entry(thought)},", lambda _: "", _json
    ),
}
