"""Writes thoughts as Markdown, in which stored text can never pose as structure."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable

from ian_common import clock
from ian_memory.thoughts.reading import ThoughtDetail

HEADINGS = {
    "Decision": "Decisions",
    "Constraint": "Constraints",
    "LessonLearned": "Lessons Learned",
    "Plan": "Active Plans",
    "Mistake": "Mistakes",
    "Correction": "Corrections",
    "Insight": "Insights",
    "PreferenceUpdate": "Preferences",
    "Handoff": "Handoffs",
    "TaskComplete": "Completed Tasks",
    "Summary": "Summaries",
}
_CONTINUATION = "\n  | "
_BRACKET = re.compile(r"[()\[\]\\]")


def contained(text: str) -> str:
    """Marks each line after the first, so that none can start a heading or an entry."""
    return _CONTINUATION.join(text.splitlines())


def inline(label: str) -> str:
    """A name that cannot leave its line or close its brackets."""
    line = " ".join(label.split())
    # Hardly any has one, and a search costs a tenth of a substitution.
    return _BRACKET.sub(r"\\\g<0>", line) if _BRACKET.search(line) else line


def day_of(thought: ThoughtDetail) -> str:
    """When it happened, or else when it was saved."""
    return clock.iso_date(
        thought.created_at if thought.occurred_at is None else thought.occurred_at
    )


def heading(thought_type: str) -> str:
    """An invented type is marked, so that it cannot pass for the section of a known one."""
    if thought_type in HEADINGS:
        return f"### {HEADINGS[thought_type]}"
    name = inline(thought_type)
    return f"### {name} (custom type)" if name in HEADINGS.values() else f"### {name}"


def bullet(thought: ThoughtDetail) -> str:
    date, author = day_of(thought), inline(thought.agent_id)
    return f"- [{date}] ({author}) {contained(thought.content)} [{thought.importance:.2f}]"


def by_type(thoughts: Iterable[ThoughtDetail]) -> str:
    """A section for each type, the weightiest types first."""
    groups = defaultdict(list)
    for thought in thoughts:
        groups[thought.thought_type].append(bullet(thought))
    return "\n".join(
        "\n".join([heading(name), *groups[name], ""])
        for name in dict.fromkeys([*HEADINGS, *groups])
        if name in groups
    )


def export_entry(thought: ThoughtDetail) -> str:
    """A thought with all its fields, and its content as a block quote."""
    fields = {
        "uuid": thought.uuid,
        "agent": inline(thought.agent_id),
        "role": inline(thought.thought_role),
        "created": clock.iso(thought.created_at),
        "occurred": None if thought.occurred_at is None else clock.iso(thought.occurred_at),
        "importance": f"{thought.importance:g}",
        "confidence": None if thought.confidence is None else f"{thought.confidence:g}",
        "session": thought.session_id and inline(thought.session_id),
        "tags": inline(", ".join(thought.tags)),
        "concepts": inline(", ".join(thought.concepts)),
        "refs": ", ".join(f"{inline(ref.relation)} {ref.uuid}" for ref in thought.refs),
        "superseded by": thought.superseded_by,
        "archived": "yes" if thought.archived else None,
        "chain hash": thought.chain_hash,
    }
    lines = [f"## {thought.id}. {inline(thought.thought_type)}", ""]
    lines += [f"- {name}: {value}" for name, value in fields.items() if value]
    if thought.details:
        lines.append(f"- details: {contained(json.dumps(thought.details, ensure_ascii=False))}")
    lines += ["", *(f"> {line}" for line in thought.content.splitlines()), "", ""]
    return "\n".join(lines)
