from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

import ian_memory.catalogue  # noqa: F401 - a thought's history may hold any feature's events
from ian_common.consumer import consuming
from ian_common.outgoing import GuardedClient
from ian_common.platform import Platform
from ian_common.tasks import repeating
from ian_memory.webhooks.deliveries import Deliveries
from ian_memory.webhooks.settings import WebhookSettings
from ian_webhooks.courier import Courier
from ian_webhooks.fan_out import FanOut
from ian_webhooks.scheduler import Scheduler

_PRUNE_SECONDS = 6 * 3600


@asynccontextmanager
async def running(platform: Platform) -> AsyncIterator[None]:
    settings = WebhookSettings.load()
    client = GuardedClient(settings.webhook_allow, settings.webhook_timeout_seconds)
    scheduler = Scheduler(platform, Courier(platform, settings, client).drain)
    async with (
        aclosing(client),
        aclosing(scheduler),
        repeating(scheduler.listen),
        repeating(scheduler.take_turn),
        repeating(Deliveries(platform).prune, _PRUNE_SECONDS),
        consuming(platform, FanOut(platform)),
    ):
        yield
