"""Holds a server to the history that it has signed. Every failed check raises `ProofError`."""

from __future__ import annotations

from base64 import b64decode
from typing import TYPE_CHECKING, NamedTuple

from ianagents.calls import Flow, R
from ianagents.errors import ApiError
from ianagents.methods import Method
from ianagents.steps import steps

if TYPE_CHECKING:
    from ianagents.proofs import Checkpoint, ProvenEvent


class Pin(NamedTuple):
    """A chain's history up to some moment. Keep it where the server cannot reach."""

    chain_key: str
    vkey: str
    note: str
    """The signed checkpoint."""


class History:
    @Method
    def pin_checkpoint(self, chain_key: str, vkey: str | None = None) -> Flow[Pin]:
        """Pin the chain as it is now. With no `vkey`, the server's word for its key is taken."""
        from ianagents.proofs import open_checkpoint

        vkey = vkey or (yield from steps.integrity_key())["vkey"]
        note = yield from _trusted(steps.checkpoint(chain_key))
        open_checkpoint(note, vkey)
        return Pin(chain_key, vkey, note)

    @Method
    def check_history(self, pin: Pin) -> Flow[Pin]:
        """Check that the chain has only grown since the pin, and return a newer pin."""
        from ianagents.proofs import open_checkpoint

        note = yield from _trusted(steps.checkpoint(pin.chain_key))
        yield from _require_extension(pin, open_checkpoint(note, pin.vkey))
        return pin._replace(note=note)

    @Method
    def verify_thought(self, pin: Pin, uuid: str) -> Flow[ProvenEvent]:
        """The thought as it was recorded, proved to be in a history that extends the pin."""
        from ianagents.proofs import ProofError, verify_event

        proof = yield from _trusted(steps.proof(uuid, chain_key=pin.chain_key))
        proven = verify_event(proof, pin.vkey)
        if not proven.event.is_thought or proven.event.skeleton.get("subject") != uuid.lower():
            raise ProofError("The proof is not of this thought.")
        yield from _require_extension(pin, proven.checkpoint)
        return proven


def _require_extension(pin: Pin, new: Checkpoint) -> Flow[None]:
    from ianagents.proofs import ProofError, open_checkpoint, verify_consistency

    old = open_checkpoint(pin.note, pin.vkey)
    if new.chain_uuid != old.chain_uuid:
        raise ProofError("Another chain now has the pinned chain's name.")
    if new.size < old.size:
        raise ProofError(f"The chain had {old.size} events and now has {new.size}.")
    proof = []
    if new.size > old.size:
        reply = yield from _trusted(steps.consistency(pin.chain_key, old.size, to=new.size))
        proof = [b64decode(each) for each in reply["proof"]]
    verify_consistency(old.size, new.size, proof, old.root, new.root)


def _trusted(step: Flow[R]) -> Flow[R]:
    """A server that finds its own history changed refuses to sign, which is the same news."""
    from ianagents.proofs import ProofError

    try:
        return (yield from step)
    except ApiError as error:
        if error.code in ("history_changed", "data_damaged"):
            raise ProofError(error.message) from error
        raise
