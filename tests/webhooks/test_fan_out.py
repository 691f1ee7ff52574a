from dataclasses import replace

from ian_webhooks.fan_out import FanOut
from tests.support.in_process import new_log


async def test_without_a_webhook_the_log_is_not_read(platform):
    unreadable = replace(await new_log(platform), db=None)
    assert await FanOut(platform).consume(unreadable, 0, 100) is None
