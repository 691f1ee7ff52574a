"""Matches a request's method and path to an operation."""

import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import unquote

from ian_common.errors import WrongMethod
from ian_memory.api.operation import Operation


class Routes:
    def __init__(self, operations: Iterable[Operation]) -> None:
        by_path: defaultdict[str, dict[str, Operation]] = defaultdict(dict)
        for operation in operations:
            by_path[operation.path][operation.method] = operation
        self._fixed = {path: methods for path, methods in by_path.items() if "{" not in path}
        # The longest first, so that /chains/a/status is not read as the chain `a/status`.
        templates = sorted(by_path.keys() - self._fixed.keys(), key=lambda p: (-p.count("/"), p))
        self._templates = [(_pattern(path), by_path[path]) for path in templates]

    def match(self, method: str, raw_path: str) -> tuple[Operation, dict[str, str]] | None:
        """The operation and its path's arguments. HEAD matches as GET."""
        method = "GET" if method == "HEAD" else method
        path = raw_path.removesuffix("/")
        fixed = self._fixed.get(path, {})
        if method in fixed:
            return fixed[method], {}
        allowed = set(fixed)
        for pattern, methods in self._templates:
            if found := pattern.fullmatch(path):
                if method in methods and not (fixed and "uuid" in found.groupdict()):
                    arguments = found.groupdict().items()
                    return methods[method], {name: unquote(value) for name, value in arguments}
                allowed = allowed or set(methods)
                break
        if allowed:
            raise WrongMethod(f"This path takes {' or '.join(sorted(allowed))}, not {method}.")
        return None


def _pattern(path: str) -> re.Pattern[str]:
    path = path.replace("{chain_key}", "(?P<chain_key>[^/]+(?:/[^/]+)?)")
    return re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path))
