"""What to put in a context, and how. A template is a saved recipe."""

from typing import Annotated

from pydantic import Field

from ian_memory.api.models import Fraction, Input, Labels
from ian_memory.context.formats import FormatName
from ian_memory.search.filters import ThoughtTypes


class Recipe(Input):
    format: FormatName = "markdown"
    # The least is what an empty JSON context takes.
    max_tokens: Annotated[int, Field(ge=16, le=200_000)] = 4000
    max_thoughts: Annotated[int, Field(ge=1, le=500)] = 50
    thought_types: ThoughtTypes = []
    agent_ids: Labels = []
    tags_any: Labels = []
    concepts_any: Labels = []
    importance_min: Fraction | None = None
    since_days: Annotated[int, Field(ge=1, le=36_500)] | None = None
