"""Reads a query string as people and chat models type one."""

import difflib
import re
from urllib.parse import unquote_plus

from ian_common.errors import Invalid

# Each parameter by its short name, with the others that it answers to.
_NAMES = {
    "k": "key api_key",
    "c": "chain chain_key",
    "a": "action",
    "m": "content message text",
    "q": "query",
    "t": "type thought_type",
    "n": "limit last_n",
    "id": "uuid u supersedes",
    "imp": "importance",
    "agent": "agent_id",
    "peer": "peer_id",
    "days": "d ttl",
    "tags": "tag",
    "concepts": "",
    "offset": "",
    "dedup": "",
    "signing_key_id": "",
    "thought_signature": "",
}
_SHORT = {name: short for short, others in _NAMES.items() for name in (short, *others.split())}
# What chat apps add to a link, and what models add to get past their own cache.
_NOISE = re.compile(r"utm_\w+|fbclid|gclid|_|cb|ts|nocache|timestamp")
# An ampersand separates only before `name=`, so that `m=R&D budget` stays whole.
_SEPARATOR = re.compile(r"&(?:amp;|amp%3[Bb])*(?=[\w.-]{1,64}=)")
_LISTS = ("tags", "concepts")
# These never end in punctuation, so any there belongs to the sentence around the link.
_TOKENS = ("k", "a", "n", "id", "imp", "days", "offset")


def parameters(query: bytes) -> dict[str, str]:
    """By short name. One left empty counts as left out, except `peer`, where that would widen."""
    found: dict[str, str] = {}
    for pair in _SEPARATOR.split(query.decode(errors="surrogateescape").lstrip("?&")):
        typed, _, escaped = pair.rstrip("&").partition("=")
        if not typed or _NOISE.fullmatch(typed):
            continue
        name = _short_name(typed.lower())
        value = _tidied(name, unquote_plus(escaped, errors="surrogateescape"))
        if name in _LISTS and name in found:
            found[name] += f",{value}"
        elif (value or name == "peer") and found.setdefault(name, value) != value:
            raise Invalid(f"{name}: given twice. Inside a value, write & as %26.", field=name)
    return found


def _short_name(typed: str) -> str:
    if typed in _SHORT:
        return _SHORT[typed]
    # A key pasted without its `k=` must not be echoed.
    shown = typed[:12].encode(errors="replace").decode()
    nearest = difflib.get_close_matches(typed[:64], _SHORT, n=1, cutoff=0.7)
    hint = f"Did you mean {nearest[0]}?" if nearest else f"They are: {', '.join(_NAMES)}."
    raise Invalid(
        f"{shown}: unknown parameter. {hint} Inside a value, write & as %26.", field=shown
    )


def _tidied(name: str, value: str) -> str:
    if name == "m":
        return value
    if name == "thought_signature":
        return value.replace(" ", "+")  # Base64 has no spaces, only pluses left unescaped.
    return value.strip().rstrip(".,;)>") if name in _TOKENS else value.strip()
