"""A chain's name is bare, or `workspace/chain`."""

import difflib
import heapq
import unicodedata
from collections.abc import Iterable
from itertools import pairwise
from typing import Annotated

import regex
from pydantic import StringConstraints

from ian_accounts.access import CREATE_CHAINS, Caller, Grant
from ian_common.errors import Invalid, NotFound

Slug = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
"""The key of a workspace or a connector, which stands in paths."""

_NAME = regex.compile(r"\w[\w.:@+-]{0,127}")
_COMPARED_CLOSELY = 12


def split(caller: Caller, chain_key: str) -> tuple[list[Grant], str]:
    """The workspaces that a name may be in, and the bare name."""
    workspace, _, name = unicodedata.normalize("NFC", chain_key).rpartition("/")
    return caller.workspaces_named(workspace) if workspace else list(caller.grants.values()), name


def place_for(caller: Caller, chain_key: str) -> tuple[Grant, str]:
    """The workspace and the name of a chain that the caller may create."""
    caller.require(CREATE_CHAINS)
    grants, name = split(caller, chain_key)
    if not grants:
        raise NotFound("No such workspace is within this key's reach.", field="chain_key")
    if not _NAME.fullmatch(name):
        raise Invalid(
            "chain_key: use up to 128 letters, digits and _ . : @ + -, as in my-project",
            field="chain_key",
        )
    caller.require_in(grants[0].workspace_id, CREATE_CHAINS)
    return grants[0], name


def nearest(wanted: str, names: Iterable[str]) -> list[str]:
    """Up to three other names that may have been meant."""
    spellings = {name.casefold(): name for name in names if name != wanted}
    folded = wanted.casefold()
    pairs = set(pairwise(f" {folded} "))

    def likeness(name: str) -> float:
        return len(pairs.intersection(pairwise(f" {name} "))) / (len(name) + len(folded))

    # difflib is slow, so it sees only those that share the most pairs of letters.
    likely = heapq.nlargest(_COMPARED_CLOSELY, spellings, key=likeness)
    return [spellings[near] for near in difflib.get_close_matches(folded, likely, 3, 0.7)]
