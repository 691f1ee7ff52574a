"""What each request should meet. It reads the names in a declaration, and none of the checks."""

TIERS = ("viewer", "editor", "admin")
MODES = ("read", "readwrite", "admin")
KINDS = ("narrow connector", "connector", "chain", "workspace", "account", "session")
PLACES = ("own", "sibling", "foreign")
NARROW_TOOLS = ["ianagents_search", "ianagents_append", "ianagents_run"]

ALLOWED, FORBIDDEN, HIDDEN, UNKNOWN_KEY = "allowed", "forbidden", "hidden", "unknown key"

_KINDS_WITH_REACH = {
    "connector": set(KINDS),
    "chain": {"chain", "workspace", "account", "session"},
    "workspace": {"workspace", "account", "session"},
    "account": {"account", "session"},
    "session": {"session"},
}
_TIERS_WITH = {"viewer": set(TIERS), "editor": {"editor", "admin"}, "admin": {"admin"}}
_MODES_WITH = {"read": set(MODES), "readwrite": {"readwrite", "admin"}, "admin": {"admin"}}
_FOR_ANY_MEMBER = {"leave_workspace"}


def expected(operation, kind, tier, mode, place):
    """`place` is None for an operation that names no chain or workspace.

    A key is the workspace owner's, of this tier. A session is a member's, of this tier.
    """
    needs = operation.permission
    if kind == "revoked":
        return UNKNOWN_KEY
    has_tier = tier in _TIERS_WITH[needs.tier.name]
    if (
        needs.is_operators
        or kind not in _KINDS_WITH_REACH[needs.reach.name]
        or (kind != "session" and not has_tier)
        or (kind == "narrow connector" and operation.tool not in NARROW_TOOLS)
    ):
        return FORBIDDEN
    if place is None:
        return ALLOWED
    if place == "foreign" or (place == "sibling" and kind not in ("account", "session")):
        return HIDDEN
    if not has_tier and operation.name not in _FOR_ANY_MEMBER:
        return FORBIDDEN
    erases_when_signed_in = kind == "session" and needs.mode == "admin"
    return ALLOWED if mode in _MODES_WITH[needs.mode] or erases_when_signed_in else FORBIDDEN
