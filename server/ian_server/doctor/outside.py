"""Checks Kafka, Redis, Qdrant and the embedding model."""

from redis.asyncio import Redis

from ian_common.bus.topics import KafkaSettings, connected_broker
from ian_server.doctor.findings import Finding

_SERVICE_OF_GROUP = {"graph": "graph-worker"} | {
    name: name for name in ("chain-writer", "embedder", "webhooks")
}


async def check_kafka() -> Finding:
    settings = KafkaSettings.load()
    async with connected_broker(settings) as broker:
        admin, absent = broker.config.admin_client, []
        brokers = len((await admin.describe_cluster())["brokers"])
        (topic,) = await admin.describe_topics([settings.name("checkpoints")])
        for group, service in _SERVICE_OF_GROUP.items():
            (reply,) = await admin.describe_consumer_groups([settings.name(group)])
            if not any(each["members"] for each in reply.to_object()["groups"]):
                absent.append(service)
    if absent:
        return Finding("failed", f"It answers, but nothing runs as {' or '.join(absent)}.")
    if brokers > 1 and any(len(each["replicas"]) == 1 for each in topic["partitions"]):
        return Finding("warning", "The topics have one replica, so they need every broker.")
    return Finding("ok", "every worker is connected")


async def check_redis(url: str) -> Finding:
    async with Redis.from_url(url) as redis:
        await redis.ping()
    return Finding("ok", "it answers")


async def check_qdrant() -> Finding | None:
    # These modules read their settings as they are imported.
    from ian_memory.search.vector_search import qdrant_of

    if (index := qdrant_of("doctor")) is None:
        return None
    await index.exists()
    return Finding("ok", "it answers")


async def check_embedding() -> Finding:
    from ian_inference.models import embedding_model

    if (model := embedding_model()) is None:
        return Finding("ok", "turned off")
    await model.embed(["ianagents doctor"], None)
    return Finding("ok", f"{model.name} works")
