"""The Kafka connection and its topics."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiokafka.admin import NewTopic
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code
from faststream.kafka import KafkaBroker
from pydantic import Field

from ian_common import clock
from ian_common.errors import CannotStart
from ian_common.settings import FromEnvironment

# The log is in Postgres. Kafka holds only what is in flight, and should not keep it.
_BRIEF = {"retention.ms": str(10 * clock.MINUTE), "segment.ms": str(10 * clock.MINUTE)}
_LATEST_PER_KEY = {"cleanup.policy": "compact", "segment.bytes": str(16 * 2**20)}


class KafkaSettings(FromEnvironment):
    kafka_servers: str
    kafka_topic_prefix: str = "ianagents"
    kafka_partitions: int = Field(12, gt=0)
    kafka_replication: int = Field(1, gt=0)

    def name(self, suffix: str) -> str:
        """The full name of a topic or a consumer group."""
        return f"{self.kafka_topic_prefix}.{suffix}"


@asynccontextmanager
async def connected_broker(settings: KafkaSettings) -> AsyncIterator[KafkaBroker]:
    # Not idempotent: a repeated command meets its own receipt, and aiokafka's idempotent producer
    # can stay stuck after an outage.
    broker = KafkaBroker(settings.kafka_servers.split(","), acks="all", logger=None)
    try:
        try:
            await broker.connect()
            await _create_topics(broker, settings)
        except KafkaError as error:
            raise CannotStart(f"Cannot use Kafka at {settings.kafka_servers}: {error}") from None
        yield broker
    finally:
        await broker.stop()


async def _create_topics(broker: KafkaBroker, settings: KafkaSettings) -> None:
    shapes = dict.fromkeys(
        ("commands", "replies", "committed"), (settings.kafka_partitions, _BRIEF)
    )
    shapes["checkpoints"] = (1, _LATEST_PER_KEY)
    response = await broker.config.admin_client.create_topics(
        [
            NewTopic(settings.name(topic), partitions, settings.kafka_replication, None, config)
            for topic, (partitions, config) in shapes.items()
        ]
    )
    for _, code, message in response.topic_errors:
        if code not in (0, TopicAlreadyExistsError.errno):
            raise for_code(code)(message)
