"""Makes a database that has gone back in time safe to serve."""

from collections import Counter
from collections.abc import Hashable, Mapping
from contextlib import suppress
from functools import partial
from string import Formatter
from typing import Any, NamedTuple

from ian_chain_writer import direct
from ian_chain_writer.signing import Checkpoints
from ian_common import clock
from ian_common.checkpoints.epochs import ChainRestored, MarkRestored
from ian_common.checkpoints.notary import Notary
from ian_common.database import Connection, Pool
from ian_common.errors import CannotStart, Damaged, Refusal
from ian_common.keyring import Keyring, damaged_keys, is_keyed, open_keyring
from ian_common.log.commands import Command
from ian_common.log.events import Event, encode, kind_of
from ian_common.log.reader import ChainLog
from ian_common.sealing import Key
from ian_memory.admin import outbox, retractions
from ian_memory.admin.events import AdminActed
from ian_memory.admin.retractions import Retraction

# A change is stamped before it commits, and by another clock than the backup, so one that is
# stamped earlier may still be absent from it.
_IN_FLIGHT = clock.MINUTE


class Settled(NamedTuple):
    applied: Counter[str]
    """How many later retractions of each kind were applied again."""
    warnings: list[str]


async def save_last_retractions(pool: Pool, master: Key, server: Key, notary: Notary) -> None:
    """From the database that is about to be replaced, those that the witness has yet to get."""
    if not await is_keyed(pool):
        return
    try:
        keyring = await open_keyring(pool, master)
    except CannotStart:
        return
    if keyring.server.secret != server.secret:
        return
    await retractions.keep(notary, "", [each.acted for each in await outbox.waiting(pool, None)])
    behind = await pool.fetch(
        "SELECT id, coalesce(next_position, 0), size FROM chains"
        " LEFT JOIN cursors ON chain_id = id AND consumer = $1",
        Checkpoints.name,
    )
    for chain_id, start, stop in behind:
        with suppress(Damaged):
            log = await ChainLog.open(pool, keyring, chain_id)
            await retractions.keep_range(notary, log, start, stop)


async def settle(db: Connection, keyring: Keyring, notary: Notary, backed_up_at: int) -> Settled:
    """Start a new epoch in every chain, and repeat the retractions made since the backup."""
    # What was handed out since the backup must never come to mean something else.
    await db.execute(
        "SELECT setval(oid, $1) FROM pg_class"
        " WHERE relkind = 'S' AND relnamespace = current_schema()::regnamespace",
        clock.now(),
    )
    await db.execute("UPDATE users SET session_epoch = $1", clock.now() // clock.MINUTE)
    await db.execute("DELETE FROM tickets")
    # Qdrant may be empty, or be of the abandoned history: the embedder copies everything again.
    await db.execute("UPDATE embedder_setup SET uses_qdrant = false")

    logs: dict[str, ChainLog] = {}
    for uuid, chain_id in await db.fetch("SELECT uuid, id FROM chains WHERE size > 0"):
        with suppress(Damaged):
            logs[uuid] = await ChainLog.open(db, keyring, chain_id)
    later = await _missing_retractions(db, keyring, notary, logs, backed_up_at - _IN_FLIGHT)
    for uuid, log in logs.items():
        size_before = await notary.last_size(uuid)
        restored = ChainRestored(backed_up_at=backed_up_at, size_before=size_before)
        with suppress(Damaged):
            await _execute(log, MarkRestored(restored=restored))

    applied: Counter[str] = Counter()
    warnings = await damaged_keys(db, keyring)
    for chain_uuid, event in later:
        if not isinstance(event, AdminActed) and chain_uuid in logs:
            log, kind = logs[chain_uuid], kind_of(type(event))
            before = await log.head()
            try:
                await retractions.REPEATS[type(event)](log, event, partial(_execute, log))
                applied[kind] += await log.head() != before
            except Damaged:
                what = f"{kind} of {event.subject}" if event.subject else kind
                warnings.append(f"Chain {chain_uuid} is damaged: {what} was not repeated in full.")
    for _, event in later:
        if isinstance(event, AdminActed):
            applied[event.action] += await _repeat(db, event)
    await outbox.note(db, outbox.OPERATOR, "backup.restored", backed_up_at=backed_up_at)
    return Settled(+applied, warnings)


async def _missing_retractions(
    db: Connection, keyring: Keyring, notary: Notary, logs: Mapping[str, ChainLog], since: int
) -> list[Retraction]:
    """Repeating one that the backup has would undo what followed it, such as a new password."""
    known = {_identity(each.acted) for each in await outbox.waiting(db, None)}
    with suppress(Damaged):
        admin = await outbox.admin_log(db, keyring)
        async for page in admin.pages(0, (await admin.head()).size, [AdminActed]):
            known.update(_identity(each) for each in page if each.at >= since)
    missing = []
    for each in await retractions.kept_since(notary, since):
        if (log := logs.get(each.chain_uuid)) and not isinstance(each.event, AdminActed):
            with suppress(Damaged):
                known.update(map(_identity, await log.events_at([each.event.position])))
        if _identity(each.event) not in known:
            missing.append(each)
    return missing


def _identity(event: Event) -> Hashable:
    """An admin action is the same one whether it is waiting or has been appended."""
    if isinstance(event, AdminActed):
        return event.action, event.done_at, frozenset(event.details.items())
    return encode(event)[0]


async def _execute(log: ChainLog, command: Command[Any]) -> None:
    """Any refusal but `Damaged` means that the backup never had what is taken back."""
    try:
        await direct.execute(log, command)
    except Damaged:
        raise
    except Refusal:
        pass


async def _repeat(db: Connection, acted: AdminActed) -> bool:
    statement = retractions.STATEMENTS[acted.action]
    names = {name for _, name, _, _ in Formatter().parse(statement) if name}
    query = statement.format(**{name: f"${number}" for number, name in enumerate(names, 1)})
    return bool(await db.fetch(f"{query} RETURNING true", *(acted.details[name] for name in names)))
