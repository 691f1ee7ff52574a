"""The witness of a cluster: a compacted topic."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiokafka.errors import KafkaError
from faststream import AckPolicy
from faststream.kafka import KafkaBroker, TopicPartition

from ian_common.bus.topics import KafkaSettings
from ian_common.errors import Unavailable

_TIMEOUT_SECONDS = 15


class KafkaWitness:
    """Reads the topic only when asked, up to its end as of that moment."""

    def __init__(self, broker: KafkaBroker, settings: KafkaSettings) -> None:
        self._broker = broker
        self._topic = settings.name("checkpoints")
        self._subscriber = broker.subscriber(
            partitions=[TopicPartition(self._topic, 0)],
            auto_offset_reset="earliest",
            ack_policy=AckPolicy.MANUAL,
            # A fetch that waited for news would hold up the next question on its connection.
            fetch_max_wait_ms=0,
        )
        self._latest: dict[str, bytes] = {}
        self._reading = asyncio.Lock()

    async def latest(self, name: str) -> bytes | None:
        await self._catch_up()
        return self._latest.get(name)

    async def keep(self, name: str, sealed: bytes) -> None:
        async with _or_unavailable():
            await self._broker.publish(sealed, self._topic, key=name.encode(), partition=0)

    async def names(self) -> set[str]:
        await self._catch_up()
        return set(self._latest)

    async def _catch_up(self) -> None:
        async with _or_unavailable(), self._reading:
            if self._subscriber.consumer is None:
                await self._start()
            consumer = self._subscriber.consumer
            assert consumer is not None
            (partition,) = consumer.assignment()
            try:
                end = (await consumer.end_offsets([partition]))[partition]
                while await consumer.position(partition) < end:
                    consumer.resume(partition)
                    for record in (await consumer.getmany(timeout_ms=100)).get(partition, ()):
                        if record.key and record.value:
                            self._latest[record.key.decode(errors="replace")] = record.value
            finally:
                consumer.pause(partition)

    async def _start(self) -> None:
        try:
            await self._subscriber.start()
        except BaseException:
            await self._subscriber.stop()
            raise


@asynccontextmanager
async def _or_unavailable() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            yield
    except (KafkaError, TimeoutError):
        raise Unavailable("Kafka, which holds the checkpoints, is down.", retry_after=5) from None
