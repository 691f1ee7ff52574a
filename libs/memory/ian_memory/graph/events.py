"""What use does to the graph. Thoughts are named by `id`, and no event holds any text."""

import msgspec

from ian_common.log.events import Event


class Activation(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The thoughts that one call returned, best first."""

    seeds: tuple[int, ...]
    others: tuple[int, ...]

    @property
    def ids(self) -> tuple[int, ...]:
        return self.seeds + self.others


class GraphUsed(Event, kw_only=True):
    pass


class ThoughtsActivated(GraphUsed, kw_only=True, tag="graph.activated"):
    activations: tuple[Activation, ...]


class ThoughtsLinked(GraphUsed, kw_only=True, tag="graph.linked"):
    ids: tuple[int, int]
    weight: float


class GraphConsolidated(Event, kw_only=True, tag="graph.consolidated"):
    pass


class EdgesForgotten(Event, kw_only=True, tag="graph.forgotten"):
    pass


class GraphRebuilt(Event, kw_only=True, tag="graph.rebuilt"):
    pass
