"""Matches a request's method and path to an operation."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from urllib.parse import unquote

from ian_common.errors import WrongMethod
from ian_memory.api.operation import Operation

PARAMETER = re.compile(r"\{(\w+)\}")
_SEGMENT = "([^/]+)"
_CHAIN = "([^/]+(?:/[^/]+)?)"

_Methods = dict[str, Operation]


class Routes:
    """A path belongs to the most specific template that fits it, whatever its method.

    So `DELETE /v1/chains/a/status` is a 405, and never deletes the chain `a/status`.
    """

    def __init__(self, operations: Iterable[Operation]) -> None:
        by_shape: defaultdict[str, _Methods] = defaultdict(dict)
        for operation in sorted(operations, key=_specificity):
            shape = PARAMETER.sub(_SEGMENT, operation.path.replace("{chain_key}", _CHAIN))
            by_shape[shape][operation.method] = operation
            if operation.method == "GET" and operation.reads_only:
                by_shape[shape]["HEAD"] = operation
        self._fixed = {shape: each for shape, each in by_shape.items() if "(" not in shape}
        self._templates = [(re.compile(s), each) for s, each in by_shape.items() if "(" in s]

    def match(self, method: str, raw_path: str) -> tuple[Operation, dict[str, str]] | None:
        """The operation and its path's arguments. Raises `WrongMethod`."""
        path = raw_path.removesuffix("/")
        fixed = self._fixed.get(path, {})
        if method in fixed:
            return fixed[method], {}
        methods, values = self._template(path)
        if fixed:
            # A chain may be named `fork`, but `search` is no thought's UUID.
            methods = {name: each for name, each in methods.items() if "uuid}" not in each.path}
        if operation := methods.get(method):
            return operation, dict(zip(PARAMETER.findall(operation.path), values, strict=True))
        if fixed or methods:
            raise wrong_method(method, fixed.keys() | methods.keys())
        return None

    def _template(self, path: str) -> tuple[_Methods, list[str]]:
        for pattern, methods in self._templates:
            if found := pattern.fullmatch(path):
                return methods, [unquote(each, errors="surrogateescape") for each in found.groups()]
        return {}, []


def wrong_method(method: str, allowed: Collection[str]) -> WrongMethod:
    named = " or ".join(sorted(set(allowed) - {"HEAD"}))
    return WrongMethod(f"This path takes {named}, not {method}.", allowed=sorted(allowed))


def _specificity(operation: Operation) -> tuple[int, list[bool]]:
    """The longest first, and then a word before a parameter."""
    segments = operation.path.split("/")
    return -len(segments), [segment.startswith("{") for segment in segments]
