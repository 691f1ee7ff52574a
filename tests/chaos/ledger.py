"""Clients that write without pause, and note what they were told of each write."""

import asyncio
import itertools
import json
from collections import Counter, defaultdict
from contextlib import asynccontextmanager

import aiohttp

CHAINS = [f"chain-{n}" for n in range(12)]
_CLIENTS = 192
_WORDS = [f"word{n}" for n in range(400)]


class Ledger:
    """Each write has a content of its own, which ends in exactly one of the three."""

    def __init__(self, cluster, random):
        self.succeeded, self.refused, self.unknown = {}, set(), set()
        self.answers = Counter()
        self.quota = 0
        """The clients slow down while this many have succeeded, to last as long as the faults."""
        self._cluster, self._random = cluster, random
        self._gateways = [
            each.url for name, each in cluster.services.items() if name.startswith("ingest-api")
        ]
        self._heads = defaultdict(str)
        self._numbers = itertools.count()
        self._is_writing = True

    @asynccontextmanager
    async def writing(self):
        async with (
            aiohttp.ClientSession(
                headers={
                    "authorization": f"Bearer {self._cluster.owner_key}",
                    "accept": "application/json, text/event-stream",
                },
                connector=aiohttp.TCPConnector(limit=0),
                timeout=aiohttp.ClientTimeout(60),
            ) as self._http,
            asyncio.TaskGroup() as clients,
        ):
            for n in range(_CLIENTS):
                clients.create_task(self._client(CHAINS[n % len(CHAINS)]))
            yield
            self._is_writing = False

    async def every_chain_takes_a_write(self):
        """One that is sent from now on."""

        async def insist(chain):
            while not await self._write(chain):  # noqa: ASYNC110
                await asyncio.sleep(0.1)

        await asyncio.gather(*map(insist, CHAINS))

    async def _client(self, chain):
        while self._is_writing:
            hurry = await self._write(chain) and len(self.succeeded) < self.quota
            await asyncio.sleep(self._random.random() * (0.1 if hurry else 3))

    async def _write(self, chain):
        random = self._random
        content = f"{' '.join(random.sample(_WORDS, 4))} #{next(self._numbers)}"
        body = {"chain_key": chain, "agent_id": "chaos", "content": content, "dedup": False}
        if random.random() < 0.3:
            body["idempotency_key"] = content
        if random.random() < 0.1:
            # Most of these lose a race, and so are refused by the writer itself.
            body["expected_head"] = self._heads[chain]

        status, reply = await self._send(body)
        was_unknown = status in (None, 504)
        if was_unknown and (key := reply.get("idempotency_key", body.get("idempotency_key"))):
            await asyncio.sleep(random.random())
            status, reply = await self._send({**body, "idempotency_key": key})

        if status == 201:
            self.succeeded[content] = (chain, reply["uuid"])
            self._heads[chain] = reply["chain_hash"]
        else:
            (self.unknown if was_unknown else self.refused).add(content)
        return status == 201

    async def _send(self, body):
        """The status is None if the request may have arrived, and no answer did."""
        try:
            status, reply = await (self._mcp if self._random.random() < 0.1 else self._rest)(body)
        except aiohttp.ClientConnectorError:
            status, reply = 503, {"error": "no connection"}
        except (aiohttp.ClientError, TimeoutError):
            status, reply = None, {"error": "no answer"}
        assert status in (None, 201, 409, 503, 504), reply
        self.answers[reply.get("error", "saved")] += 1
        return status, reply

    async def _rest(self, body):
        url = f"{self._random.choice(self._gateways)}/v1/thoughts"
        async with self._http.post(url, json=body) as response:
            return response.status, await response.json()

    async def _mcp(self, body):
        call = {"name": "ianagents_append", "arguments": body}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        async with self._http.post(self._cluster.mcp_url, json=message) as response:
            reply = await response.json()
        if response.ok:
            reply = json.loads(reply["result"]["content"][0]["text"])
        return reply["status"] if "error" in reply else 201, reply
