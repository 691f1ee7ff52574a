"""One call of an operation. A handler can reach a chain only through it, and so only if allowed."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, TypeVar

import msgspec

from ian_accounts.access import CREATE_CHAINS, Caller, Grant, Permission
from ian_accounts.accounts import Accounts
from ian_accounts.api_keys import ApiKey, ApiKeys, Scope
from ian_accounts.plans import Plan
from ian_common.bus.sender import Idempotency
from ian_common.errors import Conflict, NoSuchUuid, NotFound, Refusal, Unauthenticated
from ian_common.log.commands import Command
from ian_memory.admin import outbox
from ian_memory.api.operation import Operation
from ian_memory.api.runtime import Runtime
from ian_memory.chains.directory import Chain
from ian_memory.plans.enforcement import allow_thoughts
from ian_memory.views.view import View

T = TypeVar("T")
V = TypeVar("V", bound=View)


@dataclass(slots=True)
class Origin:
    """What the gateway knows of a request, apart from its arguments."""

    caller: Caller | None
    address: str = ""
    idempotency_key: str | None = None
    max_output_bytes: int | None = None
    """Set where the reply goes into a model's context."""
    reply_headers: dict[str, str] = field(default_factory=dict)
    credential: str | None = field(default=None, repr=False)
    """The secret that was presented."""


@dataclass(slots=True)
class Call:
    runtime: Runtime
    operation: Operation
    origin: Origin
    arguments: Mapping[str, Any]
    """As they were sent, less the idempotency key."""
    has_committed: bool = False
    """Whether a command has been committed to a chain that others can see."""
    refused_midway: Refusal | None = None
    """The refusal of a command that followed one of those."""
    _sent: dict[int, int] = field(default_factory=dict)
    _key: str | None = None

    @property
    def caller(self) -> Caller:
        if self.origin.caller is None:
            raise Unauthenticated("This needs an API key.")
        return self.origin.caller

    @property
    def idempotency_key(self) -> str:
        """The client's, or else one that is made up for this call."""
        self._key = self.origin.idempotency_key or self._key or os.urandom(16).hex()
        return self._key

    async def chain(self, chain_key: str, permission: Permission | None = None) -> Chain:
        """The named chain, if the operation's permission holds there, or else `permission`."""
        chain = await self.runtime.directory.find(self.caller, chain_key)
        if chain is None:
            raise await self.runtime.directory.not_found(self.caller, chain_key)
        return self.authorise(chain, permission)

    async def chain_or_new(self, chain_key: str) -> Chain:
        """Like `chain`, but reserves a missing one, which comes to exist with its first event."""
        directory = self.runtime.directory
        chain = await directory.find(self.caller, chain_key)
        if chain is None:
            if not self.caller.may(CREATE_CHAINS):
                raise await directory.not_found(self.caller, chain_key)
            chain = await directory.reserve(self.caller, chain_key)
        return self.authorise(chain)

    async def chain_of(self, uuid: str, chain_key: str | None = None) -> Chain:
        """The chain that holds a subject, such as a thought."""
        if chain_key is not None:
            return await self.chain(chain_key)
        chain = (await self.runtime.directory.holding(self.caller, [uuid])).get(uuid)
        if chain is None:
            raise NoSuchUuid(uuid)
        return self.authorise(chain)

    async def chain_by_uuid(
        self, workspace_uuid: str, chain_uuid: str, permission: Permission | None = None
    ) -> Chain:
        """Like `chain`, for routes that name a workspace and its chain by their UUIDs."""
        chain = await self.runtime.directory.by_uuid(self.caller, workspace_uuid, chain_uuid)
        if chain is None:
            raise NoSuchUuid(chain_uuid)
        return self.authorise(chain, permission)

    def workspace(self, key_or_id: str, permission: Permission | None = None) -> Grant:
        """Like `chain`. Of several with one key, the caller's own is meant."""
        found = self.caller.workspaces_named(key_or_id)
        if not found:
            raise NotFound(
                "No such workspace is within this key's reach. GET /v1/workspaces lists them.",
                code="workspace_not_found",
            )
        if len(found) > 1 and found[0].owner_id != self.caller.user_id:
            raise Conflict(
                "Several workspaces have this key. Give the id of one in its place.",
                code="ambiguous_workspace",
                choices=[each.workspace_id for each in found],
            )
        permission = permission or self.operation.permission
        assert permission is not None
        self.caller.require_in(found[0].workspace_id, permission)
        return found[0]

    def plan(self, chain: Chain) -> Plan:
        return self.caller.grants[chain.workspace_id].plan

    def authorise(self, chain: Chain, permission: Permission | None = None) -> Chain:
        """Check a chain that the directory found for this caller."""
        permission = permission or self.operation.permission
        assert permission is not None
        self.caller.require(permission)
        self.caller.require_in(chain.workspace_id, permission)
        self.caller.require_mode(chain.settings.access_mode, permission)
        return chain

    async def view(self, chain: Chain, view_type: type[V]) -> V:
        """A view that includes every write acknowledged so far. It may move on at any `await`."""
        return await self.runtime.views.get(chain.log, view_type)

    async def send(self, chain: Chain, command: Command[T]) -> T:
        """Have the writer decide a command. Returning means that it is committed."""
        plan = self.plan(chain)
        if plan.thoughts_per_chain is not None or plan.thought_characters is not None:
            await allow_thoughts(plan, chain.log, command)
        idempotency = self._idempotency(chain)
        try:
            result = await self.runtime.sender.send(
                chain.id, self.caller.actor, command, idempotency
            )
        except Refusal as refusal:
            self.refused_midway = refusal if self.has_committed else None
            raise
        self.has_committed |= not chain.is_hidden
        if not chain.exists:
            self.runtime.platform.access_cache.note_new_chain()
        return result

    @asynccontextmanager
    async def changing_accounts(self, workspace_id: int | None = None) -> AsyncIterator[Accounts]:
        """One transaction, whose effect on access holds on every gateway once the block ends.

        Those that name the same workspace run one at a time.
        """
        platform = self.runtime.platform
        async with outbox.acting(platform.pool, self._actor) as db:
            accounts = Accounts(db, platform.keyring.server)
            if workspace_id is not None:
                await accounts.workspaces.lock(workspace_id)
            yield accounts
        await platform.access_cache.announce_change(platform.pool)

    async def issue_key(self, name: str, scope: Scope) -> tuple[ApiKey, str]:
        """A new key of the caller's, and its secret."""
        platform = self.runtime.platform
        async with outbox.acting(platform.pool, self._actor) as db:
            return await ApiKeys(db, platform.keyring.server).issue(
                self.caller.user_id, name, scope
            )

    @property
    def _actor(self) -> str:
        return self.origin.caller.actor if self.origin.caller else "anonymous"

    def _idempotency(self, chain: Chain) -> Idempotency:
        request = msgspec.json.encode((self.operation.name, self.arguments), order="sorted")
        is_new = self.origin.idempotency_key is None
        # A retry sends the same commands in the same order, so their number tells them apart.
        step = self._sent[chain.id] = self._sent.get(chain.id, -1) + 1
        return Idempotency(self.idempotency_key, is_new, sha256(request).digest()[:16], step)
