import base64
import contextlib
import os
from datetime import datetime
from typing import Annotated, ClassVar

from pydantic import AfterValidator, Field, HttpUrl, StringConstraints

from ian_accounts.access import MANAGE
from ian_common import clock
from ian_common.errors import Conflict, Invalid, NotFound
from ian_common.outgoing import may_connect
from ian_memory.api.call import Call
from ian_memory.api.models import (
    MAX_LIST_ITEMS,
    Description,
    Input,
    Instant,
    Label,
    Nothing,
    Offset,
    Output,
    PageSize,
    RowId,
)
from ian_memory.api.operation import operation
from ian_memory.webhooks.deliveries import Deliveries, Delivery, DeliveryStatus
from ian_memory.webhooks.names import CREATED, EventName
from ian_memory.webhooks.settings import WebhookSettings
from ian_memory.webhooks.subscriptions import Subscription, Subscriptions, Target

_SECRET_BYTES = 32


def _normalise(url: str) -> str:
    with contextlib.suppress(ValueError):
        return str(HttpUrl(url))
    raise ValueError("give an http or https URL, such as https://example.com/hooks")


class NewWebhook(Input):
    url: Annotated[str, StringConstraints(max_length=2048), AfterValidator(_normalise)]
    events: list[EventName] = Field([CREATED], min_length=1, max_length=MAX_LIST_ITEMS)
    """thought.created, a type as in thought.mistake, a change as in thought.archived, or *."""
    chain_key: Label | None = None
    """Follow this chain only, not the whole workspace."""
    workspace_key: Label | None = None
    description: Description = ""


class WebhookDetail(Output):
    id: int
    url: str
    events: tuple[str, ...]
    description: str
    workspace_key: str
    chain_key: str | None
    active: bool
    disabled_reason: str | None
    """gone after a 410, or access_lost."""
    created_at: Instant


class CreatedWebhook(WebhookDetail):
    creates: ClassVar[bool] = True

    secret: str
    """Signs the deliveries. Shown once."""


@operation(
    "POST /v1/webhooks",
    MANAGE,
    tool="ianagents_create_webhook",
    example={"url": "http://localhost:9/hooks", "events": ["thought.mistake"]},
)
async def create_webhook(call: Call, request: NewWebhook) -> CreatedWebhook:
    """Have future events of a workspace or a chain posted to a URL, signed."""
    workspace_id, chain_id = await _scope(call, request)
    _refuse_private_address(request.url)
    secret = "whsec_" + base64.b64encode(os.urandom(_SECRET_BYTES)).decode()
    target = Target(request.url, secret, tuple(dict.fromkeys(request.events)), request.description)
    added = await _subscriptions(call).add(call.caller, workspace_id, chain_id, target)
    return CreatedWebhook(**dict(await _detail(call, added)), secret=secret)


async def _scope(call: Call, request: NewWebhook) -> tuple[int, int | None]:
    grants = [
        grant
        for grant in call.caller.grants.values()
        if request.workspace_key in (None, grant.workspace_key, str(grant.workspace_id))
    ]
    if not grants:
        raise NotFound("No such workspace is within this key's reach.", field="workspace_key")
    if request.chain_key is None:
        call.caller.require_in(grants[0].workspace_id, MANAGE)
        return grants[0].workspace_id, None
    prefix = f"{grants[0].workspace_id}/" if request.workspace_key else ""
    chain = await call.chain(prefix + request.chain_key)
    return chain.workspace_id, chain.id


def _refuse_private_address(url: str) -> None:
    """A courtesy, for a URL that holds an IP address. The real check is made on connecting."""
    allowed = WebhookSettings.load().webhook_allow
    with contextlib.suppress(ValueError):
        if not may_connect(str(HttpUrl(url).host).strip("[]"), allowed):
            raise Invalid(
                "url: this address is not public. The operator can allow its network with "
                "IANAGENTS_WEBHOOK_ALLOW.",
                field="url",
            )


class WebhookList(Output):
    webhooks: list[WebhookDetail]


@operation("GET /v1/webhooks", MANAGE, tool="ianagents_list_webhooks")
async def list_webhooks(call: Call, request: Nothing) -> WebhookList:
    """List the webhooks of the workspaces that you administer, without their secrets."""
    managed = [
        each.workspace_id for each in call.caller.grants.values() if each.tier >= MANAGE.tier
    ]
    found = await _subscriptions(call).of_workspaces(managed)
    return WebhookList(webhooks=[await _detail(call, each) for each in found])


class OneWebhook(Input):
    id: RowId


class DeletedWebhook(Output):
    id: int
    deleted: bool = True


@operation(
    "DELETE /v1/webhooks/{id}",
    MANAGE,
    tool="ianagents_delete_webhook",
    destructive=True,
    example={"id": 1},
)
async def delete_webhook(call: Call, request: OneWebhook) -> DeletedWebhook:
    """Delete a webhook, with its queue and its log."""
    await _subscriptions(call).delete((await _managed(call, request)).id, call.caller)
    return DeletedWebhook(id=request.id)


class DeliveryDetail(Output):
    id: int
    message_id: str
    """The webhook-id header, which is the same on every attempt."""
    event: str
    position: int
    status: DeliveryStatus
    attempts: int
    response_status: int | None
    error: str | None
    created_at: Instant
    last_attempt_at: Instant | None
    next_attempt_at: Instant | None


class ListDeliveries(OneWebhook):
    status: DeliveryStatus | None = None
    limit: PageSize = 50
    offset: Offset = 0


class DeliveryList(Output):
    deliveries: list[DeliveryDetail]
    offset: int


@operation("GET /v1/webhooks/{id}/deliveries", MANAGE, example={"id": 1})
async def list_deliveries(call: Call, request: ListDeliveries) -> DeliveryList:
    """A webhook's deliveries, newest first, each with the result of its last attempt."""
    webhook, deliveries = await _managed(call, request), Deliveries(call.runtime.platform)
    page = await deliveries.page(webhook.id, request.status, request.limit, request.offset)
    return DeliveryList(deliveries=[_delivery_detail(each) for each in page], offset=request.offset)


class OneDelivery(OneWebhook):
    delivery_id: RowId


@operation(
    "POST /v1/webhooks/{id}/deliveries/{delivery_id}/redeliver",
    MANAGE,
    example={"id": 1, "delivery_id": 1},
)
async def redeliver(call: Call, request: OneDelivery) -> DeliveryDetail:
    """Send a delivery again now, with a fresh series of retries."""
    webhook = await _managed(call, request)
    if webhook.disabled_reason:
        raise Conflict("This webhook is disabled. Create a new one.", code="webhook_disabled")
    delivery = await Deliveries(call.runtime.platform).requeue(webhook.id, request.delivery_id)
    if delivery is None:
        raise NotFound("This webhook has no such delivery.", field="delivery_id")
    return _delivery_detail(delivery)


def _subscriptions(call: Call) -> Subscriptions:
    return Subscriptions(call.runtime.platform)


async def _managed(call: Call, request: OneWebhook) -> Subscription:
    webhook = await _subscriptions(call).get(request.id)
    if webhook is None or webhook.workspace_id not in call.caller.grants:
        raise NotFound("There is no such webhook. GET /v1/webhooks lists them.", field="id")
    call.caller.require_in(webhook.workspace_id, MANAGE)
    return webhook


async def _detail(call: Call, webhook: Subscription) -> WebhookDetail:
    chain = await call.runtime.directory.get(webhook.chain_id) if webhook.chain_id else None
    return WebhookDetail(
        id=webhook.id,
        url=webhook.target.url,
        events=webhook.target.events,
        description=webhook.target.description,
        workspace_key=call.caller.grants[webhook.workspace_id].workspace_key,
        chain_key=chain.name if chain else None,
        active=webhook.disabled_reason is None,
        disabled_reason=webhook.disabled_reason,
        created_at=webhook.created_at,
    )


def _delivery_detail(delivery: Delivery) -> DeliveryDetail:
    def instant(moment: datetime | None) -> int | None:
        return clock.from_datetime(moment) if moment else None

    return DeliveryDetail(
        id=delivery.id,
        message_id=delivery.uuid,
        event=delivery.event,
        position=delivery.position,
        status=delivery.status,
        attempts=delivery.attempts,
        response_status=delivery.response_status,
        error=delivery.error,
        created_at=clock.from_datetime(delivery.created_at),
        last_attempt_at=instant(delivery.attempted_at),
        next_attempt_at=instant(delivery.due_at),
    )
