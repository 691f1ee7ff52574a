"""A chain's name is bare, or `workspace/chain`."""

import unicodedata
from typing import Annotated

import regex
from pydantic import StringConstraints

from ian_accounts.access import CREATE_CHAINS, Caller, Grant
from ian_common.errors import Invalid, NotFound

Slug = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
"""The key of a workspace or a connector, which stands in paths."""

_NAME = regex.compile(r"\w[\w.:@+-]{0,127}")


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
