"""How pytest-xdist shares the tests out: a file at a time, and the longest first."""

import gc
from pathlib import Path

import pytest

_TESTS = Path(__file__).parents[1]
# The tests of each go to one worker, so a folder's servers and programs are started only once.
_LONGEST_FIRST = (
    "auth/matrix",
    "dashboard",
    "chaos/test_faults.py",
    "sdks",
    "openclaw",
    "rest/test_fuzz.py",
    "server",
    "conversations",
    "writer",
    "operator",
    "deploy",
    "search",
    "chaos",
    "graph",
    "mcp",
    "cli",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    ranks = {}
    for item in items:
        file = item.path.relative_to(_TESTS)
        group = next((each for each in _LONGEST_FIRST if file.is_relative_to(each)), None)
        item.add_marker(pytest.mark.xdist_group(group or str(file)))
        ranks[item] = _LONGEST_FIRST.index(group) if group else len(_LONGEST_FIRST)
    items.sort(key=ranks.get)


def pytest_collection_finish():
    """What has been imported lives for ever, and would be walked by every full collection."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
