"""Breaks a cluster, several parts at a time, and mends it as a supervisor would."""

import asyncio
import signal
from collections import Counter
from typing import NamedTuple

from tests.support.postgres import kill_postgres

_AT_ONCE = 4
# Far above what recovery takes, even on a busy machine.
_RECOVERY_SECONDS = 180


class Fault(NamedTuple):
    action: str
    target: str


class Faults:
    def __init__(self, cluster, ledger, random):
        self.done = Counter()
        self._cluster, self._ledger, self._random = cluster, ledger, random
        self._processes = cluster.services | cluster.programs.processes
        self._writers = [name for name in cluster.services if name.startswith("chain-writer")]

    def deal(self):
        """Rounds that between them kill everything once, and pause a writer."""
        deck = [Fault("kill", name) for name in (*self._processes, "postgres")]
        deck.append(Fault("pause", self._random.choice(self._writers)))
        while True:
            self._random.shuffle(deck)
            rounds = [deck[start : start + _AT_ONCE] for start in range(0, len(deck), _AT_ONCE)]
            if all(len({fault.target for fault in each}) == len(each) for each in rounds):
                return rounds

    async def play(self, faults):
        """A paused writer wakes only once the other has taken a write for every chain."""
        try:
            async with asyncio.timeout(_RECOVERY_SECONDS):
                await asyncio.gather(*map(self._strike, faults))
                await self._recover(paused={each.target for each in faults if each[0] == "pause"})
        finally:
            for writer in self._writers:
                self._processes[writer].popen.send_signal(signal.SIGCONT)

    async def _strike(self, fault):
        await asyncio.sleep(self._random.random())
        self.done[fault] += 1
        if fault.action == "pause":
            self._processes[fault.target].popen.send_signal(signal.SIGSTOP)
        elif fault.target == "postgres":
            kill_postgres(self._cluster.programs.postgres_home)
        else:
            await asyncio.to_thread(self._processes[fault.target].kill)
            self._processes[fault.target].launch()

    async def _recover(self, paused):
        for name, service in self._cluster.services.items():
            while name not in paused and not await asyncio.to_thread(service.is_ready):
                self._restart_those_that_ended()
                await asyncio.sleep(0.25)
        await self._ledger.every_chain_takes_a_write()

    def _restart_those_that_ended(self):
        """A service gives up if Postgres or Kafka is down just as it starts."""
        for process in self._processes.values():
            if process.popen.poll() is not None:
                process.launch()
