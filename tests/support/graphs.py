"""Short ways to build a chain's graph and to look at it, by the thoughts' contents."""

from tests.support.api import CHAIN
from tests.support.processes import eventually


def saved(api, *thoughts):
    return [each["uuid"] for each in api.append_all(*thoughts)]


def activate(api, **fields):
    return api.post("/v1/memory/activate", **{"chain_key": CHAIN, "reinforce": False} | fields)


def levels(reply):
    return {each["content"]: each["activation"] for each in reply["activated"]}


def edges(api, **fields):
    """Weights by later thought, earlier thought and type."""
    drawing = api.get("/v1/memory/graph", chain_key=CHAIN, **fields)
    named = {node["uuid"]: node["content"] for node in drawing["nodes"]}
    return {
        (named[edge["source"]], named[edge["target"]], edge["type"]): edge["weight"]
        for edge in drawing["edges"]
    }


def fired(api, times):
    """Wait until reinforcement has reached the log."""

    def has_fired():
        drawn = api.get("/v1/memory/graph", chain_key=CHAIN)["edges"]
        return max(edge["fires_count"] for edge in drawn) >= times

    eventually(has_fired)
