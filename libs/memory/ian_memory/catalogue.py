"""Every operation. A feature joins by having modules named `operations` or `*_operations`."""

import importlib
from pathlib import Path

from ian_memory.api.operation import DECLARED, Operation

for _module in sorted(Path(__file__).parent.glob("*/*operations.py")):
    importlib.import_module(f"{__package__}.{_module.parent.name}.{_module.stem}")

OPERATIONS: list[Operation] = sorted(DECLARED, key=lambda each: each.feature != "server")
BY_NAME = {each.name: each for each in OPERATIONS}
BY_TOOL = {each.tool: each for each in OPERATIONS if each.tool}
