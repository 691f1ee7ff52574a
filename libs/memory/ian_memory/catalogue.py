"""Every operation. A feature joins by having modules named `operations` or `*_operations`."""

import importlib
from pathlib import Path

from ian_memory.api.operation import DECLARED, Operation

for _module in sorted(Path(__file__).parent.glob("*/*operations.py")):
    importlib.import_module(f"{__package__}.{_module.parent.name}.{_module.stem}")


def _place(operation: Operation) -> tuple[bool, str, bool, str]:
    """The same whatever was imported first, since the references and SDKs are in this order."""
    module = operation.handler.__module__.rpartition(".")[2]
    return operation.feature != "server", operation.feature, module != "operations", module


OPERATIONS = sorted(DECLARED, key=_place)
BY_NAME = {each.name: each for each in OPERATIONS}
BY_TOOL = {each.tool: each for each in OPERATIONS if each.tool}
