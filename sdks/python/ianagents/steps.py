from ianagents.generated import Operations
from ianagents.methods import Planning


class Steps(Planning, Operations):
    """Every operation, as a step of a flow that either client can `run`."""


steps = Steps()
