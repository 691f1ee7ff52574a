"""Many clients appending at once, each noting what it was told."""

import asyncio
from dataclasses import dataclass, field

import aiohttp

from tests.support.api import CHAIN


@dataclass
class Load:
    api: object
    acknowledged: dict = field(default_factory=dict)
    """UUIDs by content."""
    refusals: list = field(default_factory=list)

    async def run(self, clients, each):
        """A client stops at its first failure."""
        headers = {"authorization": f"Bearer {self.api.key}"}
        connector = aiohttp.TCPConnector(limit=0)
        async with aiohttp.ClientSession(
            self.api.url, headers=headers, connector=connector
        ) as http:
            await asyncio.gather(*(self._client(http, client, each) for client in range(clients)))

    async def _client(self, http, client, count):
        for n in range(count):
            body = {"chain_key": CHAIN, "agent_id": f"agent{client}", "content": f"c{client}n{n}"}
            try:
                async with http.post("/v1/thoughts", json=body) as response:
                    reply = await response.json()
            except aiohttp.ClientError:
                return
            if response.status != 201:
                self.refusals.append((body["content"], reply, response.headers))
                return
            self.acknowledged[body["content"]] = reply["uuid"]

    def assert_all_there_once(self):
        thoughts = self.api.everything()
        stored = {thought["content"]: thought["uuid"] for thought in thoughts}
        assert len(stored) == len(thoughts)
        assert stored.items() >= self.acknowledged.items()
        assert self.api.verify()["total_thoughts"] == len(thoughts)
        return stored
