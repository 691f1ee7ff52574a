"""Every operation, by every route, with every credential, in every mode, at every place.

It is built from the declarations, so a new operation is covered as soon as it is declared.
Both modes share the code that decides, so it runs on an embedded server alone.

Where the access mode should make no difference, the routes share the three modes between them.
IANAGENTS_TEST_MATRIX=full sends each mode by each route there too.
IANAGENTS_TEST_OPERATIONS, a regular expression, keeps to the operations whose names match.
"""

import asyncio
import itertools
import os
import re
import socket
from collections import Counter, defaultdict

import aiohttp
import pytest

from ian_memory.catalogue import OPERATIONS
from tests.auth.matrix.oracle import ALLOWED, KINDS, MODES, PLACES, TIERS, expected
from tests.auth.matrix.requests import arguments_for, locators, outcome, routes_to
from tests.auth.matrix.world import People, World
from tests.support.processes import eventually
from tests.support.servers import Embedded

IN_FULL = os.environ.get("IANAGENTS_TEST_MATRIX") == "full"
ONLY = os.environ.get("IANAGENTS_TEST_OPERATIONS", "")
# Subscriptions come last, or every later write would be delivered to each of them.
GUARDED = sorted(
    (each for each in OPERATIONS if each.permission and re.search(ONLY, each.name)),
    key=lambda each: (not each.reads_only, "url" in each.input.model_fields),
)


class Matrix:
    def __init__(self, server, receiver_url):
        self.server, self.receiver_url = server, receiver_url
        people = People(server)
        self.worlds = {(tier, mode): World(people, tier, mode) for tier in TIERS for mode in MODES}
        self.any_place = self.worlds["admin", "admin"].places["own"]
        self.sent = Counter()

    async def faults(self, allowed):
        """Send the requests that should be allowed, or else all the others."""
        faults = defaultdict(list)

        async def cover(tier, operation):
            for mode, kind, place, route, wanted in cells(operation, tier, self.any_place):
                if (wanted == ALLOWED) != allowed:
                    continue
                world = self.worlds[tier, mode]
                met = await self._send(http, route, world, operation, kind, place)
                if allowed and met != wanted:
                    world.renew()
                    met = await self._send(http, route, world, operation, kind, place)
                self.sent[wanted] += 1
                if met != wanted:
                    cell = f"{route}, {tier} {kind}, {place} chain in {mode} mode"
                    faults[operation.name].append(f"{cell}: {met}, not {wanted}")

        async with aiohttp.ClientSession(self.server.url) as http:
            for operation in GUARDED:
                await asyncio.gather(*(cover(tier, operation) for tier in TIERS))
        return [f"{name} ({len(each)}): {each[0]}" for name, each in faults.items()]

    async def _send(self, http, route, world, operation, kind, place):
        target = world.place(kind, place or "own")
        arguments = arguments_for(operation, world, target, self.receiver_url)
        send = routes_to(operation)[route]
        return outcome(*await send(http, world.keys[kind], operation, arguments), arguments)

    def log_sizes(self):
        """Once the admin chain has taken in the changes of access made so far."""
        eventually(lambda: not self.server.sql("SELECT 1 FROM admin_outbox"))
        return dict(self.server.sql("SELECT id, size FROM chains"))


def cells(operation, tier, any_place):
    places = PLACES if locators(operation, any_place) else [None]
    routes = list(routes_to(operation))
    callers = list(itertools.product(KINDS, places))
    if tier == "admin":
        callers.append(("revoked", places[0]))
    for turn, (kind, place) in enumerate(callers):
        wanted = {mode: expected(operation, kind, tier, mode, place) for mode in MODES}
        if IN_FULL or len(set(wanted.values())) > 1:
            pairs = itertools.product(MODES, routes)
        else:
            steps = range(max(len(MODES), len(routes)))
            pairs = [
                (MODES[(turn + step) % len(MODES)], routes[step % len(routes)]) for step in steps
            ]
        for mode, route in pairs:
            yield mode, kind, place, route, wanted[mode]


@pytest.fixture
def matrix(tmp_path):
    settings = {"registration": "open", "webhook_allow": "127.0.0.1/32"}
    with (
        socket.create_server(("127.0.0.1", 0)) as receiver,
        Embedded(tmp_path, **settings) as server,
    ):
        yield Matrix(server, f"http://127.0.0.1:{receiver.getsockname()[1]}/")
        assert "Traceback" not in server.output, server.output[-5000:]


@pytest.mark.timeout(900)
async def test_each_request_is_allowed_or_refused_as_declared(matrix):
    before = matrix.log_sizes()
    faults = await matrix.faults(allowed=False)
    assert matrix.log_sizes() == before, faults
    faults += await matrix.faults(allowed=True)
    print(dict(matrix.sent))
    assert not faults, "\n".join(faults)
