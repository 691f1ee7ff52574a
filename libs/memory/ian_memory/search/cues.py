"""What English and Spanish wording gives away. Other languages just go without."""

from collections.abc import Iterable

import regex

from ian_memory.search.terms import text_terms

MONTHS = [
    names.split()
    for names in (
        "january jan enero, february feb febrero, march mar marzo, april apr abril, may mayo, "
        "june jun junio, july jul julio, august aug agosto, september sep sept septiembre, "
        "october oct octubre, november nov noviembre, december dec diciembre"
    ).split(",")
]

FUNCTION_TERMS = frozenset(
    text_terms(
        "a an the and or but if of to in on at by for with from about as into than then so "
        "i i'm i've me my we us our you your he him his she her it its they them their this "
        "that these those there is are was were be been am do does did have has had will would "
        "can could should may might what which who whom whose when where why how any some many "
        "much el la los las un una y o de del al en con por para que qué quién cuál cuándo cuánto "
        "cómo dónde es se su sus lo le mi"
    )
)

# Words that ask for something without saying what it is about.
VAGUE_TERMS = frozenset(
    text_terms(
        "happen say said tell told talk discuss mention write wrote note save work done make made "
        "new change know think learn decide go went all everything anything pasó dijo hizo"
    )
)

_ASKS_WHEN = regex.compile(
    r"(?i)^\W*(when|cu[aá]ndo)\b|\bhow long\b|\b(what|which) (year|month|week|day|date|time)\b"
    r"|\bhow many (days|weeks|months|years)\b"
)
_QUOTES_LISTENER = regex.compile(
    r"(?i)\b(did you|you(['’]ve| have| had)? (\w{3,}ed|said|told|gave|wrote|made))\b"
)
_FIRST_PERSON = regex.compile(r"(?i)\b(i|me|my)\b")
_TIME_TERMS = frozenset(
    text_terms(
        "yesterday today tonight tomorrow ago recently since last next week weekend month year "
        "monday tuesday wednesday thursday friday saturday sunday "
        "ayer hoy mañana hace semana mes meses año"
    )
)


def asks_when(query: str) -> bool:
    return bool(_ASKS_WHEN.search(query))


def role_asked_about(query: str) -> str | None:
    """Whose turns of a transcript hold the answer, when its user asks its assistant."""
    if _QUOTES_LISTENER.search(query):
        return "assistant"
    return "user" if _FIRST_PERSON.search(query) else None


def tells_time(terms: Iterable[str]) -> bool:
    return not _TIME_TERMS.isdisjoint(terms)
