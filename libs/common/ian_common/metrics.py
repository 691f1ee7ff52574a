"""Every metric. A label is always one of our own constants, never anything of a user's."""

from functools import cache

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)

OPERATION_SECONDS = Histogram(
    "ianagents_operation_seconds",
    "Time that an operation took, once its request was read and found valid.",
    ["operation"],
    buckets=_SECONDS,
)
FAILED_REQUESTS = Counter(
    "ianagents_failed_requests", "Requests answered with an error.", ["status", "error"]
)
PENDING_COMMANDS = Gauge("ianagents_pending_commands", "Writes that await the writer's answer.")
BATCH_COMMANDS = Histogram(
    "ianagents_batch_commands", "Commands in one commit.", buckets=(1, 4, 16, 64, 256, 1024, 4096)
)
BATCH_SECONDS = Histogram(
    "ianagents_batch_seconds", "Time to decide and commit a batch.", buckets=_SECONDS
)
FAILED_COMMITS = Counter(
    "ianagents_failed_commits", "Commits that were overtaken or that failed.", ["cause"]
)
CONSUMER_LAG = Gauge(
    "ianagents_consumer_lag_events", "Events that a consumer has yet to handle.", ["consumer"]
)
CONSUMER_FAILURES = Counter(
    "ianagents_consumer_failures", "Steps of a consumer that will be tried again.", ["consumer"]
)
BUS_MESSAGES_LOST = Counter(
    "ianagents_bus_messages_lost", "Messages that Kafka refused or that were unreadable.", ["cause"]
)


@cache
def operation_seconds(operation: str) -> Histogram:
    """`labels` costs more than the observation does."""
    return OPERATION_SECONDS.labels(operation)
