"""Checks the `IANAGENTS_*` variables."""

import difflib
import os
from importlib import import_module

from ian_common.settings import PREFIX, FromEnvironment
from ian_server import services
from ian_server.doctor.findings import Finding

_OF_THE_COMMAND_LINE = ("data_dir", "host", "url", "api_key", "chain", "hook_seconds")


def every_settings_class() -> list[type[FromEnvironment]]:
    for module in ("ian_common.bus.topics", "ian_server.operator.rotation"):
        import_module(module)
    for service in services.SERVICES:
        services.module_of(service)
    return FromEnvironment.__subclasses__()


async def check_settings(is_cluster: bool) -> Finding:
    classes = every_settings_class()
    for each in classes:
        if is_cluster or "kafka_servers" not in each.model_fields:
            each.load()
    fields = (*_OF_THE_COMMAND_LINE, *(name for each in classes for name in each.model_fields))
    known = {field.upper() for field in fields}
    given = {name.removeprefix(PREFIX) for name in os.environ if name.startswith(PREFIX)}
    misspelt = [
        f"{PREFIX}{name} is not a setting. Did you mean {PREFIX}{nearest}?"
        for name in sorted(given - known)
        for nearest in difflib.get_close_matches(name, known, n=1, cutoff=0.8)
    ]
    return Finding("warning", " ".join(misspelt)) if misspelt else Finding("ok", "all are valid")
