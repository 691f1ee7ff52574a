"""What a receiver gets. It is built from the log at each attempt, and never stored."""

import hmac
from datetime import UTC, datetime

from pydantic_core import to_json

from ian_common import clock
from ian_common.checkpoints.notary import Notary
from ian_memory.chains.directory import Chain
from ian_memory.thoughts.events import ThoughtErased
from ian_memory.thoughts.reading import fetch
from ian_memory.webhooks.deliveries import Delivery
from ian_memory.webhooks.names import CHECKPOINT


async def body_of(delivery: Delivery, chain: Chain, notary: Notary) -> bytes | None:
    """None if the thought has been erased, unless that is the news."""
    events = await chain.log.events_at([delivery.position])
    data: object = None
    if events and delivery.event == CHECKPOINT:
        data = {"checkpoint": (await notary.sign(chain.log)).note, "vkey": notary.vkey}
    elif events and isinstance(events[0], ThoughtErased):
        data = {"uuid": events[0].subject}
    elif events and events[0].subject:
        data = next(iter(await fetch(chain.log, chain.name, [events[0].subject])), None)
    if data is None:
        return None
    return to_json(
        {
            "type": delivery.event,
            "event": delivery.event,
            "timestamp": clock.iso(events[0].at),
            "chain_key": chain.name,
            "chain_uuid": chain.uuid,
            "position": delivery.position,
            "data": data,
        }
    )


def headers_of(delivery: Delivery, body: bytes, secret: str) -> dict[str, str]:
    from standardwebhooks import Webhook  # Kept out of start-up.

    now = datetime.now(UTC)
    return {
        "Content-Type": "application/json",
        "User-Agent": "ianagents-webhooks",
        "X-IanAgents-Signature": hmac.digest(secret.encode(), body, "sha256").hex(),
        "webhook-id": delivery.uuid,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(delivery.uuid, now, body),
    }
