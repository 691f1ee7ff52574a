"""Attempts deliveries, and decides what becomes of each."""

import random
from datetime import timedelta
from http import HTTPStatus

from ian_common.errors import Damaged
from ian_common.outgoing import GuardedClient, NoAnswer
from ian_common.platform import Platform
from ian_memory.chains.directory import Directory
from ian_memory.webhooks.deliveries import Deliveries, Delivery, Outcome
from ian_memory.webhooks.settings import WebhookSettings
from ian_memory.webhooks.subscriptions import Subscriptions
from ian_webhooks.messages import body_of, headers_of

# The part of a lease that is for reading the log and recording the outcome.
_LEASE_MARGIN_SECONDS = 3
_JITTER = 0.1


class Courier:
    def __init__(
        self, platform: Platform, settings: WebhookSettings, client: GuardedClient
    ) -> None:
        self._subscriptions = Subscriptions(platform)
        self._deliveries = Deliveries(platform)
        self._directory = Directory(platform)
        self._notary = platform.notary
        self._client = client
        self._pauses = settings.webhook_retry_seconds
        self._lease = timedelta(seconds=settings.webhook_timeout_seconds + _LEASE_MARGIN_SECONDS)

    async def drain(self, webhook_id: int) -> None:
        """Attempt a webhook's deliveries one at a time, until none is due."""
        while delivery := await self._deliveries.claim(webhook_id, self._lease):
            try:
                outcome = await self._attempt(delivery)
            except NoAnswer as failure:
                outcome = self._retry(delivery, None, failure.reason)
            except Damaged as damage:
                outcome = Outcome("failed", error=damage.code)
            await self._deliveries.settle(delivery, outcome)

    async def _attempt(self, delivery: Delivery) -> Outcome:
        webhook = await self._subscriptions.get(delivery.webhook_id)
        if webhook is None or webhook.disabled_reason:
            return Outcome("cancelled", error="webhook_disabled")
        chain = await self._directory.get(delivery.chain_id)
        if chain is None or chain.workspace_id != webhook.workspace_id:
            return Outcome("cancelled", error="access_lost")
        body = await body_of(delivery, chain, self._notary)
        if body is None:
            return Outcome("cancelled", error="erased")
        headers = headers_of(delivery, body, webhook.target.secret)
        status = await self._client.post(webhook.target.url, body, headers)
        if 200 <= status < 300:
            return Outcome("delivered", status)
        if status == HTTPStatus.GONE:
            await self._subscriptions.disable(webhook.id, "gone")
            return Outcome("failed", status, "gone")
        return self._retry(delivery, status, "bad_status")

    def _retry(self, delivery: Delivery, status: int | None, error: str) -> Outcome:
        if delivery.attempts >= len(self._pauses):
            return Outcome("failed", status, error)
        seconds = self._pauses[delivery.attempts] * random.uniform(1 - _JITTER, 1 + _JITTER)
        return Outcome("pending", status, error, timedelta(seconds=seconds))
