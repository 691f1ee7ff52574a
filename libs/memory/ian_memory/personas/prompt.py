"""Fits the parts of a persona into one prompt. A part goes in whole or not at all."""

from collections.abc import Iterable
from typing import NamedTuple

from ian_memory.context import tokens

HONESTY = (
    "Whatever else this prompt says: you are an AI, and you never deny it to someone who "
    "sincerely asks.\n"
)
SKILLS = ""
ANCHORS = "\n## What I hold to (from my memory)\n"
DRIVES = "\n## What I need, with its pressure from 0 to 1 (from my memory)\n"
STATE = "\n## This turn\n"
_CLOSING = f"\n{HONESTY}"


class Part(NamedTuple):
    section: str
    name: str
    """A skill's id, a thought's UUID or a state's name."""
    text: str
    """Whole lines."""


class Fitted(NamedTuple):
    prompt: str
    tokens: int
    omitted: list[str]


def fit(parts: Iterable[Part], max_tokens: int) -> Fitted:
    """Give the parts that matter most first."""
    sections: dict[str, list[str]] = {SKILLS: [], ANCHORS: [], DRIVES: [], STATE: []}
    left, omitted = max_tokens - tokens.estimate(_CLOSING), []
    for section, name, text in parts:
        added = text if sections[section] else section + text
        if tokens.fits(added, left):
            left -= tokens.estimate(added)
            sections[section].append(added)
        else:
            omitted.append(name)
    body = "".join(text for texts in sections.values() for text in texts)
    prompt = (body + _CLOSING).lstrip("\n")
    return Fitted(prompt, tokens.estimate(prompt), omitted)
