"""Checks a bundle offline, a line at a time. docs/proofs.md describes the format."""

import json
from base64 import b64decode
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ianagents.proofs import sessions
from ianagents.proofs.checkpoints import Checkpoint, open_checkpoint
from ianagents.proofs.events import OpenedEvent, open_event, verify_event
from ianagents.proofs.hashes import ProofError
from ianagents.proofs.merkle import Frontier, verify_consistency

FORMAT = "ianagents-bundle"
VERSION = 1
_FOREIGN = f"This is not an ianagents bundle of version {VERSION}."
_INCOMPLETE = "The bundle ends before its checkpoint: it is incomplete."


class Bundle(NamedTuple):
    chain_key: str
    """As the header gives it. A name is not signed."""
    vkey: str
    checkpoint: Checkpoint
    thoughts: int
    erased: int
    session: sessions.Session | None
    """Set where the bundle holds one audit session, and not the whole chain."""


def verify_bundle(
    lines: Iterable[bytes], vkey: str | None = None, earlier: str | None = None
) -> Bundle:
    """Raises `ProofError` unless the bundle is whole, and is what its checkpoint signs.

    Without `vkey` the bundle's own is used, which shows only that it agrees with itself.
    `earlier` is a checkpoint that the chain must extend.
    """
    number = 0

    def parsed() -> Iterator[dict[str, Any]]:
        nonlocal number
        for number, line in enumerate(lines, 1):  # noqa: B007
            if line.strip():
                yield json.loads(line)

    try:
        rest = parsed()
        header = next(rest, {})
        if (header.get("format"), header.get("version")) != (FORMAT, VERSION):
            raise ProofError(_FOREIGN)
        vkey = str(header["vkey"]) if vkey is None else vkey
        held = None if earlier is None else _open_earlier(earlier, vkey)
        verify = _verify_session if "session_id" in header else _verify_chain
        bundle = Bundle(str(header["chain_key"]), vkey, *verify(rest, vkey, held))
        if bundle.session and bundle.session.session_id != header["session_id"]:
            raise ProofError("The events are of another session than the first line names.")
        if next(rest, None) is not None:
            raise ProofError("Something follows the checkpoint.")
    except ProofError as error:
        raise ProofError(f"Line {number}: {error}" if number > 1 else str(error)) from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        if number == 1:
            raise ProofError(_FOREIGN) from None
        raise ProofError(f"Line {number} is malformed or cut short.") from None
    return bundle


_Findings = tuple[Checkpoint, int, int, sessions.Session | None]


def _verify_chain(lines: Iterator[dict[str, Any]], vkey: str, held: Checkpoint | None) -> _Findings:
    frontier, thoughts = Frontier(), _Thoughts()
    withheld: set[int] = set()
    erased: set[int] = set()
    root_then = frontier.root()
    for line in lines:
        if "checkpoint" in line:
            break
        event = open_event(line)
        if event.skeleton["position"] != frontier.size:
            raise ProofError(f"Event {frontier.size} is missing or out of order.")
        if event.is_withheld:
            withheld.add(frontier.size)
        erased.update(event.skeleton.get("positions", ()))
        thoughts.follow(event)
        frontier.append(event.leaf_hash)
        if held and frontier.size == held.size:
            root_then = frontier.root()
    else:
        raise ProofError(_INCOMPLETE)
    checkpoint = open_checkpoint(line["checkpoint"], vkey)
    if (checkpoint.size, checkpoint.root) != (frontier.size, frontier.root()):
        raise ProofError("The events are not those that the checkpoint signs.")
    if withheld - erased:
        raise ProofError(f"The text of event {min(withheld - erased)} is missing, but not erased.")
    if held:
        _require_comparable(held, checkpoint)
        if root_then != held.root:
            raise ProofError("The chain does not extend the earlier checkpoint: history changed.")
    return checkpoint, thoughts.count, thoughts.erased, None


def _verify_session(
    lines: Iterator[dict[str, Any]], vkey: str, held: Checkpoint | None
) -> _Findings:
    """Each line carries its own proof, so the rest of the chain is not needed."""
    proven = []
    for line in lines:
        if "leaf" not in line:
            break
        proven.append(verify_event(line, vkey))
    else:
        raise ProofError(_INCOMPLETE)
    checkpoint = open_checkpoint(line["checkpoint"], vkey)
    if any(each.checkpoint != checkpoint for each in proven):
        raise ProofError("The events are proved against different checkpoints.")
    if held:
        _require_comparable(held, checkpoint)
        if line.get("consistent_with") != held.size:
            raise ProofError(f"To check that, export the session with consistent_with={held.size}.")
        path = [b64decode(each) for each in line["consistency"]]
        verify_consistency(held.size, checkpoint.size, path, held.root, checkpoint.root)
    events = [each.event for each in proven]
    if len({event.leaf_hash for event in events}) < len(events):
        raise ProofError("An event is there twice.")
    thoughts = [event for event in events if event.is_thought]
    erased = sum(thought.is_withheld for thought in thoughts)
    return checkpoint, len(thoughts), erased, sessions.verify_session(events)


def _open_earlier(note: str, vkey: str) -> Checkpoint:
    try:
        return open_checkpoint(note, vkey)
    except ProofError as error:
        raise ProofError(f"The earlier checkpoint cannot be used. {error}") from None


def _require_comparable(held: Checkpoint, checkpoint: Checkpoint) -> None:
    if held.chain_uuid != checkpoint.chain_uuid:
        raise ProofError("The earlier checkpoint is of another chain.")
    if held.size > checkpoint.size:
        raise ProofError(
            f"The chain does not extend that checkpoint, which has {held.size} events to its "
            f"{checkpoint.size}. Either the bundle is the older of the two, or events were lost."
        )


class _Thoughts:
    def __init__(self) -> None:
        self.count = self.erased = 0
        self._chain_hash: str | None = None

    def follow(self, event: OpenedEvent) -> None:
        if not event.is_thought:
            return
        self.count, self.erased = self.count + 1, self.erased + event.is_withheld
        if event.skeleton.get("prev_hash") != self._chain_hash:
            raise ProofError(f"The hashes of thought {self.count} do not follow.")
        self._chain_hash = event.skeleton["chain_hash"]
