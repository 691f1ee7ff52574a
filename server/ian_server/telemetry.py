"""What a process tells its operator: log lines and metrics."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from prometheus_client import start_http_server

from ian_common import request_ids
from ian_common.errors import CannotStart
from ian_common.settings import Settings


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        request = f" [{request_id}]" if (request_id := request_ids.current.get()) else ""
        return f"{self.formatTime(record)} {record.levelname}{request} {record.message}"


class _Json(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "logger": record.name,
            "request_id": request_ids.current.get(),
            "message": record.getMessage(),
            "traceback": record.exc_info and self.formatException(record.exc_info),
        }
        return json.dumps({name: value for name, value in line.items() if value})


def configure_logging(settings: Settings, service: str) -> None:
    """Libraries stay at warnings whatever the level, because below that they log bodies."""
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    handler = logging.StreamHandler()
    handler.setFormatter(_Json(service) if settings.log_format == "json" else _Text())
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler])
    for package in ("common", "inference", "accounts", "memory", "chain_writer", "server"):
        logging.getLogger(f"ian_{package}").setLevel(level)
    # It quotes the requests that it cannot parse.
    logging.getLogger("mcp").setLevel(logging.CRITICAL)


@contextmanager
def serving_metrics(host: str, settings: Settings) -> Iterator[None]:
    """On a port of their own, so that exposing the API does not expose them."""
    if settings.metrics_port is None:
        yield
        return
    try:
        server, _ = start_http_server(settings.metrics_port, host)
    except OSError as error:
        raise CannotStart(f"IANAGENTS_METRICS_PORT: {error.strerror}.") from None
    with server:
        try:
            yield
        finally:
            server.shutdown()
