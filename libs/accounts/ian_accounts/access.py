"""Who may do what. Rights are the least of a key's reach, its tier and the chain's mode."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, NamedTuple, TypeAlias, get_args

from ian_common.errors import Forbidden

AccessMode: TypeAlias = Literal["read", "readwrite", "admin"]
TierName: TypeAlias = Literal["viewer", "editor", "admin"]
_MODES: tuple[AccessMode, ...] = get_args(AccessMode)


class Tier(IntEnum):
    viewer = 1
    editor = 2
    admin = 3


class Reach(IntEnum):
    """How much a credential can see. Each reaches more than the one before."""

    connector = 1
    chain = 2
    workspace = 3
    account = 4
    session = 5


class Permission(NamedTuple):
    """The least that an operation needs."""

    tier: Tier
    reach: Reach = Reach.connector
    mode: AccessMode = "read"


READ = Permission(Tier.viewer)
WRITE = Permission(Tier.editor, mode="readwrite")
ERASE = Permission(Tier.admin, mode="admin")
CREATE_CHAINS = Permission(Tier.editor, Reach.workspace)
MANAGE = Permission(Tier.admin, Reach.workspace)
READ_ACCOUNT = Permission(Tier.viewer, Reach.account)
MANAGE_ACCOUNT = Permission(Tier.admin, Reach.account)


class Grant(NamedTuple):
    """A workspace within a caller's reach, and the caller's tier there."""

    workspace_id: int
    workspace_uuid: str
    workspace_key: str
    tier: Tier


@dataclass(frozen=True)
class Caller:
    user_id: int
    actor: str
    """Names the credential in the log: `key:12` or `user:3`."""
    reach: Reach
    tier: Tier
    """The credential's own tier. In a workspace, the grant's may be lower."""
    grants: Mapping[int, Grant]
    """By workspace id. The first is where new chains go."""
    chain_ids: frozenset[int] | None = None
    """The only chains in reach, where that is not every chain of the granted workspaces."""
    tools: frozenset[str] | None = None
    """The only tools allowed, where that is not all of them."""
    defaults: Mapping[str, str] = field(default_factory=dict)
    """Arguments filled in where a request leaves them out."""
    instructions: str = ""

    def reaches(self, workspace_id: int, chain_id: int) -> bool:
        return workspace_id in self.grants and (
            self.chain_ids is None or chain_id in self.chain_ids
        )

    def may(self, permission: Permission) -> bool:
        """Whether the credential itself is enough, before any workspace or chain is known."""
        return self.reach >= permission.reach and self.tier >= permission.tier

    def require(self, permission: Permission) -> None:
        if self.reach < permission.reach:
            raise Forbidden(
                f"A {self.reach.name} key cannot do this. "
                f"It needs at least {permission.reach.name} reach.",
                code="insufficient_reach",
            )
        _require_tier(self.tier, permission)

    def require_in(self, workspace_id: int, permission: Permission) -> None:
        _require_tier(self.grants[workspace_id].tier, permission)

    def require_mode(self, mode: AccessMode, permission: Permission) -> None:
        if _MODES.index(mode) >= _MODES.index(permission.mode):
            return
        if permission.mode == "admin" and self.reach is Reach.session:
            return
        if mode == "read":
            raise Forbidden("Chain is read-only", code="chain_read_only")
        raise Forbidden(
            "This needs the chain's access_mode to be admin.", code="admin_mode_required"
        )


def _require_tier(tier: Tier, permission: Permission) -> None:
    if tier < permission.tier:
        raise Forbidden(
            f"This needs the {permission.tier.name} tier, and yours is {tier.name}.",
            code="insufficient_tier",
        )
