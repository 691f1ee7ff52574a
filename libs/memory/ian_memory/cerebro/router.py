"""Chooses a layer and a state by the cues in `router.toml`. It needs no model."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from importlib.resources import files
from typing import Annotated, NamedTuple

import msgspec
from pydantic import AfterValidator, WithJsonSchema

from ian_memory.search.terms import text_terms
from ian_memory.thoughts.vocabulary import AFFECT_PREFIX

_AFFECT_SCORE = 3
"""A feeling that the agent has named outweighs a word or two."""


class Choice(msgspec.Struct, kw_only=True, dict=True):
    english: str
    spanish: str
    affects: tuple[str, ...] = ()

    @cached_property
    def needles(self) -> dict[str, str]:
        """Each cue, by what to look for among a text's terms."""
        cues = filter(None, map(str.strip, f"{self.english},{self.spanish}".split(",")))
        return {_spaced(cue).rstrip() if cue.endswith("*") else _spaced(cue): cue for cue in cues}


class Layer(Choice, kw_only=True):
    meaning: str
    thought_types: tuple[str, ...]


class TurnState(Choice, kw_only=True):
    gloss: str
    when: str
    manner: str


class _Definitions(msgspec.Struct):
    layers: dict[str, Layer]
    states: dict[str, TurnState]


_DEFINED = msgspec.convert(
    tomllib.loads(files(__package__).joinpath("router.toml").read_text("utf-8")), _Definitions
)
LAYERS, STATES = _DEFINED.layers, _DEFINED.states


def _among(choices: Mapping[str, Choice]) -> Callable[[str], str]:
    def check(name: str) -> str:
        if name not in choices:
            raise ValueError(f"use one of {', '.join(choices)}")
        return name

    return check


LayerName = Annotated[
    str, AfterValidator(_among(LAYERS)), WithJsonSchema({"type": "string", "enum": list(LAYERS)})
]
StateName = Annotated[
    str, AfterValidator(_among(STATES)), WithJsonSchema({"type": "string", "enum": list(STATES)})
]


class Chosen(NamedTuple):
    name: str
    cues: list[str]
    """Empty when it was chosen for want of any."""


def choose(choices: Mapping[str, Choice], text: str, tags: Sequence[str] = ()) -> Chosen:
    terms = _spaced(text)
    best, best_score = Chosen(list(choices)[-1], []), 0
    for name, choice in choices.items():
        cues = [cue for needle, cue in choice.needles.items() if needle in terms]
        felt = [tag for affect in choice.affects if (tag := AFFECT_PREFIX + affect) in tags]
        score = sum(len(cue.split()) for cue in cues) + _AFFECT_SCORE * len(felt)
        if score > best_score:
            best, best_score = Chosen(name, cues + felt), score
    return best


def _spaced(text: str) -> str:
    return f" {' '.join(text_terms(text))} "
