"""Works out each page's request from the page before."""

import math
from collections.abc import Callable, Mapping
from typing import Any


def require_paged(method: Callable[..., object]) -> None:
    if not getattr(method, "paged", False):
        raise TypeError(f"{method.__name__} has no pages.")


def following(asked: Mapping[str, Any], page: Any) -> dict[str, Any] | None:
    """The keyword arguments for the page after this one, or None if it is the last."""
    if "has_more" in page:
        from_start = asked.get("anchor") == "genesis"
        direction = asked.get("direction") or ("forward" if from_start else "backward")
        onward = {"anchor": page["next_cursor"], "direction": direction, "include_anchor": False}
        return {**asked, **onward} if page["has_more"] else None
    longest = max(len(each) for each in page.values() if isinstance(each, list))
    offset = (asked.get("offset") or 0) + page.get("limit", longest)
    has_more = longest > 0 and offset < page.get("total", math.inf)
    return {**asked, "offset": offset} if has_more else None
