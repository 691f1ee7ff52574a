"""A `Session` for the OpenAI Agents SDK."""

import asyncio
import json
from itertools import islice

from agents import TResponseInputItem
from agents.memory import SessionABC, SessionSettings, await_session_mutation

from ianagents.client import IanClient
from ianagents.integrations.shelf import MAX_PAGE, Shelf, label


class IanSession(SessionABC):
    """A conversation's items, one thought each. Many sessions can share a chain.

    It calls a blocking client from threads, so it is tied to no one event loop.
    """

    def __init__(
        self,
        session_id: str,
        chain_key: str,
        client: IanClient | None = None,
        *,
        agent_id: str = "openai-agents",
        erase: bool = False,
        session_settings: SessionSettings | None = None,
    ) -> None:
        """With `erase`, removed items are destroyed and not archived, which takes more rights."""
        self.session_id, self.session_settings = session_id, session_settings
        self._shelf = Shelf(client or IanClient(), chain_key, agent_id, "SessionItem", erase)

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        newest = islice(self._shelf.newest(self._tag, limit or MAX_PAGE), limit)
        return await asyncio.to_thread(lambda: [json.loads(t["content"]) for t in newest][::-1])

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        await await_session_mutation(asyncio.to_thread(self._shelf.add, items, [self._tag]))

    async def pop_item(self) -> TResponseInputItem | None:
        return await await_session_mutation(asyncio.to_thread(self._pop))

    async def clear_session(self) -> None:
        await await_session_mutation(asyncio.to_thread(self._shelf.clear, self._tag))

    @property
    def _tag(self) -> str:
        return label("session", self.session_id)

    def _pop(self) -> TResponseInputItem | None:
        for thought in self._shelf.newest(self._tag, expected=1):
            if self._shelf.remove([thought["uuid"]]):
                item: TResponseInputItem = json.loads(thought["content"])
                return item
        return None
