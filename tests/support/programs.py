"""Postgres, Kafka and Redis for a cluster: containers where Docker runs, else local processes."""

import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tests.support.postgres import local_postgres
from tests.support.processes import ROOT, Process, free_port, is_listening, missing

KAFKA_JARS = ROOT / ".tools" / "kafka"
# A test's broker is too short-lived to repay the optimising compiler. A benchmark's is not.
QUICK_JVM = ("-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")


@dataclass
class Programs:
    database_url: str
    kafka_servers: str
    redis_url: str
    processes: dict = field(default_factory=dict)
    """The local ones, by name."""
    postgres_home: Path | None = None


@cache
def docker_runs():
    command = ["docker", "info"]
    return (
        bool(shutil.which("docker")) and not subprocess.run(command, capture_output=True).returncode
    )


@contextmanager
def outside_programs(folder, java_options=()):
    with ExitStack() as stack:
        yield _in_containers(stack) if docker_runs() else _local(stack, folder, java_options)


@contextmanager
def local_programs(folder, kafka_properties=""):
    """For a test that kills them, or needs them set up otherwise."""
    with ExitStack() as stack:
        yield _local(stack, folder, QUICK_JVM, kafka_properties)


def _in_containers(stack):
    from testcontainers.community.kafka import KafkaContainer
    from testcontainers.community.postgres import PostgresContainer
    from testcontainers.community.redis import RedisContainer

    postgres = stack.enter_context(PostgresContainer("postgres:18", driver=None))
    kafka = stack.enter_context(KafkaContainer().with_kraft())
    redis = stack.enter_context(RedisContainer("redis:8"))
    redis_url = f"redis://{redis.get_container_host_ip()}:{redis.get_exposed_port(6379)}"
    return Programs(postgres.get_connection_url(), kafka.get_bootstrap_server(), redis_url)


def _local(stack, folder, java_options, kafka_properties=""):
    if not (shutil.which("java") and KAFKA_JARS.exists()):
        missing("The cluster needs Docker, or Java 17 and `make kafka`.")
    if not shutil.which("redis-server"):
        missing("The cluster needs Docker, or redis-server.")
    kafka_port, redis_port = free_port(), free_port()
    servers = {
        "kafka": (_kafka(folder, kafka_port, java_options, kafka_properties), kafka_port),
        "redis": (_redis(folder, redis_port), redis_port),
    }
    for process, _ in servers.values():
        process.launch()
        stack.callback(process.kill)
    database_url = stack.enter_context(local_postgres(folder / "postgres"))
    for process, port in servers.values():
        process.wait_until(lambda port=port: is_listening(port))
    processes = {name: process for name, (process, _) in servers.items()}
    kafka_servers, redis_url = f"127.0.0.1:{kafka_port}", f"redis://127.0.0.1:{redis_port}"
    return Programs(database_url, kafka_servers, redis_url, processes, folder / "postgres")


def _redis(folder, port):
    options = ["--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", folder]
    return Process(["redis-server", *options], folder / "redis.log")


def _kafka(folder, port, java_options, more_properties):
    controller = f"127.0.0.1:{free_port()}"
    properties = folder / "kafka.properties"
    properties.write_text(f"""
        node.id=1
        process.roles=broker,controller
        controller.quorum.voters=1@{controller}
        controller.listener.names=CONTROLLER
        listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://{controller}
        log.dirs={folder / "kafka"}
        offsets.topic.replication.factor=1
        offsets.topic.num.partitions=1
        group.initial.rebalance.delay.ms=0
        log.index.size.max.bytes=65536
        {more_properties.format(port=port, controller=controller)}
    """)
    java = ["java", "-Xmx512m", "-XX:+UseSerialGC", *java_options, "-cp", f"{KAFKA_JARS}/*"]
    java.append("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")
    storage = [
        "kafka.tools.StorageTool",
        "format",
        "-t",
        "aWFuYWdlbnRzLXRlc3RzIQ",
        "-c",
        properties,
    ]
    subprocess.run([*java, *storage], check=True, capture_output=True)
    return Process([*java, "kafka.Kafka", properties], folder / "kafka.log")
