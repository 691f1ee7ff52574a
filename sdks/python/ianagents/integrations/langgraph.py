"""A `BaseStore` for LangGraph."""

from __future__ import annotations

import asyncio
import json
import operator
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, takewhile
from typing import TYPE_CHECKING, Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
)
from langgraph.store.memory import InMemoryStore

from ianagents.client import IanClient
from ianagents.integrations.shelf import MAX_PAGE, Shelf, label

if TYPE_CHECKING:
    from ianagents.types import ThoughtDetail

_INDEXED = "indexed"
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


class IanStore(BaseStore):
    """An item is a thought, `[value, namespace, key]`, and putting it again supersedes that."""

    def __init__(
        self,
        chain_key: str,
        client: IanClient | None = None,
        *,
        agent_id: str = "langgraph",
        erase: bool = False,
    ) -> None:
        """With `erase`, deleted items are destroyed and not archived, which takes more rights."""
        self._shelf = Shelf(client or IanClient(), chain_key, agent_id, "StoreItem", erase)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._apply(each) for each in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, ops)

    def _apply(self, op: Op) -> Result:
        match op:
            case GetOp():
                return next((Item(**_fields(t)) for t in self._shelf.newest(_item_tag(op))), None)
            case SearchOp():
                return self._search(op)
            case ListNamespacesOp():
                return self._namespaces(op)
            case PutOp(value=None):
                self._shelf.clear(_item_tag(op))
            case PutOp():
                self._put(op)
        return None

    def _put(self, op: PutOp) -> None:
        shelf, tag, document = (
            self._shelf,
            _item_tag(op),
            [dict(op.value or {}), op.namespace, op.key],
        )
        tags = [tag, *(_prefix_tag(op.namespace[:n]) for n in range(len(op.namespace) + 1))]
        if op.index is not False:
            tags.append(_INDEXED)
        while current := next(shelf.newest(tag), None):
            created_at = _fields(current)["created_at"]
            if shelf.replace(current["uuid"], [*document, created_at], tags):
                return
        shelf.add([document], tags)
        # Writers that create one item at the same moment all succeed, and the last one wins.
        shelf.remove([each["uuid"] for each in shelf.newest(tag)][1:])

    def _search(self, op: SearchOp) -> list[SearchItem]:
        """What recall ranks comes first, and then the rest, newest first."""
        tag, stop = _prefix_tag(op.namespace_prefix), op.offset + op.limit
        query = (op.query or "").strip()
        ranked = self._shelf.recalled(query, [tag, _INDEXED]) if query else ()
        rest = ((each, None) for each in self._shelf.newest(tag, MAX_PAGE if op.filter else stop))
        items = _distinct(SearchItem(**_fields(t), score=score) for t, score in chain(ranked, rest))
        fitting = (each for each in items if _fits(each.value, op.filter or {}))
        return list(islice(fitting, op.offset, stop))

    def _namespaces(self, op: ListNamespacesOp) -> Result:
        """LangGraph's own store does the matching, given the namespaces that could match."""
        prefixes = (each.path for each in op.match_conditions or () if each.match_type == "prefix")
        prefix = tuple(takewhile(lambda part: part != "*", next(prefixes, ())))
        found = {_fields(each)["namespace"] for each in self._shelf.newest(_prefix_tag(prefix))}
        candidates = InMemoryStore()
        candidates.batch(PutOp(namespace, "", {}) for namespace in found)
        return candidates.batch([op])[0]


def _item_tag(op: GetOp | PutOp) -> str:
    return label("item", [op.namespace, op.key])


def _prefix_tag(prefix: tuple[str, ...]) -> str:
    return label("namespace", prefix)


def _fields(thought: ThoughtDetail) -> dict[str, Any]:
    """A later version also carries the time of the first."""
    value, namespace, key, *first = json.loads(thought["content"])
    return {
        "value": value,
        "namespace": tuple(namespace),
        "key": key,
        "created_at": first[0] if first else thought["created_at"],
        "updated_at": thought["created_at"],
    }


def _distinct(items: Iterable[SearchItem]) -> Iterator[SearchItem]:
    seen = set()
    for item in items:
        if (item.namespace, item.key) not in seen:
            seen.add((item.namespace, item.key))
            yield item


def _fits(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, list | tuple):
        return (
            isinstance(value, list) and len(value) == len(wanted) and all(map(_fits, value, wanted))
        )
    if not isinstance(wanted, Mapping):
        return bool(value == wanted)
    if any(name.startswith("$") for name in wanted):
        return all(_compares(value, name, bound) for name, bound in wanted.items())
    return isinstance(value, dict) and all(_fits(value.get(k), each) for k, each in wanted.items())


def _compares(value: Any, name: str, bound: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == bound) == (name == "$eq")
    if name not in _ORDERINGS:
        raise ValueError(f"filter: {name} is not one of $eq, $ne, {', '.join(_ORDERINGS)}.")
    try:
        return bool(_ORDERINGS[name](value, bound))
    except TypeError:  # The field is missing, or of another kind.
        return False
