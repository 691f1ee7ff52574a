"""A question, and what recall answers with."""

from pydantic import Field

from ian_memory.api.models import Output, PageSize, Until
from ian_memory.search.filters import Filters
from ian_memory.search.meaning import QueryText
from ian_memory.thoughts.reading import ThoughtDetail


class Question(Filters):
    query: QueryText
    """What you want to know, in your own words."""
    limit: PageSize = 10
    max_tokens: int | None = Field(None, ge=1, le=10**7)
    """Leave out what would take the results' text past this."""
    as_of: Until | None = None
    """Answer as things stood at this time."""
    rerank: bool = False
    """Spend tens of milliseconds more on a better order."""


class Why(Output):
    words: list[str]
    """The words of the query that it has."""
    similarity: float | None
    """Its cosine with the query, once it is embedded."""
    signals: dict[str, float]
    """What each signal added to the score."""
    via: str | None
    """The superseded thought that matched, for which this one now stands."""


class RecalledThought(ThoughtDetail):
    score: float
    why: Why


class Recollection(Output):
    thoughts: list[RecalledThought]
    omitted: int
    """How many results did not fit in max_tokens."""
    notice: str | None
    """What was missing, if the answer had to do without a model."""
