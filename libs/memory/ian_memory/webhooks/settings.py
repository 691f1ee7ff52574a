from typing import Annotated

from pydantic import Field
from pydantic_settings import NoDecode

from ian_common.settings import WITH_COMMAS, FromEnvironment, Networks

_Pause = Annotated[float, Field(gt=0, le=30 * 86_400)]
# Quick at first, for a receiver that is restarting, and three days in all, for a lost weekend.
_RETRY_SECONDS = (1, 5, 15, 60, 300, 1800, 7200, 18_000, 36_000, 36_000, 86_400, 86_400)


class WebhookSettings(FromEnvironment):
    webhook_allow: Networks = ()
    webhook_retry_seconds: Annotated[tuple[_Pause, ...], NoDecode, WITH_COMMAS] = _RETRY_SECONDS
    # The least that Standard Webhooks recommends.
    webhook_timeout_seconds: float = Field(15, gt=0, le=300)
