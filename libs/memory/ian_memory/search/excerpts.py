"""The parts of a long text to show a model that cannot be shown all of it."""

from ian_inference.embedding import PASSAGE_CHARACTERS, passages_of
from ian_memory.search.cues import FUNCTION_TERMS
from ian_memory.search.terms import text_terms


def excerpt(text: str, query: str, passages: int) -> str:
    """Those that share most words with the query, or else the first, in the text's order."""
    if len(text) <= passages * PASSAGE_CHARACTERS:
        return text
    every, wanted = passages_of(text), set(text_terms(query)) - FUNCTION_TERMS
    shared = [len(wanted.intersection(text_terms(passage))) for passage in every]
    best = sorted(range(len(every)), key=lambda number: -shared[number])[:passages]
    return " … ".join(every[number] for number in sorted(best))
