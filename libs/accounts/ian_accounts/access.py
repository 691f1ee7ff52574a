"""Who may do what. Rights are the least of a key's reach, its tier and the chain's mode."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias, get_args

from ian_accounts.plans import DEFAULT_PLAN, Plan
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
    is_operators: bool = False
    """Whether it is for the server's owner alone."""


READ = Permission(Tier.viewer)
WRITE = Permission(Tier.editor, mode="readwrite")
ERASE = Permission(Tier.admin, mode="admin")
CREATE_CHAINS = Permission(Tier.editor, Reach.workspace)
READ_WORKSPACE = Permission(Tier.viewer, Reach.workspace)
MANAGE = Permission(Tier.admin, Reach.workspace)
READ_ACCOUNT = Permission(Tier.viewer, Reach.account)
MANAGE_ACCOUNT = Permission(Tier.admin, Reach.account)
OPERATE = Permission(Tier.admin, Reach.account, is_operators=True)


class Grant(NamedTuple):
    """A workspace within a caller's reach, and the caller's tier there."""

    workspace_id: int
    workspace_uuid: str
    workspace_key: str
    tier: Tier
    owner_id: int
    plan: Plan = DEFAULT_PLAN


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
    is_operator: bool = False

    @cached_property
    def plan(self) -> Plan:
        """That of the first workspace, for limits that belong to no one workspace."""
        return next((grant.plan for grant in self.grants.values()), DEFAULT_PLAN)

    @cached_property
    def reach_fingerprint(self) -> Hashable:
        """Equal for callers who can see the same chains."""
        return frozenset(self.grants), self.chain_ids

    def reaches(self, workspace_id: int, chain_id: int) -> bool:
        return workspace_id in self.grants and (
            self.chain_ids is None or chain_id in self.chain_ids
        )

    def workspaces_named(self, key_or_id: str) -> list[Grant]:
        """Accounts choose their keys apart, so several may match. The caller's own is first."""
        grants = self.grants.values()
        return [
            each for each in grants if key_or_id in (each.workspace_key, str(each.workspace_id))
        ]

    def within(self, grant: Grant) -> "Caller":
        """The same caller, looking at one workspace."""
        return replace(self, grants={grant.workspace_id: grant})

    def may(self, permission: Permission) -> bool:
        """Whether the credential itself is enough, before any workspace or chain is known."""
        return (
            self.reach >= permission.reach
            and self.tier >= permission.tier
            and self.is_operator >= permission.is_operators
        )

    def require(self, permission: Permission) -> None:
        if self.reach < permission.reach:
            raise Forbidden(
                f"A {self.reach.name} key cannot do this. "
                f"It needs at least {permission.reach.name} reach.",
                code="insufficient_reach",
            )
        _require_tier(self.tier, permission)
        if permission.is_operators and not self.is_operator:
            raise Forbidden("Only the server's owner can do this.", code="operator_only")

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
