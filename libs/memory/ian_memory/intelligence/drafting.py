"""Turns what a model wrote into a draft, under the limits that hold for any caller."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace
from pydantic import ValidationError

from ian_inference import llm_failures
from ian_memory.thoughts.appending import NewThought
from ian_memory.thoughts.draft import Draft
from ian_memory.thoughts.vocabulary import PEER_PREFIX, SERVER_AGENT


def model_draft(written: dict[str, Any], asked_by: str, tags: Iterable[str]) -> Draft:
    """The server is its author. Only `tags`, and never the model, can give it a peer."""
    try:
        draft = NewThought(**written, agent_id=asked_by, agent_name=asked_by).draft()
    except ValidationError:
        raise llm_failures.malformed() from None
    own = [tag for tag in draft.text.tags if not tag.startswith(PEER_PREFIX)]
    text = replace(draft.text, tags=tuple(dict.fromkeys((*own, *tags))))
    return replace(draft, agent_id=SERVER_AGENT, text=text)
