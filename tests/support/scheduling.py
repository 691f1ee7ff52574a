"""How pytest-xdist shares the tests out: in groups, each for one worker, the longest first."""

import gc
from pathlib import Path

import pytest

_TESTS = Path(__file__).parents[1]
# A worker with only one test to go is given the next group as well. Any other file is a group of
# its own, and comes last.
_LONGEST_FIRST = (
    "on the shared cluster",
    "dashboard",
    "auth/matrix/test_matrix.py",
    "rest/test_fuzz.py",
    "on a cluster of their own",
    "chaos/test_faults.py",
    "openclaw",
    "on another shared cluster",
    "sdks",
    "server",
    "operator",
    "conversations",
    "search",
    "chaos",
    "deploy",
    "writer",
    "cli",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    ranks = {}
    for item in items:
        group = _cluster_group(item) or _path_group(item.path.relative_to(_TESTS))
        item.add_marker(pytest.mark.xdist_group(group))
        ranks[item] = (*_LONGEST_FIRST, group).index(group)
    items.sort(key=ranks.get)


def _cluster_group(item):
    """A cluster is dear to start and never quite idle, so few workers should have one."""
    modes = item.callspec.params if hasattr(item, "callspec") else {}
    used = {name for name, mode in modes.items() if mode == "cluster"}
    if "server" in used or "shared_cluster" in item.fixturenames:
        return "on the shared cluster"
    if used & {"llm_server", "semantic_server"}:
        return "on another shared cluster"
    if "new_server" in used or "cluster_programs" in item.fixturenames:
        return "on a cluster of their own"
    return None


def _path_group(file):
    return next((each for each in _LONGEST_FIRST if file.is_relative_to(each)), str(file))


def pytest_collection_finish():
    """What has been imported lives for ever, and would be walked by every full collection."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
