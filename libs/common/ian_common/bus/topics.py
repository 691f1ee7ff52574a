"""The Kafka connection and its topics."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from typing import Literal

from aiokafka.admin import NewTopic
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code
from faststream.kafka import KafkaBroker
from faststream.security import BaseSecurity, SASLPlaintext, SASLScram256, SASLScram512
from pydantic import Field, FilePath, SecretStr

from ian_common import clock
from ian_common.bus.resets import survive_resets
from ian_common.errors import CannotStart
from ian_common.settings import FromEnvironment

# The log is in Postgres. Kafka holds only what is in flight, and should not keep it.
_BRIEF = {"retention.ms": str(10 * clock.MINUTE), "segment.ms": str(10 * clock.MINUTE)}
_LATEST_PER_KEY = {"cleanup.policy": "compact", "segment.bytes": str(16 * 2**20)}
# Or a stray message in a codec that we lack could be neither read nor skipped.
_UNCOMPRESSED = {"compression.type": "uncompressed"}
_SASL = {"PLAIN": SASLPlaintext, "SCRAM-SHA-256": SASLScram256, "SCRAM-SHA-512": SASLScram512}
# For each step of stopping, none of which can finish while Kafka or Postgres is down.
_STOPPING_SECONDS = 3


class KafkaSettings(FromEnvironment):
    kafka_servers: str
    kafka_topic_prefix: str = "ianagents"
    kafka_partitions: int = Field(12, gt=0)
    kafka_replication: int = Field(1, gt=0)

    kafka_tls: bool = False
    kafka_ca_file: FilePath | None = None
    kafka_cert_file: FilePath | None = None
    kafka_key_file: FilePath | None = None
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"

    def name(self, suffix: str) -> str:
        """The full name of a topic or a consumer group."""
        return f"{self.kafka_topic_prefix}.{suffix}"

    def security(self) -> BaseSecurity:
        """Naming a certificate turns TLS on, and naming a user turns SASL on."""
        tls = None
        if self.kafka_tls or self.kafka_ca_file or self.kafka_cert_file:
            try:
                tls = ssl.create_default_context(cafile=self.kafka_ca_file)
                if self.kafka_cert_file:
                    tls.load_cert_chain(self.kafka_cert_file, self.kafka_key_file)
            except OSError as error:
                raise CannotStart(f"An IANAGENTS_KAFKA_*_FILE cannot be used: {error}") from None
        if not (self.kafka_username or self.kafka_password):
            return BaseSecurity(tls)
        if not (self.kafka_username and self.kafka_password):
            raise CannotStart("Set both IANAGENTS_KAFKA_USERNAME and IANAGENTS_KAFKA_PASSWORD.")
        password = self.kafka_password.get_secret_value()
        sasl: BaseSecurity = _SASL[self.kafka_sasl_mechanism](self.kafka_username, password, tls)
        return sasl


@asynccontextmanager
async def connected_broker(settings: KafkaSettings) -> AsyncIterator[KafkaBroker]:
    survive_resets()
    # The producer need not be idempotent: a repeated command meets the receipt of its outcome.
    servers = settings.kafka_servers.split(",")
    broker = KafkaBroker(servers, security=settings.security(), acks="all", logger=None)
    try:
        await broker.connect()
        await _create_topics(broker, settings)
        yield broker
    except KafkaError as error:
        raise CannotStart(f"Cannot use Kafka at {settings.kafka_servers}: {error}") from None
    finally:
        await briefly(broker.stop())


async def briefly(step: Awaitable[object]) -> None:
    """In a task of its own, since a consumer that is stopped in an outage raises a cancellation."""
    task = asyncio.ensure_future(step)
    await asyncio.wait([task], timeout=_STOPPING_SECONDS)
    task.cancel()


async def _create_topics(broker: KafkaBroker, settings: KafkaSettings) -> None:
    shapes = dict.fromkeys(
        ("commands", "replies", "committed"), (settings.kafka_partitions, _BRIEF)
    )
    shapes["checkpoints"] = (1, _LATEST_PER_KEY)
    response = await broker.config.admin_client.create_topics(
        [
            NewTopic(
                settings.name(topic),
                partitions,
                settings.kafka_replication,
                None,
                config | _UNCOMPRESSED,
            )
            for topic, (partitions, config) in shapes.items()
        ]
    )
    for _, code, message in response.topic_errors:
        if code not in (0, TopicAlreadyExistsError.errno):
            raise for_code(code)(message)
