"""The bus between processes."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple, TypeVar

from aiokafka import AIOKafkaConsumer, ConsumerRecord
from aiokafka.errors import KafkaError
from faststream import AckPolicy
from faststream.kafka import KafkaBroker, TopicPartition

from ian_common import clock, metrics
from ian_common.bus.parcels import Parcels
from ian_common.bus.port import Delivery, OnCommit, OnReply, Outcome, Place, Request, Write
from ian_common.bus.topics import KafkaSettings, briefly
from ian_common.database import Pool
from ian_common.errors import Damaged
from ian_common.ids import new_uuid
from ian_common.sealing import Key
from ian_common.tasks import repeating

logger = logging.getLogger(__name__)
T = TypeVar("T")

_GROUP_MEMBER: dict[str, Any] = {
    "auto_offset_reset": "earliest",
    # The least that brokers accept by default: this is how long a dead writer's chains wait.
    "session_timeout_ms": 6000,
    "heartbeat_interval_ms": 1000,
}
_MAX_RECORDS_PER_BATCH = 64
_HOUSEKEEPING_SECONDS = 5
# News of a commit wakes every worker, so a busy writer gives it no more often than this.
_ANNOUNCING_SECONDS = 0.05


class _ReplyAddress(NamedTuple):
    partition: int
    sender: str


class _Commands(NamedTuple):
    """A Kafka record costs far more than a command, so those of one chain travel together."""

    reply_to: _ReplyAddress
    requests: list[Request]


class KafkaBus:
    def __init__(self, broker: KafkaBroker, settings: KafkaSettings, pool: Pool, key: Key) -> None:
        self._broker = broker
        self._settings = settings
        self._pool = pool
        self._parcels = Parcels(pool, key)
        self._commands = settings.name("commands")
        self._replies = settings.name("replies")
        self._committed = settings.name("committed")
        self._address = _ReplyAddress(0, new_uuid())
        self._outbox: defaultdict[int, list[Request]] = defaultdict(list)
        self._submitted = asyncio.Event()
        self._unannounced: set[int] = set()
        self._has_news = asyncio.Event()

    def submit(self, request: Request) -> None:
        self._outbox[request.chain_id].append(request)
        self._submitted.set()

    @asynccontextmanager
    async def receiving_replies(self, on_reply: OnReply) -> AsyncIterator[None]:
        (topic,) = await self._broker.config.admin_client.describe_topics([self._replies])
        # In turn, since processes that share a partition each read all of its replies.
        turn = await self._pool.fetchval("SELECT nextval('bus_senders')")
        partition = turn % (len(topic["partitions"]) or self._settings.kafka_partitions)
        self._address = self._address._replace(partition=partition)

        async def receive(records: list[ConsumerRecord]) -> None:
            for record in records:
                if record.key == self._address.sender.encode():
                    for reply in await self._unpack(record, list[tuple[int, Outcome]]) or ():
                        on_reply(*reply)

        mine = [TopicPartition(self._replies, partition)]
        async with self._consuming(receive, partitions=mine) as consumer:
            # Fix where to read from before any request can be answered.
            for assigned in consumer.assignment():
                await consumer.position(assigned)
            async with repeating(self._send_outbox):
                yield

    @asynccontextmanager
    async def serving(self, write: Write) -> AsyncIterator[None]:
        async def serve(records: list[ConsumerRecord]) -> None:
            batch, senders = [], []
            for record in records:
                if commands := await self._unpack(record, _Commands):
                    place = Place(record.partition, record.offset)
                    batch += [Delivery(request, place) for request in commands.requests]
                    senders += [commands.reply_to] * len(commands.requests)
            replies = defaultdict(list)
            for delivery, sender, outcome in zip(batch, senders, await write(batch), strict=True):
                if outcome is not None:
                    replies[sender].append((delivery.request.id, outcome))
            for sender, outcomes in replies.items():
                await self._publish(self._replies, sender.sender, outcomes, sender.partition)
            self._unannounced.update(delivery.request.chain_id for delivery in batch)
            self._has_news.set()

        async def announce_news() -> None:
            await self._has_news.wait()
            await self._announce()

        try:
            async with (
                repeating(announce_news, pause=_ANNOUNCING_SECONDS),
                self._in_group("chain-writer", self._commands, serve),
                repeating(self._parcels.clear_old, pause=60),
            ):
                yield
        finally:
            await briefly(self._announce())

    @asynccontextmanager
    async def following(self, group: str, on_commit: OnCommit) -> AsyncIterator[None]:
        async def follow(records: list[ConsumerRecord]) -> None:
            for record in records:
                if chain_id := await self._unpack(record, int):
                    on_commit(chain_id)

        async with self._in_group(group, self._committed, follow):
            yield

    async def _send_outbox(self) -> None:
        await self._submitted.wait()
        self._submitted.clear()
        outbox, self._outbox = self._outbox, defaultdict(list)
        for chain_id, requests in outbox.items():
            now = clock.now()
            if awaited := [request for request in requests if request.deadline > now]:
                commands = _Commands(self._address, awaited)
                await self._publish(self._commands, str(chain_id), commands)

    async def _announce(self) -> None:
        self._has_news.clear()
        for chain_id in list(self._unannounced):
            self._unannounced.remove(chain_id)
            await self._publish(self._committed, str(chain_id), chain_id)

    async def _publish(
        self, topic: str, key: str, message: object, partition: int | None = None
    ) -> None:
        """Does not wait for the broker: the sender of a lost command times out and retries."""
        packed = await self._parcels.pack(topic, message)
        try:
            sent = await self._broker.publish(
                packed, topic, key=key.encode(), partition=partition, no_confirm=True
            )
        except KafkaError as error:
            _report_loss(error)
        else:
            sent.add_done_callback(
                lambda _: _report_loss(None if sent.cancelled() else sent.exception())
            )

    async def _unpack(self, record: ConsumerRecord, message_type: type[T]) -> T | None:
        try:
            return await self._parcels.unpack(record.topic, record.value or b"", message_type)
        except (Damaged, ValueError):
            where = (record.topic, record.partition, record.offset)
            metrics.BUS_MESSAGES_LOST.labels("unreadable").inc()
            logger.error("Skipped an unreadable message at %s, partition %d, offset %d", *where)
            return None

    @asynccontextmanager
    async def _in_group(
        self, group: str, topic: str, handle: Callable[[list[ConsumerRecord]], Awaitable[None]]
    ) -> AsyncIterator[None]:
        """Kafka's offsets only save rereading, so they are committed at leisure.

        Those that decide what has been done are in Postgres.
        """
        handled: dict[Any, int] = {}

        async def handle_and_note(records: list[ConsumerRecord]) -> None:
            await handle(records)
            handled.update({(each.topic, each.partition): each.offset + 1 for each in records})

        async def commit() -> None:
            if mine := {at: handled.pop(at) for at in consumer.assignment() if at in handled}:
                with suppress(KafkaError):
                    await consumer.commit(mine)

        group_id = self._settings.name(group)
        async with (
            self._consuming(handle_and_note, topic, group_id=group_id, **_GROUP_MEMBER) as consumer,
            repeating(commit, pause=_HOUSEKEEPING_SECONDS),
        ):
            yield

    @asynccontextmanager
    async def _consuming(
        self, handle: Callable[[list[ConsumerRecord]], Awaitable[None]], *topics: str, **how: Any
    ) -> AsyncIterator[AIOKafkaConsumer]:
        subscriber = self._broker.subscriber(*topics, ack_policy=AckPolicy.MANUAL, **how)
        handling = asyncio.Lock()

        # FastStream's own batch loop sleeps after an empty poll, which a caller would wait out.
        async def poll() -> None:
            polled = await consumer.getmany(timeout_ms=1000, max_records=_MAX_RECORDS_PER_BATCH)
            if records := [record for records in polled.values() for record in records]:
                async with handling:
                    await handle(records)

        try:
            await subscriber.start()
            consumer = subscriber.consumer
            async with repeating(poll):
                yield consumer
                # Finish what is in hand. The group's next member gets whatever was polled since.
                await briefly(handling.acquire())
        finally:
            await briefly(subscriber.stop())


def _report_loss(error: BaseException | None) -> None:
    if error is not None:
        metrics.BUS_MESSAGES_LOST.labels("refused").inc()
        logger.warning("Kafka did not take a message: %r", error)
