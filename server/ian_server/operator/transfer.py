"""Moves one chain between servers, as a bundle."""

from collections.abc import Iterator
from pathlib import Path
from uuid import UUID

from ian_accounts.authentication import Authenticator
from ian_chain_writer import direct
from ian_common.consumer import SWEEP_NOW
from ian_common.durable_files import writing_durably
from ian_common.errors import CannotStart
from ian_common.log import events
from ian_common.log.rows import Body
from ian_common.platform import Platform
from ian_memory.admin import outbox
from ian_memory.admin.events import AdminActed
from ian_memory.chains.directory import Directory
from ian_memory.integrity import bundles
from ian_memory.integrity.evidence import Disclosed
from ian_memory.integrity.verifier import examine
from ianagents.proofs.bundles import Bundle


async def export_chain(platform: Platform, chain_key: str, path: Path) -> None:
    directory, owner = Directory(platform), await Authenticator(platform).owner()
    chain = await directory.find(owner, chain_key)
    if chain is None:
        raise await directory.not_found(owner, chain_key)
    await outbox.note(platform.pool, outbox.OPERATOR, "chain.exported", uuid=chain.uuid)
    with writing_durably(path) as file:
        async for text in bundles.whole_chain(platform.notary, chain.log, chain.name):
            file.write(text.encode())


async def import_chain(platform: Platform, path: Path, bundle: Bundle, chain_key: str) -> None:
    """`bundle` is what verifying the file found."""
    if bundle.session is not None:
        raise CannotStart(
            "This bundle holds one audit session. Only a whole chain can be imported."
        )
    directory, owner = Directory(platform), await Authenticator(platform).owner()
    # A chain that this server has signed before cannot share its UUID with a copy that may differ.
    try:
        origin = str(UUID(bundle.checkpoint.chain_uuid))
    except ValueError:
        raise CannotStart("This bundle's checkpoint does not name a chain by its UUID.") from None
    is_known = origin in await platform.notary.deposits() or await platform.pool.fetchval(
        "SELECT true FROM chains WHERE uuid = $1", origin
    )
    async with directory.hidden(owner, chain_key, uuid=None if is_known else origin) as chain:
        await direct.fill(chain.log, _bodies(path))
        if broken := (await examine(platform, chain.log))[1]:
            raise CannotStart(
                f"This chain would not verify: {broken.issue} at {broken.position}. "
                "Nothing was imported."
            )
        if (await platform.notary.sign(chain.log)).root != bundle.checkpoint.root:
            raise CannotStart(f"{path} changed while it was being read. Nothing was imported.")
    await platform.pool.execute(f"NOTIFY {SWEEP_NOW}")
    await outbox.note(
        platform.pool, outbox.OPERATOR, "chain.imported", uuid=chain.uuid, origin=origin
    )


def _bodies(path: Path) -> Iterator[Body]:
    with path.open("rb") as file:
        lines = (line for line in file if line.strip())
        next(lines)
        line = next(lines)
        for following in lines:
            yield _importable(Disclosed.model_validate_json(line).body())
            line = following


def _importable(body: Body) -> Body:
    try:
        event = events.decode(events.kind_in(body.skeleton), body.skeleton, body.payload)
    except (KeyError, ValueError):
        raise CannotStart(
            "This bundle has an event that this version cannot read. Upgrade. Nothing was imported."
        ) from None
    # A restore would repeat its revocations and deletions, on whatever has those ids here.
    if isinstance(event, AdminActed):
        raise CannotStart("This is an admin chain, which can be verified but not imported.")
    return body
