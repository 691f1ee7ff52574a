"""Checks that proven events are one whole audit session."""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import NamedTuple

from ianagents.proofs.events import OpenedEvent
from ianagents.proofs.hashes import ProofError


class Session(NamedTuple):
    session_id: str
    actions: int
    is_complete: bool
    """If not, later actions may have been left out."""


def session_hash(chain_hashes: Iterable[str]) -> str:
    """Of a session's actions, in order."""
    return sha256("".join(chain_hashes).encode()).hexdigest()


def verify_session(events: Sequence[OpenedEvent]) -> Session:
    """Each step is a thought, and an `audit.*` event that links it to the session."""
    by_position = {event.skeleton["position"]: event for event in events}
    skeletons = [by_position[position].skeleton for position in sorted(by_position)]
    erased = {position for each in skeletons for position in each.get("positions", ())}
    links = [each for each in skeletons if each["kind"].startswith("audit.")]
    if not links or links[0]["kind"] != "audit.started":
        raise ProofError("The start of the session is missing.")
    session_id, hashes = links[0]["session_id"], []
    if {each["thought"][1] for each in links} != {
        each["position"] for each in skeletons if each["kind"] == "thought.appended"
    } or any(each["session_id"] != session_id for each in links):
        raise ProofError("A step is missing, or is not of this session.")
    for link in links:
        _, position, chain_hash = link["thought"]
        if by_position[position].skeleton["chain_hash"] != chain_hash:
            raise ProofError(f"Event {position} is not the thought that the session links to.")
        text = by_position[position].payload
        if text is None and position not in erased:
            raise ProofError(f"The text of event {position} is missing, but not erased.")
        if link["kind"] == "audit.logged":
            hashes.append(chain_hash)
            if text and text["details"]["sequence"] != len(hashes):
                raise ProofError(f"Action {len(hashes)} is missing.")
    is_complete = links[-1]["kind"] == "audit.completed"
    if is_complete and links[-1]["session_hash"] != session_hash(hashes):
        raise ProofError("The actions are not those that the session was completed with.")
    return Session(session_id, len(hashes), is_complete)
