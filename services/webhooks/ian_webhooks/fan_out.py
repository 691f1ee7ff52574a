"""Turns the log's events into queued deliveries."""

from ian_common.consumer import Save
from ian_common.database import Connection
from ian_common.log.reader import ChainLog
from ian_common.platform import Platform
from ian_memory.webhooks.deliveries import Deliveries, Owed
from ian_memory.webhooks.names import ANNOUNCED, CHECKPOINT, name_for
from ian_memory.webhooks.subscriptions import Subscriptions


class FanOut:
    name = "webhooks"
    step = 1000

    def __init__(self, platform: Platform) -> None:
        self._subscriptions = Subscriptions(platform)
        self._deliveries = Deliveries(platform)

    async def consume(self, log: ChainLog, start: int, stop: int) -> Save | None:
        following = await self._subscriptions.following(log.chain_id)
        behind = [(webhook, mark) for webhook, mark in following if mark < stop]
        if not behind:
            return None
        pages = [
            [
                Owed(webhook.id, event.position, name)
                for event in events
                for webhook, mark in behind
                if event.position >= mark and (name := name_for(event, webhook.target.events))
            ]
            async for events in log.pages(start, stop, ANNOUNCED)
        ]

        checkpoints = [
            Owed(webhook.id, stop - 1, CHECKPOINT)
            for webhook, _ in behind
            if CHECKPOINT in webhook.target.events
        ]

        async def save(db: Connection) -> None:
            await db.execute(
                "INSERT INTO webhook_marks AS marks"
                " SELECT id, $2, $3 FROM webhooks WHERE id = ANY($1) FOR KEY SHARE"
                " ON CONFLICT (webhook_id, chain_id)"
                " DO UPDATE SET next_position = greatest(marks.next_position, $3)",
                [webhook.id for webhook, _ in behind],
                log.chain_id,
                stop,
            )
            for owed in [*pages, checkpoints]:
                await self._deliveries.enqueue(db, log.chain_id, owed)

        return save
